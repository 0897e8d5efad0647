// Formats the causes of a cost change.
import type { Cause, CauseName } from '../../analysis/stats/causes.js';
import type { Stats, StatsSide } from '../../analysis/stats/stats.js';
import { sumValues } from '../../common/collections.js';
import { formatCount, formatInteger } from '../../common/text-format.js';
import { dollars, formatWithCoverage, percent, UNKNOWN } from '../numbers.js';
import type { Column } from '../table.js';
import { listPeriodPairs, type NameFormatter, type Pair } from './parts.js';

const MAX_NAMED_CONTRIBUTORS = 3;

const CAUSE_LABELS: Record<CauseName, { title: string; up: string; down: string; formatValue(value: number): string }> =
  {
    runs: { title: 'runs', up: 'more runs', down: 'fewer runs', formatValue: formatInteger },
    'requests-per-run': {
      title: 'requests per run',
      up: 'more requests per run',
      down: 'fewer requests per run',
      formatValue: (value) => value.toFixed(1),
    },
    'tokens-per-request': {
      title: 'tokens per request',
      up: 'more tokens per request',
      down: 'fewer tokens per request',
      formatValue: (value) => formatInteger(Math.round(value)),
    },
    'price-per-token': {
      title: 'price per 1M tokens',
      up: 'a higher price per token',
      down: 'a lower price per token',
      formatValue: (value) => dollars(value * 1e6),
    },
    'prompt-cache': {
      title: 'input from cache',
      up: 'lost savings from the prompt cache',
      down: 'more savings from the prompt cache',
      formatValue: percent,
    },
    'unknown-cost': {
      title: 'requests with a cost',
      up: 'more requests whose cost is known',
      down: 'requests whose cost is unknown, which is no saving',
      formatValue: percent,
    },
  };

/** Formats all amounts with the decimal count of the largest, so that they sum correctly. */
function createCostFormatter({ causes = [] }: Stats): { unit: number; formatSigned(value: number | null): string } {
  const decimals = (dollars(Math.abs(causes[0]?.cost ?? 0)).split('.')[1] as string).length;
  const formatSigned = (value: number | null): string => {
    if (value === null) return UNKNOWN;
    const digits = Math.abs(value).toFixed(decimals);
    const [integerPart, fraction] = digits.split('.');
    return `${Number(digits) === 0 ? '' : value < 0 ? '-' : '+'}$${formatInteger(Number(integerPart))}.${fraction}`;
  };
  return { unit: 10 ** -decimals, formatSigned };
}

function formatStatsSide({ totals: { runs, cost, costPerRun, requests, requestsWithCost } }: StatsSide): string {
  if (runs === 0) return 'no runs';
  if (cost === null) return `${formatCount(runs, 'run')}, cost unknown`;
  const formatValue = formatWithCoverage(dollars(cost), requestsWithCost, requests);
  return `${formatValue} in ${formatCount(runs, 'run')}${runs > 1 ? `, ${dollars(costPerRun)} a run` : ''}`;
}

export function listCostChangePairs(stats: Stats, against: StatsSide): Pair[] {
  const { costChange = null } = stats;
  const share = costChange && against.totals.cost ? Math.round((costChange / against.totals.cost) * 100) : 0;
  const relative = share === 0 ? '' : ` (${share > 0 ? '+' : '-'}${formatInteger(Math.abs(share))}%)`;
  const buildSidePair = (label: string, each: StatsSide): Pair => [
    label,
    [formatStatsSide(each), ...listPeriodPairs(label, each).map(([, text]) => text)].join(', '),
  ];
  return [
    buildSidePair('Before', against),
    buildSidePair('After', stats),
    [
      'Change',
      costChange === null
        ? 'unknown without a cost on both sides'
        : createCostFormatter(stats).formatSigned(costChange) + relative,
    ],
  ];
}

/** Rounds the cost of `cause` for display. The largest cause absorbs the rounding error of the others. */
function roundCauseCost(stats: Stats, cause: Cause): number | null {
  const { causes = [], costChange } = stats;
  const { unit } = createCostFormatter(stats);
  const roundToUnit = (value: number | null | undefined): number =>
    Math.sign(value ?? 0) * Math.round(Math.abs(value ?? 0) / unit) * unit;
  if (cause.cost === null) return null;
  if (cause !== causes[0]) return roundToUnit(cause.cost);
  return roundToUnit(costChange) - sumValues(causes.slice(1).map(({ cost }) => roundToUnit(cost)));
}

export function buildCauseColumns(stats: Stats): Column<Cause>[] {
  const formatEffect = (cause: Cause): string => createCostFormatter(stats).formatSigned(roundCauseCost(stats, cause));
  const createFactorColumn = (title: 'before' | 'after'): Column<Cause> => ({
    title,
    right: true,
    text: ({ cause, [title]: value }) => (value === null ? UNKNOWN : CAUSE_LABELS[cause].formatValue(value)),
  });
  return [
    { title: 'cause', text: ({ cause }) => CAUSE_LABELS[cause].title },
    createFactorColumn('before'),
    createFactorColumn('after'),
    { title: 'effect', right: true, text: formatEffect },
  ];
}

/** The labels, models and tools that contribute most to a cause, with their amounts. */
export function listCauseContributors(stats: Stats, cause: Cause, name: NameFormatter): Pair[] {
  const shown = roundCauseCost(stats, cause);
  if (!shown || !cause.cost) return [];
  const { formatSigned } = createCostFormatter(stats);
  const scale = shown / cause.cost;
  const listContributors = (label: string, field: 'labels' | 'models' | 'tools'): Pair[] => {
    const named = cause[field].slice(0, MAX_NAMED_CONTRIBUTORS);
    if (named.every(({ key }) => key === null)) return [];
    return [[label, named.map(({ key, cost }) => `${name(key ?? '(none)')} ${formatSigned(cost * scale)}`).join(', ')]];
  };
  return [
    ...listContributors('Labels', 'labels'),
    ...listContributors('Models', 'models'),
    ...listContributors('Tools', 'tools'),
  ];
}

/** Describes the largest cause and its contributors. Returns undefined if no cause changed the cost. */
export function describeLargestCause(
  stats: Stats,
  name: NameFormatter,
): { sentence: string; behind: Pair[] } | undefined {
  const [largest] = stats.causes ?? [];
  if (!largest?.cost) return undefined;
  return {
    sentence: `The largest cause is ${CAUSE_LABELS[largest.cause][largest.cost > 0 ? 'up' : 'down']}.`,
    behind: listCauseContributors(stats, largest, name),
  };
}
