// Explains why a request has no match, by its differences from the closest recorded request.
import type { Change } from '../../analysis/diff/kinds.js';
import type { JsonObject } from '../../common/collections.js';
import { formatCount } from '../../common/text-format.js';
import { filterParts } from '../../model/message.js';
import type { DecodedRequest } from '../../providers/request.js';
import { escapeControlCharacters } from '../../render/escape.js';
import type { ComparablePrompt } from '../comparable-prompt.js';
import { isExactField, type RequestComparison } from './comparison.js';
import { createChange, formatChange, listOutlineChanges, listPathChanges } from './differences.js';
import { buildOutline, type RecordedRequest } from './recorded-request.js';
import type { RequestViews } from './request-views.js';

export interface Candidate {
  entry: RecordedRequest;
  /** The replayed request in the format of `entry`. */
  value: unknown;
  comparison: RequestComparison;
  isServed: boolean;
  /** The number of messages and settings that differ. */
  distance: number;
}

const MAX_LISTED_CHANGES = 3;

/** Returns the tool of each result. A result without a known id belongs to the call at the same index. */
function listResultNames({ messages }: DecodedRequest): (string | undefined)[] {
  const parts = messages.flatMap((message) => message.parts);
  const calls = filterParts(parts, 'tool-call');
  const namesById = new Map(calls.flatMap(({ id, name }) => (id ? [[id, name] as const] : [])));
  return filterParts(parts, 'tool-result').map(({ id = '' }, index) => namesById.get(id) ?? calls[index]?.name);
}

function listFieldChanges(before: JsonObject, after: JsonObject, isCompared: (key: string) => boolean): Change[] {
  return Object.keys(before)
    .filter((key) => isCompared(key) && before[key] !== after[key])
    .map((key) => createChange('settings', null, key, before[key], after[key]));
}

function listChanges(
  { entry, value, comparison }: Candidate,
  decoded: DecodedRequest | undefined,
  views: RequestViews,
): Change[] {
  const isRaw = entry.format === 'raw';
  const [before, after] = [entry.readValue() as JsonObject, value as JsonObject];
  const endpointChanges = isRaw ? listFieldChanges(before, after, (key) => key !== 'body') : [];
  const recorded = entry.readOutline();
  if (recorded && decoded) {
    const replayed = views.toComparable(buildOutline(decoded, isRaw ? undefined : (value as ComparablePrompt)));
    if (!isRaw && entry.hasSameSettings(decoded)) recorded.settings = {};
    const changes = listOutlineChanges(recorded, replayed, views.toComparable(listResultNames(decoded)), comparison);
    if (changes.length > 0) return [...endpointChanges, ...changes];
  }
  if (endpointChanges.length > 0) return endpointChanges;
  const exactChanges = listFieldChanges(Object(before.body), Object(after.body), (key) => isExactField(key, 0));
  if (exactChanges.length > 0) return exactChanges;
  return listPathChanges('settings', null, before.body, after.body, comparison).map((change) => ({
    ...change,
    path: change.path ?? 'body',
  }));
}

/** `candidates` are not empty, and none of them is an unserved match. */
export function describeMismatch(
  candidates: Candidate[],
  decoded: DecodedRequest | undefined,
  views: RequestViews,
): string {
  const ranked = candidates.map((candidate) => {
    const isRepeat = candidate.comparison.isMatch() && candidate.entry.hasSameSettings(decoded);
    const lines = isRepeat ? [] : listChanges(candidate, decoded, views).map(formatChange);
    return { ...candidate, isRepeat, lines, length: lines.join('').length };
  });
  const [{ entry, isRepeat, lines }] = ranked.sort(
    (a, b) =>
      Number(b.isRepeat) - Number(a.isRepeat) ||
      a.distance - b.distance ||
      Number(a.isServed) - Number(b.isServed) ||
      a.length - b.length,
  ) as [(typeof ranked)[number]];
  const location = `request #${entry.number} of ${escapeControlCharacters(entry.source.file)}`;
  if (isRepeat) return `it repeats ${location} more often than recorded`;
  const omittedCount = lines.length - MAX_LISTED_CHANGES;
  const listed = [
    ...lines.slice(0, MAX_LISTED_CHANGES),
    ...(omittedCount > 0 ? [`and ${formatCount(omittedCount, 'more difference')}`] : []),
  ];
  return `${listed.join('; ')} (compared with ${location})`;
}
