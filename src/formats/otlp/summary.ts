// A span without its content: small enough to keep for a whole file, since a parent may come long after its children.

import { addNullable, memoizeLast } from '../../common/collections.js';
import { hashJsonValue, hashText } from '../../common/hash.js';
import { parseIfJson } from '../../json/embedded.js';
import type { MessageSummary } from '../../model/link/node.js';
import type { LoadProfile } from '../../model/load-profile.js';
import { buildPromptOutline } from '../../model/outline.js';
import { measureArguments, measurePayload, type PayloadMetrics } from '../../model/payload-metrics.js';
import { hashSystemPrompt, measureMessages } from '../../model/prefix-hashes.js';
import { createRequestStep, type Request } from '../../model/steps.js';
import { isFailureResult } from '../../model/tool-failure.js';
import { type ContinuationHashes, readContinuationHashes } from './continuation.js';
import type { SpanRole } from './dialects/dialect.js';
import { parseStepSpan, type StepSpan } from './dialects/index.js';
import { detectStreaming, type StreamingLikelihood } from './estimates.js';
import { convertNanosToMs, type RawSpan, Span } from './span.js';
import {
  isFlightExport,
  parseSpanInput,
  parseSpanOutput,
  readAgentContent,
  readFinishReason,
  readRetrievedChunks,
  readSpanError,
  readToolOutput,
} from './span-content.js';
import { readToolDefinitions } from './tool-definitions.js';
import { readSpanUsage } from './usage.js';

export interface RequestSummary extends MessageSummary, ContinuationHashes {
  /** The step, as far as its own span tells. The input tokens are as the span counts them. */
  step: Request;
  responseId: string | undefined;
  streaming: StreamingLikelihood;
}

/** What flight's own export adds to the conventions. */
export interface FlightAttributes {
  outcome?: string;
  number?: number;
  server?: string;
  status?: string;
  orphan?: boolean;
  durationUnknown?: boolean;
  /** The events of a session's own span. */
  instants?: { kind: 'error' | 'handoff'; time: number; name?: string; target?: string; position: number }[];
}

export interface SpanSummary {
  /** The item that holds the span, and which of the item's spans it is. */
  index: number;
  position: number;
  id: number;
  parentId: number | undefined;
  start: number;
  end: number | undefined;
  role: SpanRole | undefined;
  failed: boolean;
  /** It was suspended, for example for an approval. */
  interrupted: boolean;
  conversation: string | undefined;
  /** The tool, agent or store. */
  name: string | undefined;
  callId: string | undefined;
  input: PayloadMetrics | undefined;
  output: PayloadMetrics | undefined;
  chunks: number | undefined;
  request: RequestSummary | undefined;
  own: FlightAttributes | undefined;
}

function readRequestOutcome(step: StepSpan, calls: number): Pick<Request, 'outcome' | 'reason'> {
  const { span } = step;
  const stated = span.getText('flight.outcome');
  if (stated === 'incomplete' || stated === 'running') return { outcome: stated, reason: null };
  if (span.failed && span.getText('flight.finish_reason') === undefined)
    return { outcome: 'threw', reason: readSpanError(span).notes.code ?? null };
  const reason = readFinishReason(step) ?? (calls > 0 ? 'tool-call' : null);
  return { outcome: reason === 'error' ? 'threw' : 'finished', reason };
}

/** The well-known values of `gen_ai.provider.name` that contain a dot. */
const DOTTED_PROVIDER_NAME =
  /^(?:azure\.ai\.(?:openai|inference)|aws\.bedrock|gcp\.(?:gen_ai|vertex_ai|gemini)|ibm\.watsonx\.ai)$/;

/** Removes the API that the AI SDK appends, as in "openai.chat". Google ADK writes its own name, which is no provider. */
const parseProviderName = memoizeLast((name: string | undefined) => {
  if (name === undefined || name === 'gcp.vertex.agent') return undefined;
  return DOTTED_PROVIDER_NAME.test(name) ? name : name.split('.', 1)[0];
});

function readSpanSettings(request: Request, step: StepSpan): void {
  const provider = parseProviderName(step.getText('provider'));
  request.provider = provider === undefined || provider === 'unknown' ? null : provider;
  request.model = step.getText('model') ?? step.getText('responseModel') ?? null;
  const responseModel = step.getText('responseModel');
  if (responseModel && responseModel !== request.model) request.responseModel = responseModel;
  request.temperature = step.getNumber('temperature');
  request.maxTokens = step.getNumber('maxTokens');
}

