// The sums that explain a cost, in all and for each label, model and tool.
import { addCount, getOrInsert } from '../../common/collections.js';
import type { FileMetrics, RequestSample } from './file-metrics.js';

const AMOUNT_FIELDS = [
  'runs',
  'requests',
  'priced',
  'measured',
  'tokens',
  'cost',
  'uncachedCost',
  'promptTokens',
  'cacheReadTokens',
] as const;

/**
 * `priced` counts the requests with a cost, and `measured` those whose tokens are in `tokens`.
 * `uncachedCost` is what they would cost without the prompt cache, and `promptTokens` includes cached tokens.
 */
export type Amounts = Record<(typeof AMOUNT_FIELDS)[number], number>;

export interface CostBreakdown extends Record<'labels' | 'models' | 'tools', Map<string | null, Amounts>> {
  all: Amounts;
}

export const createZeroAmounts = (): Amounts => ({
  runs: 0,
  requests: 0,
  priced: 0,
  measured: 0,
  tokens: 0,
  cost: 0,
  uncachedCost: 0,
  promptTokens: 0,
  cacheReadTokens: 0,
});

/** Excludes failed attempts without usage, which would lower the average tokens per request. */
const isBilled = ({ outcome, totalTokens, cost }: RequestSample): boolean =>
  outcome === 'finished' || Boolean(totalTokens || cost);

export function computeCostBreakdown(files: FileMetrics[]): CostBreakdown {
  const breakdown: CostBreakdown = { all: createZeroAmounts(), labels: new Map(), models: new Map(), tools: new Map() };
  const { all, labels, models, tools } = breakdown;
  const addAmounts = (label: string | null, model: string | null, amounts: Amounts): void => {
    for (const sums of [
      all,
      getOrInsert(labels, label, createZeroAmounts),
      getOrInsert(models, model, createZeroAmounts),
    ])
      for (const field of AMOUNT_FIELDS) sums[field] += amounts[field];
  };
  const billedByRun = new Map<string, number>();
  let anyCost = false;
  for (const { run, requests } of files) {
    for (const request of requests) {
      addCount(billedByRun, run ?? request.sessionId, Number(isBilled(request)));
      anyCost ||= request.cost !== null;
    }
  }
  const unbilledRuns = new Set<string>();
  const addIfUnbilled = (run: string, label: string | null, model: string | null): void => {
    if (billedByRun.get(run) || unbilledRuns.has(run)) return;
    unbilledRuns.add(run);
    addAmounts(label, model, { ...createZeroAmounts(), runs: 1 });
  };
  for (const { run, label, requests } of files) {
    if (run !== null) addIfUnbilled(run, label, requests[0]?.model ?? null);
    for (const request of requests) {
      const { model, cost, totalTokens, calls, sessionId } = request;
      addIfUnbilled(run ?? sessionId, label, model);
      if (!isBilled(request)) continue;
      // Excludes tokens without a cost, which would lower the price per token.
      const measured = totalTokens !== null && (cost !== null || !anyCost);
      const cacheReadTokens = request.cacheReadTokens ?? 0;
      addAmounts(label, model, {
        // A run that used several models is shared out between them.
        runs: 1 / (billedByRun.get(run ?? sessionId) as number),
        requests: 1,
        priced: Number(cost !== null),
        measured: Number(measured),
        tokens: measured ? totalTokens : 0,
        cost: cost ?? 0,
        uncachedCost: cost ? cost + (request.cacheSavings ?? 0) : 0,
        promptTokens: measured ? (request.inputTokens ?? 0) + cacheReadTokens + (request.cacheWriteTokens ?? 0) : 0,
        cacheReadTokens: measured ? cacheReadTokens : 0,
      });
      for (const { name, results } of calls) {
        const sums = getOrInsert(tools, name, createZeroAmounts);
        sums.requests += 1 / calls.length;
        if (measured) sums.tokens += results?.tokens ?? 0;
      }
    }
  }
  all.runs = Math.round(all.runs);
  return breakdown;
}
