// Decompresses the copy of a body that is stored. The client and the provider get the original bytes.
import type { Transform } from 'node:stream';
import { finished } from 'node:stream/promises';
import { constants, createBrotliDecompress, createUnzip } from 'node:zlib';
import type { ResponseChunk } from './exchange.js';

const MAX_DECOMPRESSED_BYTES = 256 * 1024 * 1024;

/** With these flush modes, a truncated body yields the bytes before the truncation. */
const createZlibDecompressor = (): Transform => createUnzip({ finishFlush: constants.Z_SYNC_FLUSH });
const DECOMPRESSORS = new Map<string, () => Transform>([
  ['gzip', createZlibDecompressor],
  ['deflate', createZlibDecompressor],
  ['br', () => createBrotliDecompress({ finishFlush: constants.BROTLI_OPERATION_FLUSH })],
]);

/** Removes the encodings that cannot be decompressed, such as zstd, from an `accept-encoding` header. */
export function restrictAcceptEncoding(header = ''): string {
  const isSupported = (entry: string): boolean => DECOMPRESSORS.has(entry.replace(/;.*/, '').trim().toLowerCase());
  return header.split(',').filter(isSupported).join(',').trim() || 'identity';
}

/** Each output chunk has the offset of its input chunk. Returns undefined if `chunks` is not valid in `encoding`. */
export async function decompressChunks(
  chunks: ResponseChunk[],
  encoding: string,
): Promise<ResponseChunk[] | undefined> {
  const decompressor = DECOMPRESSORS.get(encoding.trim().toLowerCase())?.();
  if (!decompressor) return undefined;
  const output: ResponseChunk[] = [];
  let [offsetMs, byteCount] = [0, 0];
  decompressor.on('data', (bytes: Buffer) => {
    byteCount += bytes.length;
    if (byteCount > MAX_DECOMPRESSED_BYTES) decompressor.destroy();
    else output.push({ offsetMs, bytes });
  });
  const result = finished(decompressor).then(
    () => output,
    () => undefined,
  );
  // After an error, the callback of a write is never called.
  const writeChunks = async (): Promise<void> => {
    for (const chunk of chunks) {
      offsetMs = chunk.offsetMs;
      await new Promise((resolve) => decompressor.write(chunk.bytes, resolve));
    }
    decompressor.end();
  };
  void writeChunks();
  return result;
}
