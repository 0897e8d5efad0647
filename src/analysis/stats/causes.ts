// Splits a change in cost between the factors of: runs × requests per run × tokens per request × uncached price per token
// × the share of that price that the prompt cache leaves to pay.
import { sumValues } from '../../common/collections.js';
import { type Amounts, type CostBreakdown, computeCostBreakdown, createZeroAmounts } from './amounts.js';
import type { FileMetrics } from './file-metrics.js';

export type CauseName =
  'runs' | 'requests-per-run' | 'tokens-per-request' | 'price-per-token' | 'prompt-cache' | 'unknown-cost';

/** The part of a cause that comes from one label, model or tool. */
export interface Contribution {
  key: string | null;
  cost: number;
}

export interface Cause extends Record<'labels' | 'models' | 'tools', Contribution[]> {
  cause: CauseName;
  /** Its part of the difference. Null if one side has requests but no cost. */
  cost: number | null;
  /**
   * The factor on each side. For `unknown-cost`, the share of requests whose cost is known. For `prompt-cache`, the share
   * of input tokens that were read from the cache.
   */
  before: number | null;
  after: number | null;
}

type Sides = [before: CostBreakdown, after: CostBreakdown];

type GroupList = 'labels' | 'models' | 'tools';

/** `costs` has one effect for each of `FACTORS`. */
interface GroupEffects {
  key: string | null;
  costs: number[];
}

interface Factor {
  cause: CauseName;
  amount: keyof Amounts;
  per?: keyof Amounts;
}

const FACTORS: Factor[] = [
  { cause: 'runs', amount: 'runs' },
  { cause: 'requests-per-run', amount: 'requests', per: 'runs' },
  { cause: 'tokens-per-request', amount: 'tokens', per: 'measured' },
  { cause: 'price-per-token', amount: 'uncachedCost', per: 'tokens' },
  { cause: 'prompt-cache', amount: 'cost', per: 'uncachedCost' },
  // Without this factor, switching to an unpriced model would appear as a cost reduction.
  { cause: 'unknown-cost', amount: 'priced', per: 'requests' },
];

const MAX_CONTRIBUTIONS = 5;
/** Smaller relative differences come from floating-point arithmetic. */
const RELATIVE_EPSILON = 1e-9;

const computeRatio = (amount: number, per: number): number | null => (per > 0 ? amount / per : null);

/** Of a request that has a cost but no usage, the tokens are taken to be the average. */
function computePricePerToken({ uncachedCost, priced, tokens, measured }: Amounts): number | null {
  return measured > 0 ? computeRatio(uncachedCost, (tokens / measured) * priced) : null;
}

function computeFactor({ cause, amount, per }: Factor, amounts: Amounts): number | null {
  return cause === 'price-per-token'
    ? computePricePerToken(amounts)
    : computeRatio(amounts[amount], per ? amounts[per] : 1);
}

const computeReportedValue = (factor: Factor, amounts: Amounts): number | null =>
  factor.cause === 'prompt-cache'
    ? computeRatio(amounts.cacheReadTokens, amounts.promptTokens)
    : computeFactor(factor, amounts);

/**
 * Returns the factors whose product is the cost. A factor unknown in `own` is taken from `other`, so it has no effect.
 */
function computeFactors(own: Amounts, other: Amounts): number[] {
  const getWithFallback = (value: (amounts: Amounts) => number | null): number => value(own) ?? value(other) ?? 1;
  const tokens = getWithFallback(({ tokens, measured }) => computeRatio(tokens, measured) || null);
  return FACTORS.map((factor) => {
    if (factor.cause === 'tokens-per-request') return tokens;
    if (factor.cause === 'price-per-token')
      return getWithFallback(({ uncachedCost, priced }) => computeRatio(uncachedCost, priced)) / tokens;
    return getWithFallback((amounts) => computeFactor(factor, amounts));
  });
}

/** Each factor's effect, averaged over every order in which the factors could have changed: its Shapley value. */
function computeShapleyValues(before: number[], after: number[]): number[] {
  return before.map((from, index) => {
    const change = (after[index] as number) - from;
    if (Math.abs(change) <= from * RELATIVE_EPSILON) return 0;
    // means[k] is the mean product of the other factors, over the ways in which k of them have changed.
    let means = [1];
    for (const [other, old] of before.entries()) {
      if (other === index) continue;
      const [fewer, count] = [means, means.length];
      means = [...fewer, 0].map(
        (mean, k) => ((count - k) * mean * old + k * (fewer[k - 1] ?? 0) * (after[other] as number)) / count,
      );
    }
    return (change * sumValues(means)) / means.length;
  });
}

const computeEffects = (before: Amounts, after: Amounts): number[] =>
  computeShapleyValues(computeFactors(before, after), computeFactors(after, before));

