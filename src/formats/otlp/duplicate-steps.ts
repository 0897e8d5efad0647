// Reduces spans to one for each step. A span that is merged away, or that only groups others, loses its role.
import { findFirstIndex, getOrInsert, groupBy } from '../../common/collections.js';
import { CLOCK_ROUNDING_MS } from '../../model/link/run-builder.js';
import { TOOL_EXECUTION_SPAN } from './dialects/claude-code.js';
import { containsInterval, MAX_CANDIDATES, mergeDuplicateRequests } from './duplicate-requests.js';
import { isRequest, type RequestSpanNode, type SpanNode } from './span-node.js';

/** A name in parentheses, such as ADK's "(merged tools)", marks a span that groups calls. No API allows it for a tool. */
const isGroupSpan = ({ role, name, own }: SpanNode): boolean => role === 'tool' && !own && /^\(.*\)$/.test(name ?? '');

/** Whether `inner` is a phase of the call `outer`, or a second instrumentation's span of it. */
function isSameCall(outer: SpanNode, inner: SpanNode): boolean {
  if (outer.role !== 'tool' || (inner.role !== 'tool' && inner.role !== undefined)) return false;
  if (inner.name === TOOL_EXECUTION_SPAN) return true;
  if (outer.callId !== undefined && inner.callId !== undefined && outer.callId === inner.callId) return true;
  const isOtherCall = outer.scope === inner.scope && outer.callId !== undefined && inner.callId !== undefined;
  return inner.role === 'tool' && inner.name === outer.name && !isOtherCall;
}

function mergeToolSpan(outer: SpanNode, inner: SpanNode): void {
  outer.failed ||= inner.failed;
  outer.interrupted ||= inner.interrupted;
  outer.callId ??= inner.callId;
  if (outer.output || !inner.output) return;
  outer.output = inner.output;
  outer.outputSpan = inner;
}

function mergeNestedCalls(spans: SpanNode[]): SpanNode[] {
  const duplicates: SpanNode[] = [];
  for (const span of spans) {
    let outer = span;
    while (outer.parent && isSameCall(outer.parent, outer)) outer = outer.parent;
    if (outer === span) continue;
    mergeToolSpan(outer, span);
    duplicates.push(span);
  }
  return duplicates;
}

/** A client names an MCP tool `mcp__server__tool`. The server's span of the call is within it in time, under any parent. */
function mergeServerCalls(spans: SpanNode[]): SpanNode[] {
  const clientCalls = spans.filter(({ role, name, own }) => role === 'tool' && !own && name?.startsWith('mcp__'));
  if (clientCalls.length === 0) return [];
  clientCalls.sort((a, b) => a.start - b.start);
  const callsByTool = groupBy(clientCalls, ({ name }) => name?.split('__').slice(2).join('__'));
  const mergedCalls = new Set<SpanNode>();
  return spans.filter((span) => {
    const calls = (span.role === 'tool' && callsByTool.get(span.name)) || [];
    const end = findFirstIndex(
      calls.length,
      (index) => (calls[index] as SpanNode).start > span.start + CLOCK_ROUNDING_MS,
    );
    const call = calls
      .slice(Math.max(0, end - MAX_CANDIDATES), end)
      .find((each) => !mergedCalls.has(each) && each.scope !== span.scope && containsInterval(each, span));
    if (!call) return false;
    mergedCalls.add(call);
    mergeToolSpan(call, span);
    return true;
  });
}

/** A request's span may stay open while its tools run. The request ends with the inner span that has its usage. */
function excludeToolTime(spans: SpanNode[], requests: RequestSpanNode[]): void {
  const usageEnds = new Map<SpanNode | undefined, number | undefined>();
  for (const { parent, own, end, request } of requests)
    if (!own && parent?.request && request.step.totalTokens) usageEnds.set(parent, end);
  if (usageEnds.size === 0) return;
  for (const { role, parent } of spans) if (role === 'tool' && parent) parent.end = usageEnds.get(parent) ?? parent.end;
}

/** A workflow span that contains only agents is not an agent itself. */
function findWrapperSpans(nodes: SpanNode[]): SpanNode[] {
  const wrappers = new Set<SpanNode>();
  for (const { role, parent } of nodes)
    if (role === 'agent' && parent?.role === 'agent' && !parent.own && !parent.failed) wrappers.add(parent);
  if (wrappers.size === 0) return [];
  for (const { role, parent } of nodes) if (parent && role && role !== 'agent') wrappers.delete(parent);
  return [...wrappers];
}

export function removeSteps(spans: SpanNode[], removed: SpanNode[]): SpanNode[] {
  if (removed.length === 0) return spans;
  for (const span of removed) span.role = span.request = undefined;
  for (const span of spans) while (span.parent && !span.parent.role) span.parent = span.parent.parent;
  return spans;
}

/** `spans` are the linked spans of one trace. */
export function mergeDuplicateSteps(spans: SpanNode[]): SpanNode[] {
  const requests = spans.filter(isRequest).sort((a, b) => a.start - b.start);
  removeSteps(spans, spans.filter(isGroupSpan));
  excludeToolTime(spans, requests);
  return removeSteps(spans, [
    ...mergeNestedCalls(spans),
    ...mergeServerCalls(spans),
    ...mergeDuplicateRequests(requests),
    ...findWrapperSpans(spans),
  ]);
}

/** A framework runs an interrupted call again when it resumes, often in another trace of the run. That span is the call. */
export function removeResumedCalls(spans: SpanNode[]): void {
  if (!spans.some(({ interrupted }) => interrupted)) return;
  const resumed: SpanNode[] = [];
  const suspendedCalls = new Map<string, SpanNode[]>();
  for (const span of spans.filter(({ role }) => role === 'tool').sort((a, b) => a.start - b.start)) {
    const suspended = getOrInsert(suspendedCalls, `${span.name} ${span.callId ?? span.input?.hash}`, () => []);
    if (suspended[0] && (suspended[0].end ?? 0) <= span.start) resumed.push(suspended.shift() as SpanNode);
    if (span.interrupted) suspended.push(span);
  }
  removeSteps(spans, resumed);
}
