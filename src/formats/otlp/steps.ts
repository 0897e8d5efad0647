// Converts the spans of a run into the nodes that the run builder links.
import type { ItemLocation, StepNode } from '../../model/link/node.js';
import {
  type AgentRun,
  createToolCallStep,
  type InstantStep,
  type Request,
  type Retrieval,
  type Step,
  type ToolCall,
} from '../../model/steps.js';
import { isRequest, type RequestSpanNode, type SpanNode } from './tree.js';

const AGENT_OUTCOMES = ['success', 'failure', 'max-iterations', 'handoff'] as const;

const hasEnded = ({ own }: SpanNode): boolean =>
  !own || !['unanswered', 'incomplete', 'running'].includes(own.outcome ?? '');

function computeSpanDuration(span: SpanNode): number | null {
  const isKnown = span.end !== undefined && hasEnded(span) && !span.own?.durationUnknown;
  // Rounds to microseconds, since a difference of two fractional times has a floating-point error.
  return isKnown ? Math.round(((span.end as number) - span.start) * 1000) / 1000 : null;
}

function buildRequest(span: RequestSpanNode, sessionId: string): Request {
  const request = span.request.step;
  request.sessionId = sessionId;
  request.lastTime = span.end ?? span.start;
  request.streamed = request.firstChunkMs !== null;
  const start = request.hash === undefined && !span.own?.orphan;
  const end = !request.hasResponse && request.outcome === 'finished';
  if (start || end) request.uncaptured = { start, end };
  return request;
}

function buildToolCall(span: SpanNode): ToolCall {
  const call = createToolCallStep(0, span.start);
  call.name = span.name;
  call.server = span.own?.server;
  call.callId = span.callId;
  call.success = span.failed ? false : (hasEnded(span) && !span.interrupted) || undefined;
  return call;
}

function buildAgentOrRetrieval(span: SpanNode): AgentRun | Retrieval {
  const { start, name, input, output } = span;
  const uncaptured = input && output ? undefined : { start: !input, end: !output };
  const fields = { index: 0, start, durationMs: null, name, hash: input?.hash, endHash: output?.hash, uncaptured };
  if (span.role === 'retrieval')
    return { kind: 'retrieval', ...fields, chunks: span.chunks, outputCharacters: output?.characters };
  const outcome =
    AGENT_OUTCOMES.find((each) => each === span.own?.outcome) ??
    (hasEnded(span) ? (span.failed ? 'failure' : 'success') : undefined);
  return { kind: 'agent', ...fields, hasSpan: true, outcome };
}

function buildSpanStep(span: SpanNode, sessionId: string): Step {
  const step = isRequest(span)
    ? buildRequest(span, sessionId)
    : span.role === 'tool'
      ? buildToolCall(span)
      : buildAgentOrRetrieval(span);
  step.durationMs = computeSpanDuration(span);
  if (hasEnded(span)) step.endTime = span.end ?? span.start;
  if (span.own?.orphan) step.orphan = true;
  return step;
}

function locateSpan({ index, position, attachments }: SpanNode): ItemLocation {
  const location: ItemLocation = { index, position, part: undefined };
  if (attachments) location.attachments = attachments;
  return location;
}

function buildInstantNodes({ index, position, own }: SpanNode): StepNode[] {
  return (own?.instants ?? []).map(({ kind, time, name, target, position: part }) => {
    const step: InstantStep = { kind, index: 0, start: time, durationMs: null, name, target, hash: part };
    return { step, hasEnded: false, location: { index, position, part }, order: kind === 'handoff' ? -1 : undefined };
  });
}

/** `root` is the span of a session that flight exported, whose spans are in the order of their steps. */
export function buildStepNodes(spans: SpanNode[], sessionId: string, root: SpanNode | undefined): StepNode[] {
  const stepSpans = spans.filter(({ role }) => role);
  const requestsByNumber = new Map<number | undefined, Request>();
  for (const span of stepSpans) {
    span.step = buildSpanStep(span, sessionId);
    if (span.step.kind === 'request' && span.own?.number !== undefined)
      requestsByNumber.set(span.own.number, span.step);
  }
  const nodes = stepSpans.map((span): StepNode => {
    const { request: messages, input, output, outputSpan, own } = span;
    const step = span.step as Step;
    step.parent = span.parent?.step;
    const caller = own && (requestsByNumber.get(own.number) ?? null);
    const [location, outputAt] = [locateSpan(span), outputSpan && locateSpan(outputSpan)];
    const order = root && span.index;
    return { step, hasEnded: hasEnded(span), location, order, messages, input, output, outputAt, caller };
  });
  return root ? nodes.concat(buildInstantNodes(root)) : nodes;
}
