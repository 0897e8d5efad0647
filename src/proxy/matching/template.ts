// Separates a request into the words that a run may generate and a hash of the rest, by which requests are indexed.
import {
  classifyRandomness,
  ID_CANDIDATE_PREFILTER,
  isMask,
  splitShaped,
  UNUSUAL_WORD,
} from '../../analysis/values/words.js';
import { getOrInsert, isObject } from '../../common/collections.js';
import { combineHashPair, hashJsonValue, hashText } from '../../common/hash.js';

export interface Template {
  /** Independent of key order, and of the ids, times and masks in the value. */
  hash: number;
  /** The ids and times. */
  words: Set<string>;
}

interface TextTemplate {
  hash: number;
  words: string[];
}

const BLANK = '\0';
/** A smaller number is neither a compact date nor an epoch time. */
export const MIN_TIME_NUMBER = 2e7;

function buildTextTemplate(text: string): TextTemplate {
  const words: string[] = [];
  const blankWord = (word: string): string => {
    if (!isMask(word)) words.push(word);
    return BLANK;
  };
  const blankId = (word: string): string => (classifyRandomness(word) === 'no' ? word : blankWord(word));
  const pieces = splitShaped(text).map((piece, index) => {
    if (index % 2 === 1) return blankWord(piece);
    return ID_CANDIDATE_PREFILTER.test(piece) ? piece.replace(UNUSUAL_WORD, blankId) : piece;
  });
  return { hash: hashText(pieces.join('')), words };
}

export class TemplateBuilder {
  /** Each request repeats the texts of its history. */
  private readonly textTemplates = new Map<string, TextTemplate>();

  build(value: unknown): Template {
    const words = new Set<string>();
    return { hash: this.hashValue(value, words), words };
  }

  /** Returns a hash for each member of each object and each item of each list, down to `depth`. */
  listPartHashes(value: unknown, depth: number, key = ''): number[] {
    if (depth > 0 && isObject(value))
      return Object.entries(value).flatMap(([name, member]) => this.listPartHashes(member, depth - 1, name));
    return (Array.isArray(value) ? value : [value]).map((item) =>
      combineHashPair(hashText(key), this.build(item).hash),
    );
  }

  private hashValue(value: unknown, words: Set<string>): number {
    if (Array.isArray(value))
      return value.reduce((hash: number, item) => combineHashPair(hash, this.hashValue(item, words)), 1);
    if (isObject(value)) {
      const hashes = Object.entries(value).map(([key, member]) =>
        combineHashPair(this.hashValue(key, words), this.hashValue(member, words)),
      );
      return hashes.sort((a, b) => a - b).reduce(combineHashPair, 2);
    }
    const text = typeof value === 'number' && value > MIN_TIME_NUMBER ? String(value) : value;
    if (typeof text !== 'string') return hashJsonValue(text);
    const template = getOrInsert(this.textTemplates, text, () => buildTextTemplate(text));
    for (const word of template.words) words.add(word);
    return template.hash;
  }
}