/** Splits each label's or model's own change in cost between the factors. */
function computeGroupEffects(list: GroupList, sides: Sides, overallEffects: number[]): GroupEffects[] {
  const [before, after] = sides;
  const keys = listKeys(list, sides);
  // If no group is on both sides, each later one is compared with its share of all that it replaced.
  if (before.all.runs > 0 && after.all.runs > 0 && keys.length === before[list].size + after[list].size)
    return [...after[list]].map(([key, amounts]) => {
      const replaced = { ...before.all };
      for (const field of Object.keys(replaced) as (keyof Amounts)[]) replaced[field] *= amounts.runs / after.all.runs;
      return { key, costs: computeEffects(replaced, amounts) };
    });
  return keys.map((key) => {
    const [earlier, later] = [before[list].get(key), after[list].get(key)];
    if (earlier && later) return { key, costs: computeEffects(earlier, later) };
    // A group on one side has no factors to compare, so its cost goes to the overall effects of the same sign.
    const costChange = (later?.cost ?? 0) - (earlier?.cost ?? 0);
    const sameSign = overallEffects.map((effect) => (effect * costChange > 0 ? effect : 0));
    const share = Math.min(1, costChange / sumValues(sameSign)) || 0;
    return { key, costs: sameSign.map((effect) => effect && effect * share) };
  });
}

/**
 * Apportions `effect` by each group's contribution to the factor's change. A group that only grew, at the earlier
 * average, gets none.
 */
function shareByDeviation({ amount, per }: Factor, effect: number, list: GroupList, sides: Sides): Contribution[] {
  if (!per) return [];
  const [before, after] = sides;
  const earlier = computeRatio(before.all[amount], before.all[per]) ?? 0;
  const getDeviation = ({ all }: CostBreakdown, amounts = createZeroAmounts()): number =>
    computeRatio(amounts[amount] - earlier * amounts[per], all[per]) ?? 0;
  const whole = getDeviation(after, after.all) - getDeviation(before, before.all);
  if (whole === 0) return [];
  return listKeys(list, sides).map((key) => ({
    key,
    cost: (effect * (getDeviation(after, after[list].get(key)) - getDeviation(before, before[list].get(key)))) / whole,
  }));
}

const listKeys = (list: GroupList, [before, after]: Sides): (string | null)[] => [
  ...new Set([...after[list].keys(), ...before[list].keys()]),
];

/** The largest contributions that have the sign of `effect` and are at least 1% of it. */
function selectLargest(computeContributions: Contribution[], effect: number | null): Contribution[] {
  if (!effect) return [];
  return computeContributions
    .filter(({ cost }) => cost / effect >= 0.01)
    .sort((a, b) => Math.abs(b.cost) - Math.abs(a.cost))
    .slice(0, MAX_CONTRIBUTIONS);
}

/** The change in cost, and its causes with the largest effect first. */
export function analyzeCostChange(
  earlier: FileMetrics[],
  later: FileMetrics[],
): { costChange: number | null; causes: Cause[] } {
  const sides: Sides = [computeCostBreakdown(earlier), computeCostBreakdown(later)];
  const [{ all: before }, { all: after }] = sides;
  const known = sides.every(({ all }) => all.priced > 0 || all.requests === 0);
  const parts = computeEffects(before, after);
  const groupEffects = {
    labels: computeGroupEffects('labels', sides, parts),
    models: computeGroupEffects('models', sides, parts),
  };
  const causes = FACTORS.map((factor, index): Cause => {
    const cost = known ? (parts[index] as number) : null;
    const listContributions = (list: GroupList): Contribution[] =>
      selectLargest(
        list === 'tools' || factor.cause === 'unknown-cost'
          ? shareByDeviation(factor, cost ?? 0, list, sides)
          : groupEffects[list].map(({ key, costs }) => ({ key, cost: costs[index] as number })),
        cost,
      );
    return {
      cause: factor.cause,
      cost,
      before: computeReportedValue(factor, before),
      after: computeReportedValue(factor, after),
      labels: listContributions('labels'),
      models: listContributions('models'),
      // A tool has no price of its own.
      tools: ['requests', 'tokens'].includes(factor.amount) ? listContributions('tools') : [],
    };
  });
  // Without dollars, the factor that changed by the largest ratio has the largest effect.
  const getEffectSize = ({ cost, before, after }: Cause): number =>
    Math.abs(cost ?? (before && after ? Math.log(after / before) : 0));
  return {
    costChange: known ? after.cost - before.cost : null,
    causes: causes
      .filter(({ cause, cost }) => (cause !== 'unknown-cost' && cause !== 'prompt-cache') || cost)
      .sort((a, b) => getEffectSize(b) - getEffectSize(a)),
  };
}
