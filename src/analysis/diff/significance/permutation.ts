// A stratified permutation test. If nothing changed, any run of a scenario could as well have been a baseline.
import { getOrInsert } from '../../../common/collections.js';

/** One run's behaviour, as a hash for each trait. A missing trait counts as one more value. */
export type TraitValues = Map<string, number>;

export interface ScenarioSample {
  baselines: TraitValues[];
  runs: TraitValues[];
}

export interface TestResult {
  pValue: number;
  /** The adjusted p-value of each trait that was tested. */
  traitPValues: Map<string, number>;
  /** For each scenario and trait, how much more the two sides differ than runs differ within a side. */
  scores: Map<string, number>[];
}

/** The trait that stands for all of a run's effects. It is tested on its own, and for each scenario. */
export const OVERALL_TRAIT = '';
export const SIGNIFICANCE_LEVEL = 0.05;
/** The most assignments of one scenario's runs to the two sides that are scored. Beyond it, they are sampled. */
export const MAX_SPLITS = 4096;
const PERMUTATION_COUNT = 10_000;
const MAX_TRAITS = 100;
/** Scores are multiples of 1 / SCORE_SCALE, so that equal sums compare as equal. */
const SCORE_SCALE = 2 ** 10;

/** Returns integers below `limit` from a fixed seed (mulberry32), so that a verdict is reproducible. */
function createRandomSource(): (limit: number) => number {
  let state = 1;
  return (limit) => {
    state = (state + 0x6d2b79f5) | 0;
    let bits = Math.imul(state ^ (state >>> 15), state | 1);
    bits ^= bits + Math.imul(bits ^ (bits >>> 7), bits | 61);
    return Math.floor((((bits ^ (bits >>> 14)) >>> 0) / 2 ** 32) * limit);
  };
}

/** The number of ways to choose `runCount` current runs among all of a scenario's runs. */
export function countSplits(baselineCount: number, runCount: number): number {
  let count = 1;
  for (let index = 1; index <= runCount; index++) count = (count * (baselineCount + index)) / index;
  return count;
}

/** Each split lists the indexes of the current runs. The observed split comes first. */
function listSplits(baselineCount: number, runCount: number, random: (limit: number) => number): number[][] {
  const indexes = Array.from({ length: baselineCount + runCount }, (_, index) => index);
  const splits: number[][] = [];
  const addCombinations = (chosen: number[], below: number): void => {
    if (chosen.length === runCount) splits.push(chosen);
    else
      for (let index = below - 1; index >= runCount - chosen.length - 1; index--)
        addCombinations([...chosen, index], index);
  };
  if (countSplits(baselineCount, runCount) <= MAX_SPLITS) addCombinations([], indexes.length);
  else
    while (splits.push(indexes.slice(baselineCount)) < MAX_SPLITS)
      for (let last = indexes.length - 1; last >= baselineCount; last--) {
        const other = random(last + 1);
        [indexes[last], indexes[other]] = [indexes[other] as number, indexes[last] as number];
      }
  return splits;
}

/** For each split, the energy distance between the two sides, where two runs are at distance 1 if their values differ. */
function scoreSplits(values: (number | undefined)[], splits: number[][]): Int32Array {
  const categoryByValue = new Map<number | undefined, number>();
  const categories = values.map((value) => getOrInsert(categoryByValue, value, () => categoryByValue.size));
  const totals = new Int32Array(categoryByValue.size);
  for (const category of categories) totals[category] = (totals[category] as number) + 1;
  const counts = new Int32Array(totals.length);
  return Int32Array.from(splits, (split) => {
    const [runCount, baselineCount] = [split.length, values.length - split.length];
    counts.fill(0);
    for (const index of split)
      counts[categories[index] as number] = (counts[categories[index] as number] as number) + 1;
    let [equalAcross, equalWithin] = [0, 0];
    counts.forEach((inRuns, category) => {
      const inBaselines = (totals[category] as number) - inRuns;
      equalAcross += inRuns * inBaselines;
      equalWithin += inRuns * (inRuns - 1) + inBaselines * (inBaselines - 1);
    });
    const pairsWithin = runCount * (runCount - 1) + baselineCount * (baselineCount - 1);
    return (
      pairsWithin && Math.round(SCORE_SCALE * (equalWithin / pairsWithin - equalAcross / (runCount * baselineCount)))
    );
  });
}

