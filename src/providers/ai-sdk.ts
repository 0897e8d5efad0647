// The messages of the Vercel AI SDK.
import { isObject } from '../common/collections.js';
import { createMediaPart, type ProviderApi, parseToolCall, parseToolResult } from './api.js';

export const aiSdkMessages: ProviderApi = {
  parsePart(part) {
    const { type, mediaType: mimeType = part.mimeType, data = part.image } = part;
    if (type === 'tool-call') return parseToolCall(part);
    if ((type === 'image' || type === 'file') && data !== undefined) return createMediaPart(type, { mimeType, data });
    if (type !== 'tool-result') return undefined;
    const result = parseToolResult(part);
    const { output } = result;
    // Since version 5, the output is wrapped in { type, value }.
    if (!isObject(output) || !('value' in output)) return result;
    return { ...result, output: output.value, ...(String(output.type).startsWith('error') && { failed: true }) };
  },
};
