// Converts steps and their content to session events.
import { addNullable, type JsonObject } from '../common/collections.js';
import {
  buildTraceMetadata,
  formatSpanId,
  REQUIRED_FIELD_DEFAULTS,
  type StoredContent,
  type TraceFacts,
} from '../formats/session/trace-facts.js';
import type { Content } from '../model/content.js';
import type { Request, Step, ToolCall } from '../model/steps.js';
import { type ContentEncoder, encodeResponseParts } from './content-encoder.js';

interface EventDraft {
  type: string;
  /** Fields that get a default value if they are unknown. */
  required?: Partial<Record<keyof typeof REQUIRED_FIELD_DEFAULTS, unknown>>;
  optional?: JsonObject;
  facts?: { [K in keyof TraceFacts]?: TraceFacts[K] | null } & StoredContent;
}

/** The start or the end of a step. Each becomes one event. */
export interface EventBoundary {
  step: Step;
  part: 'start' | 'end';
  time: number;
}

const SESSION_FINISH_REASONS = new Set(['stop', 'length', 'tool-call', 'error', 'unknown']);

export const dropNullFields = (fields: object = {}): JsonObject =>
  Object.fromEntries(Object.entries(fields).filter(([, value]) => value != null));
const getSessionSpanId = (step: Step): string => formatSpanId(step.index);
export const isOrphan = (step: Step): boolean => 'orphan' in step && step.orphan === true;

function buildRequestStart(request: Request, content: Content, encoder: ContentEncoder): EventDraft {
  const { prompt, systemPrompt, messages, tools } = content;
  const { model, temperature, maxTokens, previous } = request;
  return {
    type: 'prompt',
    required: { model, prompt },
    optional: dropNullFields({ systemPrompt, temperature, maxTokens }),
    facts: {
      provider: request.provider,
      firstChunkMs: request.firstChunkMs,
      continues: prompt === undefined || !request.repeats?.whole ? previous?.number : undefined,
      messages: messages && encoder.encodeMessages(getSessionSpanId(request), messages),
      ...(tools && encoder.encodeTools(getSessionSpanId(request), tools)),
    },
  };
}

function buildRequestEnd(request: Request, { response, responseParts, message, notes }: Content): EventDraft {
  const { reason, cacheReadTokens, cacheWriteTokens, reasoningTokens, totalTokens, estimatedCost } = request;
  const facts = {
    cacheReadTokens,
    cacheWriteTokens,
    oneHourCacheWriteTokens: request.oneHourCacheWriteTokens,
    reasoningTokens,
    responseModel: request.responseModel,
    serviceTier: request.serviceTier,
    responseParts: encodeResponseParts(responseParts),
  };
  const promptTokens = addNullable(request.inputTokens, addNullable(cacheReadTokens, cacheWriteTokens));
  const usage = dropNullFields({ promptTokens, completionTokens: request.outputTokens, totalTokens, estimatedCost });
  if (request.outcome === 'threw' && (reason !== 'error' || message !== undefined))
    return {
      type: 'error',
      required: { message },
      optional: dropNullFields({ code: reason, stack: notes.stack }),
      facts: { ...usage, ...facts, response },
    };
  const isKnownReason = reason !== null && SESSION_FINISH_REASONS.has(reason);
  return {
    type: 'completion',
    required: { response, finishReason: isKnownReason ? reason : undefined },
    optional: usage,
    facts: { ...facts, finishReason: isKnownReason ? undefined : reason },
  };
}

function buildToolDraft(call: ToolCall, starts: boolean, { input, output }: Content): EventDraft {
  const { name: toolName, callId: toolCallId, server: serverName, success } = call;
  const prefix = serverName === undefined ? '' : 'mcp-';
  return starts
    ? { type: `${prefix}tool-call`, required: { toolName, toolCallId }, optional: { serverName, input } }
    : { type: `${prefix}tool-result`, required: { toolCallId, success }, optional: { serverName, output } };
}

function buildEventDraft({ step, part }: EventBoundary, content: Content, encoder: ContentEncoder): EventDraft {
  const starts = part === 'start';
  const { goal, input, output, query, chunks, message, notes } = content;
  switch (step.kind) {
    case 'request':
      return starts ? buildRequestStart(step, content, encoder) : buildRequestEnd(step, content);
    case 'tool':
      return buildToolDraft(step, starts, content);
    case 'retrieval':
      return starts
        ? { type: 'retrieval-query', required: { query }, optional: { store: step.name } }
        : {
            type: 'retrieval-result',
            required: { chunks },
            optional: { store: step.name },
            facts: { chunks: chunks ? undefined : step.chunks },
          };
    case 'agent':
      return starts
        ? { type: 'agent-run-started', required: { agentName: step.name }, optional: { goal, input } }
        : { type: 'agent-run-ended', required: { agentName: step.name, outcome: step.outcome }, optional: { output } };
    case 'handoff':
      return {
        type: 'agent-handoff',
        required: { fromAgent: step.name, toAgent: step.target },
        optional: { reason: content.reason, input: content.input },
      };
    default:
      return { type: 'error', required: { message }, optional: { code: step.name, stack: notes.stack } };
  }
}

export function buildEventFields(boundary: EventBoundary, content: Content, encoder: ContentEncoder): JsonObject {
  const { step, part } = boundary;
  const { type, required = {}, optional, facts } = buildEventDraft(boundary, content, encoder);
  const standIns = (Object.keys(required) as (keyof typeof REQUIRED_FIELD_DEFAULTS)[]).filter(
    (field) => required[field] == null,
  );
  const parent = (part === 'start' || isOrphan(step)) && step.parent;
  const hasOwnAgent = step.kind === 'tool' && parent && step.request && step.agent !== step.request.agent;
  const durationMs = part === 'end' ? step.durationMs : undefined;
  return {
    type,
    spanId: getSessionSpanId(step),
    parentSpanId: parent ? getSessionSpanId(parent) : undefined,
    ...required,
    // Other readers pair a call with its result by the id alone.
    ...Object.fromEntries(
      standIns.map((field) => [
        field,
        field === 'toolCallId' ? getSessionSpanId(step) : REQUIRED_FIELD_DEFAULTS[field],
      ]),
    ),
    ...optional,
    durationMs: step.kind === 'request' ? undefined : (durationMs ?? undefined),
    metadata: buildTraceMetadata({
      ...dropNullFields(facts),
      agentSpan: hasOwnAgent ? (step.agent?.index ?? null) : undefined,
      durationMs: step.kind === 'request' || durationMs === null ? durationMs : undefined,
      standIns: standIns.length > 0 ? standIns : undefined,
      uncaptured: step.uncaptured?.[part] || undefined,
    }),
  };
}
