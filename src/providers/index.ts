// Converts the messages of any supported API. The API is detected for each part, because instrumentations
// and gateways put the parts of one API into the messages of another.
import { isObject, type JsonObject, toArray } from '../common/collections.js';
import { filterParts, joinTextParts, type Message, type MessagePart } from '../model/message.js';
import { formatPayload } from '../model/payload-text.js';
import { aiSdkMessages } from './ai-sdk.js';
import { anthropic } from './anthropic.js';
import { createMediaPart, type ProviderApi, parseToolCall, toNonEmptyString } from './api.js';
import { bedrock } from './bedrock.js';
import { gemini } from './gemini.js';
import { genAiConventions } from './genai.js';
import { genkitMessages } from './genkit.js';
import { haystackMessages } from './haystack.js';
import { unwrapLangChainMessage } from './langchain.js';
import { openAiChat } from './openai-chat.js';
import { openAiResponses, ROLES_BY_ITEM_TYPE } from './openai-responses.js';

/** The first API that recognises a value parses it. */
const APIS: ProviderApi[] = [
  anthropic,
  openAiResponses,
  openAiChat,
  haystackMessages,
  genAiConventions,
  aiSdkMessages,
  gemini,
  genkitMessages,
  bedrock,
];

/** The keys are in lower case. */
const ROLE_ALIASES = new Map([
  ...['system', 'developer', 'user', 'assistant', 'tool'].map((role) => [role, role] as const),
  ['human', 'user'],
  ['ai', 'assistant'],
  ['model', 'assistant'],
  ['function', 'tool'],
]);

function parseWithAnyApi<T>(parse: (api: ProviderApi) => T | undefined): T | undefined {
  for (const api of APIS) {
    const result = parse(api);
    if (result) return result;
  }
  return undefined;
}

/** A part of an unknown type becomes text if it has any, and otherwise media with a digest of its fields. */
function parseOtherPart(part: JsonObject): MessagePart | undefined {
  const text = part.text ?? part.content;
  if (typeof text === 'string') return { type: 'text', text };
  const { type, id: _id, call_id: _callId, tool_use_id: _toolUseId, cache_control: _cacheControl, ...data } = part;
  return type === 'text' ? undefined : createMediaPart(type, { data });
}

function parsePart(value: unknown): MessagePart | undefined {
  // OpenInference nests a part in a `message_content` field.
  const part = isObject(value) && isObject(value.message_content) ? value.message_content : value;
  if (!isObject(part)) return { type: 'text', text: formatPayload(part) };
  return parseWithAnyApi((api) => api.parsePart(part)) ?? parseOtherPart(part);
}

/** Returns the fields of a message. An OpenAI choice and OpenInference nest them in a `message` field. */
export function getMessageFields(item: unknown): JsonObject {
  if (!isObject(item)) return { content: item };
  const fields = isObject(item.message) ? item.message : item;
  return unwrapLangChainMessage(fields) ?? fields;
}

function parseMessage(fields: JsonObject, defaultRole: string): Message {
  const itemRole = ROLES_BY_ITEM_TYPE.get(fields.type);
  if (itemRole) return parseMessage({ parts: [fields] }, itemRole);
  const recordedRole = toNonEmptyString(fields.role) ?? defaultRole;
  const role = ROLE_ALIASES.get(recordedRole.toLowerCase()) ?? recordedRole;
  const calls = toArray(fields.tool_calls ?? fields.function_call).filter(isObject);
  const parts: MessagePart[] = [];
  for (const value of toArray(fields.parts ?? fields.contents ?? fields.content)) {
    const part = parsePart(value);
    // LangChain lists each call both in the content and in `tool_calls`.
    if (part && (part.type !== 'tool-call' || calls.length === 0)) parts.push(part);
  }
  for (const call of calls) parts.push(parseToolCall(call));
  const isResult =
    fields.tool_call_id != null || (role === 'tool' && !(Array.isArray(fields.parts) && parts.length === 0));
  if (!isResult || filterParts(parts, 'tool-result').length > 0) return { role, parts };
  // In the Chat Completions API, the text of a tool message is the result.
  const id = toNonEmptyString(fields.tool_call_id);
  const otherParts = parts.filter(({ type }) => type !== 'text');
  const failure = fields.status === 'error' && { failed: true };
  return { role, parts: [{ type: 'tool-result', id, output: joinTextParts(parts), ...failure }, ...otherParts] };
}

/** `items` is a list of messages, one message or a text. A message without a role gets `defaultRole`. */
export function parseMessages(items: unknown, defaultRole: string): Message[] {
  const messages: Message[] = [];
  let reasoningMessage: Message | undefined;
  for (const item of toArray(items)) {
    const fields = getMessageFields(item);
    const message = parseMessage(fields, defaultRole);
    // A reasoning item of the Responses API belongs to the assistant message that follows it.
    if (reasoningMessage && message.role === 'assistant')
      for (const part of message.parts) reasoningMessage.parts.push(part);
    else messages.push(message);
    reasoningMessage = fields.type === 'reasoning' ? messages.at(-1) : undefined;
  }
  return messages;
}
