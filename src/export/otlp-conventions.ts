// Maps steps to the OpenTelemetry semantic conventions for generative AI.
import { addNullable } from '../common/collections.js';
import {
  type AgentRun,
  getFinishKind,
  hasFailed,
  type Request,
  type Retrieval,
  type ToolCall,
} from '../model/steps.js';
import type { ExportedAttributes } from './otlp-values.js';

export type SpanStep = Request | ToolCall | Retrieval | AgentRun;

export const SPAN_KIND = { internal: 1, client: 3 };
export const OTHER_ERROR = '_OTHER';

export interface Convention {
  operation: string;
  target: string | null | undefined;
  kind: number;
  attributes: ExportedAttributes;
}

/** Maps recorded finish reasons to those of the conventions. Other values are exported unchanged. */
const EXPORTED_FINISH_REASONS = new Map([
  ['tool-calls', 'tool_call'],
  ['tool_calls', 'tool_call'],
  ['tool_use', 'tool_call'],
  ['max-tokens', 'length'],
  ['max_tokens', 'length'],
  ['content-filter', 'content_filter'],
  ['end_turn', 'stop'],
  ['stop_sequence', 'stop'],
]);

export function getOtlpFinishReason(request: Request): string | undefined {
  if (hasFailed(request)) return 'error';
  if (request.outcome !== 'finished' || !request.reason) return undefined;
  return EXPORTED_FINISH_REASONS.get(getFinishKind(request)) ?? request.reason;
}

function buildChatAttributes(request: Request, fromRecord: boolean): ExportedAttributes {
  const { outcome, inputTokens, cacheReadTokens, cacheWriteTokens, firstChunkMs } = request;
  // A session's error code is free text, and so counts as content.
  const errorType = (fromRecord && request.reason) || OTHER_ERROR;
  const finish = getOtlpFinishReason(request);
  // A completion may give "error" as its reason, with no error event.
  const endedInError = outcome === 'threw' && request.reason === 'error' && request.hasResponse;
  return {
    'gen_ai.provider.name': request.provider ?? 'unknown',
    'gen_ai.request.model': request.model,
    'gen_ai.request.temperature': { double: request.temperature },
    'gen_ai.request.max_tokens': { int: request.maxTokens },
    'gen_ai.request.stream': request.streamed || undefined,
    'gen_ai.response.model': request.responseModel,
    'gen_ai.response.finish_reasons': finish && [finish],
    'gen_ai.response.time_to_first_chunk': { double: firstChunkMs && firstChunkMs / 1000 },
    // The conventions count cached tokens as input, and records count them apart.
    'gen_ai.usage.input_tokens': { int: addNullable(inputTokens, addNullable(cacheReadTokens, cacheWriteTokens)) },
    'gen_ai.usage.output_tokens': { int: request.outputTokens },
    'gen_ai.usage.reasoning.output_tokens': { int: request.reasoningTokens },
    'gen_ai.usage.cache_read.input_tokens': { int: cacheReadTokens },
    'gen_ai.usage.cache_write.input_tokens': { int: cacheWriteTokens },
    'error.type': outcome === 'threw' ? errorType : outcome === 'incomplete' ? (request.reason ?? outcome) : undefined,
    'flight.outcome': outcome,
    'flight.finish_reason':
      endedInError || (outcome === 'finished' && request.reason !== finish) ? request.reason : undefined,
    'flight.request.id': request.id,
    'flight.request.number': { int: request.number },
    'flight.turn': { int: request.turn },
    'flight.step': { int: request.step },
    'flight.attempt': { int: request.attempt },
    'flight.total_tokens': { int: request.totalTokens },
    'flight.usage.cache_write_1h_tokens': { int: request.oneHourCacheWriteTokens ?? null },
    'flight.service_tier': request.serviceTier,
    'flight.cost_usd': { double: request.cost },
    'flight.cost_source': request.costSource ?? undefined,
    'flight.estimated_cost_usd': { double: request.estimatedCost },
  };
}

export function getSpanConvention(step: SpanStep, fromRecord: boolean): Convention {
  if (step.kind === 'request')
    return {
      operation: 'chat',
      target: step.model,
      kind: SPAN_KIND.client,
      attributes: buildChatAttributes(step, fromRecord),
    };
  const unanswered = step.endIndex === undefined ? 'unanswered' : undefined;
  if (step.kind === 'retrieval') {
    const attributes = { 'flight.chunks': { int: step.chunks ?? null }, 'flight.outcome': unanswered };
    return { operation: 'retrieval', target: undefined, kind: SPAN_KIND.client, attributes };
  }
  if (step.kind === 'agent') {
    const attributes = {
      'gen_ai.agent.name': step.name,
      'error.type': hasFailed(step) ? step.outcome : undefined,
      'flight.outcome': step.outcome ?? unanswered,
    };
    return { operation: 'invoke_agent', target: step.name, kind: SPAN_KIND.internal, attributes };
  }
  const attributes = {
    'gen_ai.tool.name': step.name,
    'gen_ai.tool.call.id': step.callId,
    'error.type': hasFailed(step) ? 'tool_error' : undefined,
    'flight.mcp.server': step.server,
    'flight.request.number': { int: step.request?.number ?? null },
    'flight.outcome': unanswered,
  };
  return { operation: 'execute_tool', target: step.name, kind: SPAN_KIND.internal, attributes };
}
