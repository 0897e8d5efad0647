import { toArray } from '../common/collections.js';

/** The keys are in lower case, without separators. */
const FINISH_REASONS = new Map([
  ...['toolcall', 'toolcalls', 'tooluse', 'toolexecution', 'functioncall'].map((word) => [word, 'tool-call']),
  ...['maxtokens', 'maxoutputtokens'].map((word) => [word, 'length']),
  ...['endturn', 'stopsequence', 'completed'].map((word) => [word, 'stop']),
  ['contentfilter', 'content_filter'],
] as [string, string][]);

/** Matches the first element of a list that was written as text, such as `["stop"]`, `[stop]` or `('stop',)`. */
const FIRST_ELEMENT = /^[[(]\s*["']?([\w.-]*)/;

/** `value` is a finish reason, a list of them, or the text of such a list. Returns undefined if it names none. */
export function parseFinishReason(value: unknown): string | undefined {
  const [text] = toArray(value);
  if (typeof text !== 'string') return undefined;
  // Python writes an enum member with its class name.
  const word = (FIRST_ELEMENT.exec(text)?.[1] ?? text).toLowerCase().replace(/^finishreason\./, '');
  return FINISH_REASONS.get(word.replace(/[-_]/g, '')) ?? (word || undefined);
}
