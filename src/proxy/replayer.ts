// Loads the recordings that `replay` serves.
import { FlightError } from '../common/errors.js';
import { type LoadOptions, useRecording } from '../io/load.js';
import { findFiles } from '../io/paths.js';
import { PROFILES } from '../model/load-profile.js';
import { listRuns } from '../model/recording.js';
import { requireValid } from '../model/validity.js';
import type { Replayer } from './exchange.js';
import { createReplayer, type ReplaySource } from './matching/index.js';
import { readExchanges } from './stored-exchanges.js';
import { listSynthesizedExchanges } from './synthesis.js';

/** Returns one source for each run of the file. */
function loadSources(path: string, options: LoadOptions): Promise<ReplaySource[]> {
  return useRecording(path, { ...options, profile: PROFILES.diff }, async (recording) => {
    const exchanges = await readExchanges(requireValid(recording));
    if (exchanges.length > 0) return [{ file: recording.file, label: recording.session?.label, exchanges }];
    const sources: ReplaySource[] = [];
    for (const run of listRuns(recording))
      sources.push({ file: run.file, label: run.session?.label, exchanges: await listSynthesizedExchanges(run) });
    return sources;
  });
}

/** `paths` are files, directories or globs. Throws if one of them has no recording that can be replayed. */
export async function loadReplayer(paths: string[], options: LoadOptions = {}): Promise<Replayer> {
  const { files, failures } = await findFiles(paths);
  if (failures[0]) throw new FlightError(failures[0]);
  const sources: ReplaySource[][] = [];
  for (const file of files) sources.push(await loadSources(file, options));
  return createReplayer(sources.flat(), options.secrets);
}
