// Every event type, and the role of each of its fields. The types come from the schema, so a type or a field that is
// added there does not compile until it is here.
import type { EventBase, FlightEvent, McpTool, RetrievedChunk } from '../../generated/types.js';
import type { Step } from '../../model/steps.js';
import type { EventSummary } from './event-summary.js';

/**
 * - `figure`: a number or a word from a fixed list. Redaction keeps it.
 * - `id`, `name`: redaction keeps it, unless it holds a credential.
 * - `content`: what the agent sent, got or did. It is shown and compared, and redaction replaces it.
 * - `note`: other recorded text. It is shown but not compared, and redaction replaces it.
 */
export type FieldRole = 'figure' | 'id' | 'name' | 'content' | 'note';

export interface EventField {
  role: FieldRole;
  /** The `EventSummary` field that receives the value and passes it to the model. */
  to?: keyof EventSummary;
  /** Shows a field of role `figure` with the content or with the notes. */
  shownAs?: 'content' | 'note';
  /** For a value that cannot become a string: an object, a list of texts, or a list of objects with these fields. */
  shape?: 'object' | 'texts' | Record<string, EventField>;
}

/** A placeholder is a string, so a field that cannot hold a string must have the role `figure` or a `shape`. */
type FieldFor<Value> = string extends Value
  ? EventField
  : NonNullable<Value> extends object
    ? EventField & Required<Pick<EventField, 'shape'>>
    : EventField & { role: 'figure' };

type Declared<T> = { [K in keyof T as string extends K ? never : K]: T[K] };
type Fields<T> = { [K in keyof Declared<T>]-?: FieldFor<Declared<T>[K]> };

export type EventType = FlightEvent['type'];

export interface EventEntry {
  /** The step that the event is part of, and whether it starts that step, ends it or continues it. */
  step: Step['kind'] | null;
  part: 'start' | 'end' | 'middle';
  fields: Record<string, EventField>;
}

type EventTable = {
  [T in EventType]: EventEntry & { fields: Fields<Omit<Extract<FlightEvent, { type: T }>, keyof EventBase>> };
};

const defineScalarField = (to?: keyof EventSummary) => ({ role: 'figure', to }) as const;
const defineNameField = (to?: keyof EventSummary): EventField => ({ role: 'name', to });
const ID: EventField = { role: 'id' };
const CONTENT = { role: 'content' } as const;
const NOTE = { role: 'note' } as const;
const METADATA = { ...NOTE, shape: 'object' } as const;

export const BASE_FIELDS: Fields<Omit<EventBase, 'type'>> & { type: EventField } = {
  id: ID,
  sessionId: ID,
  type: defineScalarField(),
  timestamp: defineScalarField(),
  spanId: ID,
  parentSpanId: ID,
  metadata: METADATA,
};

const TOOL: Fields<McpTool> = { name: defineNameField(), description: CONTENT, inputSchema: CONTENT };
const CHUNK: Fields<RetrievedChunk> = {
  documentId: CONTENT,
  score: defineScalarField(),
  content: CONTENT,
  metadata: METADATA,
};
const CALL = { toolName: defineNameField('name'), toolCallId: { role: 'id', to: 'callId' }, input: CONTENT } as const;
const RESULT = {
  toolCallId: CALL.toolCallId,
  success: defineScalarField('success'),
  output: CONTENT,
  durationMs: defineScalarField('durationMs'),
};
const TOTALS = { totalTokens: defineScalarField('totalTokens'), estimatedCost: defineScalarField('estimatedCost') };
const STORE: EventField = { ...NOTE, to: 'name' };

