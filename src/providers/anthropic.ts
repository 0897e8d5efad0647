// The Anthropic Messages API.
import { isObject } from '../common/collections.js';
import { createMediaPart, createReasoningPart, type ProviderApi, parseToolCall, parseToolResult } from './api.js';

export const anthropic: ProviderApi = {
  parsePart(part) {
    const { type, source } = part;
    if (type === 'tool_use') return parseToolCall(part);
    if (type === 'tool_result') return parseToolResult(part);
    if (type === 'thinking' || type === 'redacted_thinking')
      return createReasoningPart(part.thinking ?? part.text ?? part.content);
    if (!isObject(source)) return undefined;
    const { media_type: mimeType, data = source.content, url: uri = source.file_id } = source;
    return createMediaPart(type, { mimeType, data, uri });
  },
};
