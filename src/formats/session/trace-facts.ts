// The fields of `metadata.flight`, in which a converted session stores the data that its events have no field for.
import { isObject, type JsonObject } from '../../common/collections.js';
import type { FlightEvent, McpTool } from '../../generated/types.js';
import type { Step } from '../../model/steps.js';

/** Holds no recorded text. */
export interface TraceFacts {
  /** Required fields that the trace lacked. They hold the values of `REQUIRED_FIELD_DEFAULTS`. */
  standIns?: string[];
  /** The trace did not capture this event's content. */
  uncaptured?: boolean;
  provider?: string;
  /** A finish reason outside the enum of the event's `finishReason`. */
  finishReason?: string;
  /** The number of the request that this one continues, unless its prompt repeats that request's. */
  continues?: number;
  /** For a tool that ran outside the agent of its request, the number in its own agent's span id. Null if it has none. */
  agentSpan?: number | null;
  firstChunkMs?: number;
  /** The exact duration, since a difference of timestamps has rounding error. Null if unknown. */
  durationMs?: number | null;
  /** `promptTokens` includes the cache tokens, and `completionTokens` includes the reasoning tokens. */
  cacheReadTokens?: number;
  cacheWriteTokens?: number;
  oneHourCacheWriteTokens?: number;
  reasoningTokens?: number;
  responseModel?: string;
  serviceTier?: string;
  /** The usage of a request that ends in an error event. */
  promptTokens?: number;
  completionTokens?: number;
  totalTokens?: number;
  estimatedCost?: number;
  /** The length of a list of chunks that was not captured. */
  chunks?: number;
  /** The span id of the earlier request that holds this request's tool definitions. */
  toolsFrom?: string;
  /** The remaining fields are the run's `Capabilities`, on session-started. */
  producer?: string;
  structuredMessages?: boolean;
  content?: boolean;
  toolCalls?: boolean;
  lacks?: Step['kind'][];
}

/** Recorded content, which redaction removes. The values are not validated yet. */
export interface StoredContent {
  /** Messages in stored form, and ranges of earlier ones. */
  messages?: unknown;
  tools?: unknown;
  responseParts?: unknown;
  /** The raw HTTP exchanges that `flight record` stores. */
  exchanges?: unknown;
  /** The partial response of a request that ends in an error event. */
  response?: unknown;
}

type FactValidator = (value: unknown) => boolean;

const isAmount: FactValidator = (value) => typeof value === 'number' && value >= 0 && value <= Number.MAX_SAFE_INTEGER;
const isAmountOrNull: FactValidator = (value) => value === null || isAmount(value);
const isBoolean: FactValidator = (value) => typeof value === 'boolean';
const isName: FactValidator = (value) => typeof value === 'string' && /^[\w.:/-]{1,64}$/.test(value);
const createListValidator =
  (...words: string[]): FactValidator =>
  (value) =>
    Array.isArray(value) && value.every((each) => words.includes(each));

/** The value of each required field if the trace has none. */
export const REQUIRED_FIELD_DEFAULTS = {
  prompt: '',
  model: 'unknown',
  response: '',
  finishReason: 'unknown',
  message: '',
  toolName: 'unknown',
  toolCallId: 'unknown',
  success: true,
  query: '',
  chunks: [],
  agentName: 'unknown',
  outcome: 'success',
  fromAgent: 'unknown',
  toAgent: 'unknown',
};

const FACT_VALIDATORS: Record<keyof TraceFacts, FactValidator> = {
  standIns: createListValidator(...Object.keys(REQUIRED_FIELD_DEFAULTS)),
  uncaptured: isBoolean,
  provider: isName,
  finishReason: isName,
  continues: isAmount,
  firstChunkMs: isAmount,
  agentSpan: isAmountOrNull,
  durationMs: isAmountOrNull,
  cacheReadTokens: isAmount,
  cacheWriteTokens: isAmount,
  oneHourCacheWriteTokens: isAmount,
  reasoningTokens: isAmount,
  responseModel: (value) => typeof value === 'string' && /^[\w.:/@-]{1,200}$/.test(value),
  serviceTier: isName,
  promptTokens: isAmount,
  completionTokens: isAmount,
  totalTokens: isAmount,
  estimatedCost: isAmount,
  chunks: isAmount,
  toolsFrom: (value) => typeof value === 'string' && /^span-\d+$/.test(value),
  producer: (value) => typeof value === 'string',
  structuredMessages: isBoolean,
  content: isBoolean,
  toolCalls: isBoolean,
  lacks: createListValidator('tool', 'agent', 'retrieval', 'handoff', 'error', 'agent-step', 'mcp-listed'),
};

export function getStoredContent(metadata: unknown): (StoredContent & JsonObject) | undefined {
  const fields = isObject(metadata) ? metadata.flight : undefined;
  return isObject(fields) && fields.from === 'trace' ? fields : undefined;
}

/** Returns the valid facts in `metadata`. Redaction keeps them, so they hold only numbers, flags and names. */
export function parseTraceFacts(metadata: unknown): TraceFacts | undefined {
  const fields = getStoredContent(metadata);
  if (!fields) return undefined;
  return Object.fromEntries(
    Object.entries(FACT_VALIDATORS).flatMap(([key, isValid]) => (isValid(fields[key]) ? [[key, fields[key]]] : [])),
  );
}

/** Returns the named tool definitions in `metadata`, or undefined if it has no list of them. */
export function parseStoredTools(metadata: unknown): McpTool[] | undefined {
  const tools = getStoredContent(metadata)?.tools;
  return Array.isArray(tools) ? tools.filter((tool) => isObject(tool) && typeof tool.name === 'string') : undefined;
}

export const formatSpanId = (number: number): string => `span-${number}`;

export function buildTraceMetadata(facts: TraceFacts & StoredContent): JsonObject {
  return { flight: { from: 'trace', ...facts } };
}

export function removeDefaultedFields(event: FlightEvent, facts = parseTraceFacts(event.metadata)): FlightEvent {
  if (!facts?.standIns) return event;
  const known: JsonObject = { ...event };
  for (const field of facts.standIns) delete known[field];
  return known as unknown as FlightEvent;
}
