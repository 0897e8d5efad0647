// Writes exchanges to one recording for each label.
import { closeSync, createReadStream, createWriteStream, existsSync, fsyncSync, mkdirSync, openSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { createGzip } from 'node:zlib';
import { getOrInsert } from '../common/collections.js';
import { describeErrorCause, FlightError, wrapFileError } from '../common/errors.js';
import { useRecording } from '../io/load.js';
import { tryStat } from '../io/paths.js';
import { KnownValues } from '../secrets/known-values.js';
import { Masker, type SecretSettings } from '../secrets/masker.js';
import type { Exchange, Recorder } from './exchange.js';
import { isOutputDirectory, replaceFile } from './output-files.js';
import { SessionFile } from './session-file.js';
import { readExchanges } from './stored-exchanges.js';

export interface RecorderOptions {
  /** A file, which is replaced at the first exchange, or a directory, in which no file is replaced. */
  outputPath: string;
  /** The label of the requests that have no `x-flight-label` header. */
  label?: string;
  /** Credentials are always masked, so only `patterns` is used. */
  secrets?: SecretSettings;
}

interface OpenSession {
  path: string;
  label: string | undefined;
  descriptor: number;
  file: SessionFile;
}

const MAX_FILE_STEM_LENGTH = 80;

function findUnusedPath(directory: string, label = ''): string {
  const stem =
    label
      .replace(/[^\p{L}\p{N}_]+/gu, '-')
      .replace(/^-|-$/g, '')
      .slice(0, MAX_FILE_STEM_LENGTH)
      .toWellFormed() || 'run';
  for (let number = 1; ; number++) {
    const path = join(directory, `${stem}${number > 1 ? `-${number}` : ''}.flight`);
    if (!existsSync(path)) return path;
  }
}

/** Writes the session again with its events in time order, and with every credential that `masker` now knows masked. */
async function rewriteSession({ path, label }: OpenSession, masker: Masker): Promise<void> {
  const exchanges = await useRecording(path, { secrets: { show: true } }, readExchanges);
  await replaceFile(path, (tempPath) => {
    const descriptor = openSync(tempPath, 'w');
    try {
      const file = new SessionFile(descriptor, masker, label, (exchanges[0] as Exchange).startedAt);
      file.addAll(exchanges);
      file.finish();
      fsyncSync(descriptor);
    } finally {
      closeSync(descriptor);
    }
  });
}

/** Throws a FlightError if the output directory cannot be created. `close` throws if a later write failed. */
export function createRecorder({ outputPath, label: defaultLabel, secrets }: RecorderOptions): Recorder {
  const existing = tryStat(outputPath);
  const isDirectory = isOutputDirectory(outputPath);
  if (outputPath === '-' || (existing && !isDirectory && !existing.isFile()))
    throw new FlightError(`cannot record to ${outputPath}: expected a regular file or a directory`);
  const directory = isDirectory ? outputPath : dirname(outputPath);
  wrapFileError(`create ${directory}`, () => mkdirSync(directory, { recursive: true }));
  const known = new KnownValues();
  const masker = Masker.from({ patterns: secrets?.patterns, prefixes: true })
    .withCollector(known)
    .withKnownSecrets(known);
  const sessions = new Map<string | undefined, OpenSession>();
  let failure: FlightError | undefined;

  function openSession(label: string | undefined, startedAt: number): OpenSession {
    const isNamedFile = !isDirectory && label === defaultLabel;
    let path = isNamedFile ? outputPath : findUnusedPath(directory, label && masker.maskText(label));
    // The named file may not exist yet, but its path is reserved.
    if (!isNamedFile && path === join(outputPath)) path = findUnusedPath(directory, `${basename(path, '.flight')} 2`);
    const descriptor = openSync(path, isNamedFile ? 'w' : 'wx');
    return { path, label, descriptor, file: new SessionFile(descriptor, masker, label, startedAt) };
  }

  return {
    add(exchange) {
      const label = exchange.request.label ?? defaultLabel;
      // The program must keep running if its recording fails.
      try {
        if (!failure) getOrInsert(sessions, label, () => openSession(label, exchange.startedAt)).file.add(exchange);
      } catch (error) {
        failure = new FlightError(
          `cannot write ${sessions.get(label)?.path ?? outputPath}: ${describeErrorCause(error)}`,
        );
      }
    },
    async close() {
      const finished = [...sessions.values()];
      sessions.clear();
      for (const session of finished) {
        const { path, file, descriptor } = session;
        if (!failure) wrapFileError(`write ${path}`, () => file.finish());
        closeSync(descriptor);
        if (failure) continue;
        // A credential may have been recognised only after an earlier exchange was written with it.
        if (!file.isInTimeOrder || known.size > 0) await rewriteSession(session, masker);
        if (/\.gz$/i.test(path))
          await replaceFile(path, (tempPath) =>
            pipeline(createReadStream(path), createGzip(), createWriteStream(tempPath)),
          );
      }
      if (failure) throw failure;
      return finished.map(({ path }) => path);
    },
  };
}
