// Formats the metrics table and the budget results.
import type { BudgetResult } from '../../analysis/diff/budgets.js';
import type { Diff, DiffMetrics } from '../../analysis/diff/diff.js';
import type { Totals } from '../../analysis/totals.js';
import { formatInteger } from '../../common/text-format.js';
import { formatCostSources, formatRecordedCost, formatUnpricedModels } from '../cost.js';
import {
  dollars,
  duration,
  formatCellWithCoverage,
  formatOptionalInteger,
  formatWithCoverage,
  UNKNOWN,
} from '../numbers.js';

export interface MetricRow {
  name: string;
  before: string;
  after: string;
  change: string;
}

type Metric = [
  name: string,
  of: (metrics: DiffMetrics) => number | null,
  write: (getValue: number | null) => string,
  known?: keyof Totals & `requestsWith${string}`,
];

const METRICS: Metric[] = [
  ['requests', ({ totals }) => totals.requests, formatOptionalInteger],
  ['tool calls', ({ totals }) => totals.toolCalls, formatOptionalInteger],
  ['tokens', ({ totals }) => totals.totalTokens, formatOptionalInteger, 'requestsWithUsage'],
  ['  in', ({ totals }) => totals.inputTokens, formatOptionalInteger, 'requestsWithInputTokens'],
  ['  cache read', ({ totals }) => totals.cacheReadTokens, formatOptionalInteger],
  ['  cache write', ({ totals }) => totals.cacheWriteTokens, formatOptionalInteger],
  ['  out', ({ totals }) => totals.outputTokens, formatOptionalInteger, 'requestsWithOutputTokens'],
  ['cost', ({ totals }) => totals.cost, dollars, 'requestsWithCost'],
  ['duration', ({ totals }) => totals.durationMs, duration],
  ['first chunk, median', ({ latency }) => latency.firstChunkMs.median, duration],
  ['request time, median', ({ latency }) => latency.totalMs.median, duration],
];

function formatPercentChange(before: number | null, after: number | null): string {
  if (before === null || after === null || (before === 0 && after !== 0)) return UNKNOWN;
  const percent = before === after ? 0 : (100 * (after - before)) / before;
  return Math.abs(percent) < 0.05
    ? '0%'
    : `${percent > 0 ? '+' : ''}${percent.toFixed(Math.abs(percent) < 10 ? 1 : 0)}%`;
}

/** If the two sides have different recording counts, each metric is the mean per recording. */
export function buildMetricRows({ metrics: { before, after } }: Diff): MetricRow[] {
  const means = before.recordings !== after.recordings;
  const rows = METRICS.filter(
    ([name, getValue]) => name === 'cost' || getValue(before) !== null || getValue(after) !== null,
  ).map(([name, of, formatValue, known]) => {
    const getValue = (side: DiffMetrics): number | null =>
      means && of(side) ? (of(side) as number) / side.recordings : of(side);
    const formatCell = (side: DiffMetrics): string =>
      known
        ? formatCellWithCoverage(formatValue(getValue(side)), side.totals[known], side.totals.requests)
        : formatValue(getValue(side));
    return {
      name,
      before: formatCell(before),
      after: formatCell(after),
      change: formatPercentChange(getValue(before), getValue(after)),
    };
  });
  return means
    ? [
        {
          name: 'mean of runs',
          before: formatOptionalInteger(before.recordings),
          after: formatOptionalInteger(after.recordings),
          change: '',
        },
        ...rows,
      ]
    : rows;
}

/** Notes on the price sources. `name` escapes a recorded name for the output format. */
export function listCostNotes({ metrics }: Diff, name: (text: string) => string): string[] {
  const sides = [metrics.before.totals, metrics.after.totals];
  const joinBySide = (texts: string[]): string =>
    texts.flatMap((text, side) => (text ? `${text} ${side === 0 ? 'before' : 'after'}` : [])).join('; ');
  const sources = sides.map(formatCostSources);
  const source = sources[0] === sources[1] ? sources[0] : joinBySide(sources);
  const recorded = joinBySide(sides.map(formatRecordedCost));
  const unpriced = [...new Set(sides.flatMap(({ unpricedModels }) => unpricedModels))];
  const sentences = [
    source && `Costs: ${source}.`,
    recorded && `Recorded in all: ${recorded}.`,
    unpriced.length > 0 && `No price for ${formatUnpricedModels(unpriced, name)}.`,
  ].filter(Boolean);
  return sentences.length > 0 ? [sentences.join(' ')] : [];
}

export function formatBudgetResult(result: BudgetResult): string {
  const { metric, limit, percent, before, after, passed, reason, coverage, characters, baselines } = result;
  const formatValue = { cost: dollars, tokens: formatOptionalInteger, duration, requests: formatOptionalInteger }[
    metric
  ];
  const budget = `${metric} budget of ${percent ? `+${limit}%` : formatValue(limit)}`;
  if (reason !== null) return `${budget} failed, cannot tell: ${reason}`;
  const later = formatWithCoverage(formatValue(after), coverage.known, coverage.requests);
  const metrics = [
    !percent && later,
    percent &&
      before !== null &&
      after !== null &&
      `${formatValue(before)} to ${later} (${formatPercentChange(before, after)})`,
    characters &&
      `${formatOptionalInteger(characters.before)} to ${formatOptionalInteger(characters.after)} characters sent and received (${formatPercentChange(characters.before, characters.after)})`,
  ];
  const reference = baselines ? `, against the highest of ${formatInteger(baselines)} baselines` : '';
  return `${budget} ${passed ? 'held' : 'exceeded'}: ${metrics.filter(Boolean).join('; ')}${reference}`;
}
