import { createReadStream, fstatSync, openSync, type Stats } from 'node:fs';
import { FlightError, wrapFileError } from '../common/errors.js';
import { DETECTION_BYTES, detectProtobufFraming } from '../formats/otlp/protobuf/detect.js';
import { type ByteRange, ReadError } from '../json/bytes.js';
import type { ChunkHashes } from './chunk-hashes.js';
import { ReopenableDescriptor } from './descriptors.js';
import type { SeekableStreamReader } from './gunzip.js';
import type { ProtobufInput } from './protobuf-input.js';
import { readAt } from './read-at.js';
import type { Spool } from './spool.js';

export const STDIN = '-';

/** The number of bytes to read ahead from a stream, to estimate its size. */
const FIRST_STREAM_BYTES = 16 * 2 ** 20;

/** A file modified within this interval may be a growing log. Only such a file has its chunks hashed. */
const RECENT_WRITE_WINDOW_MS = 60_000;

/** A gzip file up to this size is decompressed once, however often it is read. */
const SMALL_GZIP_BYTES = 256 * 1024;

const NO_BYTES: Buffer = Buffer.alloc(0);

/** The decompressed bytes of a file or a stream, readable in any order. OTLP protobuf is read as OTLP/JSON. */
export class InputFile {
  private readonly descriptor: Pick<ReopenableDescriptor, 'get' | 'close'>;
  private gzip: SeekableStreamReader | undefined;
  /** The decompressed content of a small gzip file. */
  private decompressed: Buffer | undefined;
  private protobuf: ProtobufInput | undefined;
  private hashes: ChunkHashes | undefined;
  private readPosition = 0;
  private rereadBuffer = NO_BYTES;
  /** The range in `rereadBuffer`. Consecutive runs of a file often request the same range. */
  private cachedRange: ByteRange | undefined;

  private constructor(
    readonly name: string,
    descriptor: number,
    private readonly origin: { file: Stats; spool?: undefined } | { file?: undefined; spool: Spool },
  ) {
    const freeBuffer = (): void => {
      this.rereadBuffer = NO_BYTES;
    };
    this.descriptor = origin.spool
      ? { get: () => descriptor, close: () => origin.spool.close() }
      : new ReopenableDescriptor(name, descriptor, freeBuffer);
  }

  /** If `stream` is given, it is read instead, and `path` only names it. */
  static async open(path: string, stream?: AsyncIterable<Buffer | string>): Promise<InputFile> {
    const operation = `read ${path === STDIN ? 'standard input' : path}`;
    const openSpooled = async (chunks: AsyncIterable<Buffer | string>): Promise<InputFile> => {
      const spool = new (await import('./spool.js')).Spool(chunks, operation);
      return new InputFile(path, spool.descriptor, { spool });
    };
    let source: InputFile;
    if (stream || path === STDIN) source = await openSpooled(stream ?? process.stdin);
    else {
      const descriptor = wrapFileError(operation, () => openSync(path, 'r'));
      const file = fstatSync(descriptor);
      source = file.isFile()
        ? new InputFile(path, descriptor, { file })
        : await openSpooled(createReadStream(path, { fd: descriptor }));
    }
    try {
      await source.origin.spool?.fill(FIRST_STREAM_BYTES);
      const magic = Buffer.alloc(2);
      await source.readRaw(0, magic);
      if (magic[0] === 0x1f && magic[1] === 0x8b) await source.decompress();
      await source.detectProtobuf();
      const { file } = source.origin;
      if (file && !source.compressed && !source.protobuf && Date.now() - file.mtimeMs < RECENT_WRITE_WINDOW_MS)
        source.hashes = new (await import('./chunk-hashes.js')).ChunkHashes();
      return source;
    } catch (error) {
      source.close();
      throw error;
    }
  }

  /** The size before decompression. For a stream, the number of bytes received so far. */
  get size(): number {
    return (this.origin.file ?? this.origin.spool).size;
  }

  get compressed(): boolean {
    return this.gzip !== undefined || this.decompressed !== undefined;
  }

