import { createGunzip, gunzipSync } from 'node:zlib';
import { getErrorCode } from '../common/errors.js';
import { ReadError } from '../json/bytes.js';

/** Deflate expands data at most about 1,000 times, so this size bounds the memory of one step. */
const COMPRESSED_CHUNK_BYTES = 48 * 1024;

/** The maximum output size of a single in-memory decompression. */
const MAX_IN_MEMORY_BYTES = 4 * 2 ** 20;

/** Returns undefined if the output is too large or the data is corrupt. `streamGunzip` handles both cases. */
export function tryGunzipInMemory(compressed: Buffer): Buffer | undefined {
  try {
    return gunzipSync(compressed, { maxOutputLength: MAX_IN_MEMORY_BYTES, chunkSize: 128 * 1024 });
  } catch {
    return undefined;
  }
}

/** Yields the decompressed chunks. For truncated or corrupt data, throws `ReadError` after the last valid chunk. */
export async function* streamGunzip(
  readAt: (position: number, target: Buffer) => Promise<number>,
): AsyncGenerator<Buffer> {
  const gunzip = createGunzip({ chunkSize: 512 * 1024 });
  const output: Buffer[] = [];
  let position = 0;
  let failure: unknown;
  let closed = false;
  let stepDone = (): void => {};
  // A stream's async iterator discards its buffered data on error.
  gunzip.on('data', (chunk: Buffer) => output.push(chunk));
  gunzip.on('error', (error) => {
    failure = error;
  });
  gunzip.on('close', () => {
    closed = true;
    stepDone();
  });
  const readCompressed = async (): Promise<Buffer> => {
    const input = Buffer.allocUnsafe(COMPRESSED_CHUNK_BYTES);
    const length = await readAt(position, input);
    position += length;
    return input.subarray(0, length);
  };
  const decompressChunk = (input: Buffer): Promise<void> =>
    new Promise((resolve) => {
      stepDone = resolve;
      if (closed) resolve();
      else if (input.length === 0) gunzip.end();
      else gunzip.write(input, () => resolve());
    });
  let produced = 0;
  try {
    for (let inflating: Promise<void> | undefined = decompressChunk(await readCompressed()); inflating; ) {
      await inflating;
      const chunks = output.splice(0);
      // The next step runs on Node's thread pool while the caller works on this one.
      inflating = closed ? undefined : decompressChunk(await readCompressed());
      for (const chunk of chunks) {
        produced += chunk.length;
        yield chunk;
      }
    }
  } finally {
    gunzip.destroy();
  }
  if (getErrorCode(failure) === 'Z_BUF_ERROR') {
    throw new ReadError('truncated-file', 'the file was cut short: expected more gzip data, found its end', produced);
  }
  if (failure)
    throw new ReadError('invalid-json', `the gzip data is corrupt (${(failure as Error).message})`, produced);
}

/** Provides random access to a forward-only stream. Seeking backwards restarts the stream. */
export class SeekableStreamReader {
  error: ReadError | undefined;
  private chunks: AsyncGenerator<Buffer> | undefined;
  private chunk: Buffer = Buffer.alloc(0);
  private chunkStart = 0;

  constructor(private readonly start: () => AsyncGenerator<Buffer>) {}

  async read(position: number, target: Buffer): Promise<number> {
    if (!this.chunks || position < this.chunkStart) {
      this.close();
      this.chunks = this.start();
      this.chunk = Buffer.alloc(0);
      this.chunkStart = 0;
    }
    let filled = 0;
    while (filled < target.length) {
      const from = position + filled - this.chunkStart;
      if (from < this.chunk.length) filled += this.chunk.copy(target, filled, from);
      else if (!(await this.readNextChunk(this.chunks))) break;
    }
    return filled;
  }

  close(): void {
    void this.chunks?.return(undefined);
  }

  private async readNextChunk(chunks: AsyncGenerator<Buffer>): Promise<boolean> {
    try {
      const { done, value } = await chunks.next();
      if (done) return false;
      this.chunkStart += this.chunk.length;
      this.chunk = value;
      return true;
    } catch (error) {
      if (!(error instanceof ReadError)) throw error;
      this.error = error;
      return false;
    }
  }
}
