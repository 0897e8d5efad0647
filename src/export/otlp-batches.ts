// Wraps spans in ExportTraceServiceRequests, one a line.
import { PACKAGE_VERSION } from '../generated/facts.js';
import { encodeKeyValues } from './otlp-values.js';

/** The largest request body that a collector's OTLP/HTTP receiver takes by default. */
export const COLLECTOR_LIMIT_BYTES = 20 * 2 ** 20;
/** Also under the 4 MiB of a gRPC message and the 1 MiB of a line that a collector reads from a file. */
export const BATCH_BYTES = 1_000_000;

const RESOURCE = JSON.stringify({ attributes: encodeKeyValues({ 'service.name': 'flight' }) });
const SCOPE = JSON.stringify({ name: 'dotflight', version: PACKAGE_VERSION });
const OPENING = Buffer.from(`{"resourceSpans":[{"resource":${RESOURCE},"scopeSpans":[{"scope":${SCOPE},"spans":[`);
const CLOSING = Buffer.from(']}]}]}\n');
export const SEPARATOR = Buffer.from(',');
const EMPTY_BYTES = OPENING.length + CLOSING.length;

export class OtlpBatchWriter {
  /** The size of the largest request so far. */
  largestBytes = 0;
  private readonly chunks: Buffer[] = [OPENING];
  private bytes = EMPTY_BYTES;

  /** A span cannot be split, so one that is over `limitBytes` gets a request to itself. */
  constructor(private readonly limitBytes = Infinity) {}

  addSpan(spanChunks: Buffer[]): void {
    const size = spanChunks.reduce((total, chunk) => total + chunk.length, SEPARATOR.length);
    if (this.bytes > EMPTY_BYTES && this.bytes + size > this.limitBytes) {
      this.chunks.push(CLOSING, OPENING);
      this.bytes = EMPTY_BYTES;
    }
    if (this.bytes > EMPTY_BYTES) this.chunks.push(SEPARATOR);
    for (const chunk of spanChunks) this.chunks.push(chunk);
    this.bytes += size;
    this.largestBytes = Math.max(this.largestBytes, this.bytes);
  }

  /** Returns the bytes written since the previous call. */
  takeOutput(): Buffer {
    return Buffer.concat(this.chunks.splice(0));
  }

  finish(): Buffer {
    this.chunks.push(CLOSING);
    return this.takeOutput();
  }
}
