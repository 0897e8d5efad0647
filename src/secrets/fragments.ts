// Searches unparsed JSON for substrings of given words, by sampling the bytes at a fixed stride.
import { MIN_SECRET_LENGTH } from './known-values.js';

const SAMPLE_BYTES = 4;
/** At this stride, every fragment contains at least one whole sample. */
const STRIDE = MIN_SECRET_LENGTH - SAMPLE_BYTES + 1;
const SLOT_BITS = 16;

export const toDataView = (bytes: Buffer): DataView => new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
const hashSample = (sample: number): number => Math.imul(sample, 0x9e3779b1);
const getSlotAt = (view: DataView, offset: number): number =>
  hashSample(view.getInt32(offset, true)) >>> (32 - SLOT_BITS);
const hashFragmentAt = (view: DataView, start: number): number =>
  (hashSample(view.getInt32(start, true)) ^ view.getInt32(start + SAMPLE_BYTES, true)) >> 1;

/** Indexes every fixed-length substring of each word, because a secret may be only part of a word. */
export class FragmentIndex {
  private readonly hashes = new Set<number>();
  /** For each sample, one bit for each offset that it has in some fragment. Most files never need it. */
  private offsets: Uint8Array | undefined;

  get size(): number {
    return this.hashes.size;
  }

  add(word: string): void {
    this.offsets ??= new Uint8Array(2 ** SLOT_BITS);
    const view = toDataView(Buffer.from(JSON.stringify(word).slice(1, -1)));
    for (let start = 0; start + MIN_SECRET_LENGTH <= view.byteLength; start++) {
      this.hashes.add(hashFragmentAt(view, start));
      for (let offset = 0; offset < STRIDE; offset++) {
        const slot = getSlotAt(view, start + offset);
        this.offsets[slot] = (this.offsets[slot] as number) | (1 << offset);
      }
    }
  }

  /**
   * Returns the offset of the first fragment at or after `from`, or -1. It compares hashes, so rare false positives
   * occur.
   */
  findIndex(view: DataView, from = 0): number {
    const { offsets, hashes } = this;
    if (!offsets) return -1;
    const length = view.byteLength;
    for (let sample = from; sample + SAMPLE_BYTES <= length; sample += STRIDE) {
      for (let bits = offsets[getSlotAt(view, sample)] as number, start = sample; bits !== 0; bits >>= 1, start--)
        if (bits & 1 && start >= from && start + MIN_SECRET_LENGTH <= length && hashes.has(hashFragmentAt(view, start)))
          return start;
    }
    return -1;
  }
}
