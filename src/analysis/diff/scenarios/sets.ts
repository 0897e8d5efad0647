// Compares a set of current runs with a set of baselines.

import { getOrInsert, groupBy } from '../../../common/collections.js';
import type { OpenRecording } from '../../../model/recording.js';
import { Tally } from '../../totals.js';
import { type BudgetResult, checkBudget, parseBudget } from '../budgets.js';
import { ChangeCollector, type Difference } from '../changes.js';
import { type CompareOptions, computeDiffMetrics, type Diff, type DiffMetrics, diffRuns } from '../diff.js';
import type { Change } from '../kinds.js';
import { type DiffSettingsInput, resolveGate } from '../options.js';
import { ComparedRun } from '../run.js';
import { extractScenarioTraits, type ScenarioTraits } from '../significance/traits.js';
import { groupCandidates } from './closest.js';
import { OpeningIndex } from './opening.js';
import {
  collectVariation,
  createNamePairingPredicate,
  findRunLabel,
  groupIntoScenarios,
  Sample,
  Scenario,
} from './scenarios.js';

export interface NamedRecording<T extends OpenRecording = OpenRecording> {
  /** Runs with the same name are paired first, unless their labels conflict. In a directory, the name is the relative path. */
  name: string;
  recording: T;
  /** Stands in for a missing label, so that runs can be paired by their opening request. */
  group?: string;
}

export interface ScenarioResult {
  name: string;
  label: string | null;
  baselines: string[];
  runs: string[];
  passed: boolean;
}

/** The outcome for one scenario. Several of these make a FolderDiff. */
export interface ScenarioDiff extends ScenarioResult {
  diffs: Diff[];
  /** The metrics of each baseline; empty if no run was compared. */
  baselineMetrics: DiffMetrics[];
  /** The `file-added` and `file-removed` changes. */
  changes: Change[];
  ignored: number;
  /** The ceilings, for runs that have no baseline. */
  budgets: BudgetResult[];
  /** For each of its runs that shares a file with others, that file. */
  sharedFiles: string[];
  /** Under the gate `significant`, of all its runs. Under `breaking`, of its baselines. */
  traits?: ScenarioTraits;
}

const runsByRecording = new WeakMap<OpenRecording, Promise<ComparedRun>>();

async function readRun(recording: OpenRecording): Promise<ComparedRun> {
  const run = new ComparedRun(recording);
  if (!recording.capabilities.records) await run.readAll();
  await run.readToolHints();
  return run;
}

/** Reads each recording once, however often it is passed. Samples whose openings will be compared must share `openings`. */
export async function readSamples(
  recordings: NamedRecording[],
  openings = new OpeningIndex(),
): Promise<Map<string, Sample>> {
  const samples = new Map<string, Sample>();
  for (const { name, recording, group } of recordings) {
    const run = await getOrInsert(runsByRecording, recording, () => readRun(recording));
    samples.set(name, new Sample(run, findRunLabel(run) ?? group, openings));
  }
  return samples;
}

/**
 * Finds baselines for runs that have a group but no label. One agent serves many scenarios, so the opening prompt
 * decides. A prompt that no baseline has is a rewording of one that no run has, or else a new scenario.
 */
function createUnlabelledMatcher(baselines: Sample[], runs: Sample[]): (run: Sample) => Sample | undefined {
  const unlabelled = baselines.filter(({ run, group }) => group !== undefined && findRunLabel(run) === undefined);
  const getPromptAgentKey = ({ opening, group }: Sample): string => `${opening.prompt} ${group}`;
  const byBoth = groupCandidates(unlabelled, getPromptAgentKey);
  const byPrompt = groupCandidates(unlabelled, ({ opening }) => opening.prompt);
  const currentPrompts = new Set(runs.map(({ opening }) => opening.prompt));
  const unmatchedCandidates = groupCandidates(
    unlabelled.filter(({ opening }) => !currentPrompts.has(opening.prompt)),
    ({ group }) => group,
  );
  const byGroup = groupCandidates(unlabelled, ({ group }) => group);
  return (sample) => {
    const others = (sample.run.hasContent ? unmatchedCandidates : byGroup).get(sample.group);
    return (byBoth.get(getPromptAgentKey(sample)) ?? byPrompt.get(sample.opening.prompt) ?? others)?.chooseBaseline(
      sample,
    );
  };
}

function addRates(diffs: Diff[], baselines: number): void {
  if (baselines + diffs.length <= 2) return;
  const breaking = diffs.flatMap((diff) =>
    diff.changes.filter(({ severity }) => severity === 'breaking').map((change) => ({ diff, change })),
  );
  for (const same of groupBy(breaking, ({ change: { kind, subject, path, agent } }) =>
    JSON.stringify([kind, subject, path, agent]),
  ).values()) {
    const affected = new Set(same.map(({ diff }) => diff)).size;
    for (const { change } of same) {
      const added = change.kind === 'tool-added';
      change.rate = {
        before: [added ? 0 : baselines, baselines],
        after: [added ? affected : diffs.length - affected, diffs.length],
      };
    }
  }
}

