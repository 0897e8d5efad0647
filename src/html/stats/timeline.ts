import type { FileMetrics } from '../../analysis/stats/file-metrics.js';
import { countFailedRequests } from '../../analysis/stats/groups.js';
import { computeTimeSeries, type Interval, type TimeUnit } from '../../analysis/stats/over-time.js';
import type { Stats } from '../../analysis/stats/stats.js';
import { formatCount } from '../../common/text-format.js';
import {
  dollars,
  duration,
  formatOptionalInteger,
  formatPercentiles,
  formatUtcTime,
  formatWithCoverage,
} from '../../render/numbers.js';
import type { Series, Timeline } from './data.js';
import type { RunCatalog } from './runs.js';

type Sums = Omit<Interval, 'start' | 'runs'>;

interface SeriesDefinition extends Pick<Series, 'title' | 'legend' | 'tone'> {
  value(sums: Sums): number | null;
  getInnerValue?(sums: Sums): number | null;
  formatValue(value: number | null): string;
  text(sums: Sums): string;
}

const SERIES: SeriesDefinition[] = [
  {
    title: 'Cost',
    value: ({ totals }) => totals.cost,
    formatValue: dollars,
    text: ({ totals }) => formatWithCoverage(dollars(totals.cost), totals.requestsWithCost, totals.requests),
  },
  {
    title: 'Tokens',
    value: ({ totals }) => totals.totalTokens,
    formatValue: formatOptionalInteger,
    text: ({ totals }) =>
      formatWithCoverage(formatOptionalInteger(totals.totalTokens), totals.requestsWithUsage, totals.requests),
  },
  {
    title: 'Failures',
    tone: 'bad',
    value: ({ totals }) => countFailedRequests(totals),
    formatValue: formatOptionalInteger,
    text: ({ totals }) =>
      `${formatOptionalInteger(countFailedRequests(totals))} of ${formatCount(totals.requests, 'request')}`,
  },
  {
    title: 'Latency',
    legend: ['p95', 'median'],
    value: ({ latency }) => latency.totalMs.p95,
    getInnerValue: ({ latency }) => latency.totalMs.median,
    formatValue: duration,
    text: ({ latency }) => formatPercentiles(latency.totalMs),
  },
];

/** The timestamp suffix that is redundant for intervals of each unit. */
const OMITTED_TIME_SUFFIX: Record<TimeUnit, string> = {
  second: ' UTC',
  minute: ':ss UTC',
  hour: ':ss UTC',
  day: ' hh:mm:ss UTC',
  week: ' hh:mm:ss UTC',
  month: '-dd hh:mm:ss UTC',
  year: '-mm-dd hh:mm:ss UTC',
};

function buildSeries(
  { value, getInnerValue, formatValue, text, ...style }: SeriesDefinition,
  totalSums: Sums,
  intervals: Interval[],
): Series {
  const formatSums = (sums: Sums): string => (value(sums) === null ? 'unknown' : text(sums));
  const known = intervals.map(value).filter((each) => each !== null);
  const peak = known.length > 0 ? Math.max(...known) : null;
  return {
    ...style,
    total: formatSums(totalSums),
    peak: [formatValue(peak), peak],
    points: intervals.map((each) =>
      each.totals.requests === 0 ? null : { text: formatSums(each), value: value(each), inner: getInnerValue?.(each) },
    ),
  };
}

export function buildStatsTimeline(stats: Stats, files: FileMetrics[], catalog: RunCatalog): Timeline | undefined {
  const found = computeTimeSeries(files);
  if (!found) return undefined;
  const { length, intervals } = found;
  const [units, unit] = length;
  const interval = units === 1 ? unit : formatCount(units, unit);
  return {
    interval,
    intervals: intervals.map(({ start, totals, runs }) => {
      const time = formatUtcTime(start).slice(0, -OMITTED_TIME_SUFFIX[unit].length);
      const label = (unit === 'week' ? 'week of ' : '') + time;
      return {
        label,
        // A tick omits the year, or the date if the interval is shorter than an hour.
        tick: time.replace(unit === 'second' || unit === 'minute' ? /^\S+ / : /^\d{4}-(?=\d\d-)/, ''),
        requests: formatOptionalInteger(totals.requests),
        subset: catalog.addSubset(`with a request in the ${interval} from ${time} UTC`, runs),
      };
    }),
    series: SERIES.map((each) => buildSeries(each, stats, intervals)),
  };
}
