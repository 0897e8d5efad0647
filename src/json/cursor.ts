import { type ByteRange, LF, MAX_DEPTH, MAX_VALUE_BYTES, OPEN_BRACE, ReadError, skipSpace } from './bytes.js';
import { findSyntaxError } from './diagnose.js';
import { GrowableBuffer } from './growable-buffer.js';
import { exceedsDepth, parseJson } from './parse.js';
import { findValueEnd, UNFINISHED, ValueScanner } from './scanner.js';

/** Far above any record that is within the limits, but small enough that joining a line from chunks stays cheap. */
const MAX_LINE_BYTES = 2 ** 20;
const MAX_REUSED_VALUE_BYTES = 4 * 2 ** 20;

/** A parser written as a generator, which yields whenever it needs the next chunk. */
export type ChunkParser<T> = Generator<void, T, void>;

export interface LocatedValue extends ByteRange {
  value: unknown;
}

/** A position in chunked input. It retains only the current chunk. */
export class Cursor {
  bytes: Buffer = Buffer.alloc(0);
  index = 0;
  /** The offset of `bytes` in the input. */
  base = 0;
  ended = false;
  /** Reused for each line that spans chunks, because V8 lets many megabytes of unreferenced buffers accumulate. */
  private readonly joined = new GrowableBuffer();
  /** Reused likewise for each value that spans chunks. */
  private spanning = new GrowableBuffer();

  get offset(): number {
    return this.base + this.index;
  }

  advance(chunk: Buffer): void {
    this.base += this.bytes.length;
    this.bytes = chunk;
    this.index = 0;
  }

  /** Returns the next non-whitespace byte, or undefined at the end of the input. */
  *peek(): ChunkParser<number | undefined> {
    for (;;) {
      this.index = skipSpace(this.bytes, this.index);
      if (this.index < this.bytes.length || this.ended) return this.bytes[this.index];
      yield;
    }
  }

  /**
   * Reads one JSON Lines line. Returns a ReadError for an invalid line that is followed by another object, as in a log
   * appended to after a crash. Consumes nothing and returns undefined for any other layout.
   */
  *readLine(): ChunkParser<LocatedValue | ReadError | undefined> {
    let end = this.bytes.indexOf(LF, this.index);
    while (
      (end === -1 || end === this.bytes.length - 1) &&
      !this.ended &&
      this.bytes.length - this.index < MAX_LINE_BYTES
    ) {
      const { joined } = this;
      joined.length = 0;
      // A copy, since these bytes may be the end of `joined` itself.
      joined.add(Buffer.from(this.bytes.subarray(this.index)));
      yield;
      this.base -= joined.length;
      this.bytes = joined.add(this.bytes).bytes;
      end = this.bytes.indexOf(LF);
    }
    if (end === -1) return undefined;
    const start = this.offset;
    const bytes = this.bytes.subarray(this.index, end + 1);
    try {
      const value = parseJson(bytes);
      if (exceedsDepth([value], MAX_DEPTH + 1)) return undefined;
      this.index = end;
      return { value, start, end: this.offset };
    } catch {
      const length = findValueEnd(bytes, 0);
      if (this.bytes[end + 1] !== OPEN_BRACE) return undefined;
      const syntaxError = findSyntaxError(bytes, length, start, 0);
      // The line starts with a valid value. A second value means that this is not JSON Lines; the next call reports any junk.
      if (!syntaxError) return bytes[skipSpace(bytes, length)] === OPEN_BRACE ? undefined : yield* this.readValue(0);
      this.index = end;
      if (syntaxError.code !== 'truncated-file') return syntaxError;
      return new ReadError('invalid-json', 'expected the rest of the record, found the end of the line', this.offset);
    }
  }

  /** Reads the value at the current position, at nesting `depth`. */
  *readValue(depth: number, parse = parseJson): ChunkParser<LocatedValue> {
    const start = this.offset;
    const scanner = new ValueScanner();
    let accumulated: GrowableBuffer | undefined;
    let end = scanner.scan(this.bytes, this.index);
    while (end === UNFINISHED && !this.ended) {
      if (this.base + this.bytes.length - start > MAX_VALUE_BYTES || scanner.depth > MAX_DEPTH) break;
      if (!accumulated) this.spanning.length = 0;
      accumulated = this.spanning.add(this.bytes.subarray(this.index));
      yield;
      end = scanner.scan(this.bytes, this.index);
    }
    const from = this.index;
    this.index = end === UNFINISHED ? this.bytes.length : end;
    const length = this.offset - start;
    const last = this.bytes.subarray(from, this.index + 1);
    if (length > MAX_VALUE_BYTES)
      throw createOversizeError((accumulated?.bytes ?? last).subarray(0, MAX_LINE_BYTES), start, depth);
    const bytes = accumulated?.add(last).bytes ?? last;
    if (length > MAX_REUSED_VALUE_BYTES) this.spanning = new GrowableBuffer();
    try {
      const value = parse(bytes.subarray(0, length));
      if (!exceedsDepth([value], MAX_DEPTH - depth + 1)) return { value, start, end: this.offset };
    } catch (error) {
      throw findSyntaxError(bytes, length, start, depth) ?? error;
    }
    throw findSyntaxError(bytes, length, start, depth);
  }
}

/**
 * A missing quote or bracket can make a small value appear unterminated, so a syntax error in `beginning` takes
 * precedence over the size error.
 */
function createOversizeError(beginning: Buffer, start: number, depth: number): ReadError {
  const syntaxError = findSyntaxError(beginning, beginning.length, start, depth);
  if (syntaxError?.code === 'invalid-json') return syntaxError;
  return new ReadError('input-too-large', 'expected at most 256 MiB in one event, record or field, found more', start);
}
