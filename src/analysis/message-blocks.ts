// Converts messages to titled blocks, one per part. The terminal, the pages and their searches all use these blocks.
import type { Content } from '../model/content.js';
import { filterParts, type Message, type MessagePart, type ToolCallPart } from '../model/message.js';
import type { Request } from '../model/steps.js';

export interface MessageBlock {
  /** The role and the kind of part, such as `user` or `assistant calls lookup_order`. It contains recorded text. */
  title: string;
  type: MessagePart['type'];
  /** Undefined for a tool call without recorded arguments. */
  value: unknown;
}

function toPartBlock(part: MessagePart, role: string): MessageBlock {
  const createBlock = (label: string, value: unknown): MessageBlock => ({
    title: `${role} ${label}`.trim(),
    type: part.type,
    value,
  });
  switch (part.type) {
    case 'text':
      return createBlock('', part.text);
    case 'reasoning':
      return createBlock('reasoning', part.text);
    case 'tool-call':
      return createBlock(`calls ${part.name ?? 'a tool'}`, part.input);
    case 'tool-result':
      // Anthropic sends tool results in a user message.
      return { title: part.failed ? 'tool (failed)' : 'tool', type: part.type, value: part.output ?? null };
    case 'media':
      return createBlock(
        'media',
        [part.mediaType, part.uri ?? (part.digest && `hash ${part.digest}`)].join(' ').trim(),
      );
  }
}

/** A message without parts gives one empty block. */
export function listMessageBlocks({ role, parts, continued }: Message): MessageBlock[] {
  const title = continued ? `${role} (continued)` : role;
  return parts.length > 0 ? parts.map((part) => toPartBlock(part, title)) : [{ title, type: 'text', value: '' }];
}

/** A text block of a response has an empty title. */
export const listResponseBlocks = (parts: MessagePart[]): MessageBlock[] => parts.map((part) => toPartBlock(part, ''));

/** `inputs` has the arguments of each call, if they were read. */
const listCallParts = ({ calls = [] }: Request, inputs: unknown[] = []): ToolCallPart[] =>
  calls.map(({ callId, name }, index) => ({ type: 'tool-call', id: callId, name, input: inputs[index] }));

/** Returns `responseParts`, followed by the request's tool calls if the format records them only as steps. */
export function listResponseParts(
  request: Request,
  { responseParts = [] }: Content,
  inputs?: unknown[],
): MessagePart[] {
  if (filterParts(responseParts, 'tool-call').length > 0) return responseParts;
  return [...responseParts, ...listCallParts(request, inputs)];
}

/**
 * A session's prompt has an empty assistant message for each response that only called tools. Fills those messages
 * with the calls' names and ids. `startIndex` is the index of `messages[0]` in the request's prompt.
 */
export function restoreToolCalls(request: Request, messages: Message[], startIndex: number): Message[] {
  const restored = [...messages];
  let { repeats, previous } = request;
  while (messages.length > 0 && previous && repeats?.whole && repeats.messages >= startIndex) {
    const index = repeats.messages - startIndex;
    const { role, parts } = restored[index] ?? {};
    if (role === 'assistant' && parts?.length === 0) restored[index] = { role, parts: listCallParts(previous) };
    ({ repeats, previous } = previous);
  }
  return restored;
}
