import { MAX_VALUE_BYTES } from './bytes.js';

/** Untouched pages use no physical memory, so a large factor avoids copies at no cost. */
const BUFFER_GROWTH_FACTOR = 8;

/** Joins byte ranges, such as the chunks of one value, in a buffer that can be reused. */
export class GrowableBuffer {
  length = 0;
  /** Only the first `length` bytes are defined. */
  store = Buffer.alloc(0);

  get bytes(): Buffer {
    return this.store.subarray(0, this.length);
  }

  add(chunk: Buffer): this {
    const needed = this.length + chunk.length;
    if (needed > this.store.length) {
      const { bytes } = this;
      this.store = Buffer.allocUnsafe(Math.max(needed, Math.min(bytes.length * BUFFER_GROWTH_FACTOR, MAX_VALUE_BYTES)));
      bytes.copy(this.store);
    }
    // Chunks are in shared memory, from which `copy` is several times slower than `fill`.
    this.store.fill(chunk, this.length, needed);
    this.length = needed;
    return this;
  }
}
