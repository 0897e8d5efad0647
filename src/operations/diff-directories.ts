// Finds the recordings of two directories, and partitions them for comparison.

import { basename, relative } from 'node:path';
import { SuiteVariation } from '../analysis/diff/expectations/variation.js';
import {
  collectVariation,
  createNamePairingPredicate,
  findRunLabel,
  groupIntoScenarios,
} from '../analysis/diff/scenarios/scenarios.js';
import { readSamples } from '../analysis/diff/scenarios/sets.js';
import { groupBy } from '../common/collections.js';
import { FlightError } from '../common/errors.js';
import { estimateTotalBytes } from '../io/file-jobs.js';
import { type LoadOptions, loadRecording } from '../io/load.js';
import { findFiles, isDirectory, TRACE_SUFFIX } from '../io/paths.js';
import { requireValid } from '../model/validity.js';
import { openForComparison } from './comparison-loader.js';

/** Paths by the name that they are paired under. */
export type PathsByName = Map<string, string>;

/** A larger suite is compared a label at a time, which bounds the memory, but reads each baseline twice. */
const MAX_UNPARTITIONED = { files: 2048, bytes: 256 * 2 ** 20 };
/** Up to this number of files are compared together, whatever their size. */
const MIN_PARTITIONED_FILES = 256;

/** Returns the recordings in `directory` by relative path. Names ignore compression and the trace suffix. */
export async function findRecordingsByName(directory: string, notes: string[]): Promise<PathsByName> {
  const { files, failures, notices } = await findFiles([directory]);
  if (failures[0]) throw new FlightError(failures[0]);
  if (notices.length > 0)
    notes.push(
      `JSON files in ${directory} were passed over. Name a file .flight, a trace .otlp.json or a chat .chat.json, to have it compared.`,
    );
  const taken = new Set(files);
  const allocatePairingName = (path: string): string => {
    const plain = path.replace(/\.gz$/i, '');
    const name =
      [plain.replace(TRACE_SUFFIX, '.flight'), plain].find((each) => each === path || !taken.has(each)) ?? path;
    taken.add(name);
    return relative(directory, name);
  };
  // A single file has no name in common with a directory's, so it is paired by its label.
  return new Map(files.map((path) => [isDirectory(directory) ? allocatePairingName(path) : '', path]));
}

/** As `findRecordingsByName`. One session without a label takes the name of the baseline that `accept` wrote for it. */
export async function findCurrentRuns(
  path: string,
  baselines: PathsByName,
  options: LoadOptions,
  notes: string[],
): Promise<PathsByName> {
  const runs = await findRecordingsByName(path, notes);
  const name = basename(path).replace(/\.gz$/i, '');
  if (!runs.has('') || !baselines.has(name)) return runs;
  const recording = await loadRecording(path, { rules: options.rules, labelFrom: options.labelFrom });
  return recording.convertsToSession || findRunLabel({ recording }) !== undefined ? runs : new Map([[name, path]]);
}

/** Whether `before` and `after` are too large to keep open together. */
export function needsPartitioning(before: PathsByName, after: PathsByName): boolean {
  const paths = [...before.values(), ...after.values()];
  if (paths.length <= MIN_PARTITIONED_FILES) return false;
  return paths.length > MAX_UNPARTITIONED.files || estimateTotalBytes(paths) > MAX_UNPARTITIONED.bytes;
}

/** Splits two sets of files into parts that can be compared on their own. */
export async function partitionFiles(
  before: PathsByName,
  after: PathsByName,
  options: LoadOptions,
): Promise<[PathsByName, PathsByName][]> {
  if (!needsPartitioning(before, after)) return [[before, after]];
  const [baselineLabels, runLabels] = [new Map<string, string | undefined>(), new Map<string, string | undefined>()];
  for (const [files, labels] of [
    [before, baselineLabels],
    [after, runLabels],
  ] as const)
    for (const [name, path] of files) {
      const recording = requireValid(await loadRecording(path, { rules: options.rules, labelFrom: options.labelFrom }));
      // A trace's runs may have their counterparts in any file.
      if (recording.convertsToSession) return [[before, after]];
      labels.set(name, findRunLabel({ recording }));
    }
  const isPairedByName = createNamePairingPredicate(baselineLabels.values(), runLabels.values());
  const formatPartKey = (name: string, label: string | undefined): string =>
    label === undefined ? `file ${name}` : `label ${label}`;
  const beforeGroups = groupBy(before, ([name]) => formatPartKey(name, baselineLabels.get(name)));
  const afterGroups = groupBy(after, ([name]) => {
    const [runLabel, baselineLabel] = [runLabels.get(name), baselineLabels.get(name)];
    const byName = before.has(name) && isPairedByName(baselineLabel, runLabel);
    return formatPartKey(name, byName ? baselineLabel : runLabel);
  });
  return [...new Set([...beforeGroups.keys(), ...afterGroups.keys()])].map((key) => [
    new Map(beforeGroups.get(key)),
    new Map(afterGroups.get(key)),
  ]);
}

/** Reads the baselines of every part, so that verdicts do not depend on partitioning. A single part needs no such pass. */
export async function readSuiteVariation(
  parts: PathsByName[][],
  options: LoadOptions,
): Promise<SuiteVariation | undefined> {
  if (parts.length < 2) return undefined;
  const variation = new SuiteVariation();
  for (const [baselinePaths] of parts)
    if (baselinePaths && baselinePaths.size > 1)
      await openForComparison([baselinePaths], options, async (baselines = []) =>
        collectVariation(groupIntoScenarios([...(await readSamples(baselines)).values()]), variation),
      );
  return variation;
}
