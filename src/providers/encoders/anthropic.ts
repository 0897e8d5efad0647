import type { JsonObject } from '../../common/collections.js';
import { stringifyWithBigInts } from '../../common/exact-json.js';
import { type ModelResponse, type ResponseEncoder, type ResponsePart, toArgumentObject } from './encoder.js';

const STOP_REASONS = { stop: 'end_turn', length: 'max_tokens', 'tool-call': 'tool_use', content_filter: 'refusal' };
const ERROR_TYPES: Record<number, string> = {
  401: 'authentication_error',
  403: 'permission_error',
  404: 'not_found_error',
  413: 'request_too_large',
  429: 'rate_limit_error',
  529: 'overloaded_error',
};

/** Returns a content block, its state at the start of a stream, and the delta that fills it. */
function encodeBlock(part: ResponsePart): { block: JsonObject; initial: JsonObject; delta: JsonObject } {
  if (part.type === 'tool-call') {
    const input = toArgumentObject(part);
    return {
      block: { type: 'tool_use', id: part.id, name: part.name, input },
      initial: { input: {} },
      delta: { type: 'input_json_delta', partial_json: stringifyWithBigInts(input) },
    };
  }
  const type = part.type === 'reasoning' ? 'thinking' : 'text';
  return {
    block: { type, [type]: part.text, ...(type === 'thinking' && { signature: '' }) },
    initial: { [type]: '' },
    delta: { type: `${type}_delta`, [type]: part.text },
  };
}

const encodeUsage = ({ usage }: ModelResponse): JsonObject => ({
  input_tokens: usage.inputTokens,
  cache_read_input_tokens: usage.cacheReadTokens,
  cache_creation_input_tokens: usage.cacheWriteTokens,
  output_tokens: usage.outputTokens,
});

const encodeBody = (response: ModelResponse): JsonObject => ({
  id: `msg_${response.id}`,
  type: 'message',
  role: 'assistant',
  model: response.model,
  content: response.parts.map((part) => encodeBlock(part).block),
  stop_reason: STOP_REASONS[response.finishReason],
  stop_sequence: null,
  usage: encodeUsage(response),
});

export const anthropicEncoder: ResponseEncoder = {
  pathPattern: /\/messages$/,
  encodeBody,
  encodeStream(response) {
    const usage = encodeUsage(response);
    const message = { ...encodeBody(response), content: [], stop_reason: null, usage: { ...usage, output_tokens: 0 } };
    return {
      events: [
        { type: 'message_start', message },
        ...response.parts.map(encodeBlock).flatMap(({ block, initial, delta }, index) => [
          { type: 'content_block_start', index, content_block: { ...block, ...initial } },
          { type: 'content_block_delta', index, delta },
          { type: 'content_block_stop', index },
        ]),
      ],
      closingEvents: [
        {
          type: 'message_delta',
          delta: { stop_reason: STOP_REASONS[response.finishReason], stop_sequence: null },
          usage,
        },
        { type: 'message_stop' },
      ],
    };
  },
  encodeError: (status, message) => ({
    type: 'error',
    error: { type: ERROR_TYPES[status] ?? (status >= 500 ? 'api_error' : 'invalid_request_error'), message },
  }),
};
