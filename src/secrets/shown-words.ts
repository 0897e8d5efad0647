// To mask a few displayed texts, only the parts of a file that could identify one of their words as a secret need a
// search.
import { isObject } from '../common/collections.js';
import { FragmentIndex, toDataView } from './fragments.js';
import { mayBeRandom } from './heuristics.js';
import { listDistinctiveWords } from './known-values.js';
import { Masker } from './masker.js';
import { detectSecretNames, mayContainSecret } from './rules.js';

/** Above this many fragments, nearly every segment would match and be read anyway. */
const MAX_FRAGMENTS = 100_000;

/** The maximum distance between a plain word and its name. */
const MAX_NAME_DISTANCE_BYTES = 1024;
const MIN_SEGMENT_BYTES = 256;
const MAX_CACHED_SEGMENTS = 200_000;
const MAX_NAME_BYTES = 24;
const SPACE_BYTE = 0x20;

function hashByteRange(view: DataView, start: number, end: number): number {
  let hash = 0;
  for (let offset = start; offset + 4 <= end; offset += 4)
    hash = Math.imul(hash ^ (hash >>> 15), 0x9e3779b1) ^ view.getInt32(offset, true);
  return hash >> 1;
}

export class ShownWords {
  private readonly keyLike = new FragmentIndex();
  /** Words such as gpt-4o-mini. They may occur throughout a file, but few rules would match them as a credential. */
  private readonly plain = new FragmentIndex();
  /** Maps the hash of each byte range without a name to its length. Histories repeat most of these ranges. */
  private readonly segmentsWithoutName = new Map<number, number>();

  /** Collects the distinctive words in `shown`. Returns undefined if there are too many. */
  static fromValue(shown: unknown): ShownWords | undefined {
    const words = new ShownWords();
    const pending = new Set([shown]);
    for (const value of pending) {
      if (typeof value === 'string') {
        for (const word of new Set(listDistinctiveWords(value))) {
          if (word.length + words.size > MAX_FRAGMENTS) return undefined;
          (mayBeRandom(word) || Masker.DEFAULT.find(word).length > 0 ? words.keyLike : words.plain).add(word);
        }
      } else if (value instanceof Map || value instanceof Set || Array.isArray(value)) {
        for (const item of value) pending.add(item);
      } else if (isObject(value)) for (const [key, item] of Object.entries(value)) pending.add(key).add(item);
    }
    return words;
  }

  get size(): number {
    return this.keyLike.size + this.plain.size;
  }

  /** The patterns are ASCII, so the bytes need no decoding. */
  mayBeSecretIn(json: Buffer, hasTokenEvents: boolean): boolean {
    const view = toDataView(json);
    if (this.keyLike.findIndex(view) !== -1) return mayContainSecret(json.toString('latin1'), hasTokenEvents);
    for (let hit = this.plain.findIndex(view), checked = 0; hit !== -1; ) {
      const next = this.plain.findIndex(view, hit + MIN_SEGMENT_BYTES);
      // A range ends at the word's next occurrence, so that repeated text is split at the same offsets.
      const reach = Math.min(json.length, hit + MIN_SEGMENT_BYTES + MAX_NAME_DISTANCE_BYTES);
      const end = next === -1 ? reach : Math.min(next, reach);
      if (this.hasName(json, view, Math.max(checked, hit - MAX_NAME_DISTANCE_BYTES), end)) return true;
      [hit, checked] = [next, end];
    }
    return false;
  }

  private hasName(json: Buffer, view: DataView, from: number, to: number): boolean {
    // A name, or a URL with a password, may start before the range.
    const earliest = Math.max(0, from - MAX_NAME_DISTANCE_BYTES);
    let start = Math.max(0, from - MAX_NAME_BYTES);
    while (start > earliest && json[start] !== SPACE_BYTE) start--;
    const hash = hashByteRange(view, start, to);
    if (this.segmentsWithoutName.get(hash) === to - start) return false;
    if (detectSecretNames(json.toString('latin1', start, to)).takesPlainValue) return true;
    if (this.segmentsWithoutName.size < MAX_CACHED_SEGMENTS) this.segmentsWithoutName.set(hash, to - start);
    return false;
  }
}
