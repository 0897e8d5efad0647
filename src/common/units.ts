// Formats durations, costs and ratios. An unknown value is formatted as a dash, never as zero.
import { formatInteger } from './text-format.js';

export const UNKNOWN_METRIC = '-';

export type OptionalMetric = number | null | undefined;

export function formatDuration(ms: OptionalMetric): string {
  if (ms == null) return UNKNOWN_METRIC;
  if (ms < 999.5) return `${Math.round(ms)}ms`;
  if (ms < 59_950) return `${(ms / 1000).toFixed(1)}s`;
  const seconds = Math.round(ms / 1000);
  const [large, small, units] =
    seconds < 3600 ? [seconds / 60, seconds % 60, 'ms'] : [seconds / 3600, (seconds / 60) % 60, 'hm'];
  return `${Math.floor(large)}${units[0]}${String(Math.floor(small)).padStart(2, '0')}${units[1]}`;
}

/** Keeps three significant digits, so that a small cost is not rounded to zero. */
export function formatDollars(value: OptionalMetric): string {
  if (value == null) return UNKNOWN_METRIC;
  const decimals = value === 0 ? 2 : Math.min(10, Math.max(2, 2 - Math.floor(Math.log10(value))));
  const [whole, fraction] = value.toFixed(decimals).split('.');
  return `$${formatInteger(Number(whole))}.${fraction}`;
}

/** Returns 0% or 100% only if `ratio` is exactly 0 or 1. */
export function formatPercent(ratio: number): string {
  return `${ratio > 0 && ratio < 1 ? Math.min(99, Math.max(1, Math.round(ratio * 100))) : ratio * 100}%`;
}
