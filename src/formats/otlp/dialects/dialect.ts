import type { Span } from '../span.js';

export type SpanRole = 'request' | 'tool' | 'agent' | 'retrieval';

export type SpanField =
  | 'model'
  | 'responseModel'
  | 'responseId'
  /** Each request with this id continues the previous one, and records only its new messages. */
  | 'historyId'
  | 'provider'
  | 'temperature'
  | 'maxTokens'
  | 'finish'
  | 'firstChunkMs'
  | 'firstChunkSeconds'
  | 'inputTokens'
  | 'outputTokens'
  | 'totalTokens'
  | 'reasoningTokens'
  | 'cacheReadTokens'
  | 'cacheWriteTokens'
  /** An object of token counts, as the provider or the framework names them. */
  | 'usage'
  | 'system'
  | 'messages'
  | 'tools'
  | 'response'
  | 'toolName'
  | 'callId'
  | 'input'
  | 'output'
  /** True if a tool call failed although its span has no error status. */
  | 'failed'
  | 'agentName'
  | 'query'
  | 'documents'
  | 'conversation';

export type SpanFields = Partial<Record<SpanField, unknown>>;

/** How one family of instrumentations describes its spans. */
export interface Dialect {
  /** Returns undefined if `span` is not of this dialect, and null if it is of this dialect but is not a step. */
  getRole(span: Span): SpanRole | null | undefined;
  /** The attribute names of each field, in order of precedence. The names in the GenAI conventions are the fallback. */
  keys: Partial<Record<SpanField, readonly string[]>>;
  /** Readers for fields that are not stored in a single attribute. They take precedence over `keys`. */
  read?: Partial<Record<SpanField, (span: Span) => unknown>>;
}
