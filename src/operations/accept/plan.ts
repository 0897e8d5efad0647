// Decides which baselines to write and remove. It changes no file.

import { existsSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import type { DiffSettingsInput } from '../../analysis/diff/options.js';
import { type AcceptedScenario, buildPairings, type Pairing } from '../../analysis/diff/scenarios/accept.js';
import { splitIntoRuns } from '../../analysis/diff/scenarios/many-runs.js';
import { FlightError } from '../../common/errors.js';
import { formatCount } from '../../common/text-format.js';
import { STDIN } from '../../io/input-file.js';
import { type LoadOptions, loadRecording } from '../../io/load.js';
import { findFiles, isDirectory, TRACE_SUFFIX } from '../../io/paths.js';
import { parseRunAddress } from '../../io/run-address.js';
import { PROFILES } from '../../model/load-profile.js';
import { hasManyRuns } from '../../model/recording.js';
import { requireValid } from '../../model/validity.js';
import { findRecordingsByName, type PathsByName, partitionFiles, readSuiteVariation } from '../diff-directories.js';
import { DuplicateFinder } from './duplicates.js';
import { stripRecordingExtension } from './outlines.js';
import type { RecordingCache } from './recording-cache.js';
import { isCompressed } from './transaction.js';

export interface PlanOptions extends DiffSettingsInput, LoadOptions {
  add?: boolean;
  replace?: boolean;
  prune?: boolean;
}

export interface ScenarioPlan extends Omit<AcceptedScenario, 'written'> {
  label: string | null;
  /** The current run for each baseline's path. */
  copies: Map<string, string>;
}

export interface AcceptInputs {
  golden: string;
  /** The baseline is one named file, not a directory. */
  single: boolean;
  baselines: PathsByName;
  runs: PathsByName;
  /** Some runs come from a trace, so those without a label are paired by their opening prompt. */
  byOpening?: boolean;
}

/** Unlike a diff, accepting can start from no baselines. */
async function findBaselineFiles(directory: string): Promise<PathsByName> {
  if (!existsSync(directory)) return new Map();
  const { files, failures } = await findFiles([directory]);
  return files.length === 0 && failures.length === 1 ? new Map() : findRecordingsByName(directory, []);
}

/** Whether `golden` names one baseline file instead of a directory. */
export const isSingleBaseline = (golden: string): boolean =>
  existsSync(golden) ? !isDirectory(golden) : stripRecordingExtension(golden) !== golden;

export async function resolveAcceptInputs(
  current: string,
  golden: string,
  cache: RecordingCache,
  options: LoadOptions,
  notes: string[],
): Promise<AcceptInputs> {
  if ([current, golden].includes(STDIN)) throw new FlightError('accept takes files or directories, not standard input');
  const { path: currentPath, runNumber } = parseRunAddress(current);
  if (parseRunAddress(golden).runNumber !== undefined)
    throw new FlightError(`cannot write to the run ${golden}; name a .flight file or a directory`);
  if (!existsSync(currentPath)) throw new FlightError(`cannot read ${current}: no such file or directory`);
  const single = isSingleBaseline(golden);
  if (single && isDirectory(current)) throw new FlightError(`${current} is a directory, so ${golden} must be one too`);
  if (single && TRACE_SUFFIX.test(golden))
    throw new FlightError(
      `baselines are written as sessions, so name a .flight file or a directory instead of ${golden}`,
    );
  if (single && existsSync(golden))
    return { golden, single, baselines: new Map([['', golden]]), runs: new Map([['', current]]) };
  const baselines = single ? new Map() : await findBaselineFiles(golden);
  if (isDirectory(current)) return { golden, single, baselines, runs: await findRecordingsByName(current, notes) };
  // One file is paired by its label, as in a diff: its name may be that of another scenario's baseline.
  const recording =
    (await cache.openSession(current)) ?? (await loadRecording(current, { ...options, profile: PROFILES.runs }));
  const label = requireValid(recording).session?.label;
  const stem = stripRecordingExtension(basename(currentPath));
  // A run's number does not identify its scenario, so its name must match no baseline's.
  const name = label === undefined || runNumber ? `${stem}.flight${runNumber ? `#${runNumber}` : ''}` : '';
  return { golden, single, baselines, runs: new Map([[name, current]]) };
}

/** The baseline for `a.flight#2` is `a-2.flight`. */
const getBaselineFileName = (run: string): string => run.replace(/(?:\.flight)?#(\d+)$/, '-$1.flight');

class AcceptPlanner {
  /** Lower-cased, since some file systems ignore case. */
  private readonly taken: Set<string>;

  constructor(
    private readonly inputs: AcceptInputs,
    private readonly duplicates: DuplicateFinder,
    private readonly options: PlanOptions,
  ) {
    this.taken = new Set([...inputs.baselines.keys()].map((name) => name.toLowerCase()));
  }

  async planScenario({ label, baselines, runs, changed, reopened }: Pairing): Promise<ScenarioPlan> {
    const { add, replace, prune } = this.options;
    const old = baselines.map((name) => this.inputs.baselines.get(name) as string);
    const name = label ?? (baselines[0] || getBaselineFileName(runs[0] ?? '') || this.inputs.golden);
    const createPlan = (
      action: ScenarioPlan['action'],
      copies: string[][] = [],
      removed: string[] = [],
    ): ScenarioPlan => ({
      name,
      label,
      action,
      baselines: {
        before: old.length,
        after: new Set([...old, ...copies.map(([path]) => path)]).size - removed.length,
      },
      copies: new Map(copies.map(([path, run]) => [path as string, this.inputs.runs.get(run as string) as string])),
      removed,
    });
    const toNewCopy = (run: string): string[] => [this.allocateBaselinePath(run, baselines[0]), run];
    if (runs.length === 0) return prune ? createPlan('pruned', [], old) : createPlan('absent');
    if (old.length === 0) return createPlan('new', (await this.deduplicateRuns(runs, [])).map(toNewCopy));
    if (add) {
      const newRuns = await this.deduplicateRuns(runs, old);
      if (newRuns.length === 0) return createPlan('unchanged');
      if (this.inputs.single) throw new FlightError('--add needs a directory of baselines');
      if (label === null && !this.inputs.byOpening)
        throw new FlightError(`cannot add to ${name}: samples of a scenario need a label`);
      if (reopened)
        throw new FlightError(`cannot add to ${name}: the opening request has changed, so accept it without --add`);
      return createPlan('extended', newRuns.map(toNewCopy));
    }
    if (!changed) return createPlan('unchanged');
    const kept = await this.deduplicateRuns(runs, []);
    if (kept.length < old.length && !replace)
      throw new FlightError(
        `${name} has changed, but ${formatCount(kept.length, 'run')} would replace ${formatCount(old.length, 'baseline')}, so nothing was written. Record ${old.length} runs, or use --add to allow the old behaviour too, or --replace to go on with fewer.`,
      );
    const unusedPaths = old.filter((_, index) => !kept.includes(baselines[index] as string));
    const copies = kept.map((run) => {
      // The baseline named `run` may belong to another scenario, so only those in `old` are overwritten.
      const path = old[baselines.indexOf(run)] ?? unusedPaths.shift();
      return path === undefined ? toNewCopy(run) : [path, run];
    });
    // A session takes the place of a baseline that is a trace, under a session's name.
    const traces = copies.flatMap(([path = '']) => (TRACE_SUFFIX.test(path) ? path : []));
    const renamed = copies.map(([path = '', run = '']) => [path.replace(TRACE_SUFFIX, '.flight$1'), run]);
    const taken = traces.map((path) => path.replace(TRACE_SUFFIX, '.flight$1')).find((path) => existsSync(path));
    if (taken) throw new FlightError(`cannot update ${name}: it would become ${taken}, which exists; rename one`);
    return createPlan('updated', renamed, [...unusedPaths, ...traces]);
  }

  private async deduplicateRuns(runs: string[], baselines: string[]): Promise<string[]> {
    const paths = runs.map((run) => this.inputs.runs.get(run) as string);
    const duplicates = await this.duplicates.findDuplicates([...baselines, ...paths]);
    return runs.filter((_, index) => !duplicates.has(paths[index] as string));
  }

  /** Returns an unused path in the directory of `sibling`, with the same compression. */
  private allocateBaselinePath(run: string, sibling: string | undefined): string {
    const { golden, single, baselines, runs } = this.inputs;
    if (single) return golden;
    const source = runs.get(run) as string;
    const stem = stripRecordingExtension(
      sibling ? join(dirname(sibling), basename(source)) : getBaselineFileName(run) || basename(source),
    );
    // Under the name of another current run, it would be paired with that.
    const isFree = (name: string): boolean => !this.taken.has(name.toLowerCase()) && (name === run || !runs.has(name));
    let name = !sibling && /\.flight$/i.test(run) ? run : `${stem}.flight`;
    for (let number = 2; !isFree(name); number++) name = `${stem}-${number}.flight`;
    this.taken.add(name.toLowerCase());
    const compressed = sibling
      ? isCompressed(baselines.get(sibling) as string)
      : isCompressed(source) || (baselines.size > 0 && [...baselines.values()].every(isCompressed));
    return join(golden, compressed ? `${name}.gz` : name);
  }
}

export async function planAcceptance(
  inputs: AcceptInputs,
  cache: RecordingCache,
  options: PlanOptions,
): Promise<ScenarioPlan[]> {
  const duplicates = new DuplicateFinder(cache, options);
  const planner = new AcceptPlanner(inputs, duplicates, options);
  const plans: ScenarioPlan[] = [];
  const { baselines, runs, byOpening } = inputs;
  const parts = byOpening ? [[baselines, runs]] : await partitionFiles(baselines, runs, options);
  const variation = await readSuiteVariation(parts, options);
  for (const part of parts) {
    const pairings = await cache.useSets(part, options, (...opened) => {
      for (const [side, files] of opened.entries())
        for (const { name, recording } of files) duplicates.addRecording(part[side]?.get(name) as string, recording);
      const multiRunFile = opened[0]?.find(({ recording }) => hasManyRuns(recording))?.recording.file;
      if (multiRunFile)
        throw new FlightError(
          `${multiRunFile} holds several runs, and a baseline is one; move it out, and accept it into the directory`,
        );
      const [before = [], after = []] = splitIntoRuns(opened, byOpening);
      return buildPairings(before, after, { ...options, variation });
    });
    for (const pairing of pairings) plans.push(await planner.planScenario(pairing));
  }
  return plans;
}
