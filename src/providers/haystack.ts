// The message parts of Haystack's ChatMessage. They have no `type` field.
import { isObject } from '../common/collections.js';
import { createMediaPart, createReasoningPart, type ProviderApi, parseToolCall, parseToolResult } from './api.js';

export const haystackMessages: ProviderApi = {
  parsePart({ type, tool_call: call, tool_call_result: result, reasoning, image }) {
    if (type !== undefined) return undefined;
    if (isObject(call) && 'tool_name' in call) return parseToolCall({ ...call, name: call.tool_name });
    if (isObject(result)) {
      const id = isObject(result.origin) ? result.origin.id : undefined;
      return parseToolResult({ id, result: result.result, isError: result.error });
    }
    if (isObject(reasoning)) return createReasoningPart(reasoning.reasoning_text);
    return isObject(image) && 'base64_image' in image
      ? createMediaPart('image', { mimeType: image.mime_type, data: image.base64_image })
      : undefined;
  },
};
