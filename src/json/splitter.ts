import { type JsonObject, setOwn } from '../common/collections.js';
import {
  type ByteRange,
  CLOSE_BRACE,
  CLOSE_BRACKET,
  COLON,
  COMMA,
  getByteOrderMarkLength,
  OPEN_BRACE,
  OPEN_BRACKET,
  QUOTE,
  ReadError,
} from './bytes.js';
import { type ChunkParser, Cursor } from './cursor.js';
import { createTrailingCommaError, createUnexpectedByteError, detectUtf16Error } from './diagnose.js';
import { appendPointerKey } from './pointer.js';
import type { StreamedList } from './streamed-list.js';
import { parseItem } from './windows.js';

/** Top-level values that follow one another. They are `nested` if each holds streamed arrays of its own. */
export interface DocumentSequence extends StreamedList {
  nested: boolean;
}

export interface ListReader {
  /** The list at this pointer, if the array there is streamed. */
  findList(pointer: string, depth: number): StreamedList | undefined;
  /** Selects the list for the items of a root array from `firstItem`. Without one, the items are kept in the head. */
  selectRootList(firstItem: unknown): StreamedList | undefined;
  /** Whether the object or array at this pointer holds a streamed array, and so is read member by member. */
  containsStreamedList(pointer: string, isArray: boolean): boolean;
  /** Returns the list for those elements of an opened array that are complete within one chunk. */
  findShortItemList(pointer: string, depth: number): StreamedList | undefined;
  /** The number of items consumed so far. */
  readonly taken: number;
  /** Returns the list of top-level values if more documents may follow `document`, as in JSON Lines. */
  findSequence(document: unknown): DocumentSequence | undefined;
  /** Consumes zero or more complete items starting at `bytes[index]`, and returns their end offset. */
  consumeItems(list: StreamedList, bytes: Buffer, index: number, base: number): number;
  /** Consumes the items at input `offset` if a worker thread has parsed them, and returns their end offset. */
  consumePrefetched(list: StreamedList, offset: number): number;
  consumeItem(list: StreamedList, item: unknown, range: ByteRange): void;
  /** Called for an invalid line of JSON Lines. Reading continues after it. */
  skipLine(list: StreamedList, error: ReadError): void;
}

const CONSUMED_ITEM = Object.freeze({});

/** Splits a JSON document, pushed in chunks, into the items of its long lists and the small remainder, its head. */
export class Splitter {
  /** The document so far, with streamed lists left empty. */
  head: unknown;
  /** Later documents that were too long to be items, by pointer, with their streamed lists left empty. */
  readonly laterHeads = new Map<string, unknown>();
  /**
   * The byte ranges of the head's values, by pointer. A value that was read member by member has an empty range at its
   * start.
   */
  readonly valueRanges = new Map<string, ByteRange>();
  /** Whether the document was read to its closing bracket. */
  complete = false;
  error: ReadError | undefined;
  private readonly cursor = new Cursor();
  private readonly reading = this.readDocument();

  constructor(private readonly reader: ListReader) {}

  /** The first chunk must hold at least three bytes, unless it is the only one. */
  push(chunk: Buffer): void {
    this.cursor.advance(chunk);
    try {
      this.reading.next();
    } catch (error) {
      if (!(error instanceof ReadError)) throw error;
      this.error = error;
    }
  }

  end(): void {
    this.cursor.ended = true;
    this.push(Buffer.alloc(0));
  }

  private *readDocument(): ChunkParser<void> {
    const { cursor } = this;
    const encoding = detectUtf16Error(cursor.bytes);
    if (encoding) throw encoding;
    cursor.index = getByteOrderMarkLength(cursor.bytes);
    if ((yield* cursor.peek()) === undefined)
      throw new ReadError('empty-file', 'expected a recording, found an empty file', 0);
    const start = cursor.offset;
    yield* this.readValue('', 0, (value) => {
      this.head = value;
    });
    this.complete = true;
    const sequence = this.reader.findSequence(this.head);
    if (sequence?.nested) return yield* this.readDocuments(sequence);
    if (sequence) return yield* this.readSequence(sequence, { start, end: cursor.offset });
    const after = yield* cursor.peek();
    if (after === OPEN_BRACE) {
      const message = 'expected the end of the file, found a second document; save each recording in a file of its own';
      throw new ReadError('invalid-json', message, cursor.offset);
    }
    if (after !== undefined) throw createUnexpectedByteError('the end of the file', after, cursor.offset);
  }

  private *readSequence(list: StreamedList, first: ByteRange): ChunkParser<void> {
    this.reader.consumeItem(list, this.head, first);
    while ((yield* this.cursor.peek()) !== undefined) {
      if (this.skipPrefetchedLines(list) > 0) continue;
      const line = yield* this.cursor.readLine();
      if (!line) break;
      if (line instanceof ReadError) this.reader.skipLine(list, line);
      else this.reader.consumeItem(list, line.value, line);
    }
    while ((yield* this.cursor.peek()) !== undefined) yield* this.readItem(list);
  }

  /** Skips the lines that a worker thread has parsed, and returns their count. */
  private skipPrefetchedLines(list: StreamedList): number {
    const { cursor, reader } = this;
    const { taken } = reader;
    cursor.index = reader.consumePrefetched(list, cursor.offset) - cursor.base;
    return reader.taken - taken;
  }

