// Formats metrics. An unknown value is a dash, never a zero.
import type { Percentiles } from '../analysis/totals.js';
import { formatInteger } from '../common/text-format.js';
import { formatDollars, formatDuration, formatPercent, type OptionalMetric, UNKNOWN_METRIC } from '../common/units.js';

export { formatDollars as dollars, formatDuration as duration, formatPercent as percent, UNKNOWN_METRIC as UNKNOWN };

export function formatOptionalInteger(value: OptionalMetric): string {
  return value == null ? UNKNOWN_METRIC : formatInteger(value);
}

export function formatOffset(ms: OptionalMetric): string {
  return ms == null ? UNKNOWN_METRIC : `+${ms < 59_950 ? `${(ms / 1000).toFixed(1)}s` : formatDuration(ms)}`;
}

export function formatUtcTime(ms: number | null): string {
  if (ms === null) return UNKNOWN_METRIC;
  return new Date(ms)
    .toISOString()
    .replace('T', ' ')
    .replace(/\.\d+Z$/, ' UTC');
}

/** Appends the coverage if the sum includes only some of the requests. */
export function formatWithCoverage(formattedValue: string, known: number, requests: number): string {
  return known === 0 || known === requests
    ? formattedValue
    : `${formattedValue} (${formatInteger(known)} of ${formatInteger(requests)} requests)`;
}

/** Marks a partial sum in a table cell. */
export function formatCellWithCoverage(formattedValue: string, known: number, requests: number): string {
  return known === 0 || known === requests
    ? formattedValue
    : `${formattedValue} (${formatInteger(known)}/${formatInteger(requests)})`;
}

export function formatPercentiles({ median, p95 }: Percentiles): string {
  return median === null ? UNKNOWN_METRIC : `${formatDuration(median)} median, ${formatDuration(p95)} p95`;
}
