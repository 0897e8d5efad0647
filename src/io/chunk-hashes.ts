import { createHash } from 'node:crypto';
import { findFirstIndex } from '../common/collections.js';
import type { ByteRange } from '../json/bytes.js';

type HashedChunk = ByteRange & { hash: string };

const hashChunk = (bytes: Buffer): string => createHash('sha1').update(bytes).digest('base64');

/** Hashes of a file's chunks at the first read, which distinguish an append from a rewrite. */
export class ChunkHashes {
  private readonly chunks: HashedChunk[] = [];

  /** Ignores a chunk that does not start at the end of the previous one, since it is a repeated read. */
  add(start: number, bytes: Buffer): void {
    if (bytes.length > 0 && start === (this.chunks.at(-1)?.end ?? 0))
      this.chunks.push({ start, end: start + bytes.length, hash: hashChunk(bytes) });
  }

  /** Whether `read` still returns the same bytes for every chunk that overlaps the range. */
  async matchesRange(
    { start, end }: ByteRange,
    read: (position: number, into: Buffer) => Promise<number>,
  ): Promise<boolean> {
    const { chunks } = this;
    const from = findFirstIndex(chunks.length, (index) => (chunks[index] as HashedChunk).end > start);
    const to = findFirstIndex(chunks.length, (index) => (chunks[index] as HashedChunk).start >= end);
    for (const chunk of chunks.slice(from, to)) {
      const bytes = Buffer.alloc(chunk.end - chunk.start);
      if (hashChunk(bytes.subarray(0, await read(chunk.start, bytes))) !== chunk.hash) return false;
    }
    return true;
  }
}
