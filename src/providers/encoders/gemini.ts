import type { JsonObject } from '../../common/collections.js';
import {
  type ModelResponse,
  type ResponseEncoder,
  type ResponsePart,
  sumInputTokens,
  toArgumentObject,
} from './encoder.js';

const FINISH_REASONS = { stop: 'STOP', length: 'MAX_TOKENS', 'tool-call': 'STOP', content_filter: 'SAFETY' };
const ERROR_STATUSES: Record<number, string> = {
  401: 'UNAUTHENTICATED',
  403: 'PERMISSION_DENIED',
  404: 'NOT_FOUND',
  429: 'RESOURCE_EXHAUSTED',
  503: 'UNAVAILABLE',
};

const encodePart = (part: ResponsePart): JsonObject =>
  part.type === 'tool-call'
    ? { functionCall: { id: part.id, name: part.name, args: toArgumentObject(part) } }
    : { text: part.text, ...(part.type === 'reasoning' && { thought: true }) };

const encodeChunk = ({ id, model }: ModelResponse, parts: ResponsePart[], finishReason?: string): JsonObject => ({
  candidates: [{ index: 0, content: { role: 'model', parts: parts.map(encodePart) }, finishReason }],
  modelVersion: model,
  responseId: id,
});

function encodeFinalChunk(response: ModelResponse, parts: ResponsePart[]): JsonObject {
  const { outputTokens, reasoningTokens, cacheReadTokens } = response.usage;
  return {
    ...encodeChunk(response, parts, FINISH_REASONS[response.finishReason]),
    usageMetadata: {
      promptTokenCount: sumInputTokens(response),
      cachedContentTokenCount: cacheReadTokens,
      candidatesTokenCount: Math.max(0, outputTokens - reasoningTokens),
      thoughtsTokenCount: reasoningTokens,
      totalTokenCount: sumInputTokens(response) + outputTokens,
    },
  };
}

export const geminiEncoder: ResponseEncoder = {
  pathPattern: /:(?:generateContent|streamGenerateContent)$/,
  encodeBody: (response) => encodeFinalChunk(response, response.parts),
  encodeStream: (response) => ({
    events: response.parts.length > 0 ? [encodeChunk(response, response.parts)] : [],
    closingEvents: [encodeFinalChunk(response, [{ type: 'text', text: '' }])],
  }),
  encodeError: (status, message) => ({
    error: {
      code: status,
      message,
      status: ERROR_STATUSES[status] ?? (status >= 500 ? 'INTERNAL' : 'INVALID_ARGUMENT'),
    },
  }),
};
