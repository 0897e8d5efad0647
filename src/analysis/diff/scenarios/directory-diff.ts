import { addCount, addNullable, sumValues } from '../../../common/collections.js';
import { type Gaps, Tally, type Totals } from '../../totals.js';
import type { Diff, DiffMetrics } from '../diff.js';
import { type DiffSettingsInput, resolveGate } from '../options.js';
import { applySignificanceGate, describeDisagreement } from '../significance/gate.js';
import { isSubjectToVariation, type Significance, type Suspect } from '../significance/significance.js';
import type { ScenarioDiff, ScenarioResult } from './sets.js';

export interface FolderDiff extends Diff {
  /** The pairs that were compared. */
  files: Diff[];
  scenarios: ScenarioResult[];
  /** The files that hold several runs, if any do. Their runs are named as in `a.json#2`. */
  sharedFiles?: string[];
  /** These two are present under the gate `significant`. */
  significance?: Significance;
  suspects?: Suspect[];
}

/** Percentiles cannot be combined from per-run percentiles, so they stay null. */
function sumDiffMetrics(all: DiffMetrics[]): DiffMetrics {
  const tally = new Tally();
  const totals = tally.totals as unknown as Record<string, number | null>;
  for (const {
    totals: { outcomes, costSources, unpricedModels, successRatio: _ratio, ...numericTotals },
  } of all) {
    for (const [name, value] of Object.entries(numericTotals)) totals[name] = addNullable(totals[name], value);
    for (const name of Object.keys(outcomes) as (keyof Totals['outcomes'])[])
      tally.totals.outcomes[name] += outcomes[name];
    for (const name of Object.keys(costSources) as (keyof Totals['costSources'])[])
      tally.totals.costSources[name] += costSources[name];
    for (const model of unpricedModels) tally.addUnpriced(model);
  }
  for (const { gaps } of all)
    for (const name of Object.keys(gaps) as (keyof Gaps)[])
      tally.gaps[name] = (tally.gaps[name] ?? 0) + (gaps[name] ?? 0);
  const { finished, running } = tally.totals.outcomes;
  tally.totals.successRatio = tally.totals.requests > running ? finished / (tally.totals.requests - running) : null;
  return { totals: tally.totals, latency: tally.computeLatency(), gaps: tally.gaps, recordings: all.length };
}

/** Scenarios may share a label, and a report must tell them apart. */
function assignDistinctNames(results: ScenarioDiff[]): ScenarioResult[] {
  const counts = new Map<string, number>();
  for (const { name } of results) addCount(counts, name);
  return results.map(({ name, label, baselines, runs, passed }) => ({
    name: counts.get(name) === 1 ? name : `${name} (${baselines[0] ?? runs[0]})`,
    label,
    baselines,
    runs,
    passed,
  }));
}

export function buildDirectoryDiff(
  before: string,
  after: string,
  results: ScenarioDiff[],
  options: DiffSettingsInput,
  notes: string[] = [],
): FolderDiff {
  const names = assignDistinctNames(results).map(({ name }) => name);
  const significanceResult = applySignificanceGate(results, names, options);
  const disagreeingCount = results.filter(({ traits }) => traits?.baselinesDisagree).length;
  const failsOnBreaking = results.some(({ diffs }) =>
    diffs.some(({ failOn, changes }) => failOn === 'breaking' && changes.some(isSubjectToVariation)),
  );
  const files = results.flatMap(({ diffs }) => diffs);
  const unpaired = results.flatMap(({ changes }) => changes);
  const changes = [
    ...unpaired,
    ...files.flatMap((diff) => diff.changes.map((change) => ({ ...change, file: diff.after }))),
  ];
  const sharedFiles = [...new Set(results.flatMap((result) => result.sharedFiles))];
  const gaps = unpaired.length > 0 ? ['The figures cover only the recordings that were paired.'] : [];
  return {
    before,
    after,
    changed: changes.length > 0,
    passed: results.every(({ passed }) => passed),
    failOn: resolveGate(options).failOn,
    baselines: sumValues(results.map(({ baselines }) => baselines.length)),
    partial: files.some(({ partial }) => partial),
    changes,
    ignored: sumValues([...results, ...files].map(({ ignored }) => ignored)),
    notes: [...new Set([...notes, ...gaps, ...files.flatMap((diff) => diff.notes)])],
    hint:
      failsOnBreaking && disagreeingCount > 0
        ? describeDisagreement(disagreeingCount)
        : files.find(({ hint }) => hint)?.hint,
    metrics: {
      before: sumDiffMetrics(results.flatMap(({ baselineMetrics }) => baselineMetrics)),
      after: sumDiffMetrics(files.map(({ metrics }) => metrics.after)),
    },
    budgets: [
      ...files.flatMap((diff) => diff.budgets.map((budget) => ({ ...budget, file: diff.after }))),
      ...results.flatMap(({ budgets }) => budgets),
    ],
    files,
    scenarios: assignDistinctNames(results),
    ...significanceResult,
    ...(sharedFiles.length > 0 && { sharedFiles }),
  };
}
