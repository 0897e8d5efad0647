// Merges the spans that describe the same request.
import { getOrInsert, groupBy } from '../../common/collections.js';
import { CLOCK_ROUNDING_MS } from '../../model/link/run-builder.js';
import { copyMissingContent } from './merge-content.js';
import { isRequest, type RequestSpanNode, type SpanNode } from './span-node.js';
import { USAGE_FIELDS } from './usage.js';

/** Bounds the search among concurrent spans with the same key. */
export const MAX_CANDIDATES = 16;

const getEnd = ({ start, end }: SpanNode): number => end ?? start;
export const containsInterval = (outer: SpanNode, inner: SpanNode): boolean =>
  outer.start - CLOCK_ROUNDING_MS <= inner.start && getEnd(inner) <= getEnd(outer) + CLOCK_ROUNDING_MS;
const countCapturedParts = ({ request }: RequestSpanNode): number =>
  Number(request.prefixHashes !== undefined) + Number(request.calls !== undefined);

/** Compares the strongest evidence that both spans have: the response id, else the usage, else the prompt. */
function isSameRequest(a: RequestSpanNode, b: RequestSpanNode): boolean {
  const [x, y] = [a.request.step, b.request.step];
  if (a.scope === b.scope || a.own || b.own) return false;
  if (a.request.responseId && b.request.responseId)
    return a.request.responseId === b.request.responseId && a.start < getEnd(b) && b.start < getEnd(a);
  if (!containsInterval(a, b) && !containsInterval(b, a)) return false;
  if (x.totalTokens && y.totalTokens) return x.totalTokens === y.totalTokens && x.outputTokens === y.outputTokens;
  return x.flatHash !== undefined && x.flatHash === y.flatHash;
}

const listMatchKeys = ({ request: { responseId, step } }: RequestSpanNode): unknown[] =>
  [responseId, step.totalTokens, step.flatHash].filter(Boolean);

/** Finds a request that two instrumentations recorded, in spans of which neither is the other's parent. */
export class RequestSpanIndex {
  private readonly spansByKey = new Map<unknown, RequestSpanNode[]>();
  private sizeAfterEviction = 0;

  findOriginal(span: RequestSpanNode): RequestSpanNode | undefined {
    for (const key of listMatchKeys(span)) {
      const original = this.spansByKey.get(key)?.findLast((each) => isSameRequest(each, span));
      if (original) return original;
    }
    return undefined;
  }

  add(span: RequestSpanNode): void {
    for (const key of listMatchKeys(span)) {
      const spans = getOrInsert(this.spansByKey, key, () => []);
      if (spans.push(span) > MAX_CANDIDATES) spans.shift();
    }
  }

  /** Evicts spans that ended before `time`, but only after the index has doubled, which keeps the total cost linear. */
  evictBefore(time: number): void {
    if (this.spansByKey.size <= 2 * this.sizeAfterEviction) return;
    for (const [key, spans] of this.spansByKey)
      if (spans.every((span) => getEnd(span) + CLOCK_ROUNDING_MS < time)) this.spansByKey.delete(key);
    this.sizeAfterEviction = this.spansByKey.size;
  }
}

/**
 * Merges `inner`, a client library's span of the same request, into `outer`. The usage in `inner` takes precedence,
 * since it is closer to the provider's.
 */
function mergeDuplicateRequest(outer: RequestSpanNode, inner: RequestSpanNode): void {
  if (inner.failed && !outer.failed) return;
  const [outerStep, innerStep] = [outer.request.step, inner.request.step];
  // Without cache counts, the input of `inner` still includes the tokens that `outer` counts as cached.
  const lacksCacheCounts =
    (outerStep.cacheReadTokens || outerStep.cacheWriteTokens) &&
    (innerStep.cacheReadTokens ?? innerStep.cacheWriteTokens) === null;
  if (innerStep.totalTokens != null && !lacksCacheCounts)
    for (const name of USAGE_FIELDS)
      outerStep[name] = innerStep[name] ?? (name === 'inputTokens' || name === 'outputTokens' ? null : outerStep[name]);
  if (innerStep.firstChunkMs != null)
    outerStep.firstChunkMs ??= innerStep.firstChunkMs + Math.max(0, inner.start - outer.start);
  outerStep.model ??= innerStep.model;
  outerStep.responseModel ??= innerStep.responseModel;
  outerStep.serviceTier ??= innerStep.serviceTier;
  outerStep.oneHourCacheWriteTokens ??= innerStep.oneHourCacheWriteTokens;
  outerStep.provider ??= innerStep.provider;
  outerStep.reason ??= innerStep.reason;
  outer.conversation ??= inner.conversation;
  if (countCapturedParts(inner) <= countCapturedParts(outer)) return;
  // Content is read from one span, so it is the span that captured more.
  copyMissingContent(outer, inner);
  Object.assign(outer, { index: inner.index, position: inner.position, attachments: inner.attachments });
}

/** A span around several consecutive, successful requests is a framework's loop, not a request. */
function findLoopSpans(requests: RequestSpanNode[]): Set<SpanNode> {
  const loops = new Set<SpanNode>();
  const nested = requests.filter(({ parent, own, request }) => !own && parent?.request && request.step.outputTokens);
  for (const [parent, children] of groupBy(nested, ({ parent }) => parent as SpanNode))
    if (
      (children.at(-1) as SpanNode).start > getEnd(children[0] as SpanNode) - CLOCK_ROUNDING_MS &&
      children.length > 1
    )
      loops.add(parent);
  for (const { parent } of loops) if (parent?.request) loops.add(parent);
  return loops;
}

/**
 * Logfire ends a streamed request's span when the stream opens, and logs the response in a span without duration. Returns
 * the key that both spans share, or undefined if `span` can be neither.
 */
export function getStreamKey(span: RequestSpanNode): string | undefined {
  const { step } = span.request;
  const isOpening = !step.hasResponse && step.totalTokens === null && step.reason === null && !span.failed;
  if (span.own || (!isOpening && !isStreamLog(span))) return undefined;
  return `${span.scope} ${span.parentId} ${step.model} ${step.hash}`;
}

export const isStreamLog = ({ start, end }: SpanNode): boolean => end === start;

function findStreamOpening(
  span: RequestSpanNode,
  openStreams: Map<string, RequestSpanNode[]>,
): RequestSpanNode | undefined {
  const key = getStreamKey(span);
  if (key === undefined) return undefined;
  const openings = getOrInsert(openStreams, key, () => []);
  if (isStreamLog(span)) return openings.pop();
  openings.push(span);
  return undefined;
}

/** `requests` are those of one trace, oldest first. Returns the spans that are no request of their own. */
export function mergeDuplicateRequests(requests: RequestSpanNode[]): SpanNode[] {
  if (requests.length < 2) return [];
  const loops = findLoopSpans(requests);
  const duplicates = [...loops];
  const index = requests.some(({ scope }) => scope !== requests[0]?.scope) ? new RequestSpanIndex() : undefined;
  const openStreams = new Map<string, RequestSpanNode[]>();
  for (const span of requests) {
    if (loops.has(span)) continue;
    let outer: RequestSpanNode | undefined;
    for (let each = span.own ? undefined : span.parent; each && isRequest(each) && !loops.has(each); each = each.parent)
      outer = each;
    const opening = outer ? undefined : findStreamOpening(span, openStreams);
    if (opening) opening.end = span.end;
    outer ??= opening ?? index?.findOriginal(span);
    if (outer) {
      mergeDuplicateRequest(outer, span);
      duplicates.push(span);
    } else index?.add(span);
  }
  return duplicates;
}
