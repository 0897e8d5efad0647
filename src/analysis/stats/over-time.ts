// Totals requests by when they began, in intervals of UTC that suit the period.
import { DAY_MS } from '../../common/duration.js';
import { type Latency, Tally, type Totals } from '../totals.js';
import type { FileMetrics, RequestSample } from './file-metrics.js';

const UNIT_MS = { second: 1000, minute: 60_000, hour: 3_600_000, day: DAY_MS, week: 7 * DAY_MS };
const FIRST_MONDAY = 4 * UNIT_MS.day;
const MAX_INTERVALS = 72;

export type TimeUnit = keyof typeof UNIT_MS | 'month' | 'year';
export type IntervalLength = [count: number, unit: TimeUnit];

const INTERVAL_LENGTHS: IntervalLength[] = [
  [1, 'second'],
  [10, 'second'],
  [1, 'minute'],
  [5, 'minute'],
  [15, 'minute'],
  [1, 'hour'],
  [1, 'day'],
  [1, 'week'],
  [1, 'month'],
];

export interface Interval {
  start: number;
  totals: Totals;
  latency: Latency;
  /** The runs that have a request in it. */
  runs: Set<FileMetrics>;
}

/** Numbers the intervals of one length. */
function createIntervalScale([count, unit]: IntervalLength): {
  getIndex(ms: number): number;
  getStart(index: number): number;
} {
  if (unit === 'month' || unit === 'year') {
    const months = unit === 'year' ? 12 * count : count;
    const getMonthIndex = (date: Date): number => (date.getUTCFullYear() - 1970) * 12 + date.getUTCMonth();
    return {
      getIndex: (ms) => Math.floor(getMonthIndex(new Date(ms)) / months),
      getStart: (index) => Date.UTC(1970, index * months),
    };
  }
  const [size, origin] = [count * UNIT_MS[unit], unit === 'week' ? FIRST_MONDAY : 0];
  return { getIndex: (ms) => Math.floor((ms - origin) / size), getStart: (index) => origin + index * size };
}

/** Every interval from the first request to the last, the empty ones too. Omits requests without a start time, and is undefined if none has one. */
export function computeTimeSeries(files: FileMetrics[]): { length: IntervalLength; intervals: Interval[] } | undefined {
  const requests = files
    .flatMap((metrics) => metrics.requests)
    .filter((request): request is RequestSample & { start: number } => request.start !== null);
  if (requests.length === 0) return undefined;
  const first = requests.reduce((least, { start }) => Math.min(least, start), Infinity);
  const last = requests.reduce((most, { start }) => Math.max(most, start), -Infinity);
  const countIntervals = (length: IntervalLength): number => {
    const { getIndex } = createIntervalScale(length);
    return getIndex(last) - getIndex(first) + 1;
  };
  const length: IntervalLength = INTERVAL_LENGTHS.find((each) => countIntervals(each) <= MAX_INTERVALS) ?? [
    Math.ceil(countIntervals([1, 'year']) / MAX_INTERVALS),
    'year',
  ];
  const { getIndex, getStart } = createIntervalScale(length);
  const offset = getIndex(first);
  const tallies = Array.from({ length: countIntervals(length) }, () => new Tally());
  const runs = tallies.map(() => new Set<FileMetrics>());
  for (const metrics of files)
    for (const request of metrics.requests) {
      const index = request.start === null ? -1 : getIndex(request.start) - offset;
      tallies[index]?.addRequest(request);
      runs[index]?.add(metrics);
    }
  return {
    length,
    intervals: tallies.map((tally, index) => ({
      start: getStart(offset + index),
      totals: tally.totals,
      latency: tally.computeLatency(),
      runs: runs[index] as Set<FileMetrics>,
    })),
  };
}
