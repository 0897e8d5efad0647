// The Gemini API. Its parts have no `type` field, and its Python SDK writes field names in snake_case.
import { isObject } from '../common/collections.js';
import { createMediaPart, createReasoningPart, type ProviderApi, parseToolCall, parseToolResult } from './api.js';

export const gemini: ProviderApi = {
  parsePart(part) {
    const call = part.functionCall ?? part.function_call;
    const result = part.functionResponse ?? part.function_response;
    const media = part.inlineData ?? part.inline_data ?? part.fileData ?? part.file_data;
    if (isObject(call)) return parseToolCall(call);
    if (isObject(result)) return parseToolResult(result);
    if (!isObject(media)) return part.thought === true ? createReasoningPart(part.text) : undefined;
    const { mimeType = media.mime_type, data, fileUri: uri = media.file_uri } = media;
    return createMediaPart(part.type, { mimeType, data, uri });
  },
};
