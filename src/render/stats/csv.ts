import { countsAllFailures, type Group } from '../../analysis/stats/groups.js';
import type { Stats } from '../../analysis/stats/stats.js';
import { formatCsvLine } from '../escape.js';

/** A row for each cause, then one for each failure group that is new or has grown, with its counts. */
export function renderCausesCsv({ causes = [], failureChanges = [] }: Stats): string {
  return [
    ['cause', 'before', 'after', 'cost', 'kind', 'subject', 'reason', 'message'],
    ...causes.map(({ cause, before, after, cost }) => [cause, before, after, cost, null, null, null, null]),
    ...failureChanges.map(({ change, countBefore, count, kind, subject, reason, message }) => [
      `${change}-failure`,
      countBefore,
      count,
      null,
      kind,
      subject,
      reason,
      message,
    ]),
  ]
    .map(formatCsvLine)
    .join('');
}

export function renderStatsCsv({ by, groups, totals }: Stats): string {
  const priced = totals.recomputedCost === undefined ? [] : (['recomputedCost', 'requestsWithRecomputedCost'] as const);
  const sums = [
    'toolCalls',
    'failedToolCalls',
    'inputTokens',
    'requestsWithInputTokens',
    'outputTokens',
    'requestsWithOutputTokens',
    'cacheReadTokens',
    'cacheWriteTokens',
    'totalTokens',
    'requestsWithUsage',
    'estimatedCost',
    'requestsWithCost',
    ...priced,
  ] as const;
  const times = ['firstChunkMedianMs', 'firstChunkP95Ms', 'totalMedianMs', 'totalP95Ms', 'toolMedianMs', 'toolP95Ms'];
  const costs = ['cost', 'requestsWithEstimatedCost', 'runs', 'costPerRun'] as const;
  const results = countsAllFailures(by)
    ? ['failureCount']
    : by.includes('tool')
      ? ['resultCost', 'resultTokens', 'resultCharacters']
      : [];
  const formatGroupRow = (group: Group): string =>
    formatCsvLine([
      ...by.map((each) => group.keys[each]),
      group.requests,
      ...Object.values(group.outcomes),
      ...sums.map((field) => group[field]),
      ...[group.latency.firstChunkMs, group.latency.totalMs, group.toolTimeMs].flatMap(({ median, p95 }) => [
        median,
        p95,
      ]),
      ...costs.map((field) => group[field]),
      ...(group.results ? [group.results.cost, group.results.tokens, group.results.characters] : []),
      ...(group.failureCount === undefined ? [] : [group.failureCount]),
      group.failedRuns,
    ]);
  return (
    formatCsvLine([
      ...by,
      'requests',
      ...Object.keys(totals.outcomes),
      ...sums,
      ...times,
      ...costs,
      ...results,
      'failedRuns',
    ]) + groups.map(formatGroupRow).join('')
  );
}
