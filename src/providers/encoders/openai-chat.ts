import { filterParts, joinTextParts } from '../../model/message.js';
import { formatArguments, type ModelResponse, type ResponseEncoder, sumInputTokens } from './encoder.js';

const encodeFinishReason = ({ finishReason }: ModelResponse): string =>
  finishReason === 'tool-call' ? 'tool_calls' : finishReason;

const encodeEnvelope = ({ id, model, createdSeconds }: ModelResponse, object: string): object => ({
  id: `chatcmpl-${id}`,
  object,
  created: createdSeconds,
  model,
});

function encodeUsage(response: ModelResponse): object {
  const { outputTokens, cacheReadTokens, reasoningTokens } = response.usage;
  return {
    prompt_tokens: sumInputTokens(response),
    completion_tokens: outputTokens,
    total_tokens: sumInputTokens(response) + outputTokens,
    prompt_tokens_details: { cached_tokens: cacheReadTokens },
    completion_tokens_details: { reasoning_tokens: reasoningTokens },
  };
}

function encodeMessage({ parts }: ModelResponse, isDelta: boolean): object {
  const calls = filterParts(parts, 'tool-call').map((call, index) => ({
    ...(isDelta && { index }),
    id: call.id,
    type: 'function',
    function: { name: call.name, arguments: formatArguments(call) },
  }));
  const reasoning = filterParts(parts, 'reasoning').map(({ text }) => text);
  return {
    role: 'assistant',
    content: joinTextParts(parts) || (calls.length > 0 ? null : ''),
    // OpenAI sends no reasoning text. Compatible providers use this field.
    ...(reasoning.length > 0 && { reasoning_content: reasoning.join('\n') }),
    ...(calls.length > 0 && { tool_calls: calls }),
  };
}

export const encodeOpenAiError: ResponseEncoder['encodeError'] = (status, message) => ({
  error: { message, type: status >= 500 ? 'server_error' : 'invalid_request_error', param: null, code: null },
});

export const openAiChatEncoder: ResponseEncoder = {
  pathPattern: /\/chat\/completions$/,
  encodeBody: (response) => ({
    ...encodeEnvelope(response, 'chat.completion'),
    choices: [{ index: 0, message: encodeMessage(response, false), finish_reason: encodeFinishReason(response) }],
    usage: encodeUsage(response),
  }),
  encodeStream(response, { stream_options: options }) {
    const envelope = encodeEnvelope(response, 'chat.completion.chunk');
    const includesUsage = (options as { include_usage?: boolean } | undefined)?.include_usage;
    return {
      events: [{ ...envelope, choices: [{ index: 0, delta: encodeMessage(response, true), finish_reason: null }] }],
      closingEvents: [
        { ...envelope, choices: [{ index: 0, delta: {}, finish_reason: encodeFinishReason(response) }] },
        ...(includesUsage ? [{ ...envelope, choices: [], usage: encodeUsage(response) }] : []),
        '[DONE]',
      ],
    };
  },
  encodeError: encodeOpenAiError,
};
