// The message parts of the OpenTelemetry GenAI conventions.
import type { MediaPart } from '../model/message.js';
import {
  createMediaPart,
  createReasoningPart,
  type ProviderApi,
  parseToolCall,
  parseToolResult,
  toNonEmptyString,
} from './api.js';

/** A `blob` part requires the bytes, which the model does not keep, so inline media is a custom part with their digest. */
export function encodeMediaPart({ mediaType, sourceType = mediaType, uri, digest }: MediaPart): object {
  return {
    type: uri === undefined ? 'flight.media' : 'uri',
    modality: /image|audio|video/.exec(mediaType)?.[0] ?? 'document',
    mime_type: mediaType === sourceType ? undefined : mediaType,
    uri,
    'flight.source_type': sourceType,
    'flight.digest': digest,
  };
}

export const genAiConventions: ProviderApi = {
  parsePart(part) {
    const { type } = part;
    // OpenInference nests a call in a `tool_call` field.
    if (type === 'tool_call' || 'tool_call' in part) return parseToolCall(part);
    if (type === 'tool_call_response') return parseToolResult(part);
    if (type === 'reasoning') return createReasoningPart(part.content ?? part.text);
    if ('flight.source_type' in part) {
      const media = createMediaPart(part['flight.source_type'], { mimeType: part.mime_type, uri: part.uri });
      // Digests are never masked, so any other text is rejected.
      const digest = toNonEmptyString(part['flight.digest'])?.match(/^[\da-f]{1,14}$/)?.[0];
      return digest ? { ...media, digest } : media;
    }
    return type === 'blob' || type === 'uri' || (type === 'file' && 'file_id' in part)
      ? createMediaPart(type, { mimeType: part.mime_type, data: part.content, uri: part.uri ?? part.file_id })
      : undefined;
  },
};
