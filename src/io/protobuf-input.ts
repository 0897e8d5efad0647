import type { ProtobufFraming } from '../formats/otlp/protobuf/detect.js';
import type { ReadBytes } from '../formats/otlp/protobuf/field-reader.js';
import { transcodeProtobuf } from '../formats/otlp/protobuf/transcoder.js';
import type { ReadError } from '../json/bytes.js';
import { Spool } from './spool.js';

/** JSON beyond this size is stored in a temporary file. */
const MAX_IN_MEMORY_BYTES = 4 * 2 ** 20;

/** Provides random access to the OTLP/JSON form of a protobuf file, which is decoded only once. */
export class ProtobufInput {
  /** Set once decoding has reached truncated or malformed data. */
  error: ReadError | undefined;
  private prefix = Buffer.alloc(0);
  /** The JSON after `prefix`, if there is any. */
  private spool: Spool | undefined;

  static async open(readBytes: ReadBytes, framing: ProtobufFraming, operation: string): Promise<ProtobufInput> {
    const input = new ProtobufInput();
    const chunks = transcodeProtobuf(readBytes, framing, (error) => {
      input.error = error;
    });
    const prefixChunks: Buffer[] = [];
    let size = 0;
    while (size <= MAX_IN_MEMORY_BYTES) {
      const { done, value } = await chunks.next();
      if (done) break;
      prefixChunks.push(value);
      size += value.length;
    }
    input.prefix = Buffer.concat(prefixChunks);
    if (size > MAX_IN_MEMORY_BYTES) input.spool = new Spool(chunks, operation);
    return input;
  }

  /** Fills `target`, unless the JSON ends first, and returns the number of bytes read. */
  async read(position: number, target: Buffer): Promise<number> {
    const { prefix, spool } = this;
    const copiedCount = prefix.subarray(position).copy(target);
    if (!spool || copiedCount === target.length) return copiedCount;
    return copiedCount + (await spool.read(position + copiedCount - prefix.length, target.subarray(copiedCount)));
  }

  close(): void {
    this.spool?.close();
  }
}
