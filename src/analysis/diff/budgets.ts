import { parseDuration } from '../../common/duration.js';
import { FlightError } from '../../common/errors.js';
import { formatCount, formatInteger } from '../../common/text-format.js';
import type { Gaps, Totals } from '../totals.js';

const BUDGET_METRIC_FIELDS = {
  cost: { value: 'cost', known: 'requestsWithCost', lacking: 'requestsLackingCost' },
  tokens: { value: 'totalTokens', known: 'requestsWithUsage', lacking: 'requestsLackingUsage' },
  duration: { value: 'durationMs', known: 'requests', lacking: null },
  requests: { value: 'requests', known: 'requests', lacking: null },
} as const;

export interface Budget {
  metric: keyof typeof BUDGET_METRIC_FIELDS;
  limit: number;
  /** If true, `limit` is a percentage increase; otherwise it is an absolute ceiling. */
  percent: boolean;
}

export interface BudgetResult extends Budget {
  before: number | null;
  after: number | null;
  /** The maximum allowed value of `after`. */
  ceiling: number | null;
  passed: boolean;
  /** How many of the later run's requests `after` covers. */
  coverage: { known: number; requests: number };
  /**
   * Characters sent and received. Set if some requests lack the metric, so that the increase was also checked on
   * characters.
   */
  characters: { before: number; after: number } | null;
  /** Why the budget could not be checked. A non-null reason fails the budget. */
  reason: string | null;
  /** How many baselines `before` is the highest of. Set only if there are several. */
  baselines?: number;
  file?: string;
}

/** Reads `cost=20%`, `cost=0.05`, `tokens=5000` or `duration=30s`. */
export function parseBudget(text: string): Budget {
  const [, metric = '', amount = '', sign] = /^(\w+)=[+$]?(.+?)(%)?$/.exec(text) ?? [];
  const limit =
    metric === 'duration' && !sign
      ? parseDuration(amount)
      : /^(\d+(\.\d*)?|\.\d+)$/.test(amount)
        ? Number(amount)
        : undefined;
  if (!Object.hasOwn(BUDGET_METRIC_FIELDS, metric) || limit === undefined || limit === Infinity) {
    throw new FlightError(
      `"${text}" is not a budget; write cost, tokens, duration or requests, as in cost=20%, tokens=5000 or duration=30s`,
    );
  }
  return { metric: metric as Budget['metric'], limit, percent: sign !== undefined };
}

type RunMeasurement = { totals: Totals; gaps: Gaps };

/** One run's metric. `lacking` counts the billed requests that `value` excludes. */
interface MetricSum extends RunMeasurement {
  value: number | null;
  known: number;
  lacking: number;
}

type BudgetVerdict = Pick<BudgetResult, 'ceiling' | 'passed' | 'reason' | 'characters'>;

function getMetricSum({ metric }: Budget, { totals, gaps }: RunMeasurement): MetricSum {
  const { value, known, lacking } = BUDGET_METRIC_FIELDS[metric];
  return { value: totals[value], known: totals[known], lacking: lacking ? gaps[lacking] : 0, totals, gaps };
}

/** Relative tolerance, so that a value exactly at its limit does not fail on a rounding error. */
const ROUNDING_TOLERANCE = 1e-9;

const exceedsCeiling = (value: number | null, ceiling: number | null): boolean =>
  value !== null && ceiling !== null && value > ceiling * (1 + ROUNDING_TOLERANCE);

function describeMissingMetric({ lacking, totals }: MetricSum, { metric }: Budget): string {
  return `${metric === 'tokens' ? 'usage' : metric} is unknown for ${formatInteger(lacking)} of ${formatCount(totals.requests, 'request')}`;
}

function checkCeiling(budget: Budget, after: MetricSum): BudgetVerdict {
  const verdict = { ceiling: budget.limit, passed: false, reason: null, characters: null };
  if (exceedsCeiling(after.value, budget.limit)) return verdict;
  if (after.value === null) return { ...verdict, reason: `the later run has no figure for ${budget.metric}` };
  return after.lacking > 0
    ? { ...verdict, reason: describeMissingMetric(after, budget) }
    : { ...verdict, passed: true };
}

/** Character counts substitute for missing usage, but not for a missing price, and require recorded text. */
function findUnknownIncreaseReason(budget: Budget, before: MetricSum, after: MetricSum): string | null {
  const { metric } = budget;
  const countUnpriced = ({ gaps }: MetricSum): number => (metric === 'cost' ? gaps.requestsLackingPrice : 0);
  const isMetricMissing = (sum: MetricSum): boolean =>
    sum.value === null && (sum.lacking === 0 || countUnpriced(sum) > 0);
  if (isMetricMissing(after))
    return `${isMetricMissing(before) ? 'neither run has a' : 'the later run has no'} figure for ${metric}`;
  if (isMetricMissing(before)) return `the earlier run has no figure for ${metric} to rise from`;
  if (countUnpriced(after) > countUnpriced(before) && after.known < before.known)
    return describeMissingMetric(after, budget);
  const incompleteSum = [after, before].find(({ lacking }) => lacking > 0);
  if (!incompleteSum || before.gaps.requestsLackingText + after.gaps.requestsLackingText === 0) return null;
  return `${describeMissingMetric(incompleteSum, budget)}${incompleteSum === before ? ' of the earlier run' : ''}, and there is no text to measure`;
}

function checkIncrease(budget: Budget, before: MetricSum, after: MetricSum): BudgetVerdict {
  const factor = 1 + budget.limit / 100;
  // Scales the ceiling if more requests now report the metric, since that is not a real increase.
  const coverageFactor =
    after.lacking < before.lacking && before.known > 0 ? Math.max(1, after.known / before.known) : 1;
  const ceiling = before.value && before.value * factor * coverageFactor;
  const reason = findUnknownIncreaseReason(budget, before, after);
  const characters =
    reason === null && before.lacking + after.lacking > 0
      ? { before: before.gaps.characters ?? 0, after: after.gaps.characters ?? 0 }
      : null;
  const exceedsLimit =
    exceedsCeiling(after.value, ceiling) ||
    (characters && exceedsCeiling(characters.after, characters.before * factor));
  return { ceiling, reason, characters, passed: reason === null && !exceedsLimit };
}

export function checkBudget(budget: Budget, earlier: RunMeasurement, later: RunMeasurement): BudgetResult {
  const [before, after] = [getMetricSum(budget, earlier), getMetricSum(budget, later)];
  return {
    ...budget,
    before: before.value,
    after: after.value,
    coverage: { known: after.known, requests: later.totals.requests },
    ...(budget.percent ? checkIncrease(budget, before, after) : checkCeiling(budget, after)),
  };
}

/** Measures a rise from the highest baseline. Where usage is incomplete, a baseline that allows the run takes precedence. */
export function checkBudgetAgainstHighest(
  budget: Budget,
  baselines: RunMeasurement[],
  current: RunMeasurement,
): BudgetResult {
  const result = baselines
    .map((baseline) => checkBudget(budget, baseline, current))
    .sort((a, b) => Number(b.passed) - Number(a.passed) || (b.before ?? -1) - (a.before ?? -1))[0] as BudgetResult;
  return baselines.length > 1 ? { ...result, baselines: baselines.length } : result;
}
