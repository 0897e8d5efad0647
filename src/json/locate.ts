// Computes positions only for the listed problems, by rereading those parts of the input.
import { type ByteRange, CR, getByteOrderMarkLength, LF, OPEN_BRACKET, QUOTE, skipSpace } from './bytes.js';
import { parseJson } from './parse.js';
import { findNextValue, findValueEnd, skipValues } from './scanner.js';

/** A generator that yields the byte ranges it needs and is sent their bytes, so it works on a buffer or a file. */
export type RangeReader<T> = Generator<ByteRange, T, Buffer>;

export interface Position {
  line: number;
  /** In UTF-16 units, as editors and SARIF count. */
  column: number;
}

const LINE_COUNT_CHUNK_BYTES = 2 ** 20;

/**
 * Returns the offset of the last member named `key` in the object at `start`, which is the one that JSON.parse keeps.
 */
function findMemberOffset(bytes: Buffer, start: number, key: string): number {
  let found = start;
  for (let index = skipSpace(bytes, start + 1); bytes[index] === QUOTE; ) {
    const keyEnd = findValueEnd(bytes, index);
    const value = skipSpace(bytes, skipSpace(bytes, keyEnd) + 1);
    if (parseJson(bytes.subarray(index, keyEnd)) === key) found = value;
    index = findNextValue(bytes, findValueEnd(bytes, value));
  }
  return found;
}

/** Follows `keys` down from the value at `start`. */
export function findValueOffset(bytes: Buffer, start: number, keys: string[]): number {
  return keys.reduce(
    (index, key) =>
      bytes[index] === OPEN_BRACKET
        ? skipValues(bytes, skipSpace(bytes, index + 1), Number(key))
        : findMemberOffset(bytes, index, key),
    start,
  );
}

class LineCounter {
  line = 1;
  column = 1;
  private afterReturn = false;

  count(bytes: Buffer, from: number, to: number): void {
    let { line, column, afterReturn } = this;
    for (let index = from; index < to; index++) {
      const byte = bytes[index] as number;
      if (byte === LF || byte === CR) {
        if (byte === CR || !afterReturn) line++;
        column = 1;
      } else if (byte < 0x80) column++;
      else if (byte >= 0xc0) column += byte >= 0xf0 ? 2 : 1;
      afterReturn = byte === CR;
    }
    this.line = line;
    this.column = column;
    this.afterReturn = afterReturn;
  }
}

/** `offsets` must be in ascending order. */
export function* computePositions(offsets: number[]): RangeReader<Position[]> {
  const counter = new LineCounter();
  const positions: Position[] = [];
  let start = 0;
  for (const offset of offsets) {
    while (start < offset) {
      const end = Math.min(offset, start + LINE_COUNT_CHUNK_BYTES);
      const bytes = yield { start, end };
      counter.count(bytes, start === 0 ? getByteOrderMarkLength(bytes) : 0, bytes.length);
      start = end;
    }
    positions.push({ line: counter.line, column: counter.column });
  }
  return positions;
}
