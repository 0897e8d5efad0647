// The message parts of Genkit. They have no `type` field, and a call's id is its `ref`.
import { isObject } from '../common/collections.js';
import { createMediaPart, createReasoningPart, type ProviderApi, parseToolCall, parseToolResult } from './api.js';

export const genkitMessages: ProviderApi = {
  parsePart({ type, toolRequest, toolResponse, reasoning, media }) {
    if (type !== undefined) return undefined;
    if (isObject(toolRequest)) return parseToolCall({ ...toolRequest, id: toolRequest.ref });
    if (isObject(toolResponse)) return parseToolResult({ ...toolResponse, id: toolResponse.ref });
    if (typeof reasoning === 'string') return createReasoningPart(reasoning);
    return isObject(media) ? createMediaPart('media', { mimeType: media.contentType, uri: media.url }) : undefined;
  },
};
