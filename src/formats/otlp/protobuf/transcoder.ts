// Converts a file of OTLP protobuf to OTLP/JSON Lines, one line for each resource. It decodes one span or log record at
// a time, so memory does not grow with the size of a request.
import { ReadError } from '../../../json/bytes.js';
import { detectRecordSignal, loadOtlpDecoder, type OtlpDecoder } from './decoder.js';
import { FIELD_1_TAG, FIELD_2_TAG, type ProtobufFraming } from './detect.js';
import { createMalformedError, FieldReader, type ReadBytes } from './field-reader.js';
import { SIGNALS, type Signal } from './messages.js';

/** The state of the line being written. */
interface Line {
  /** Undefined until the first record of the resource. */
  signal?: Signal | 'other';
  scopeCount: number;
  /** The number of records written in the current scope. */
  recordCount: number;
  /** The total length of the records' JSON. */
  length: number;
}

const OUTPUT_CHUNK_LENGTH = 64 * 1024;
/** A longer line of log records is split, since the JSON reader parses a short line as one item. */
const MAX_LOG_LINE_LENGTH = 128 * 1024;
/** Stands in for a resource without spans or log records, so that the output is still OTLP/JSON. */
const EMPTY_REQUEST_LINE = '{"resourceSpans":[]}\n';

class Transcoder {
  private output = '';

  constructor(
    private readonly fields: FieldReader,
    private readonly decoder: OtlpDecoder,
  ) {}

  async *convertFile(framing: ProtobufFraming, onError: (error: ReadError) => void): AsyncGenerator<Buffer> {
    const { fields } = this;
    try {
      while (!(await fields.isAtEnd())) {
        const end = framing === 'plain' ? Infinity : await fields.readLengthPrefix();
        for (let field = await fields.readHeader(end); field; field = await fields.readHeader(end)) {
          if (field.tag === FIELD_1_TAG) yield* this.convertResource(field.end);
          else await fields.readUntil(field.end);
          if (this.output.length >= OUTPUT_CHUNK_LENGTH) yield this.takeOutput();
        }
      }
    } catch (error) {
      if (!(error instanceof ReadError)) throw error;
      onError(error);
    }
    yield this.takeOutput();
  }

  private async *convertResource(end: number): AsyncGenerator<Buffer> {
    const line: Line = { scopeCount: 0, recordCount: 0, length: 0 };
    yield* this.convertGroup(
      end,
      'Resource',
      (scopeEnd) => this.convertScope(scopeEnd, line),
      (resource) => (line.scopeCount > 0 ? `],"resource":${resource}}]}\n` : EMPTY_REQUEST_LINE),
    );
  }

  private convertScope(end: number, line: Line): AsyncGenerator<Buffer> {
    line.recordCount = 0;
    return this.convertGroup(
      end,
      'Scope',
      (recordEnd) => this.convertRecord(recordEnd, line),
      (scope) => (line.recordCount > 0 ? `],"scope":${scope}}` : ''),
    );
  }

  /**
   * Converts a message whose field 1 is of the type `metadataType` and whose field 2 is a list. Fields may be in any
   * order, so field 1 is written last. It is also written after an error, which keeps the earlier records readable.
   */
  private async *convertGroup(
    end: number,
    metadataType: string,
    convertElement: (elementEnd: number) => AsyncGenerator<Buffer>,
    formatSuffix: (metadataJson: string) => string,
  ): AsyncGenerator<Buffer> {
    const { fields } = this;
    let metadataJson = '{}';
    try {
      for (let field = await fields.readHeader(end); field; field = await fields.readHeader(end)) {
        if (field.tag === FIELD_2_TAG) yield* convertElement(field.end);
        else if (field.tag !== FIELD_1_TAG) await fields.readUntil(field.end);
        else metadataJson = await this.parseValue(field.end, (bytes) => this.decodeToJson(metadataType, bytes));
      }
    } finally {
      this.output += formatSuffix(metadataJson);
    }
  }

  private async *convertRecord(end: number, line: Line): AsyncGenerator<Buffer> {
    await this.parseValue(end, (bytes) => {
      const signal = detectRecordSignal(this.decoder.createReader(bytes));
      line.signal ??= signal;
      if (signal !== line.signal) throw new Error('one resource has records of different signals');
      if (signal === 'other') return;
      const { recordType, resourcesKey, scopesKey, recordsKey } = SIGNALS[signal];
      const recordJson = this.decodeToJson(recordType, bytes);
      if (signal === 'logs' && line.length > MAX_LOG_LINE_LENGTH && line.recordCount > 0) {
        this.output += ']}]}]}\n';
        Object.assign(line, { scopeCount: 0, recordCount: 0, length: 0 });
      }
      line.length += recordJson.length;
      if (line.recordCount++ > 0) this.output += ',';
      else this.output += `${line.scopeCount++ > 0 ? ',' : `{"${resourcesKey}":[{"${scopesKey}":[`}{"${recordsKey}":[`;
      this.output += recordJson;
    });
    if (this.output.length >= OUTPUT_CHUNK_LENGTH) yield this.takeOutput();
  }

  /** Reads the value that ends at `end`, and converts an error from `parse` to a `ReadError` with the value's offset. */
  private async parseValue<T>(end: number, parse: (bytes: Buffer) => T): Promise<T> {
    const start = this.fields.position;
    const bytes = await this.fields.readUntil(end);
    try {
      return parse(bytes);
    } catch (error) {
      throw createMalformedError(start, (error as Error).message);
    }
  }

  private decodeToJson(typeName: string, bytes: Buffer): string {
    return JSON.stringify(this.decoder.decodeMessage(typeName, bytes));
  }

  private takeOutput(): Buffer {
    const bytes = Buffer.from(this.output);
    this.output = '';
    return bytes;
  }
}

/** Yields the JSON Lines in chunks. For truncated or malformed input, calls `onError` and ends after the last valid record. */
export async function* transcodeProtobuf(
  readBytes: ReadBytes,
  framing: ProtobufFraming,
  onError: (error: ReadError) => void,
): AsyncGenerator<Buffer> {
  const decoder = await loadOtlpDecoder();
  yield* new Transcoder(new FieldReader(readBytes, decoder), decoder).convertFile(framing, onError);
}
