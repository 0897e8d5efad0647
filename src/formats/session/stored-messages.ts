// The form in which `metadata.flight` stores messages. Text that the event's own `prompt` or `response` holds is stored
// as a line count, which masking preserves. Each text therefore has one copy to mask or edit.

import { isObject, type JsonObject } from '../../common/collections.js';
import { stringifyWithBigInts } from '../../common/exact-json.js';
import { countLines } from '../../common/text-format.js';
import { parseIfJson } from '../../json/embedded.js';
import { exceedsDepth } from '../../json/parse.js';
import { formatFlatPrompt, listFlatTexts } from '../../model/flat-prompt.js';
import type { Message, MessagePart } from '../../model/message.js';
import { formatPayload } from '../../model/payload-text.js';

/** `count` messages of the request with `spanId`, from index `start`. */
export interface MessageRange {
  spanId: string;
  start: number;
  count: number;
}

/** The `source` of a converted request. Keeping `messages` saves reading every earlier prompt again. */
export interface StoredRequest {
  /** In stored form, with every range resolved. */
  messages: JsonObject[];
  /** The index of the event that holds the tool definitions, and their hash. */
  tools: { index: number; hash: number } | undefined;
}

const MAX_INLINE_DEPTH = 100;
const STRING_FIELDS = ['id', 'name', 'text', 'mediaType', 'sourceType', 'uri', 'digest'];
const PART_TYPES: unknown[] = ['text', 'reasoning', 'tool-call', 'tool-result', 'media'];

/** The first pass rounds integers beyond 2^53, and a file has a depth limit, so such a payload is stored as JSON text. */
const needsJsonText = (payload: unknown): boolean =>
  exceedsDepth([payload], MAX_INLINE_DEPTH) || /\d{16}/.test(stringifyWithBigInts(payload) ?? '');

/** `inPrompt` is true if the flat text includes tool results. */
export function encodePart(part: MessagePart, inPrompt: boolean): JsonObject {
  if (part.type === 'text') return { type: 'text', lineCount: countLines(part.text) };
  if (part.type === 'tool-call' && needsJsonText(part.input))
    return { ...part, input: stringifyWithBigInts(part.input), json: true };
  if (part.type !== 'tool-result' || !inPrompt) return { ...part };
  const { output, ...fields } = part;
  return { ...fields, lineCount: countLines(formatPayload(output)), json: typeof output !== 'string' || undefined };
}

export const encodeMessage = ({ role, parts }: Message): JsonObject => ({
  role,
  parts: parts.map((part) => encodePart(part, true)),
});

/** Returns `text` itself if masking has made it invalid JSON. */
function parsePayload(text: string): unknown {
  const list = parseIfJson(`[${text}]`);
  return Array.isArray(list) && list.length < 2 ? list[0] : text;
}

/** Consumes the lines of a flat text in order. */
class LineReader {
  private readonly lines: string[];
  private index = 0;

  constructor(text: string) {
    this.lines = text.split('\n');
  }

  /** Returns the next `lineCount` lines without their first `prefixLength` characters. */
  readLines(lineCount: unknown, prefixLength = 0): string {
    const start = this.index;
    this.index += typeof lineCount === 'number' ? Math.max(1, lineCount) : 1;
    return this.lines.slice(start, this.index).join('\n').slice(prefixLength);
  }
}

/** Drops unknown part types and fields of the wrong type, and reads the text of the others from `reader`. */
function decodeParts(storedParts: unknown, reader: LineReader, role?: string): MessagePart[] {
  const entries = (Array.isArray(storedParts) ? storedParts : [])
    .filter((stored): stored is JsonObject => isObject(stored) && PART_TYPES.includes(stored.type))
    .map((stored) => {
      const part: JsonObject = { type: stored.type };
      for (const field of STRING_FIELDS) if (typeof stored[field] === 'string') part[field] = stored[field];
      if (stored.type === 'reasoning') part.text ??= '';
      if (stored.type === 'media') part.mediaType ??= 'content';
      if (stored.failed === true) part.failed = true;
      return { stored, part };
    });
  // The flat projection has a message's tool results first, and then its texts after one role prefix.
  for (const { stored, part } of entries) {
    if (stored.type !== 'tool-call' && stored.type !== 'tool-result') continue;
    const field = stored.type === 'tool-call' ? 'input' : 'output';
    const payload = 'lineCount' in stored ? reader.readLines(stored.lineCount, 'tool: '.length) : stored[field];
    part[field] = stored.json === true && typeof payload === 'string' ? parsePayload(payload) : payload;
  }
  const parts = entries.map(({ part }) => part as unknown as MessagePart);
  let prefixLength = role === undefined ? 0 : `${role}: `.length;
  for (const { stored, part } of entries) {
    if (stored.type === 'text') part.text = reader.readLines(stored.lineCount, prefixLength);
    else if (stored.type === 'media') reader.readLines(1);
    else continue;
    prefixLength = 0;
  }
  if (prefixLength > 0 && !parts.some(({ type }) => type === 'tool-result')) reader.readLines(1);
  return parts;
}

/** Returns undefined if `storedMessages` does not describe `prompt`, for example after `prompt` was edited. */
export function decodeMessages(storedMessages: JsonObject[], prompt: string): Message[] | undefined {
  const reader = new LineReader(prompt);
  const messages = storedMessages.map(({ role, parts }): Message => {
    const roleName = typeof role === 'string' ? role : '';
    return { role: roleName, parts: decodeParts(parts, reader, roleName) };
  });
  return messages.length > 0 && formatFlatPrompt(messages) === prompt ? messages : undefined;
}

/** Returns undefined if `storedParts` does not describe `response`. */
export function decodeResponseParts(storedParts: unknown, response: string): MessagePart[] | undefined {
  if (!Array.isArray(storedParts)) return undefined;
  const parts = decodeParts(storedParts, new LineReader(response));
  return listFlatTexts(parts).join('\n') === response ? parts : undefined;
}
