// Reports an attribute that no run has.
import { compareText } from '../common/collections.js';
import { FlightError } from '../common/errors.js';
import { formatSuggestion } from '../common/suggestions.js';
import { PROFILES } from '../model/load-profile.js';
import { iterateRuns } from '../model/recording.js';
import { STDIN } from './input-file.js';
import { type LoadOptions, loadRecording } from './load.js';

const MAX_LISTED_KEYS = 40;

/**
 * Throws a FlightError that lists the existing keys, unless some run in `paths` has each key of `options.runFilter`.
 * It reads files again only while a key has not been found.
 */
export async function requireAttributeKeys(
  paths: string[],
  { runFilter, rules, secrets, labelFrom }: LoadOptions,
): Promise<void> {
  const existing = new Set(runFilter?.foundKeys);
  const findUnknownKey = (): string | undefined => runFilter?.keys.find((key) => !existing.has(key));
  for (const path of paths) {
    if (findUnknownKey() === undefined) return;
    if (path === STDIN) continue;
    const recording = await loadRecording(path, {
      rules,
      secrets,
      labelFrom,
      profile: PROFILES.metrics,
      attributes: 'all',
    }).catch((error) => {
      // The command itself reports a file that cannot be read.
      if (!(error instanceof FlightError)) throw error;
    });
    for (const { attributes = {}, session } of recording ? iterateRuns(recording) : []) {
      for (const key of Object.keys(attributes)) existing.add(key);
      if (session?.label !== undefined) existing.add('label');
    }
  }
  const unknownKey = findUnknownKey();
  if (unknownKey === undefined) return;
  const keys = [...existing].sort(compareText);
  const more = keys.length > MAX_LISTED_KEYS ? `, and ${keys.length - MAX_LISTED_KEYS} more` : '';
  const list = paths.includes(STDIN)
    ? ''
    : keys.length > 0
      ? `; the keys are ${keys.slice(0, MAX_LISTED_KEYS).join(', ')}${more}`
      : '; these runs have no attributes';
  throw new FlightError(`no run has the attribute "${unknownKey}"${list}${formatSuggestion(unknownKey, keys)}`);
}
