import type { JsonObject } from '../../common/collections.js';
import {
  formatArguments,
  type ModelResponse,
  type ResponseEncoder,
  type ResponsePart,
  sumInputTokens,
} from './encoder.js';
import { encodeOpenAiError } from './openai-chat.js';

const INCOMPLETE_REASONS: Record<string, string> = { length: 'max_output_tokens', content_filter: 'content_filter' };

/** Returns an output item, its state at the start of a stream, and the events that fill it. */
function encodeItem(part: ResponsePart, id: string): { item: JsonObject; initial: JsonObject; events: JsonObject[] } {
  if (part.type === 'tool-call') {
    const text = formatArguments(part);
    const { name } = part;
    return {
      item: { type: 'function_call', id: `fc_${id}`, call_id: part.id, name, arguments: text, status: 'completed' },
      initial: { arguments: '', status: 'in_progress' },
      events: [
        { type: 'response.function_call_arguments.delta', delta: text },
        { type: 'response.function_call_arguments.done', name, arguments: text },
      ],
    };
  }
  const { text } = part;
  const isReasoning = part.type === 'reasoning';
  const content = isReasoning ? { type: 'summary_text', text } : { type: 'output_text', text, annotations: [] };
  const [partEvent, textEvent] = isReasoning
    ? ['reasoning_summary_part', 'reasoning_summary_text']
    : ['content_part', 'output_text'];
  return {
    item: isReasoning
      ? { type: 'reasoning', id: `rs_${id}`, summary: [content] }
      : { type: 'message', id: `msg_${id}`, role: 'assistant', status: 'completed', content: [content] },
    initial: isReasoning ? { summary: [] } : { content: [], status: 'in_progress' },
    events: [
      { type: `response.${partEvent}.added`, part: { ...content, text: '' } },
      { type: `response.${textEvent}.delta`, delta: text },
      { type: `response.${textEvent}.done`, text },
      { type: `response.${partEvent}.done`, part: content },
    ].map((event) => ({ ...event, [isReasoning ? 'summary_index' : 'content_index']: 0 })),
  };
}

const encodeItems = ({ id, parts }: ModelResponse): ReturnType<typeof encodeItem>[] =>
  parts.map((part, index) => encodeItem(part, `${id}_${index}`));

function encodeBody(response: ModelResponse): JsonObject {
  const { outputTokens, cacheReadTokens, reasoningTokens } = response.usage;
  const reason = INCOMPLETE_REASONS[response.finishReason];
  return {
    id: `resp_${response.id}`,
    object: 'response',
    created_at: response.createdSeconds,
    model: response.model,
    status: reason ? 'incomplete' : 'completed',
    incomplete_details: reason ? { reason } : null,
    error: null,
    output: encodeItems(response).map(({ item }) => item),
    parallel_tool_calls: true,
    tool_choice: 'auto',
    tools: [],
    usage: {
      input_tokens: sumInputTokens(response),
      input_tokens_details: { cached_tokens: cacheReadTokens },
      output_tokens: outputTokens,
      output_tokens_details: { reasoning_tokens: reasoningTokens },
      total_tokens: sumInputTokens(response) + outputTokens,
    },
  };
}

export const openAiResponsesEncoder: ResponseEncoder = {
  pathPattern: /\/responses$/,
  encodeBody,
  encodeStream(response) {
    const body = encodeBody(response);
    const initialBody = { ...body, status: 'in_progress', incomplete_details: null, output: [], usage: null };
    const events = [
      { type: 'response.created', response: initialBody },
      ...encodeItems(response).flatMap(({ item, initial, events }, index) =>
        [
          { type: 'response.output_item.added', item: { ...item, ...initial } },
          ...events.map((event) => ({ ...event, item_id: item.id })),
          { type: 'response.output_item.done', item },
        ].map((event) => ({ ...event, output_index: index })),
      ),
    ].map((event, index) => ({ ...event, sequence_number: index }));
    return {
      events,
      closingEvents: [{ type: `response.${body.status}`, response: body, sequence_number: events.length }],
    };
  },
  encodeError: encodeOpenAiError,
};