function summarizeRequestSpan(step: StepSpan, start: number, profile: LoadProfile): RequestSummary {
  const { span } = step;
  const { all, systemPrompt, messages, results } = parseSpanInput(step);
  const prompt = messages.length > 0 ? measureMessages(messages) : undefined;
  const received = parseSpanOutput(step);
  const calls = received?.calls.map(({ id, name, input }) => ({ id, name, input: measureArguments(input, start) }));
  const seconds = step.getNumber('firstChunkSeconds');
  const { outcome, reason } = readRequestOutcome(step, calls?.length ?? 0);
  const request = createRequestStep(0, span.getText('flight.request.id') ?? span.raw.spanId, '', start);
  readSpanSettings(request, step);
  readSpanUsage(request, step);
  request.estimatedCost = span.getNumber('flight.estimated_cost_usd') ?? null;
  request.outcome = outcome;
  request.reason = reason;
  request.firstChunkMs = step.getNumber('firstChunkMs') ?? (seconds === null ? null : Math.round(seconds * 1e9) / 1e6);
  request.hasResponse = received !== undefined;
  request.hash = prompt?.prefixHashes.at(-1);
  request.flatHash = prompt?.flatHash;
  request.userMessageCount = prompt?.userMessageCount;
  request.systemHash = hashSystemPrompt(systemPrompt ?? null);
  request.systemCharacters = systemPrompt?.length;
  request.sentCharacters = prompt ? prompt.characters + (systemPrompt?.length ?? 0) : null;
  request.receivedCharacters = received?.response.length ?? null;
  for (const { input } of calls ?? [])
    request.receivedCharacters = addNullable(request.receivedCharacters, input?.characters);
  if (profile.hashes) request.endHash = hashJsonValue([received?.response, span.failed && readSpanError(span).message]);
  const tools = (profile.hashes || profile.toolsHashes) && readToolDefinitions(step);
  if (tools) request.toolsHash = hashJsonValue(tools);
  if (profile.outlines) request.outline = buildPromptOutline(messages);
  const responseId = step.getText('responseId');
  return {
    step: request,
    calls,
    responseId,
    ...readContinuationHashes(step, request.hash, received?.parts),
    streaming: detectStreaming(step, responseId, all, received?.first),
    prefixHashes: prompt?.prefixHashes,
    results: results.map(({ id, failed, output: sent }) => {
      const output = parseIfJson(sent);
      return { id, failed: failed || isFailureResult(output), output: measurePayload(output, profile) };
    }),
  };
}

function readInstantEvents(span: Span, start: number): FlightAttributes['instants'] {
  return (span.raw.events ?? []).flatMap(
    ({ name, timeUnixNano, attributes }, position): NonNullable<FlightAttributes['instants']> => {
      const event = new Span(span.raw, attributes ?? []);
      const time = timeUnixNano == null ? start : convertNanosToMs(timeUnixNano);
      if (name === 'flight.handoff')
        return [
          {
            kind: 'handoff',
            time,
            position,
            name: event.getText('flight.from_agent'),
            target: event.getText('flight.to_agent'),
          },
        ];
      return name === 'exception' || name === 'flight.error'
        ? [{ kind: 'error', time, position, name: readSpanError(event, event).notes.code }]
        : [];
    },
  );
}

function readFlightAttributes(span: Span, isSession: boolean, start: number): FlightAttributes {
  return {
    outcome: span.getText('flight.outcome'),
    number: span.getNumber('flight.request.number'),
    server: span.getText('flight.mcp.server'),
    status: span.getText('flight.status'),
    orphan: span.get('flight.orphan') === true,
    durationUnknown: span.get('flight.duration_unknown') === true,
    instants: isSession ? readInstantEvents(span, start) : undefined,
  };
}

function addStepFields(summary: SpanSummary, step: StepSpan, profile: LoadProfile): void {
  summary.conversation = step.getText('conversation');
  if (step.role === 'request') summary.request = summarizeRequestSpan(step, summary.start, profile);
  else if (step.role === 'tool') {
    summary.name = step.getText('toolName') ?? step.span.raw.name?.replace(/^execute_tool /, '');
    summary.callId = step.getText('callId');
    summary.input = measureArguments(parseIfJson(step.get('input')), summary.start);
    const output = readToolOutput(step);
    summary.output = measurePayload(output, profile);
    summary.failed ||= isFailureResult(output) || step.get('failed') === true;
  } else if (step.role === 'agent') {
    const { goal, input, output } = readAgentContent(step);
    summary.name = step.getText('agentName');
    summary.input = measurePayload(goal === undefined && input === undefined ? undefined : [goal, input], profile);
    summary.output = measurePayload(output, profile);
  } else {
    const chunks = readRetrievedChunks(step);
    summary.name = step.span.getText('gen_ai.data_source.id');
    summary.input = measurePayload(step.getText('query'), profile);
    summary.output = measurePayload(chunks, profile);
    summary.chunks = step.span.getNumber('flight.chunks') ?? chunks?.length;
  }
}

export const hashSpanId = (spanId: string): number => hashText(spanId.toLowerCase());
/** Spans in a row mostly share a parent. */
const hashParentSpanId = memoizeLast(hashSpanId);

export function summarizeSpan(raw: RawSpan, index: number, position: number, profile: LoadProfile): SpanSummary {
  const span = new Span(raw);
  const step = parseStepSpan(span);
  const start = convertNanosToMs(raw.startTimeUnixNano);
  const end = convertNanosToMs(raw.endTimeUnixNano ?? 0);
  const parentId = raw.parentSpanId ? hashParentSpanId(raw.parentSpanId) : undefined;
  const { error } = span;
  const summary: SpanSummary = {
    index,
    position,
    id: hashSpanId(raw.spanId),
    parentId,
    start,
    end: end >= start ? end : undefined,
    role: step?.role,
    failed: error === 'failure',
    interrupted: error === 'interrupt',
    conversation: undefined,
    name: undefined,
    callId: undefined,
    input: undefined,
    output: undefined,
    chunks: undefined,
    request: undefined,
    own: undefined,
  };
  if (step && profile.steps) addStepFields(summary, step, profile);
  else if (summary.failed && profile.steps) {
    // The span may be the execution phase of a tool call.
    summary.callId = span.getText(['gen_ai.tool.call.id', 'tool_use_id']);
    summary.output = measurePayload(readSpanError(span).message, profile);
  }
  const isSession =
    !step && raw.name === 'session' && parentId === undefined && span.getText('gen_ai.conversation.id') !== undefined;
  if (isSession) summary.conversation = span.getText('gen_ai.conversation.id');
  if (isSession || (step && isFlightExport(span))) summary.own = readFlightAttributes(span, isSession, start);
  return summary;
}
