// The interface that each provider API implements, and the part parsers that several APIs share.
import { isObject, type JsonObject } from '../common/collections.js';
import { hashJsonValue } from '../common/hash.js';
import { parseIfJson } from '../json/embedded.js';
import type { MediaPart, MessagePart, ReasoningPart, ToolCallPart, ToolResultPart } from '../model/message.js';

/** Each function returns undefined if its argument does not have this API's shape. */
export interface ProviderApi {
  parsePart(part: JsonObject): MessagePart | undefined;
}

export const toNonEmptyString = (value: unknown): string | undefined =>
  typeof value === 'string' && value !== '' ? value : undefined;

export const createReasoningPart = (text: unknown): ReasoningPart => ({
  type: 'reasoning',
  text: toNonEmptyString(text) ?? '',
});

/** Accepts the field names of every API, because instrumentations mix them. */
export function parseToolCall(part: JsonObject): ToolCallPart {
  const call = isObject(part.tool_call) ? part.tool_call : part;
  const { name, toolName, arguments: text, input, args } = [call.function, call.custom].find(isObject) ?? call;
  return {
    type: 'tool-call',
    id: toNonEmptyString(call.call_id ?? call.id ?? call.toolCallId),
    name: toNonEmptyString(name ?? toolName),
    input: parseIfJson(text ?? input ?? args),
  };
}

/** Accepts the field names of every API, because instrumentations mix them. */
export function parseToolResult(part: JsonObject): ToolResultPart {
  return {
    type: 'tool-result',
    id: toNonEmptyString(part.call_id ?? part.id ?? part.toolCallId ?? part.tool_use_id),
    output: [part.response, part.result, part.output, part.content].find((value) => value !== undefined),
    ...((part.is_error === true || part.isError === true) && { failed: true }),
  };
}

/** `data` is inline data, a data URL or an HTTP URL. `uri` is a URL or a file id. */
export function createMediaPart(
  partType: unknown,
  { mimeType, data, uri }: { mimeType?: unknown; data?: unknown; uri?: unknown },
): MediaPart {
  const source = data ?? uri;
  const text = typeof source === 'string' ? source : '';
  const dataUrl = /^data:([^;,]*)[^,]*,/.exec(text);
  const sourceType = toNonEmptyString(partType) ?? 'content';
  const mediaType = toNonEmptyString(mimeType) ?? toNonEmptyString(dataUrl?.[1]) ?? sourceType;
  const part: MediaPart = { type: 'media', mediaType, sourceType };
  if (text && !dataUrl && (data == null || /^https?:\/\//.test(text))) part.uri = text;
  else if (source != null) part.digest = hashJsonValue(dataUrl ? text.slice(dataUrl[0].length) : source).toString(16);
  return part;
}
