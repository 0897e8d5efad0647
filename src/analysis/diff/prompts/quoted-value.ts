// Tokenizes recorded values, and matches word ranges of a line against them.
import { getOrInsert, isObject } from '../../../common/collections.js';
import { hashText } from '../../../common/hash.js';
import { BLOB, BLOB_LENGTH } from '../../values/words.js';

const BLOBS = new RegExp(BLOB, 'g');
const PYTHON_WORDS = new Map([
  ['True', 'true'],
  ['False', 'false'],
  ['None', 'null'],
]);

/** The words and numbers of a text, which are the same however it was quoted, escaped or spaced. */
export function splitNormalizedWords(whole: string): string[] {
  // Identifies a Base64 blob by its first `BLOB_LENGTH` characters.
  const text = whole.length > BLOB_LENGTH ? whole.replace(BLOBS, (blob) => blob.slice(0, BLOB_LENGTH)) : whole;
  const plain = text.includes('\\')
    ? text.replace(/\\+(?:u([\dA-Fa-f]{4})|x([\dA-Fa-f]{2})|U([\dA-Fa-f]{8})|[nrt])/g, (_, a, b, c) =>
        c || !(a ?? b) ? ' ' : String.fromCharCode(Number.parseInt(a ?? b, 16)),
      )
    : text;
  const words = plain.match(/\d+\.\d+|[\p{L}\p{N}_]+/gu) ?? [];
  if (!/\d\.\d|True|False|None/.test(plain)) return words;
  return words.map((word) => (word.includes('.') ? word.replace(/\.?0{1,30}$/, '') : (PYTHON_WORDS.get(word) ?? word)));
}

/** Words with their hashes, for lookups in a `QuotedValue` filter. */
export class HashedWords {
  readonly hashes: number[];

  constructor(readonly words: string[]) {
    this.hashes = words.map(hashWord);
  }
}

const hashWord = (word: string): number => hashText(word) >> 2;
const hashWordPair = (first: number, second: number): number => (Math.imul(first, 0x9e3779b1) >> 9) ^ second;
const hashKeyWord = (key: number): number => key >> 12;

const FILTER_BITS_PER_WORD = 64;
/** The filter is a list of integers that V8 stores unboxed. */
const BITS_PER_NUMBER = 16;

/** A value that later prompts may quote. */
export class QuotedValue {
  readonly length: number;
  private readonly words: string[] = [];
  /** Keys may be quoted in any order, so one may follow any word. */
  private readonly keys = new Set<string>();
  /** Bloom filter of words, keys and word pairs. It rejects most lines without a string comparison. */
  private readonly filter: number[];
  /** Each word, with those that come after it. */
  private successors: Map<string, Set<string>> | undefined;

  constructor(value: unknown) {
    this.add(value);
    this.length = this.words.length;
    const size = 2 ** (32 - Math.clz32((this.length * FILTER_BITS_PER_WORD) / BITS_PER_NUMBER));
    this.filter = new Array<number>(size).fill(0);
    let previous = 0;
    for (const word of this.words) {
      const hash = hashWord(word);
      this.setFilterBit(hash);
      this.setFilterBit(hashWordPair(previous, hash));
      previous = hash;
    }
    for (const key of this.keys) this.setFilterBit(hashKeyWord(hashWord(key)));
  }

  /** Returns the lowest index, at least `first`, at which a quote that includes index `last` can start. */
  findEarliestStart({ hashes }: HashedWords, first: number, last: number): number {
    for (let index = last; index >= first; index--) {
      const hash = hashes[index] as number;
      if (!this.mayContainHash(hash)) return index + 1;
      if (
        index > first &&
        !this.mayContainHash(hashWordPair(hashes[index - 1] as number, hash)) &&
        !this.mayContainHash(hashKeyWord(hash))
      )
        return index;
    }
    return first;
  }

  /** Returns the exclusive end index of the quote that begins at `start`. */
  findQuoteEnd(words: string[], start: number): number {
    const successors = this.getSuccessors();
    let end = start;
    for (let allowed: Set<string> | undefined; end < words.length; end++) {
      const word = words[end] as string;
      if (allowed && !allowed.has(word) && !this.keys.has(word)) break;
      allowed = successors.get(word);
      if (!allowed) break;
    }
    return end;
  }

  listSuccessors(word: string): string[] {
    return [...(this.getSuccessors().get(word) ?? []), ...this.keys];
  }

  private getSuccessors(): Map<string, Set<string>> {
    if (this.successors) return this.successors;
    this.successors = new Map();
    let last: Set<string> | undefined;
    for (const word of this.words) {
      last?.add(word);
      last = getOrInsert(this.successors, word, () => new Set());
    }
    return this.successors;
  }

  private setFilterBit(hash: number): void {
    (this.filter[(hash >> 4) & (this.filter.length - 1)] as number) |= 1 << (hash & 15);
  }

  private mayContainHash(hash: number): boolean {
    return ((this.filter[(hash >> 4) & (this.filter.length - 1)] as number) & (1 << (hash & 15))) !== 0;
  }

  private add(value: unknown): void {
    if (Array.isArray(value)) for (const item of value) this.add(item);
    else if (isObject(value)) {
      for (const key in value) {
        const [first] = this.addText(key);
        if (first !== undefined) this.keys.add(first);
        this.add(value[key]);
      }
    } else this.addText(String(value));
  }

  private addText(text: string): string[] {
    const words = splitNormalizedWords(text);
    for (const word of words) this.words.push(word);
    return words;
  }
}
