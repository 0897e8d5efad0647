// The most recent long strings, each with the bytes that it was parsed from.
import { GrowableBuffer } from '../growable-buffer.js';

const MAX_KNOWN_STRINGS = 32;
/** The limit for all strings together. */
export const MAX_KNOWN_BYTES = 4 * 2 ** 20;
/** A shorter string is quick to parse again, and keeping it would only make it outlive V8's young generation. */
const MIN_LASTING_BYTES = 64 * 1024;
/** Reusing a larger buffer would let every string keep the memory of a long one. */
const MAX_REUSED_BUFFER_BYTES = 2 ** 20;
/** The distances from the end of a string at which one byte is compared first, which saves most native calls. */
const [NEAR_PROBE, FAR_PROBE] = [3, 17];

export interface KnownString {
  /** The bytes between the quotes. */
  readonly bytes: GrowableBuffer;
  value: string;
}

export class KnownStrings {
  private recent: KnownString[] = [];
  private byteCount = 0;
  /** The buffers of evicted strings. V8 would let many megabytes of unreferenced buffers accumulate. */
  private readonly spares: GrowableBuffer[] = [];

  /** Removes and returns the latest string whose bytes recur at `start`. */
  takePrefix(bytes: Buffer, start: number): KnownString | undefined {
    const position = this.recent.findLastIndex(({ bytes: { store, length } }) => {
      const end = start + length;
      if (end > bytes.length) return false;
      if (bytes[end - NEAR_PROBE] !== store[length - NEAR_PROBE]) return false;
      return bytes[end - FAR_PROBE] === store[length - FAR_PROBE] && bytes.compare(store, 0, length, start, end) === 0;
    });
    return position === -1 ? undefined : this.remove(position);
  }

  /** Appends `suffix` to the bytes of `prefix`, or of a new string. The caller must append its text to the `value`. */
  add(prefix: KnownString | undefined, suffix: Buffer): KnownString {
    const string = prefix ?? { bytes: this.spares.pop() ?? new GrowableBuffer(), value: '' };
    string.bytes.add(suffix);
    this.byteCount += string.bytes.length;
    this.recent.push(string);
    while (this.recent.length > MAX_KNOWN_STRINGS || this.byteCount > MAX_KNOWN_BYTES) this.evict(0);
    return string;
  }

  /** Call between chunks. */
  evictShortStrings(): void {
    for (let position = this.recent.length - 1; position >= 0; position--)
      if ((this.recent[position] as KnownString).bytes.length < MIN_LASTING_BYTES) this.evict(position);
  }

  clear(): void {
    this.recent = [];
    this.byteCount = 0;
  }

  private evict(position: number): void {
    const { bytes } = this.remove(position);
    bytes.length = 0;
    if (bytes.store.length <= MAX_REUSED_BUFFER_BYTES) this.spares.push(bytes);
  }

  private remove(position: number): KnownString {
    const string = this.recent.splice(position, 1)[0] as KnownString;
    this.byteCount -= string.bytes.length;
    return string;
  }
}
