// The runs of a stats page, and the subsets that its groups, intervals and failures link to.

import type { FileMetrics } from '../../analysis/stats/file-metrics.js';
import { Tally } from '../../analysis/totals.js';
import { formatShellCommand } from '../../common/shell-command.js';
import { escapeControlCharacters } from '../../render/escape.js';
import {
  dollars,
  duration,
  formatCellWithCoverage,
  formatOptionalInteger,
  formatUtcTime,
} from '../../render/numbers.js';
import type { RunRow, RunSubset } from './data.js';

const countFailures = ({ standaloneFailures, requests }: FileMetrics): number =>
  requests.reduce((count, { failures = [] }) => count + failures.length, standaloneFailures.length);

function buildRunRow(metrics: FileMetrics): RunRow {
  const tally = new Tally();
  for (const request of metrics.requests) tally.addRequest(request);
  const { requests, totalTokens, requestsWithUsage, cost, requestsWithCost } = tally.totals;
  return {
    command: escapeControlCharacters(formatShellCommand(['flight', 'inspect', metrics.address])),
    label: escapeControlCharacters(metrics.label ?? ''),
    start: formatUtcTime(metrics.start),
    failureCount: countFailures(metrics),
    cells: [
      duration(metrics.durationMs),
      formatOptionalInteger(requests),
      formatCellWithCoverage(formatOptionalInteger(totalTokens), requestsWithUsage, requests),
      formatCellWithCoverage(dollars(cost), requestsWithCost, requests),
    ],
  };
}

export class RunCatalog {
  /** Failed runs come first, and then the newest. */
  readonly rows: RunRow[];
  readonly subsets: RunSubset[] = [];
  private readonly indexes = new Map<FileMetrics, number>();

  constructor(files: FileMetrics[]) {
    const sorted = files
      .map((metrics) => ({ metrics, row: buildRunRow(metrics) }))
      .sort(
        (a, b) =>
          Math.sign(b.row.failureCount) - Math.sign(a.row.failureCount) ||
          (b.metrics.start ?? 0) - (a.metrics.start ?? 0),
      );
    this.rows = sorted.map(({ row }) => row);
    for (const [index, { metrics }] of sorted.entries()) this.indexes.set(metrics, index);
  }

  /** Returns the index of the new subset. `requests` has the request at which each run should be opened. */
  addSubset(title: string, members: Iterable<FileMetrics>, requests?: Map<FileMetrics, number | null>): number {
    const getIndex = (metrics: FileMetrics): number => this.indexes.get(metrics) as number;
    const sorted = [...members].sort((a, b) => getIndex(a) - getIndex(b));
    const subset = {
      title,
      runs: sorted.map(getIndex),
      requests: requests && sorted.map((each) => requests.get(each) ?? null),
    };
    return this.subsets.push(subset) - 1;
  }
}
