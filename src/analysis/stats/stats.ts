import { compareText } from '../../common/collections.js';
import type { Prices } from '../../generated/types.js';
import { computeUserCharge } from '../../prices/user-list.js';
import type { Latency } from '../totals.js';
import { analyzeCostChange, type Cause } from './causes.js';
import { deduplicateFiles } from './duplicates.js';
import { type FailureChange, listFailureChanges } from './failure-changes.js';
import { type FileMetrics, listFileNames } from './file-metrics.js';
import { chooseMainMeasure, computeGroups, type Group, type MemberObserver, rankGroups } from './groups.js';
import { type Dimension, isTimeDimension, type SortKey } from './options.js';
import { filterByPeriod, type Period } from './period.js';
import { RunTally, type RunTotals } from './tally.js';

/** The recordings of one side of a comparison, or of a report without one. */
export interface Selection {
  files: FileMetrics[];
  invalidFiles: string[];
  period: Period;
}

export interface StatsSide {
  /** Of those read, `outsidePeriod` had nothing in the period. */
  files: { read: number; duplicates: number; invalid: number; outsidePeriod?: number };
  duplicateFiles: string[];
  invalidFiles: string[];
  /** As ISO times. Present only if either end was given. */
  period?: { since: string | null; until: string | null };
  totals: RunTotals;
  latency: Latency;
  /** Runs whose tool calls the totals lack. Left out if there are none, or only records, which never hold calls. */
  runsWithUnknownToolCalls?: number;
}

export interface Stats extends StatsSide {
  /** Paths that could not be read, each with its cause. */
  failures: string[];
  by: Dimension[];
  sort: SortKey;
  groups: Group[];
  /** How many groups `top` cut. */
  moreGroups: number;
  /** Models that the user's price list does not cover. */
  unpricedModels?: string[];
  against?: StatsSide;
  costChange?: number | null;
  causes?: Cause[];
  failureChanges?: FailureChange[];
}

export interface StatsOptions {
  by: Dimension[];
  sort?: SortKey;
  top?: number;
  prices?: Prices;
  against?: Selection;
  failures: string[];
}

function buildRunTally(files: FileMetrics[]): RunTally {
  const tally = new RunTally();
  for (const metrics of files) {
    tally.addRun(metrics);
    tally.countRun(metrics);
    if (metrics.standaloneFailures.length > 0) tally.countFailedRun(metrics);
    for (const call of metrics.standaloneCalls) tally.addCall(call);
    for (const request of metrics.requests) {
      tally.addRunRequest(metrics, request);
      if (request.failures) tally.countFailedRun(metrics, request);
      for (const call of request.calls) tally.addCall(call);
    }
  }
  return tally;
}

function summarizeSelection(
  { files, invalidFiles, period }: Selection,
  hasUserPrices: boolean,
): [StatsSide, FileMetrics[]] {
  const { kept, duplicates } = deduplicateFiles(files);
  const selected = filterByPeriod(kept, period);
  const tally = buildRunTally(selected);
  const formatIsoTime = (ms?: number): string | null => (ms === undefined ? null : new Date(ms).toISOString());
  const bounded = (period.since ?? period.until) !== undefined;
  const read = listFileNames(kept).length;
  const withoutCalls = selected.filter(({ capabilities }) => !capabilities.toolCalls);
  const lacksCalls = withoutCalls.length > 0 && selected.some(({ capabilities }) => !capabilities.records);
  const side: StatsSide = {
    files: {
      read,
      duplicates: duplicates.length,
      invalid: invalidFiles.length,
      ...(bounded && { outsidePeriod: read - listFileNames(selected).length }),
    },
    duplicateFiles: duplicates,
    invalidFiles,
    ...(bounded && { period: { since: formatIsoTime(period.since), until: formatIsoTime(period.until) } }),
    totals: tally.getRunTotals(hasUserPrices),
    latency: tally.computeLatency(),
    ...(lacksCalls && { runsWithUnknownToolCalls: buildRunTally(withoutCalls).getRunTotals(false).runs }),
  };
  return [side, selected];
}

function listUnpricedModels(prices: Prices, files: FileMetrics[]): string[] {
  const missing = new Set<string>();
  for (const { requests } of files) for (const request of requests) computeUserCharge(request, prices, missing);
  return [...missing].sort(compareText);
}

/** The groups of `files`, in order and cut to `top`. */
export function computeGrouping(
  files: FileMetrics[],
  { by, top = Infinity, prices, ...options }: Pick<StatsOptions, 'by' | 'sort' | 'top' | 'prices'>,
  onMember?: MemberObserver,
): Pick<Stats, 'by' | 'sort' | 'groups' | 'moreGroups'> {
  const groups = computeGroups(files, by, prices !== undefined, onMember);
  const sort = options.sort ?? (isTimeDimension(by[0]) && top === Infinity ? 'key' : chooseMainMeasure(groups, by));
  return {
    by,
    sort,
    groups: (sort === 'key' ? groups : rankGroups(groups, sort)).slice(0, top),
    moreGroups: Math.max(0, groups.length - top),
  };
}

/** The statistics, and the runs that they count: those in the period, without duplicates. */
export function computeStatisticsWithRuns(selection: Selection, options: StatsOptions): [Stats, FileMetrics[]] {
  const { prices, failures } = options;
  const hasUserPrices = prices !== undefined;
  const [side, files] = summarizeSelection(selection, hasUserPrices);
  const [against, earlier = []] = options.against ? summarizeSelection(options.against, hasUserPrices) : [];
  const stats = {
    ...side,
    failures,
    ...computeGrouping(files, options),
    ...(prices && { unpricedModels: listUnpricedModels(prices, [...files, ...earlier]) }),
    ...(against && {
      against,
      ...analyzeCostChange(earlier, files),
      failureChanges: listFailureChanges(
        { files: earlier, runCount: against.totals.runs },
        { files, runCount: side.totals.runs },
      ),
    }),
  };
  return [stats, files];
}

export function computeStatistics(selection: Selection, options: StatsOptions): Stats {
  return computeStatisticsWithRuns(selection, options)[0];
}
