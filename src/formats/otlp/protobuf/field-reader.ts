// Reads protobuf fields from a file in one forward pass, holding one window of it in memory.
import { formatInteger } from '../../../common/text-format.js';
import { MAX_VALUE_BYTES, ReadError } from '../../../json/bytes.js';
import type { OtlpDecoder } from './decoder.js';
import { LENGTH_PREFIX_BYTES } from './detect.js';

/** Fills `target` from `position`, unless the input ends first, and returns the number of bytes read. */
export type ReadBytes = (position: number, target: Buffer) => Promise<number>;

/** A length-delimited field. `end` is the offset after its value. */
export interface FieldHeader {
  tag: number;
  end: number;
}

const WINDOW_BYTES = 256 * 1024;
/** A tag of 5 bytes, and a varint of 10. */
const MAX_HEADER_BYTES = 15;
const LENGTH_DELIMITED = 2;

/** Binary input has no lines, so the message states the byte `offset`. */
export function createMalformedError(offset: number, cause: string): ReadError {
  const message = `expected OTLP protobuf, found malformed data at byte ${formatInteger(offset)} (${cause})`;
  return new ReadError('protobuf-file', message, 0);
}

export class FieldReader {
  /** The offset of the next unread byte. */
  position = 0;
  /** The buffered bytes, starting at `position`. */
  private window = Buffer.alloc(0);

  constructor(
    private readonly readBytes: ReadBytes,
    private readonly decoder: OtlpDecoder,
  ) {}

  async isAtEnd(): Promise<boolean> {
    await this.fillWindow(1);
    return this.window.length === 0;
  }

  /** Reads the length prefix of a request, and returns the offset after that request. */
  async readLengthPrefix(): Promise<number> {
    const length = (await this.readUntil(this.position + LENGTH_PREFIX_BYTES)).readUInt32BE();
    return this.position + length;
  }

  /**
   * Advances to the value of the next length-delimited field of the message that ends at `messageEnd`, skipping fields of
   * other wire types. Returns undefined at `messageEnd`, which is Infinity for a message that ends with the input.
   */
  async readHeader(messageEnd: number): Promise<FieldHeader | undefined> {
    while (this.position < messageEnd) {
      if (messageEnd === Infinity && (await this.isAtEnd())) break;
      await this.fillWindow(MAX_HEADER_BYTES);
      const start = this.position;
      const { tag, end } = this.parseHeader();
      if (end > messageEnd) throw createMalformedError(start, 'a field is longer than its message');
      if ((tag & 7) === LENGTH_DELIMITED) return { tag, end };
    }
    return undefined;
  }

  /** Returns the bytes from `position` to `end`. They stay valid after later reads. */
  async readUntil(end: number): Promise<Buffer> {
    const length = end - this.position;
    if (length > MAX_VALUE_BYTES) {
      const message = `expected at most 256 MiB in one protobuf record, found more at byte ${formatInteger(this.position)}`;
      throw new ReadError('input-too-large', message, 0);
    }
    await this.fillWindow(length);
    if (this.window.length < length) throw this.createTruncationError();
    const bytes = this.window.subarray(0, length);
    this.advance(length);
    return bytes;
  }

  private parseHeader(): FieldHeader {
    const reader = this.decoder.createReader(this.window);
    try {
      const tag = reader.uint32();
      if (tag >>> 3 === 0) throw new Error('field number 0');
      let length = 0;
      if ((tag & 7) === LENGTH_DELIMITED) length = reader.uint32();
      else reader.skipType(tag & 7);
      this.advance(reader.pos);
      return { tag, end: this.position + length };
    } catch (error) {
      if (error instanceof RangeError && this.window.length < MAX_HEADER_BYTES) throw this.createTruncationError();
      throw createMalformedError(this.position, (error as Error).message);
    }
  }

  private advance(byteCount: number): void {
    this.position += byteCount;
    this.window = this.window.subarray(byteCount);
  }

  private async fillWindow(byteCount: number): Promise<void> {
    const bufferedCount = this.window.length;
    if (bufferedCount >= byteCount) return;
    const window = Buffer.allocUnsafe(Math.max(byteCount, WINDOW_BYTES));
    this.window.copy(window);
    const readCount = await this.readBytes(this.position + bufferedCount, window.subarray(bufferedCount));
    this.window = window.subarray(0, bufferedCount + readCount);
  }

  private createTruncationError(): ReadError {
    const size = formatInteger(this.position + this.window.length);
    const message = `the file was cut short: expected more protobuf data, found its end at byte ${size}`;
    return new ReadError('truncated-file', message, 0);
  }
}
