// A file of many runs is compared like a directory of runs.
import { listRuns } from '../../../model/recording.js';
import { findRootAgentName } from '../../runs.js';
import type { NamedRecording } from './sets.js';

/**
 * Splits each side's files into runs. A run's index in its file is arbitrary, so runs are grouped for pairing by their
 * root agent. A file with no same-named counterpart is grouped too, since it may match such a run.
 */
export function splitIntoRuns(sides: NamedRecording[][], always = false): NamedRecording[][] {
  if (!always && !sides.flat().some(({ recording }) => recording.convertsToSession)) return sides;
  return sides.map((side) =>
    side.flatMap((file) =>
      file.recording.capabilities.records
        ? file
        : listRuns(file.recording).map((recording) => ({
            name: recording === file.recording ? file.name : recording.file,
            recording,
            group: `agent ${findRootAgentName(recording) ?? ''}`,
          })),
    ),
  );
}