/** Replaces each value by the number of values that are at least as large. */
function rankDescending(values: Int32Array): Int32Array {
  let [lowest, highest] = [0, 0];
  for (const value of values) {
    lowest = Math.min(lowest, value);
    highest = Math.max(highest, value);
  }
  const counts = new Int32Array(highest - lowest + 1);
  for (const value of values) counts[highest - value] = (counts[highest - value] as number) + 1;
  for (let index = 1; index < counts.length; index++)
    counts[index] = (counts[index] as number) + (counts[index - 1] as number);
  return values.map((value) => counts[highest - value] as number);
}

/** The traits that vary in the most scenarios. The choice ignores which side a run is on, so it cannot bias the test. */
function selectTraits(scenarios: ScenarioSample[]): Map<string, Set<ScenarioSample>> {
  const varyingIn = new Map<string, Set<ScenarioSample>>();
  for (const scenario of scenarios) {
    const all = [...scenario.baselines, ...scenario.runs];
    for (const trait of new Set(all.flatMap((values) => [...values.keys()])))
      if (all.some((values) => values.get(trait) !== all[0]?.get(trait)))
        getOrInsert(varyingIn, trait, () => new Set()).add(scenario);
  }
  return new Map([...varyingIn].sort(([a, x], [b, y]) => y.size - x.size || (a < b ? -1 : 1)).slice(0, MAX_TRAITS));
}

/**
 * Half of the significance level goes to the sum of `OVERALL_TRAIT` over all scenarios. The other half goes to the most
 * extreme single trait or scenario, adjusted by the distribution of that minimum (Westfall and Young).
 * `isEligible` excludes observed traits from the verdict, which can only lower the rate of false alarms.
 */
export function runPermutationTest(scenarios: ScenarioSample[], isEligible: (trait: string) => boolean): TestResult {
  const random = createRandomSource();
  const traits = selectTraits(scenarios);
  const sums = new Map([...traits.keys()].map((trait) => [trait, new Int32Array(PERMUTATION_COUNT)]));
  // Index 0 of every array of permutations is the observed assignment.
  const minRanks = new Int32Array(PERMUTATION_COUNT).fill(PERMUTATION_COUNT);
  const addToMinimum = (statistic: Int32Array): number => {
    const ranks = rankDescending(statistic);
    for (let index = 0; index < PERMUTATION_COUNT; index++)
      minRanks[index] = Math.min(minRanks[index] as number, ranks[index] as number);
    return ranks[0] as number;
  };
  let bestScenarioRank = PERMUTATION_COUNT;
  const scores = scenarios.map((scenario) => {
    const observedScores = new Map<string, number>();
    const splits = listSplits(scenario.baselines.length, scenario.runs.length, random);
    const draws = minRanks.map((_, index) => index && random(splits.length));
    for (const [trait, varyingIn] of traits) {
      if (!varyingIn.has(scenario)) continue;
      const splitScores = scoreSplits(
        [...scenario.baselines, ...scenario.runs].map((values) => values.get(trait)),
        splits,
      );
      const sum = sums.get(trait) as Int32Array;
      for (let index = 0; index < PERMUTATION_COUNT; index++)
        sum[index] = (sum[index] as number) + (splitScores[draws[index] as number] as number);
      observedScores.set(trait, (splitScores[0] as number) / SCORE_SCALE);
      if (trait !== OVERALL_TRAIT) continue;
      const rank = addToMinimum(draws.map((draw) => splitScores[draw] as number));
      bestScenarioRank = Math.min(bestScenarioRank, rank);
    }
    return observedScores;
  });
  const observedRanks = new Map([...sums].map(([trait, sum]) => [trait, addToMinimum(sum)]));
  const toPValue = (count: number): number => Math.min(1, (2 * count) / PERMUTATION_COUNT);
  const adjustRank = (rank: number): number => toPValue(minRanks.filter((minimum) => minimum <= rank).length);
  const traitPValues = new Map(
    [...observedRanks]
      .filter(([trait]) => isEligible(trait))
      .map(([trait, rank]) => [
        trait,
        trait === OVERALL_TRAIT ? Math.min(toPValue(rank), adjustRank(bestScenarioRank)) : adjustRank(rank),
      ]),
  );
  return { pValue: Math.min(1, ...traitPValues.values()), traitPValues, scores };
}
