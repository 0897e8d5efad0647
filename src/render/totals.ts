import type { Latency, Totals } from '../analysis/totals.js';
import { formatInteger } from '../common/text-format.js';
import { formatTotalCost } from './cost.js';
import { formatOptionalInteger, formatPercentiles, formatWithCoverage, percent, UNKNOWN } from './numbers.js';

function formatRequestTotals({ requests, outcomes, successRatio }: Totals): string {
  const kinds = Object.entries(outcomes).filter(([, number]) => number > 0);
  if (kinds.length === 0) return '0';
  const ratio = successRatio === null ? '' : `, ${percent(successRatio)} success`;
  return `${formatInteger(requests)} (${kinds.map(([kind, number]) => `${formatInteger(number)} ${kind}`).join(', ')})${ratio}`;
}

function formatTokenTotals(totals: Totals): string {
  const { requests, totalTokens, requestsWithUsage } = totals;
  const formatPart = (value: number | null, label: string, known = requestsWithUsage): string[] =>
    value === null
      ? []
      : [
          `${formatOptionalInteger(value)} ${label}${known === requestsWithUsage ? '' : ` (${formatInteger(known)} of ${formatInteger(requests)})`}`,
        ];
  const parts = [
    ...formatPart(totals.inputTokens, 'in', totals.requestsWithInputTokens),
    ...formatPart(totals.cacheReadTokens, 'cache read'),
    ...formatPart(totals.cacheWriteTokens, 'cache write'),
    ...formatPart(totals.outputTokens, 'out', totals.requestsWithOutputTokens),
    ...formatPart(totals.unattributedTokens, 'unattributed'),
  ];
  return (
    formatWithCoverage(formatOptionalInteger(totalTokens), requestsWithUsage, requests) +
    (parts.length > 0 ? `: ${parts.join(', ')}` : '')
  );
}

/** Label and value pairs at the top of the `inspect` and `stats` reports. */
export function listTotalsPairs(
  totals: Totals,
  latency: Latency,
  afterCost: [string, string][] = [],
): ([string, string] | false)[] {
  const { requests, toolCalls, failedToolCalls } = totals;
  const unpriced = totals.unpricedModels.length > 0;
  const annotateUnknown = (text: string): string =>
    text === UNKNOWN && requests > 0 ? `${UNKNOWN} (not recorded)` : text;
  return [
    ['Requests', formatRequestTotals(totals)],
    Boolean(toolCalls || failedToolCalls) && [
      'Tool calls',
      `${formatOptionalInteger(toolCalls)}${failedToolCalls ? ` (${formatOptionalInteger(failedToolCalls)} failed)` : ''}`,
    ],
    ['Tokens', annotateUnknown(formatTokenTotals(totals))],
    ['Cost', totals.cost === null && unpriced ? UNKNOWN : annotateUnknown(formatTotalCost(totals))],
    ...afterCost,
    ['First chunk', formatPercentiles(latency.firstChunkMs)],
    ['Total time', formatPercentiles(latency.totalMs)],
  ];
}
