// Prefix hashes: one hash for each line of a prompt's flat projection, which covers the prompt up to the end of that
// line. The unit is the line because an agent may extend its last message instead of appending a new one.
// The hash of a message's first line is negative, and also covers the message's tool calls, failures and media.
// Call ids and reasoning are excluded: ids differ in every run, and clients drop reasoning from earlier turns.
import { memoizeByObject, memoizeLast } from '../common/collections.js';
import { combineHashPair, hashJsonValue, hashText } from '../common/hash.js';
import { PrefixCache } from '../common/prefix-cache.js';
import { formatFlatMessage, listFlatTexts, ROLE_PREFIX } from './flat-prompt.js';
import type { Message, MessagePart } from './message.js';

export interface PromptMetrics {
  /** The last one is the hash of the whole prompt. */
  prefixHashes: number[];
  /** The hash of the flat projection alone, which is equal for the same prompt in any format. */
  flatHash: number;
  /** The length of the flat projection. */
  characters: number;
  /** Excludes blank user messages, which is how the SDK records Anthropic's tool results. */
  userMessageCount: number;
}

export const createEmptyMetrics = (): PromptMetrics => ({
  prefixHashes: [],
  flatHash: 0,
  characters: -1,
  userMessageCount: 0,
});

/** `structureHash` is defined only for the first line of a message. */
function appendLine(metrics: PromptMetrics, lineHash: number, structureHash: number | undefined): void {
  const hash = combineHashPair(metrics.prefixHashes.at(-1) ?? 0, lineHash);
  metrics.prefixHashes.push(structureHash === undefined ? hash : -combineHashPair(hash, structureHash));
  metrics.flatHash = combineHashPair(metrics.flatHash, lineHash);
}

/** Returns the compared fields of `part` that the flat projection omits. */
function listStructureFields(part: MessagePart): unknown[] {
  // Instrumentations record a call without arguments as an empty object, an empty string or nothing.
  if (part.type === 'tool-call') return [part.name, part.input === '' ? {} : (part.input ?? {})];
  if (part.type === 'media') return [part.mediaType, part.uri, part.digest];
  return part.type === 'tool-result' && part.failed ? [part.output] : [];
}

const EMPTY_STRUCTURE_HASH = hashJsonValue([]);

/** Memoized, because the requests of a conversation share their message objects. */
const measureMessage = memoizeByObject((message: Message) => {
  const text = formatFlatMessage(message);
  const structureHash = hashJsonValue(message.parts.flatMap(listStructureFields));
  const isFromUser = message.role === 'user' && listFlatTexts(message.parts).some((each) => /\S/.test(each));
  return { characters: text.length, lineHashes: text.split('\n').map(hashText), structureHash, isFromUser };
});

export function appendMessageMetrics(metrics: PromptMetrics, message: Message): void {
  const { characters, lineHashes, structureHash, isFromUser } = measureMessage(message);
  if (isFromUser) metrics.userMessageCount++;
  metrics.characters += characters + 1;
  for (let index = 0; index < lineHashes.length; index++)
    appendLine(metrics, lineHashes[index] as number, index === 0 ? structureHash : undefined);
}

/** `messages` must not be empty. */
export function measureMessages(messages: Message[]): PromptMetrics {
  const metrics = createEmptyMetrics();
  for (const message of messages) appendMessageMetrics(metrics, message);
  return metrics;
}

/** Returns the hash of the prompt that has `promptHash`, with `message` appended. */
export function extendPromptHash(promptHash: number, message: Message): number {
  const metrics = { ...createEmptyMetrics(), prefixHashes: [promptHash] };
  const { lineHashes, structureHash } = measureMessage(message);
  for (const [index, hash] of lineHashes.entries()) appendLine(metrics, hash, index === 0 ? structureHash : undefined);
  return metrics.prefixHashes.at(-1) as number;
}

export const EXCERPT_LENGTH = 1000;

interface FlatPromptMetrics extends PromptMetrics {
  /** The prompt or, if it is longer than `EXCERPT_LENGTH`, its start and its end. */
  excerpt: string;
}

const flatPromptCache = new PrefixCache<{ metrics: FlatPromptMetrics; inBlankUserMessage: boolean }>('\n');

const createExcerpt = (text: string): string =>
  text.length > EXCERPT_LENGTH ? `${text.slice(0, EXCERPT_LENGTH / 2)} ${text.slice(-EXCERPT_LENGTH / 2)}` : text;

/** Equals `measureMessages` of the same messages, if they hold nothing but text and successful tool results. */
export function measureFlatPrompt(prompt: string): FlatPromptMetrics {
  const cached = flatPromptCache.take(prompt);
  const earlier = cached?.value.metrics;
  const suffix = cached?.suffix ?? prompt;
  const metrics = earlier
    ? {
        ...earlier,
        prefixHashes: earlier.prefixHashes.slice(),
        excerpt: createExcerpt(`${earlier.excerpt}\n${suffix}`),
      }
    : { ...createEmptyMetrics(), excerpt: createExcerpt(prompt) };
  // Text before any role prefix is the user's.
  let inBlankUserMessage = cached?.value.inBlankUserMessage ?? true;
  metrics.characters = prompt.length;
  for (const line of suffix.split('\n')) {
    const prefix = ROLE_PREFIX.exec(line)?.[0];
    const startsMessage = metrics.prefixHashes.length === 0 || prefix !== undefined;
    if (prefix) inBlankUserMessage = prefix === 'user:';
    if (inBlankUserMessage && /\S/.test(line.slice(prefix?.length))) {
      metrics.userMessageCount++;
      inBlankUserMessage = false;
    }
    appendLine(metrics, hashText(line), startsMessage ? EMPTY_STRUCTURE_HASH : undefined);
  }
  flatPromptCache.add(prompt, { metrics, inBlankUserMessage });
  return metrics;
}

/** Returns the number of messages that lie entirely within the first `lineCount` lines of a prompt. */
export function countMessagesInPrefix(prefixHashes: number[], lineCount: number): number {
  let count = 0;
  for (let index = 1; index <= lineCount; index++) if ((prefixHashes[index] ?? -1) < 0) count++;
  return count;
}

/** Consecutive requests usually have the same system prompt. */
export const hashSystemPrompt = memoizeLast(hashJsonValue);
