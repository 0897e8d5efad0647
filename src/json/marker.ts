// Finds a key in JSON that has not been parsed.
import { getOrInsert } from '../common/collections.js';

const markers = new Map<string, Marker>();

/** A quoted key. Quotes inside a string are escaped, so a match never ends inside a string. */
export class Marker {
  static getForKey(key: string): Marker {
    return getOrInsert(markers, key, () => new Marker(`"${key}"`));
  }

  readonly length: number;
  /** The suffix that starts at a rare letter, preferably a capital. Searching for it is several times faster. */
  private readonly tail: Buffer;
  private readonly head: Buffer;

  private constructor(quoted: string) {
    const rare = (/[A-Z]/.exec(quoted) ?? /[jkquvwxz]/.exec(quoted))?.index ?? 0;
    this.length = quoted.length;
    this.head = Buffer.from(quoted.slice(0, rare));
    this.tail = Buffer.from(quoted.slice(rare));
  }

  /** Returns the offset of the first match at or after `from`, or -1. */
  findNext(bytes: Buffer, from: number): number {
    let tail = bytes.indexOf(this.tail, from + this.head.length);
    while (tail !== -1 && !this.hasHeadBefore(bytes, tail)) tail = bytes.indexOf(this.tail, tail + 1);
    return tail === -1 ? -1 : tail - this.head.length;
  }

  /** Returns the offset of the last match at or before `from`, or -1. */
  findPrevious(bytes: Buffer, from: number): number {
    let tail = bytes.lastIndexOf(this.tail, from + this.head.length);
    while (tail > 0 && !this.hasHeadBefore(bytes, tail)) tail = bytes.lastIndexOf(this.tail, tail - 1);
    return Math.max(-1, tail - this.head.length);
  }

  private hasHeadBefore(bytes: Buffer, tail: number): boolean {
    const { head } = this;
    for (let back = 1; back <= head.length; back++) if (bytes[tail - back] !== head[head.length - back]) return false;
    return true;
  }
}
