// A baseline holds one run, so a current file of many is first split into a session for each.

import { createWriteStream, mkdirSync } from 'node:fs';
import { basename, join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { FlightError } from '../../common/errors.js';
import type { OpenFile } from '../../deserializer/open-file.js';
import { type LoadOptions, useRecording } from '../../io/load.js';
import { PROFILES } from '../../model/load-profile.js';
import { hasManyRuns, listRuns } from '../../model/recording.js';
import { requireValid } from '../../model/validity.js';
import type { PathsByName } from '../diff-directories.js';
import { writeMaskedSession } from './copy.js';
import { stripRecordingExtension } from './outlines.js';
import type { RecordingCache } from './recording-cache.js';

export interface SplitFiles {
  runs: PathsByName;
  /** For each session that was split off, by its path: how many credentials were masked in it. */
  masked: Map<string, number>;
  hasTraces: boolean;
}

/** Throws if `run` was saved before it ended: as a baseline, it would not require the remaining calls. */
function requireFinished({ file, session, requests, convertsToSession }: OpenFile): void {
  // A trace has no status of its own.
  const isRunning = convertsToSession && requests.some(({ outcome }) => outcome === 'running');
  if (isRunning || (session?.status ?? 'ended') !== 'ended')
    throw new FlightError(`${file} is unfinished: the run had not ended when it was saved, so it cannot be a baseline`);
}

/**
 * Names each extracted run like `a.flight#2`. That matches no baseline name, because a run's index does not identify
 * its scenario.
 */
export async function splitMultiRunFiles(
  files: PathsByName,
  cache: RecordingCache,
  options: LoadOptions,
  getTempDirectory: () => string,
): Promise<SplitFiles> {
  const split: SplitFiles = { runs: new Map(), masked: new Map(), hasTraces: false };
  for (const [name, path] of files) {
    const session = await cache.openSession(path);
    if (session) {
      requireFinished(session);
      split.runs.set(name, path);
      continue;
    }
    await useRecording(path, { ...options, profile: PROFILES.runs }, async (recording) => {
      for (const run of listRuns(requireValid(recording))) requireFinished(run);
      split.hasTraces ||= recording.convertsToSession;
      if (!hasManyRuns(recording)) return void split.runs.set(name, path);
      const directory = join(getTempDirectory(), String(split.runs.size));
      mkdirSync(directory);
      const stem = stripRecordingExtension(basename(path));
      for (const [index, run] of listRuns(recording).entries()) {
        const copy = join(directory, `${stem}-${index + 1}.flight`);
        split.masked.set(copy, await writeMaskedSession(run, (text) => pipeline(text, createWriteStream(copy))));
        split.runs.set(`${name || `${stem}.flight`}#${index + 1}`, copy);
      }
    });
  }
  return split;
}
