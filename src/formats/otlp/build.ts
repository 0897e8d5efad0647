// Builds the model of one run from its spans.
import { buildRunSteps, type IndexCounter } from '../../model/link/run-builder.js';
import { type Capabilities, createEmptyModel, type Model } from '../../model/recording.js';
import { type AgentRun, clearStepTimes, type Request, type Step } from '../../model/steps.js';
import { removeResumedCalls } from './duplicate-steps.js';
import type { RunFields } from './run-fields.js';
import { buildStepNodes } from './steps.js';
import { isRequest, type SpanNode } from './tree.js';

function linkHandoffs(steps: Step[]): void {
  const latestNamed = new Map<string | undefined, AgentRun>();
  for (const step of steps) {
    if (step.kind === 'agent') latestNamed.set(step.name, step);
    else if (step.kind === 'handoff') step.parent = step.agent = latestNamed.get(step.name);
  }
}

const hasContent = (step: Step): boolean =>
  (step.kind === 'request' || step.kind === 'tool') &&
  !(step.uncaptured?.start && (step.kind === 'tool' ? step.uncaptured.end : !step.hasResponse));

/** True if the response is not captured, and no finish reason rules out a tool call. */
const mayHaveUnrecordedCalls = ({ outcome, reason, hasResponse }: Request): boolean =>
  !hasResponse && outcome === 'finished' && (reason === null || reason === 'tool-call');

/** `producer` is undefined for flight's own export, which shows every kind of step. */
function inferCapabilities(steps: Step[], requests: Request[], producer: string | undefined): Capabilities {
  const hasStepKind = (kind: Step['kind']): boolean =>
    producer === undefined || steps.some((step) => step.kind === kind);
  const toolCalls = hasStepKind('tool') || !requests.some(mayHaveUnrecordedCalls);
  const unseen = (['agent', 'retrieval', 'handoff', 'error'] as const).filter((kind) => !hasStepKind(kind));
  const lacks = (['agent-step', 'mcp-listed'] as Step['kind'][]).concat(unseen, toolCalls ? [] : 'tool');
  return {
    content: steps.length === 0 || steps.some(hasContent),
    toolCalls,
    records: false,
    producer,
    structuredMessages: producer !== undefined,
    unsupportedStepKinds: lacks,
  };
}

/** Links each request to the one that its `previous_response_id` names. */
function linkResponses(spans: SpanNode[]): void {
  const byResponseId = new Map<number, Request>();
  for (const { request } of spans.filter(isRequest).sort((a, b) => a.start - b.start)) {
    const { step, previousIdHash, responseIdHash } = request;
    if (previousIdHash !== undefined) step.previous = byResponseId.get(previousIdHash);
    if (responseIdHash !== undefined) byResponseId.set(responseIdHash, step);
  }
}

export function buildRun(spans: SpanNode[], fields: RunFields | undefined, counter: IndexCounter): Model {
  const root = spans.find(({ own }) => own?.instants);
  const id = root?.conversation ?? (spans[0] as SpanNode).traceId;
  removeResumedCalls(spans);
  const nodes = buildStepNodes(spans, id, root);
  // OTLP requires times, and uses 0 for an unknown one.
  const isTimed = spans.some(({ start, end }) => start || end);
  if (!isTimed) for (const { step } of nodes) clearStepTimes(step);
  linkResponses(spans);
  const { steps, requests } = buildRunSteps(nodes, counter);
  if (root) linkHandoffs(steps);

  // The span of an exported session has its times, even where a step seems to reach beyond them.
  const bounds = root ? [root] : spans;
  const start = bounds.reduce((earliest, span) => Math.min(earliest, span.start), Infinity);
  const end = bounds.reduce((latest, span) => Math.max(latest, span.end ?? span.start), start);
  const first = spans.find((span) => isRequest(span) && span.step === requests[0]);
  const model = createEmptyModel();
  model.capabilities = inferCapabilities(steps, requests, root ? undefined : (first?.scope ?? ''));
  const status = root?.own?.status === 'recording' ? 'recording' : 'ended';
  model.session = { id, label: fields?.label, status, ...(isTimed && { startedAt: start, endedAt: end }) };
  const conversationId = fields?.conversation ?? spans.find(({ conversation }) => conversation)?.conversation;
  if (conversationId !== undefined) model.conversationId = conversationId;
  if (fields?.attributes) model.attributes = fields.attributes;
  model.start = isTimed ? start : null;
  model.durationMs = root?.own?.durationUnknown || !isTimed ? null : Math.round((end - start) * 1000) / 1000;
  // A response that gives "error" as its finish reason is no error event.
  model.errorEvents = steps.filter((step) =>
    step.kind === 'request' ? step.outcome === 'threw' && step.reason !== 'error' : step.kind === 'error',
  ).length;
  model.steps = steps;
  model.requests = requests;
  return model;
}
