// The OpenAI Responses API.
import { toArray } from '../common/collections.js';
import { joinBlockTexts } from '../model/blocks.js';
import { createMediaPart, createReasoningPart, type ProviderApi, parseToolCall, parseToolResult } from './api.js';

/** This API lists some parts as items beside its messages. Maps the type of such an item to its role. */
export const ROLES_BY_ITEM_TYPE = new Map<unknown, string>([
  ['function_call', 'assistant'],
  ['function_call_output', 'tool'],
  ['reasoning', 'assistant'],
]);

export const openAiResponses: ProviderApi = {
  parsePart(part) {
    const { type } = part;
    if (type === 'function_call') return parseToolCall(part);
    if (type === 'function_call_output') return parseToolResult(part);
    if (type === 'reasoning' && Array.isArray(part.summary))
      return createReasoningPart(joinBlockTexts([...part.summary, ...toArray(part.content)]));
    return type === 'input_image' || type === 'input_file'
      ? createMediaPart(type, { data: part.file_data, uri: part.image_url ?? part.file_url ?? part.file_id })
      : undefined;
  },
};