  /**
   * Parses each short line as one item, which is fastest and confines a syntax error to that line. Other documents are
   * streamed like the first.
   */
  private *readDocuments(list: StreamedList): ChunkParser<void> {
    const { cursor } = this;
    let lines: StreamedList | undefined;
    for (let count = 1; (yield* cursor.peek()) !== undefined; count++) {
      const ahead = this.skipPrefetchedLines({ ...list, first: count });
      if (ahead > 0) {
        count += ahead - 1;
        lines = undefined;
        continue;
      }
      const line = yield* cursor.readLine();
      if (!line || line instanceof ReadError) lines = undefined;
      if (line instanceof ReadError) this.reader.skipLine(list, line);
      else if (line) {
        lines ??= { ...list, first: count };
        this.reader.consumeItem(lines, line.value, line);
      } else yield* this.readValue(`/${count}`, 0, (value) => this.laterHeads.set(`/${count}`, value));
    }
  }

  /** A container is stored before it is filled, so that a truncated file keeps the values before the truncation. */
  private *readValue(pointer: string, depth: number, store: (value: unknown) => void): ChunkParser<void> {
    const { cursor } = this;
    const byte = yield* cursor.peek();
    if (byte === OPEN_BRACKET && pointer === '') return yield* this.readRootArray(store);
    const list = byte === OPEN_BRACKET ? this.reader.findList(pointer, depth + 1) : undefined;
    const opens =
      byte === OPEN_BRACE
        ? depth === 0 || this.reader.containsStreamedList(pointer, false)
        : byte === OPEN_BRACKET && this.reader.containsStreamedList(pointer, true);
    const incremental = list !== undefined || opens;
    const earlier = this.valueRanges.get(pointer);
    if (earlier && earlier.start === earlier.end) {
      const message = `expected ${pointer} once, found it twice; other readers would drop the first without a word`;
      throw new ReadError('invalid-json', message, cursor.offset);
    }
    if (!incremental) {
      const { value, start, end } = yield* cursor.readValue(depth);
      this.valueRanges.set(pointer, { start, end });
      return store(value);
    }
    this.valueRanges.set(pointer, { start: cursor.offset, end: cursor.offset });
    if (list) {
      store([]);
      return yield* this.readContainer(CLOSE_BRACKET, () => this.readItems(list));
    }
    if (byte === OPEN_BRACKET) {
      const array: unknown[] = [];
      store(array);
      return yield* this.readContainer(CLOSE_BRACKET, () => this.readElements(array, pointer, depth + 1));
    }
    const object: JsonObject = {};
    store(object);
    yield* this.readContainer(CLOSE_BRACE, () => this.readMember(object, pointer, depth + 1));
  }

  private *readRootArray(store: (value: unknown) => void): ChunkParser<void> {
    const { cursor, reader } = this;
    this.valueRanges.set('', { start: cursor.offset, end: cursor.offset });
    const keptItems: unknown[] = [];
    store(keptItems);
    let list: StreamedList | undefined;
    function* readUnlistedItem(): ChunkParser<void> {
      const { value, start, end } = yield* cursor.readValue(1);
      if (keptItems.length === 0) list = reader.selectRootList(value);
      if (list) reader.consumeItem(list, value, { start, end });
      else keptItems.push(value);
    }
    yield* this.readContainer(CLOSE_BRACKET, () => (list ? this.readItems(list) : readUnlistedItem()));
  }

  private *readContainer(closer: number, read: () => ChunkParser<void>): ChunkParser<void> {
    const { cursor } = this;
    cursor.index++;
    while ((yield* cursor.peek()) !== closer) {
      yield* read();
      const byte = yield* cursor.peek();
      if (byte === closer) break;
      if (byte !== COMMA)
        throw createUnexpectedByteError(`"," or "${String.fromCharCode(closer)}"`, byte, cursor.offset);
      const comma = cursor.offset;
      cursor.index++;
      if ((yield* cursor.peek()) === closer) throw createTrailingCommaError(comma);
    }
    cursor.index++;
  }

  private *readMember(object: JsonObject, pointer: string, depth: number): ChunkParser<void> {
    const { cursor } = this;
    const quote = yield* cursor.peek();
    if (quote !== QUOTE) throw createUnexpectedByteError('a field name in double quotes', quote, cursor.offset);
    const key = (yield* cursor.readValue(depth)).value as string;
    const colon = yield* cursor.peek();
    if (colon !== COLON) throw createUnexpectedByteError('":"', colon, cursor.offset);
    cursor.index++;
    yield* this.readValue(appendPointerKey(pointer, key), depth, (value) => setOwn(object, key, value));
  }

  /** Short elements are parsed as items, which is fastest, and are replaced by an empty object in `array`. */
  private *readElements(array: unknown[], pointer: string, depth: number): ChunkParser<void> {
    const { cursor, reader } = this;
    const list = reader.findShortItemList(pointer, depth);
    const { taken } = reader;
    if (list)
      cursor.index = reader.consumeItems({ ...list, first: array.length }, cursor.bytes, cursor.index, cursor.base);
    if (reader.taken === taken)
      yield* this.readValue(`${pointer}/${array.length}`, depth, (value) => array.push(value));
    else for (let count = reader.taken - taken; count > 0; count--) array.push(CONSUMED_ITEM);
  }

  private *readItems(list: StreamedList): ChunkParser<void> {
    const { cursor } = this;
    const end = this.reader.consumeItems(list, cursor.bytes, cursor.index, cursor.base);
    if (end === cursor.index) yield* this.readItem(list);
    else cursor.index = end;
  }

  private *readItem(list: StreamedList): ChunkParser<void> {
    const { value, start, end } = yield* this.cursor.readValue(list.depth, (bytes) => parseItem(bytes, list));
    this.reader.consumeItem(list, value, { start, end });
  }
}