function buildScenarioDiff(
  baselines: Sample[],
  runs: Sample[],
  diffs: Diff[],
  options: DiffSettingsInput,
): ScenarioDiff {
  const listFiles = (samples: Sample[]): string[] => samples.map(({ run }) => run.recording.file);
  const first = (baselines[0] ?? runs[0]) as Sample;
  const label = findRunLabel(first.run) ?? null;
  const gate = resolveGate(options, label);
  const changes = new ChangeCollector(gate);
  const addDifference = (difference: Difference): unknown =>
    changes.add({ order: 0, request: { before: null, after: null } }, { subject: label, ...difference });
  if (runs.length === 0) addDifference({ kind: 'file-removed', before: first.run.recording.file });
  const unpaired = baselines.length === 0 ? runs : [];
  for (const file of listFiles(unpaired)) addDifference({ kind: 'file-added', after: file });
  // A new recording has no baseline for percentage budgets, but ceilings still apply.
  const ceilings = gate.budgets.map(parseBudget).filter(({ percent }) => !percent);
  const budgets = unpaired.flatMap(({ run: { recording } }) =>
    ceilings.map((budget) => ({
      ...checkBudget(budget, new Tally(), computeDiffMetrics(recording)),
      before: null,
      file: recording.file,
    })),
  );
  const list = changes.listChanges();
  const passed = !list.some(({ fails }) => fails) && [...diffs, ...budgets].every((each) => each.passed);
  return {
    name: label ?? first.run.recording.file,
    label,
    baselines: listFiles(baselines),
    runs: listFiles(runs),
    passed,
    diffs,
    baselineMetrics: diffs.length > 0 ? baselines.map(({ run }) => computeDiffMetrics(run.recording)) : [],
    changes: list,
    ignored: changes.ignored,
    budgets,
    sharedFiles: [...baselines, ...runs].flatMap(({ run }) => run.recording.partOf?.file ?? []),
  };
}

function readScenarioTraits(scenario: Scenario, runs: Sample[], options: CompareOptions): ScenarioTraits | undefined {
  const baselines = scenario.samples.map(({ run }) => run);
  const gate = resolveGate(options, findRunLabel(baselines[0] as ComparedRun));
  if (gate.failOn === 'breaking' && baselines.length > 1) return extractScenarioTraits(baselines, [], gate);
  if (gate.failOn !== 'significant') return undefined;
  // The test needs both sides treated alike, so here a value is a constant if any two runs share it.
  const { samples } = new Scenario([...scenario.samples, ...runs]);
  const traits = extractScenarioTraits(
    baselines,
    runs.map(({ run }) => run),
    gate,
  );
  for (const { run } of samples) run.setBaselineValues(scenario.baselineValues);
  return traits;
}

/** Pairs each current run by name, else by label, and compares it with the closest baseline. */
export async function diffScenarios(
  baselines: Map<string, Sample>,
  current: Map<string, Sample>,
  options: CompareOptions,
): Promise<ScenarioDiff[]> {
  const scenarios = groupIntoScenarios([...baselines.values()]);
  const scenarioBySample = new Map(
    scenarios.flatMap((scenario) => scenario.samples.map((sample) => [sample, scenario] as const)),
  );
  const byGroup = groupCandidates(baselines.values(), ({ group }) => group);
  byGroup.delete(undefined);
  const pairs = new Map<Scenario | undefined, [baseline: Sample, run: Sample][]>();
  const unpaired: Sample[] = [];
  const findUnlabelledBaseline = createUnlabelledMatcher([...baselines.values()], [...current.values()]);
  const listLabels = (samples: Map<string, Sample>): (string | undefined)[] =>
    Array.from(samples.values(), ({ run }) => findRunLabel(run));
  const isPairedByName = createNamePairingPredicate(listLabels(baselines), listLabels(current));
  const findBaseline = (name: string, sample: Sample): Sample | undefined => {
    const label = findRunLabel(sample.run);
    const sameName = baselines.get(name);
    if (sameName && isPairedByName(findRunLabel(sameName.run), label)) return sameName;
    const byOpening = sample.group !== undefined && label === undefined;
    return byOpening ? findUnlabelledBaseline(sample) : byGroup.get(sample.group)?.chooseBaseline(sample);
  };
  for (const [name, sample] of current) {
    const baseline = findBaseline(name, sample);
    if (baseline) getOrInsert(pairs, scenarioBySample.get(baseline), () => []).push([baseline, sample]);
    else unpaired.push(sample);
  }
  const variation = options.variation ?? collectVariation(scenarios);
  const results: ScenarioDiff[] = [];
  // In the order of the current runs, and then those that are gone.
  for (const scenario of new Set([...pairs.keys(), ...scenarios]) as Set<Scenario>) {
    const own = pairs.get(scenario) ?? [];
    const diffs: Diff[] = [];
    for (const [baseline, { run }] of own) {
      run.setBaselineValues(scenario.baselineValues);
      diffs.push(
        await diffRuns(
          baseline.run,
          run,
          { ...options, variation },
          scenario.samples.length > 1 ? scenario.expectations : undefined,
        ),
      );
    }
    addRates(diffs, scenario.samples.length);
    const runs = own.map(([, run]) => run);
    results.push({
      ...buildScenarioDiff(scenario.samples, runs, diffs, options),
      traits: readScenarioTraits(scenario, runs, options),
    });
  }
  return [
    ...results,
    ...groupIntoScenarios(unpaired).map(({ samples }) => buildScenarioDiff([], samples, [], options)),
  ];
}
