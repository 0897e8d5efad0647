// Prompts repeat the history, so a change reappears in later prompts. Finds the words of a line that quote changed
// content.
import { findFirstIndex } from '../../../common/collections.js';
import { hashJsonValue } from '../../../common/hash.js';
import { canonicalizePayload } from '../../../model/canonical.js';
import { formatPayload } from '../../../model/payload-text.js';
import type { PromptLine } from './lines.js';
import { HashedWords, QuotedValue, splitNormalizedWords } from './quoted-value.js';

/** The number of most recent changes that each line is searched for. */
const MAX_RECENT_SOURCES = 48;
/** A shorter word sequence may match by coincidence. */
const MIN_QUOTE_WORDS = 4;
const MIN_QUOTE_LENGTH = 12;
const MAX_TRUNCATION_SUFFIX_WORDS = 6;
const TRUNCATION_WORD_PATTERN = /^(?:\d+|truncated|omitted|more|cut|chars?|characters?|bytes?|lines?|tokens?|output)$/i;

interface ChangedValue {
  index: number;
  /** True for model output; false for a tool or retrieval result. */
  isModelOutput: boolean;
  value: unknown;
  /** The key of a payload leaf, which a prompt may paraphrase. */
  name?: string;
  /** Lazily computed words of `name` and of `value`. */
  nameWords?: string[];
  source?: QuotedValue;
}

/**
 * Returns the minimum number of consecutive matching words that counts as a quote. It depends on the role, so that a
 * user's "no" does not match the model's.
 */
function getMinQuoteWords(
  { role }: PromptLine,
  { words }: HashedWords,
  changed: ChangedValue,
  { length }: QuotedValue,
): number {
  const { isModelOutput, name, value } = changed;
  const replays = role === undefined || role === (isModelOutput ? 'assistant' : 'tool');
  if (name !== undefined) {
    if ((replays && role !== undefined) || String(value).length >= MIN_QUOTE_LENGTH) return length;
    changed.nameWords ??= splitNormalizedWords(name);
    return name !== '' && changed.nameWords.every((word) => words.includes(word)) ? length : Infinity;
  }
  const whole = Math.min(MIN_QUOTE_WORDS, words.length, role === undefined && length < 2 ? Infinity : length);
  return replays ? whole : isModelOutput ? MIN_QUOTE_WORDS : Math.max(2, whole);
}

/** A truncated quote ends its line, with a partial word and an optional truncation marker. */
function isTruncatedQuote(words: string[], start: number, end: number, source: QuotedValue): boolean {
  if (words.length - end > MAX_TRUNCATION_SUFFIX_WORDS) return false;
  const [part] = words.slice(end);
  const cutWord =
    part !== undefined &&
    end - start >= MIN_QUOTE_WORDS &&
    source.listSuccessors(words[end - 1] as string).some((word) => word.startsWith(part));
  const suffixWords = words.slice(end + Number(cutWord));
  return (
    suffixWords.every((word) => TRUNCATION_WORD_PATTERN.test(word)) &&
    (suffixWords.length === 0 || suffixWords.some((word) => /\D/.test(word)))
  );
}

/** Sets `quoted` for the word ranges of `line` that match `source`. Returns true if any match. */
function markQuotes(line: HashedWords, quoted: boolean[], source: QuotedValue, minWords: number): boolean {
  const { words } = line;
  let found = false;
  for (let start = 0; start + minWords <= words.length; ) {
    const earliest = source.findEarliestStart(line, start, start + minWords - 1);
    if (earliest > start) {
      start = earliest;
      continue;
    }
    const end = source.findQuoteEnd(words, start);
    if (end - start >= minWords) {
      quoted.fill(true, start, isTruncatedQuote(words, start, end, source) ? words.length : end);
      found = true;
    }
    start = Math.max(end, start + 1);
  }
  return found;
}

/**
 * Lists the latest changes before `index`, newest first. Evicts older entries' `source`, which is rebuilt on demand, to
 * bound memory.
 */
function listRecentChanges(list: ChangedValue[], index: number): ChangedValue[] {
  const count = findFirstIndex(list.length, (k) => (list[k] as ChangedValue).index >= index);
  for (let k = count - 2 * MAX_RECENT_SOURCES; k >= 0 && list[k]?.source; k--)
    (list[k] as ChangedValue).source = undefined;
  return list.slice(Math.max(0, count - MAX_RECENT_SOURCES), count).reverse();
}

const hashCall = (name: string | undefined, input: unknown): number =>
  hashJsonValue([name, canonicalizePayload(input ?? {})]);

/** The content on one side that has been reported as changed, added, removed or moved, or that was ignored. */
export class ChangedContent {
  private readonly changed: ChangedValue[] = [];
  private readonly leaves: ChangedValue[] = [];
  private readonly callHashes = new Set<number>();
  /** Caches echo lines, because an edited history repeats them after their source has left the recent changes. */
  private readonly echoes = new Set<string>();
  private sorted = true;

  /** `index` is that of the event after which prompts can quote the value. */
  add(index: number, value: unknown, isModelOutput: boolean, name?: string): void {
    if (value === undefined || value === '') return;
    (name === undefined ? this.changed : this.leaves).push({
      index,
      value,
      isModelOutput,
      name,
      nameWords: undefined,
      source: undefined,
    });
    this.sorted = false;
  }

  addCall(index: number, name: string | undefined, input: unknown): void {
    this.callHashes.add(hashCall(name, input));
    this.add(index, [name, input], true);
  }

  /** Returns the words of `line` that do not quote content changed before `index`, or undefined if it has no quotes. */
  stripEchoes(line: PromptLine, index: number): string[] | undefined {
    const { role, text, prefixLength, part } = line;
    const key = `${role} ${text}`;
    const isCall = part?.type === 'tool-call';
    if (this.echoes.has(key) || (isCall && this.callHashes.has(hashCall(part.name, part.input)))) return [];
    if (!this.sorted) for (const list of [this.changed, this.leaves]) list.sort((a, b) => a.index - b.index);
    this.sorted = true;
    const recent = listRecentChanges(this.changed, index).concat(listRecentChanges(this.leaves, index));
    const words = splitNormalizedWords(isCall ? formatPayload([part.name, part.input]) : text.slice(prefixLength));
    if (words.length === 0) return recent.length > 0 ? [] : undefined;
    const quoted = words.map(() => false);
    const hashed = new HashedWords(words);
    for (const each of recent) {
      each.source ??= new QuotedValue(each.value);
      const minWords = Math.max(1, getMinQuoteWords(line, hashed, each, each.source));
      if (!markQuotes(hashed, quoted, each.source, minWords) || quoted.includes(false)) continue;
      this.echoes.add(key);
      return [];
    }
    return quoted.includes(true) ? words.filter((_, k) => !quoted[k]) : undefined;
  }
}