  /** Set once a read has reached corrupt gzip or protobuf data. */
  get error(): ReadError | undefined {
    const gzipError = this.gzip?.error;
    if (!this.protobuf) return gzipError;
    // The offset of `gzipError` is in the protobuf data, which has no lines.
    return gzipError ? new ReadError(gzipError.code, gzipError.message, 0) : this.protobuf.error;
  }

  /** The position of the latest read as a fraction from 0 to 1, or NaN for a stream of unknown length. */
  get progress(): number {
    return this.origin.file ? Math.min(1, this.readPosition / this.size) : Number.NaN;
  }

  /** Fills `target`, unless the input ends first, and returns the number of bytes read. */
  async read(position: number, target: Buffer): Promise<number> {
    const read = await (this.protobuf ? this.protobuf.read(position, target) : this.readDecompressed(position, target));
    this.hashes?.add(position, target.subarray(0, read));
    return read;
  }

  /** Reads a range again. The returned buffer is valid until the next call. */
  async rereadRange({ start, end }: ByteRange): Promise<Buffer> {
    const fits = this.rereadBuffer.length >= end - start;
    if (!fits) this.rereadBuffer = Buffer.allocUnsafeSlow(end - start);
    const bytes = this.rereadBuffer.subarray(0, end - start);
    const isCached = fits && this.cachedRange?.start === start && this.cachedRange.end === end;
    this.cachedRange = undefined;
    const read = isCached ? bytes.length : await this.read(start, bytes);
    if (read < bytes.length || !(await this.isRangeUnchanged({ start, end }))) throw createFileChangedError(this.name);
    this.cachedRange = { start, end };
    return bytes;
  }

  close(): void {
    this.protobuf?.close();
    this.gzip?.close();
    this.descriptor.close();
  }

  private async decompress(): Promise<void> {
    const { streamGunzip, tryGunzipInMemory, SeekableStreamReader } = await import('./gunzip.js');
    if (this.size <= SMALL_GZIP_BYTES) {
      const stored = Buffer.allocUnsafe(this.size);
      this.decompressed = tryGunzipInMemory(stored.subarray(0, await this.readRaw(0, stored)));
    }
    if (!this.decompressed)
      this.gzip = new SeekableStreamReader(() => streamGunzip((position, target) => this.readRaw(position, target)));
  }

  private async detectProtobuf(): Promise<void> {
    const beginning = Buffer.alloc(DETECTION_BYTES);
    const framing = detectProtobufFraming(beginning.subarray(0, await this.readDecompressed(0, beginning)));
    if (!framing) return;
    const { ProtobufInput } = await import('./protobuf-input.js');
    this.protobuf = await ProtobufInput.open(this.readDecompressed.bind(this), framing, `decode ${this.name}`);
  }

  private async readDecompressed(position: number, target: Buffer): Promise<number> {
    if (this.decompressed) return this.decompressed.subarray(position).copy(target);
    return this.gzip ? this.gzip.read(position, target) : this.readRaw(position, target);
  }

  /** An append leaves the validated bytes unchanged, but a rewrite at a larger size does not. */
  private async isRangeUnchanged(range: ByteRange): Promise<boolean> {
    const { file } = this.origin;
    if (!file || this.decompressed || this.protobuf) return true;
    const { size, mtimeMs } = fstatSync(this.descriptor.get());
    if (size === file.size && mtimeMs === file.mtimeMs) return true;
    if (size <= file.size || !this.hashes) return false;
    return this.hashes.matchesRange(range, (position, target) => this.readRaw(position, target));
  }

  private async readRaw(position: number, target: Buffer): Promise<number> {
    await this.origin.spool?.fill(position + target.length);
    const filled = readAt(this.descriptor.get(), position, target, `read ${this.name}`);
    this.readPosition = position + filled;
    return filled;
  }
}

function createFileChangedError(name: string): FlightError {
  return new FlightError(`${name} changed while it was being read; try again`);
}