export const EVENT_TABLE: EventTable = {
  'session-started': { step: null, part: 'start', fields: { label: NOTE, tags: { ...NOTE, shape: 'texts' } } },
  'session-ended': {
    step: null,
    part: 'end',
    fields: { durationMs: defineScalarField(), totalEvents: defineScalarField('count'), ...TOTALS },
  },
  prompt: {
    step: 'request',
    part: 'start',
    fields: {
      prompt: CONTENT,
      model: defineNameField('name'),
      systemPrompt: CONTENT,
      temperature: defineScalarField('temperature'),
      maxTokens: defineScalarField('maxTokens'),
    },
  },
  token: {
    step: 'request',
    part: 'middle',
    fields: { token: CONTENT, index: defineScalarField(), isFinal: defineScalarField() },
  },
  completion: {
    step: 'request',
    part: 'end',
    fields: {
      response: CONTENT,
      finishReason: defineScalarField('outcome'),
      promptTokens: defineScalarField('promptTokens'),
      completionTokens: defineScalarField('completionTokens'),
      ...TOTALS,
    },
  },
  error: { step: 'error', part: 'start', fields: { message: CONTENT, code: { ...NOTE, to: 'name' }, stack: NOTE } },
  'tool-call': { step: 'tool', part: 'start', fields: CALL },
  'tool-result': { step: 'tool', part: 'end', fields: RESULT },
  'mcp-tool-call': { step: 'tool', part: 'start', fields: { serverName: defineNameField('server'), ...CALL } },
  'mcp-tool-result': { step: 'tool', part: 'end', fields: { serverName: defineNameField('server'), ...RESULT } },
  'mcp-server-connected': {
    step: 'mcp-connected',
    part: 'start',
    fields: { serverName: defineNameField('name'), transport: defineScalarField('target'), serverVersion: NOTE },
  },
  'mcp-server-disconnected': {
    step: 'mcp-disconnected',
    part: 'start',
    fields: { serverName: defineNameField('name'), reason: NOTE },
  },
  'mcp-tools-listed': {
    step: 'mcp-listed',
    part: 'start',
    fields: { serverName: defineNameField('name'), tools: { ...CONTENT, shape: TOOL } },
  },
  'retrieval-query': {
    step: 'retrieval',
    part: 'start',
    fields: {
      query: CONTENT,
      store: STORE,
      topK: { role: 'figure', shownAs: 'content' },
      filters: { ...CONTENT, shape: 'object' },
    },
  },
  'retrieval-result': {
    step: 'retrieval',
    part: 'end',
    fields: { chunks: { ...CONTENT, shape: CHUNK }, store: STORE, durationMs: defineScalarField('durationMs') },
  },
  'agent-run-started': {
    step: 'agent',
    part: 'start',
    fields: { agentName: defineNameField('name'), goal: CONTENT, input: CONTENT },
  },
  'agent-run-ended': {
    step: 'agent',
    part: 'end',
    fields: {
      agentName: defineNameField('name'),
      outcome: defineScalarField('outcome'),
      output: CONTENT,
      durationMs: defineScalarField('durationMs'),
      iterations: { role: 'figure', shownAs: 'content' },
    },
  },
  'agent-step': {
    step: 'agent-step',
    part: 'start',
    fields: {
      agentName: defineNameField('name'),
      stepIndex: { role: 'figure', shownAs: 'note' },
      thought: CONTENT,
      action: CONTENT,
      actionInput: CONTENT,
    },
  },
  'agent-handoff': {
    step: 'handoff',
    part: 'start',
    fields: { fromAgent: defineNameField('name'), toAgent: defineNameField('target'), reason: CONTENT, input: CONTENT },
  },
};

/** An entry with its fields grouped by use in advance, because the lists are iterated for every event. */
export interface EventPlan extends EventEntry {
  copied: [field: string, to: keyof EventSummary][];
  content: string[];
  notes: string[];
}

function buildEventPlan({ step, part, fields: own }: EventEntry): EventPlan {
  const fields: Record<string, EventField> = { ...own, ...BASE_FIELDS };
  const entries = Object.entries(fields);
  const listShownFields = (as: FieldRole): string[] =>
    entries.filter(([, { role, shownAs = role }]) => shownAs === as).map(([field]) => field);
  const copied = entries.flatMap(([field, { to }]): EventPlan['copied'] => (to ? [[field, to]] : []));
  return { step, part, fields, copied, content: listShownFields('content'), notes: listShownFields('note') };
}

const plans = new Map<string, EventPlan>();
const UNKNOWN_EVENT = buildEventPlan({ step: 'unknown', part: 'start', fields: {} });

export function isKnownType(type: unknown): type is EventType {
  return typeof type === 'string' && Object.hasOwn(EVENT_TABLE, type);
}

export function getEventPlan(type: string): EventPlan {
  let plan = plans.get(type);
  if (!plan && isKnownType(type)) {
    plan = buildEventPlan(EVENT_TABLE[type]);
    plans.set(type, plan);
  }
  return plan ?? UNKNOWN_EVENT;
}
