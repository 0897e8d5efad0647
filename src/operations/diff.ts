import { parseBudget } from '../analysis/diff/budgets.js';
import { parseIgnoreRule } from '../analysis/diff/changes.js';
import { type CompareOptions, type Diff, diffRecordings } from '../analysis/diff/diff.js';
import { buildDirectoryDiff, type FolderDiff } from '../analysis/diff/scenarios/directory-diff.js';
import { splitIntoRuns } from '../analysis/diff/scenarios/many-runs.js';
import { OpeningIndex } from '../analysis/diff/scenarios/opening.js';
import { diffScenarios, type NamedRecording, readSamples, type ScenarioDiff } from '../analysis/diff/scenarios/sets.js';
import { checkScenarioLabels } from '../analysis/scenario-labels.js';
import { FlightError } from '../common/errors.js';
import type { OpenFile } from '../deserializer/open-file.js';
import type { LoadOptions } from '../io/load.js';
import { isDirectory } from '../io/paths.js';
import { PROFILES } from '../model/load-profile.js';
import { hasManyRuns, type OpenRecording } from '../model/recording.js';
import { Masker } from '../secrets/masker.js';
import { openForComparison } from './comparison-loader.js';
import { findCurrentRuns, findRecordingsByName, partitionFiles, readSuiteVariation } from './diff-directories.js';

type DiffOperationOptions = CompareOptions & LoadOptions;

/** A copy with steps of its own, since a comparison tells the two sides apart by their steps. */
function cloneRecording(recording: OpenRecording): OpenRecording {
  return {
    ...recording,
    ...structuredClone({ steps: recording.steps, requests: recording.requests, runs: recording.runs }),
  };
}

function diffFilePair(before: string, after: string, options: DiffOperationOptions): Promise<Diff> {
  const paths = [...new Set([before, after])].map((path): [string, string] => ['', path]);
  return openForComparison(
    [paths],
    options,
    async (opened = []) => {
      const [baselineFile, currentFile = { ...baselineFile, recording: cloneRecording(baselineFile.recording) }] =
        opened as [NamedRecording<OpenFile>, NamedRecording?];
      const multiRunFile = [baselineFile, currentFile].find(({ recording }) => hasManyRuns(recording));
      if (!multiRunFile) {
        const notes = checkScenarioLabels(
          options.scenarios,
          [baselineFile, currentFile].map(({ recording }) => recording.session?.label),
        );
        const diff = await diffRecordings(baselineFile.recording, currentFile.recording, options);
        diff.notes.push(...notes);
        return diff;
      }
      if (options.requests)
        throw new FlightError(
          `--requests compares within one run, and ${multiRunFile.recording.file} holds several; save one with flight export --to flight`,
        );
      return finalizeDirectoryDiff(
        before,
        after,
        await diffRunSets([baselineFile], [currentFile], options),
        hasManyRuns(currentFile.recording),
        options,
      );
    },
    PROFILES.diff,
  );
}

async function diffRunSets(
  before: NamedRecording[],
  after: NamedRecording[],
  options: DiffOperationOptions,
): Promise<ScenarioDiff[]> {
  const [baselines = [], current = []] = splitIntoRuns([before, after]);
  const openings = new OpeningIndex();
  return diffScenarios(await readSamples(baselines, openings), await readSamples(current, openings), options);
}

/** Either side may also be one file, which is then paired by its label. */
export async function diffDirectories(
  before: string,
  after: string,
  options: DiffOperationOptions = {},
): Promise<FolderDiff> {
  if (options.requests) throw new FlightError('--requests compares within files, not directories');
  const notes: string[] = [];
  const results: ScenarioDiff[] = [];
  let isSuite = isDirectory(after);
  const baselinePaths = await findRecordingsByName(before, notes);
  const parts = await partitionFiles(
    baselinePaths,
    await findCurrentRuns(after, baselinePaths, options, notes),
    options,
  );
  const variation = await readSuiteVariation(parts, options);
  for (const part of parts)
    results.push(
      ...(await openForComparison(part, options, (baselines = [], current = []) => {
        isSuite ||= current.some(({ recording }) => hasManyRuns(recording));
        return diffRunSets(baselines, current, { ...options, variation });
      })),
    );
  return finalizeDirectoryDiff(before, after, results, isSuite, options, notes);
}

/** `isSuite` says that the current side is a directory or a file of many runs. */
function finalizeDirectoryDiff(
  before: string,
  after: string,
  results: ScenarioDiff[],
  isSuite: boolean,
  options: DiffOperationOptions,
  notes: string[] = [],
): FolderDiff {
  // A single run is compared only with its own scenario.
  const comparedResults = isSuite ? results : results.filter(({ runs }) => runs.length > 0);
  if (!isSuite && comparedResults.every(({ baselines }) => baselines.length === 0))
    throw new FlightError(
      `no baseline in ${before} has the label of ${after}; name a baseline, or give the runs a label`,
    );
  notes.push(
    ...checkScenarioLabels(
      options.scenarios,
      results.map(({ label }) => label),
    ),
  );
  const maskText = (text: string): string => Masker.from(options.secrets).maskText(text);
  return buildDirectoryDiff(maskText(before), maskText(after), comparedResults, options, notes.map(maskText));
}

/** Compares files or directories. Throws a FlightError if any file cannot be read or has errors. */
export async function diffPaths(
  before: string,
  after: string,
  options: DiffOperationOptions = {},
): Promise<Diff | FolderDiff> {
  // Validates the options before reading any file.
  for (const { ignore, budgets } of [options, ...Object.values(options.scenarios ?? {})]) {
    ignore?.forEach(parseIgnoreRule);
    budgets?.forEach(parseBudget);
  }
  return isDirectory(before) || isDirectory(after)
    ? diffDirectories(before, after, options)
    : diffFilePair(before, after, options);
}
