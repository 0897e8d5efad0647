// Reduces a live request and a recorded prompt to what a recording without raw requests preserves of both.
import { isObject, type JsonObject, toArray } from '../common/collections.js';
import { parseIfJson } from '../json/embedded.js';
import { formatFlatPrompt, parseFlatPrompt } from '../model/flat-prompt.js';
import type { Message, MessagePart } from '../model/message.js';

/** The fields of a `DecodedRequest` that make up its prompt. */
interface LivePrompt {
  api: string;
  systemPrompt: string | undefined;
  messages: Message[];
  body: JsonObject;
}

/** Only prompts of the same `format` are comparable. A message has at most one part, and no part has an id. */
export interface ComparablePrompt {
  format: 'messages' | 'flat';
  systemPrompt: string;
  messages: Message[];
}

/** Instrumentations differ in whether they keep reasoning, call ids, error flags and media types. */
function toComparablePart(part: MessagePart): MessagePart | undefined {
  switch (part.type) {
    case 'text':
      return part.text === '' ? undefined : part;
    case 'reasoning':
      return undefined;
    case 'tool-call':
      return { type: 'tool-call', name: part.name, input: part.input ?? {} };
    case 'tool-result':
      return { type: 'tool-result', output: parseIfJson(part.output) ?? null };
    case 'media':
      return { type: 'media', mediaType: 'media', uri: part.uri ?? part.digest };
  }
}

/** APIs group parts into messages differently. An empty flat message is kept, since it is all that remains of a turn. */
export function toComparablePrompt(
  format: ComparablePrompt['format'],
  systemPrompt = '',
  messages: Message[] = [],
): ComparablePrompt {
  const splitMessage = ({ role, parts }: Message): Message[] =>
    format === 'flat' && parts.length === 0
      ? [{ role, parts }]
      : parts
          .flatMap((part) => toComparablePart(part) ?? [])
          .map((part) => ({ role: part.type === 'tool-result' ? 'tool' : role, parts: [part] }));
  return { format, systemPrompt, messages: messages.flatMap(splitMessage) };
}

const joinTexts = (blocks: unknown): string =>
  toArray(blocks)
    .map((block) => (isObject(block) ? block.text : block))
    .filter((text) => typeof text === 'string')
    .join('');

/** Returns the prompt that the adapters of `@ai-flight-recorder/sdk` record for `body`, with their losses. */
function formatSdkPrompt(api: string, body: JsonObject): string {
  const messages = toArray(body.messages ?? body.contents).filter(isObject);
  if (api === 'gemini') return messages.map(({ parts }) => joinTexts(parts)).join('\n');
  const formatContent = (content: unknown): string =>
    api !== 'anthropic' && Array.isArray(content) ? content.map(() => '[object Object]').join() : joinTexts(content);
  return messages
    .filter(({ role }) => role !== 'system')
    .map(({ role, content }) => `${joinTexts(role)}: ${formatContent(content)}`)
    .join('\n');
}

/** Lists each form in which a recording may hold `request`, the most complete first. */
export function listComparablePrompts(request: LivePrompt): ComparablePrompt[] {
  const { api, systemPrompt, messages, body } = request;
  const prompts = [
    toComparablePrompt('messages', systemPrompt, messages),
    toComparablePrompt('flat', systemPrompt, parseFlatPrompt(formatFlatPrompt(messages))),
  ];
  // The SDK has no adapter for the Responses API, and records no system prompt for Gemini.
  if (api === 'openai-responses') return prompts;
  const sdkMessages = parseFlatPrompt(formatSdkPrompt(api, body));
  return [...prompts, toComparablePrompt('flat', api === 'gemini' ? '' : systemPrompt, sdkMessages)];
}
