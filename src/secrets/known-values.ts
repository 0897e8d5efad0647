// Finds any number of given values in one pass over a text, by a rolling hash of their first characters.
import { getOrInsert } from '../common/collections.js';
import { isRandomLike } from './heuristics.js';
import type { Secret } from './secret.js';

export const MIN_SECRET_LENGTH = 8;
const MAX_SECRET_LENGTH = 4096;
/** Each character is shifted out of a 32-bit hash after SHORTEST_VALUE steps. */
const updateRollingHash = (hash: number, unit: number): number => (hash << 4) ^ unit;
const getFilterSlot = (hash: number): number => Math.imul(hash, 0x9e3779b1) >>> 14;
const FILTER_SLOT_COUNT = 2 ** 18;

const EMAIL_ADDRESS = /^\W?[a-z.]{2,64}@[a-z.-]+\.[a-z]{2,6}\W{0,3}$/;

/** Returns the words of `text` that are unlikely to occur by chance. This excludes a password such as "postgres". */
export function listDistinctiveWords(text: string): string[] {
  // Quotes also separate words; otherwise a JSON key and its numeric value would form one word.
  return (text.match(/[^\s"]+/g) ?? []).filter(
    (word) =>
      word.length >= MIN_SECRET_LENGTH &&
      !EMAIL_ADDRESS.test(word) &&
      ((/[A-Za-z]/.test(word) && /[\d!@#$%^&*]/.test(word)) || isRandomLike(word)),
  );
}

export class KnownValues {
  private readonly kinds = new Map<string, string>();
  private readonly lengths = new Map<number, Set<number>>();
  /** A bit filter, which rules out nearly every offset without a map lookup. Most files never need one. */
  private slots: Uint8Array | undefined;

  get size(): number {
    return this.kinds.size;
  }

  entries(): [value: string, kind: string][] {
    return [...this.kinds];
  }

  add(value: string, kind: string): void {
    if (value.length > MAX_SECRET_LENGTH || this.kinds.has(value)) return;
    this.kinds.set(value, kind);
    let hash = 0;
    for (let offset = 0; offset < MIN_SECRET_LENGTH; offset++) hash = updateRollingHash(hash, value.charCodeAt(offset));
    this.slots ??= new Uint8Array(FILTER_SLOT_COUNT);
    this.slots[getFilterSlot(hash)] = 1;
    getOrInsert(this.lengths, hash, () => new Set()).add(value.length);
  }

  /** Keeps the distinctive parts of a secret, which may hold a scheme such as "Bearer", or several cookies. */
  addSecret(secret: string, kind: string): void {
    for (const word of listDistinctiveWords(secret)) {
      this.add(word, kind);
      const value = /^[\w.-]+=([^=;][^;]*)/.exec(word)?.[1] ?? '';
      for (const part of listDistinctiveWords(value)) this.add(part, kind);
    }
  }

  find(text: string): Secret[] {
    const found: Secret[] = [];
    const { slots } = this;
    if (!slots) return found;
    for (let offset = 0, hash = 0; offset < text.length; offset++) {
      hash = updateRollingHash(hash, text.charCodeAt(offset));
      if (slots[getFilterSlot(hash)] === 0) continue;
      const start = offset + 1 - MIN_SECRET_LENGTH;
      for (const length of this.lengths.get(hash) ?? []) {
        const kind = start + length <= text.length && this.kinds.get(text.slice(start, start + length));
        if (kind) found.push({ kind, start, end: start + length });
      }
    }
    return found;
  }
}
