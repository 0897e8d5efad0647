// Parses one conversation of a chat document into messages, and finds its requests.
import { isObject, type JsonObject, memoizeLast, toArray } from '../../common/collections.js';
import type { McpTool } from '../../generated/types.js';
import { listFlatTexts } from '../../model/flat-prompt.js';
import { filterParts, type Message, type ToolResultPart } from '../../model/message.js';
import { parseMessages } from '../../providers/index.js';
import { parseToolDefinitions } from '../../providers/tool-definitions.js';

export interface Conversation {
  /** The fields beside `messages`. */
  fields: JsonObject;
  systemPrompt: string | undefined;
  tools: McpTool[] | undefined;
  /** The messages after the system prompt, and the recorded fields of each. */
  messages: Message[];
  messageFields: JsonObject[];
  /** The index in `messages` of each assistant message. */
  responseIndexes: number[];
}

export const joinFlatTexts = (messages: Message[]): string =>
  listFlatTexts(messages.flatMap(({ parts }) => parts)).join('\n');

/** `item` must be valid under the chat schema. Memoized, because consecutive steps read the same item. */
export const parseConversation = memoizeLast((item: object): Conversation => {
  const { messages: recordedMessages, ...fields } = isObject(item) ? item : { messages: item };
  const systemMessages = fields.system == null ? [] : parseMessages({ content: fields.system }, 'system');
  const messages: Message[] = [];
  const messageFields: JsonObject[] = [];
  let followsReasoning = false;
  for (const recorded of toArray(recordedMessages) as JsonObject[]) {
    // A `message` field would make the parser treat this as a wrapper.
    const [message] = parseMessages({ message: recorded }, 'user') as [Message];
    const last = messages.at(-1);
    if (!last && (message.role === 'system' || message.role === 'developer')) systemMessages.push(message);
    // The Responses API lists the reasoning and the calls of one response as separate items.
    else if (last?.role === 'assistant' && message.role === 'assistant' && (followsReasoning || !recorded.role))
      for (const part of message.parts) last.parts.push(part);
    else {
      messages.push(message);
      messageFields.push(recorded);
    }
    followsReasoning = recorded.type === 'reasoning';
  }
  return {
    fields,
    systemPrompt: systemMessages.length > 0 ? joinFlatTexts(systemMessages) : undefined,
    tools: parseToolDefinitions(fields.tools ?? fields.functions),
    messages,
    messageFields,
    responseIndexes: [...messages.keys()].filter((index) => messages[index]?.role === 'assistant'),
  };
});

/** Lists the tool results between response `position` and the one before it. The position after the last is valid. */
export function listResultsBefore({ messages, responseIndexes }: Conversation, position: number): ToolResultPart[] {
  const between = messages.slice((responseIndexes[position - 1] ?? -1) + 1, responseIndexes[position]);
  return between.flatMap(({ parts }) => filterParts(parts, 'tool-result'));
}
