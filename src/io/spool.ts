import { closeSync, openSync, unlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { toFileError, wrapFileError } from '../common/errors.js';
import { readAt } from './read-at.js';

/**
 * Buffers a stream in a private temporary file for random access. The file is unlinked before the first write, so it
 * cannot outlive the process.
 */
export class Spool {
  readonly descriptor: number;
  size = 0;
  private readonly chunks: AsyncIterator<Buffer | string>;
  private readonly spoolOperation: string;

  constructor(
    stream: AsyncIterable<Buffer | string>,
    private readonly operation: string,
  ) {
    this.spoolOperation = `${operation} into ${tmpdir()}`;
    // No directory is created for it: Windows can unlink an open file, but cannot remove a directory that contains one.
    const path = join(tmpdir(), `flight-${process.pid}-${Math.random().toString(36).slice(2)}`);
    this.descriptor = wrapFileError(this.spoolOperation, () => openSync(path, 'wx+', 0o600));
    wrapFileError(this.spoolOperation, () => unlinkSync(path));
    this.chunks = stream[Symbol.asyncIterator]();
  }

  /** Consumes the stream until the file has the given size in bytes, or the stream ends. */
  async fill(bytes: number): Promise<void> {
    try {
      while (this.size < bytes) {
        const { done, value } = await this.chunks.next();
        if (done) return;
        wrapFileError(this.spoolOperation, () => writeFileSync(this.descriptor, value));
        this.size += Buffer.byteLength(value);
      }
    } catch (error) {
      throw toFileError(this.operation, error);
    }
  }

  /** Fills `target` from `position`, unless the stream ends first, and returns the number of bytes read. */
  async read(position: number, target: Buffer): Promise<number> {
    await this.fill(position + target.length);
    return readAt(this.descriptor, position, target, this.operation);
  }

  close(): void {
    void this.chunks.return?.();
    closeSync(this.descriptor);
  }
}
