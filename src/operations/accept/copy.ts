// Produces the baseline copy of a recording: text is kept and secrets are masked.

import { sumValues } from '../../common/collections.js';
import { FlightError } from '../../common/errors.js';
import type { OpenFile } from '../../deserializer/open-file.js';
import { streamSessionText } from '../../export/session-text.js';
import { type LoadOptions, useRecording } from '../../io/load.js';
import { PROFILES } from '../../model/load-profile.js';
import { requireValid } from '../../model/validity.js';
import { ConvertedRedactor } from '../../redact/converted.js';
import { type Redactor, streamDocumentText } from '../../redact/document-text.js';
import { createSecretRedactor } from '../../redact/secrets.js';
import { Masker } from '../../secrets/masker.js';
import { KnownSecrets } from '../../secrets/recording/known-secrets.js';
import type { RecordingCache } from './recording-cache.js';

type TextConsumer = (text: AsyncIterable<string>) => Promise<unknown>;

function requireCompleteRecording(recording: OpenFile): void {
  if (!requireValid(recording).readToEnd)
    throw new FlightError(`${recording.file} is damaged before its end, so it cannot be a baseline`);
}

/** As `streamMaskedText`, for a run of a trace, which becomes a session. */
export async function writeMaskedSession(run: OpenFile, consume: TextConsumer): Promise<number> {
  requireCompleteRecording(run);
  const redactor = new ConvertedRedactor(await run.secrets.getMasker());
  await consume(streamSessionText(run, redactor));
  return sumValues(redactor.removed.values());
}

/**
 * Returns `recording` as if it had been loaded alone with `PROFILES.copy`, so that its masks have no numbers and do not
 * depend on other files. It must have no token events, since only that profile searches across them.
 */
function isolateSecrets(recording: OpenFile, options: LoadOptions): OpenFile {
  const secrets = new KnownSecrets(Masker.from(options.secrets));
  secrets.add(recording.items, []);
  return { ...recording, secrets };
}

/** Gives `consume` the masked text, and returns how many credentials were masked. */
export async function streamMaskedText(
  path: string,
  cache: RecordingCache,
  options: LoadOptions,
  consume: TextConsumer,
  editHead = (head: unknown): unknown => head,
): Promise<number> {
  const copyRecording = async (recording: OpenFile): Promise<number> => {
    if (recording.convertsToSession) return writeMaskedSession(recording, consume);
    requireCompleteRecording(recording);
    const secrets: Redactor = await createSecretRedactor(recording);
    const redactor: Redactor = {
      // Masking mutates the head, which a cached recording must keep for its next copy.
      redactHead: (root) => editHead(secrets.redactHead(structuredClone(root))),
      redactItem: (...args) => secrets.redactItem(...args),
      removed: secrets.removed,
    };
    await consume(streamDocumentText(recording.items, redactor));
    return sumValues(secrets.removed.values());
  };
  const cached = await cache.openSession(path);
  return cached?.kind === 'session' && !cached.requests.some(({ streamed }) => streamed)
    ? copyRecording(isolateSecrets(cached, options))
    : useRecording(path, { ...options, profile: PROFILES.copy }, copyRecording);
}
