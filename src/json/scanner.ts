import {
  BACKSLASH,
  CLOSE_BRACE,
  CLOSE_BRACKET,
  COMMA,
  isSpace,
  OPEN_BRACE,
  OPEN_BRACKET,
  QUOTE,
  skipSpace,
} from './bytes.js';

export const UNFINISHED = -1;
/** Beyond this length, a string is scanned four bytes at a time. */
const SHORT_STRING_BYTES = 128;

/** Skips whole words up to the first that has a quote without a backslash before it. */
function skipToPossibleEnd(bytes: Buffer, from: number): number {
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  let index = from;
  for (const last = bytes.length - 4; index <= last; index += 4) {
    const word = view.getInt32(index, true);
    const quotes = findZeroBytes(word ^ 0x22222222);
    if (quotes === 0) continue;
    // A quote is surely escaped if exactly one backslash precedes it.
    const escaped =
      findZeroBytes(view.getInt32(index - 1, true) ^ 0x5c5c5c5c) &
      ~findZeroBytes(view.getInt32(index - 2, true) ^ 0x5c5c5c5c);
    if ((quotes & ~escaped) !== 0) break;
  }
  // The caller must not resume inside an escape.
  while (index > from && bytes[index - 1] === BACKSLASH) index--;
  return index;
}

/** Sets the high bit of each byte of `word` that is zero, and clears all other bits. */
const findZeroBytes = (word: number): number => ~(((word & 0x7f7f7f7f) + 0x7f7f7f7f) | 0 | word | 0x7f7f7f7f);

/**
 * Returns the offset of the closing quote. If there is none, returns `bytes.length`, plus 1 if the last byte starts an
 * escape.
 */
export function findStringEnd(bytes: Buffer, from: number): number {
  const { length } = bytes;
  for (let index = from; ; index = skipToPossibleEnd(bytes, index)) {
    for (const limit = Math.min(length, index + SHORT_STRING_BYTES); index < limit; index++) {
      const byte = bytes[index];
      if (byte === QUOTE) return index;
      if (byte === BACKSLASH) index++;
    }
    if (index >= length) return index;
  }
}

/**
 * Finds the end of one JSON value across any number of chunks. It tracks strings and brackets, and does not validate.
 */
export class ValueScanner {
  private inString = false;
  /** 1 when the last chunk ended on a backslash. */
  private carried = 0;

  /** `depth` is the number of brackets already open. */
  constructor(public depth = 0) {}

  /** Returns the offset after the value, or `UNFINISHED` if the value continues beyond `bytes`. */
  scan(bytes: Buffer, from: number): number {
    const { length } = bytes;
    let { depth, inString } = this;
    let index = from + this.carried;
    let end = UNFINISHED;
    while (index < length && end === UNFINISHED) {
      if (inString) {
        index = findStringEnd(bytes, index);
        if (index >= length) break;
        inString = false;
        index++;
        if (depth === 0) end = index;
        continue;
      }
      const byte = bytes[index++];
      if (byte === QUOTE) inString = true;
      else if (byte === OPEN_BRACE || byte === OPEN_BRACKET) depth++;
      else if (byte === CLOSE_BRACE || byte === CLOSE_BRACKET) {
        if (depth === 0) end = index - 1;
        else if (--depth === 0) end = index;
      } else if (depth === 0 && (byte === COMMA || isSpace(byte))) end = index - 1;
    }
    this.depth = depth;
    this.inString = inString;
    this.carried = index - length;
    return end;
  }
}

/** Returns the end offset of the value at `start`, which must be complete within `bytes`. */
export function findValueEnd(bytes: Buffer, start: number): number {
  const end = new ValueScanner().scan(bytes, start);
  return end === UNFINISHED ? bytes.length : end;
}

/** Returns the offset of the next value after `end`, skipping whitespace and a comma. */
export function findNextValue(bytes: Buffer, end: number): number {
  const index = skipSpace(bytes, end);
  return bytes[index] === COMMA ? skipSpace(bytes, index + 1) : index;
}

export function skipValues(bytes: Buffer, start: number, count: number): number {
  let index = start;
  for (let skipped = 0; skipped < count; skipped++) index = findNextValue(bytes, findValueEnd(bytes, index));
  return index;
}
