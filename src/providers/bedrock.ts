// The Amazon Bedrock Converse API. A content block is an object whose only key names its type.
import { isObject, type JsonObject, toArray } from '../common/collections.js';
import type { ToolResultPart } from '../model/message.js';
import { createMediaPart, createReasoningPart, type ProviderApi, parseToolCall, toNonEmptyString } from './api.js';

/** Returns the value of a single `json` block, or the joined text of `text` blocks. Other content is unchanged. */
export function unwrapResultBlocks(content: unknown): unknown {
  if (!Array.isArray(content) || content.length === 0) return content;
  const isBlockOfType = (type: string) => (block: unknown) => isObject(block) && Object.keys(block).join() === type;
  if (content.length === 1 && content.every(isBlockOfType('json'))) return content[0].json;
  return content.every(isBlockOfType('text')) ? content.map(({ text }) => text).join('\n') : content;
}

function parseResultBlock({ toolUseId, content, status }: JsonObject): ToolResultPart {
  const id = toNonEmptyString(toolUseId);
  return { type: 'tool-result', id, output: unwrapResultBlocks(content), ...(status === 'error' && { failed: true }) };
}

export const bedrock: ProviderApi = {
  parsePart(part) {
    // Strands for JavaScript also writes a call with a `type` field.
    const call = part.type === 'toolUse' ? part : part.toolUse;
    if (isObject(call)) return parseToolCall({ ...call, id: call.toolUseId });
    if (isObject(part.toolResult)) return parseResultBlock(part.toolResult);
    // LangChain writes this field in snake_case, and without `reasoningText`.
    const reasoning = part.reasoningContent ?? part.reasoning_content;
    if (isObject(reasoning))
      return createReasoningPart(isObject(reasoning.reasoningText) ? reasoning.reasoningText.text : reasoning.text);
    const mediaType = ['image', 'video', 'document'].find((key) => isObject(part[key]));
    const [source] = mediaType ? toArray((part[mediaType] as JsonObject).source) : [];
    return isObject(source) ? createMediaPart(mediaType, { data: source.bytes ?? source }) : undefined;
  },
};
