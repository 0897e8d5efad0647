// The flat projection of messages: `role: text` lines, as a session file stores a prompt. It omits tool calls,
// reasoning and media data, and is the form in which a session is compared with another format.

import { memoizeByObject } from '../common/collections.js';
import { PrefixCache } from '../common/prefix-cache.js';
import { copyText } from '../common/text-cache.js';
import type { Message, MessagePart } from './message.js';
import { formatPayload } from './payload-text.js';

/** Only these words are roles. Any other word before a colon is content. */
export const ROLE_PREFIX = /^(system|developer|user|assistant|tool|function):/;
const MESSAGE_SEPARATOR = new RegExp(`\\n(?=${ROLE_PREFIX.source.slice(1).replace('(', '(?:')})`);

/** Returns the text parts, with a placeholder such as `[image]` for each media part. */
export function listFlatTexts(parts: MessagePart[]): string[] {
  const texts: string[] = [];
  for (const part of parts)
    if (part.type === 'text') texts.push(part.text);
    else if (part.type === 'media') texts.push(`[${part.sourceType ?? part.mediaType}]`);
  return texts;
}

export function formatFlatMessage({ role, parts }: Message): string {
  const lines: string[] = [];
  for (const part of parts) if (part.type === 'tool-result') lines.push(`tool: ${formatPayload(part.output)}`);
  const texts = listFlatTexts(parts);
  if (texts.length > 0 || lines.length === 0) lines.push(`${role}: ${texts.join('\n')}`);
  return lines.join('\n');
}

/** As `formatFlatMessage`, memoized, because the requests of a conversation share their message objects. */
export const getFlatMessage = memoizeByObject(formatFlatMessage);

export const formatFlatPrompt = (messages: Message[]): string => messages.map(getFlatMessage).join('\n');

const messageCache = new PrefixCache<Message[]>('\n');

/**
 * Only for a prompt that was recorded flat, since a quoted role starts a message too. Text before any role is the
 * user's. A prompt shares its message objects with the recent one that it extends.
 */
export function parseFlatPrompt(prompt: string): Message[] {
  if (prompt === '') return [];
  const cached = messageCache.take(prompt);
  const messages =
    cached && ROLE_PREFIX.test(cached.suffix)
      ? cached.value.concat(splitFlatMessages(copyText(cached.suffix)))
      : splitFlatMessages(prompt);
  messageCache.add(prompt, messages);
  return messages;
}

function splitFlatMessages(prompt: string): Message[] {
  return prompt.split(MESSAGE_SEPARATOR).map((lines): Message => {
    const role = ROLE_PREFIX.exec(lines)?.[1];
    const text = role ? lines.slice(role.length + (lines[role.length + 1] === ' ' ? 2 : 1)) : lines;
    if (role === 'tool' || role === 'function') return { role, parts: [{ type: 'tool-result', output: text }] };
    return { role: role ?? 'user', parts: text === '' ? [] : [{ type: 'text', text }] };
  });
}
