// A long string that begins with an earlier one, as a prompt begins with its history, is parsed only from where it differs.

import { isObject } from '../../common/collections.js';
import { extendText } from '../../common/prefix-cache.js';
import { COLON, QUOTE, skipSpace } from '../bytes.js';
import { GrowableBuffer } from '../growable-buffer.js';
import { Marker } from '../marker.js';
import { findStringEnd } from '../scanner.js';
import { Backoff } from './backoff.js';
import { type KnownString, KnownStrings, MAX_KNOWN_BYTES } from './known-strings.js';

/** Below this length, parsing a string is as fast as finding its repeat. */
const MIN_STRING_BYTES = 512;
/** The search pauses after this many bytes, in at least four windows, without a repeat. */
const SEARCH_BUDGET_BYTES = 96 * 1024;
/** Replaces the repeated part of a string during parsing. The random number prevents collisions with recorded text. */
const TAG = `${Math.random().toString(36).slice(2, 12)}:`;
const TAG_BYTES = Buffer.from(TAG);
const PADDING = Buffer.alloc(1);

// A history continues across chunks and files, so all eliders of a thread share this state.
const elided = new GrowableBuffer();
const backoff = new Backoff();
const known = new KnownStrings();
let budget = SEARCH_BUDGET_BYTES;

interface LongString {
  key: string;
  /** The range between its quotes. Up to `suffixStart`, it repeats `prefix`. */
  start: number;
  suffixStart: number;
  end: number;
  prefix: KnownString | undefined;
}

export class PrefixElider {
  private isStopped = false;
  /** The strings of the current window, in order. Their values do not include their suffixes yet. */
  private pending: { key: string; string: KnownString }[] = [];
  /** For each key, the offset of its next occurrence in the current window, or -1. */
  private readonly searches: { key: string; marker: Marker; found: number }[];

  /** `keys` are the members of an item that may hold such a string. Returns undefined if recent chunks had no repeats. */
  static tryCreate(bytes: Buffer, keys: readonly string[] | undefined): PrefixElider | undefined {
    return keys && backoff.shouldTry() ? new PrefixElider(bytes, keys) : undefined;
  }

  private constructor(
    private readonly bytes: Buffer,
    keys: readonly string[],
  ) {
    known.evictShortStrings();
    this.searches = keys.map((key) => ({ key, marker: Marker.getForKey(key), found: -1 }));
  }

  /**
   * Returns a copy of the range with a tag in place of each repeated prefix, and a byte of padding on either side. The
   * caller must then call `restore`. Returns undefined if the range has no long string.
   */
  elide(start: number, end: number): Buffer | undefined {
    this.pending = [];
    if (end - start < MIN_STRING_BYTES || end - start > MAX_KNOWN_BYTES || this.isStopped) return undefined;
    budget -= Math.min(end - start, SEARCH_BUDGET_BYTES / 4);
    const bytes = this.bytes.subarray(0, end);
    for (const search of this.searches) search.found = search.marker.findNext(bytes, start);
    elided.length = 0;
    elided.add(PADDING);
    let copied = start;
    for (let next = this.findLongString(bytes, start); next; next = this.findLongString(bytes, next.end)) {
      elided.add(bytes.subarray(copied, next.start)).add(TAG_BYTES);
      copied = next.suffixStart;
      if (next.prefix) {
        budget = SEARCH_BUDGET_BYTES;
        backoff.recordSuccess();
      }
      this.pending.push({ key: next.key, string: known.add(next.prefix, bytes.subarray(copied, next.end)) });
    }
    if (budget <= 0) this.stop();
    return this.pending.length > 0 ? elided.add(bytes.subarray(copied)).add(PADDING).bytes : undefined;
  }

  /** Replaces each tag in the parsed `items` by its prefix. Returns false if parsing failed, or a tag is not in an item's member. */
  restore(items: unknown[] | undefined): boolean {
    const { pending } = this;
    let restoredCount = 0;
    for (const item of items ?? []) {
      for (let next = pending[restoredCount]; next && isObject(item); next = pending[restoredCount]) {
        const tagged = item[next.key];
        if (typeof tagged !== 'string' || !tagged.startsWith(TAG)) break;
        next.string.value = extendText(next.string.value, tagged.slice(TAG.length));
        item[next.key] = next.string.value;
        restoredCount++;
      }
    }
    if (restoredCount === pending.length) return true;
    // Some values do not match their bytes.
    known.clear();
    this.stop();
    return false;
  }

  private stop(): void {
    this.isStopped = true;
    budget = SEARCH_BUDGET_BYTES;
    backoff.recordFailure();
  }

  private findLongString(bytes: Buffer, from: number): LongString | undefined {
    const limit = bytes.length;
    for (let index = from; ; ) {
      let [key, found] = ['', limit];
      for (const search of this.searches) {
        if (search.found !== -1 && search.found < index) search.found = search.marker.findNext(bytes, index);
        if (search.found !== -1 && search.found < found) [key, found] = [search.key, search.found];
      }
      if (found === limit) return undefined;
      const colon = skipSpace(bytes, found + key.length + 2);
      const start = skipSpace(bytes, colon + 1) + 1;
      index = colon;
      if (bytes[colon] !== COLON || bytes[start - 1] !== QUOTE) continue;
      const prefix = known.takePrefix(bytes, start);
      const suffixStart = start + (prefix?.bytes.length ?? 0);
      const end = findStringEnd(bytes, suffixStart);
      if (end >= limit) return undefined;
      if (end - start >= MIN_STRING_BYTES) return { key, start, suffixStart, end, prefix };
      index = end;
    }
  }
}
