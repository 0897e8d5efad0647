// A request's token counts, from its completion.
import { addNullable } from '../../common/collections.js';
import type { Request } from '../../model/steps.js';
import type { EventSummary } from './event-summary.js';
import type { TraceFacts } from './trace-facts.js';

/** Tokens in the total that are neither input nor output are reasoning tokens, which providers bill as output. */
export function setUsage(
  request: Request,
  { promptTokens = null, completionTokens = null, totalTokens }: EventSummary,
): void {
  // Some adapters write zeros if the provider sent no usage, but non-empty text always has at least one token.
  const hasText = request.receivedCharacters || (request.outcome === 'finished' && request.sentCharacters);
  if (hasText && !promptTokens && !completionTokens && !totalTokens) return;
  request.inputTokens = promptTokens;
  request.outputTokens = completionTokens;
  request.totalTokens = totalTokens ?? addNullable(promptTokens, completionTokens);
  if (totalTokens == null || promptTokens === null || completionTokens === null) return;
  const reasoning = totalTokens - promptTokens - completionTokens;
  if (reasoning <= 0) return;
  request.reasoningTokens = reasoning;
  request.outputTokens = completionTokens + reasoning;
}

/** A converted request's counts are exact, so nothing is inferred from them. */
export function setTraceUsage(request: Request, event: EventSummary, facts: TraceFacts): void {
  const { cacheReadTokens = null, cacheWriteTokens = null, reasoningTokens = null } = facts;
  const {
    promptTokens = null,
    completionTokens = null,
    totalTokens = null,
    estimatedCost = null,
  } = { ...event, ...facts };
  const inputTokens = promptTokens && Math.max(0, promptTokens - (cacheReadTokens ?? 0) - (cacheWriteTokens ?? 0));
  Object.assign(request, { inputTokens, outputTokens: completionTokens, totalTokens, estimatedCost });
  Object.assign(request, { cacheReadTokens, cacheWriteTokens, reasoningTokens });
  const { oneHourCacheWriteTokens, responseModel, serviceTier } = facts;
  Object.assign(request, { oneHourCacheWriteTokens, responseModel, serviceTier });
}
