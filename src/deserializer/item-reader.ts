// The second pass over a file: the model names items by index, and this reads those that a command needs, unmasked.
import { addCount } from '../common/collections.js';
import { hasBigInteger, parseJsonWithBigInts } from '../common/exact-json.js';
import type { Format } from '../formats/format.js';
import type { ByteRange } from '../json/bytes.js';
import type { RangeReader } from '../json/locate.js';
import { parseJson } from '../json/parse.js';
import { findValueEnd } from '../json/scanner.js';
import type { ProblemLocation } from '../problems/log.js';
import type { Deserializer } from './deserializer.js';
import { type Located, resolveLocations } from './positions.js';
import { createItemOffsetFinder, findSegment, parseSegment, type Segment } from './segments.js';

/**
 * Relative to parsing an item in a window, skipping it costs 0.5x and parsing it alone 4x. Above this ratio of selected
 * items, parsing the whole segment is faster.
 */
const DENSE_RATIO = 0.125;
/** Below this size the scanner is not yet optimised by V8, so parsing every item is always faster. */
const SMALL_SEGMENT_BYTES = 64 * 1024;
const MAX_BATCH_SIZE = 512;

/** Rereads a byte range. The buffer is valid until the next call. */
export type ReadRange = (range: ByteRange) => Promise<Buffer>;

export async function runRangeReader<T>(work: RangeReader<T>, read: ReadRange): Promise<T> {
  let step = work.next();
  while (!step.done) step = work.next(await read(step.value));
  return step.value;
}

/** Returns a function that parses the items of `segment` in order, preserving large integers. */
function createExactItemParser(bytes: Buffer, segment: Segment): (index: number, parsed?: unknown) => unknown {
  const findItemStart = createItemOffsetFinder(bytes, segment);
  const getItemBytes = (index: number): Buffer => {
    const start = findItemStart(index);
    return bytes.subarray(start, findValueEnd(bytes, start));
  };
  return (index, parsed = parseJson(getItemBytes(index))) =>
    hasBigInteger(parsed) ? parseJsonWithBigInts(getItemBytes(index).toString()) : parsed;
}

export class ItemReader {
  constructor(
    private readonly deserializer: Deserializer,
    private readonly read: ReadRange,
  ) {}

  /** The document with its streamed lists empty. */
  get head(): unknown {
    return this.deserializer.splitter.head;
  }

  /** By pointer, the heads of later documents that were too long to parse as list items. */
  get laterHeads(): Map<string, unknown> {
    return this.deserializer.splitter.laterHeads;
  }

  /** Whether the file has one item per line, in which case `head` is only the first item. */
  get isSequence(): boolean {
    return this.deserializer.findSequence(this.head)?.nested === false;
  }

  /** Maps the pointer of each array that is empty in `head` to the format of its items. */
  get lists(): Map<string, Format> {
    return new Map([...this.deserializer.lists].map(([pointer, { format }]) => [pointer, format]));
  }

  getSegments(pointer: string): Segment[] {
    return this.deserializer.lists.get(pointer)?.segments ?? [];
  }

  /**
   * Yields the result of `convert` for each item of a list, in batches of about 1 MB of input. Omits undefined results,
   * and skips bytes for which `shouldParse` returns false.
   */
  async *map<T>(
    pointer: string,
    convert: (item: unknown, index: number) => T | undefined,
    shouldParse?: (bytes: Buffer, segment: Segment) => boolean,
  ): AsyncGenerator<T[]> {
    for (const segment of this.getSegments(pointer)) {
      const bytes = await this.read(segment);
      if (shouldParse?.(bytes, segment) === false) continue;
      const exact = createExactItemParser(bytes, segment);
      const results: T[] = [];
      parseSegment(bytes, segment, (item, index) => {
        const result = convert(exact(index, item), index);
        if (result !== undefined) results.push(result);
      });
      yield results;
    }
  }

  /** Returns all results of `map` in one array. */
  async collect<T>(
    pointer: string,
    convert: (item: unknown, index: number) => T | undefined,
    shouldParse?: (bytes: Buffer, segment: Segment) => boolean,
  ): Promise<T[]> {
    const all: T[][] = [];
    for await (const results of this.map(pointer, convert, shouldParse)) all.push(results);
    return all.flat();
  }

  /**
   * Converts each of `selectors` with the items that it needs, and yields the results in batches. Releases each item
   * after its last use.
   */
  async *streamWithItems<T, R>(
    pointer: string,
    selectors: T[],
    listRequiredIndexes: (each: T) => number[],
    convert: (each: T, getItem: (index: number) => unknown) => R,
  ): AsyncGenerator<R[]> {
    const uses = new Map<number, number>();
    for (const each of selectors) for (const index of listRequiredIndexes(each)) addCount(uses, index);
    const items = new Map<number, unknown>();
    const unread = Float64Array.from(uses.keys()).sort();
    const batch: R[] = [];
    let read = 0;
    for (const each of selectors) {
      const needs = listRequiredIndexes(each);
      for (const index of needs) {
        while (!items.has(index)) {
          if (batch.length > 0) yield batch.splice(0);
          read += await this.readSegmentItems(pointer, unread.subarray(read), items);
        }
      }
      batch.push(convert(each, (index) => items.get(index)));
      for (const index of needs) {
        addCount(uses, index, -1);
        if (uses.get(index) === 0) items.delete(index);
      }
      if (batch.length === MAX_BATCH_SIZE) yield batch.splice(0);
    }
    if (batch.length > 0) yield batch;
  }

  locate<T extends ProblemLocation>(locations: T[]): Promise<Located<T>[]> {
    return runRangeReader(
      resolveLocations(locations, this.deserializer.lists, this.deserializer.splitter.valueRanges),
      this.read,
    );
  }

  /** Reads the ascending `indexes` that are in the same segment as the first, and returns their count. */
  private async readSegmentItems(pointer: string, indexes: Float64Array, into: Map<number, unknown>): Promise<number> {
    const segment = findSegment(this.getSegments(pointer), indexes[0] as number);
    let count = 0;
    while ((indexes[count] ?? Infinity) < segment.first + segment.count) count++;
    const bytes = await this.read(segment);
    const exact = createExactItemParser(bytes, segment);
    if (count > segment.count * DENSE_RATIO || bytes.length < SMALL_SEGMENT_BYTES) {
      let next = 0;
      parseSegment(bytes, segment, (item, index) => {
        if (index === indexes[next]) into.set(indexes[next++] as number, exact(index, item));
      });
    } else for (const index of indexes.subarray(0, count)) into.set(index, exact(index));
    return count;
  }
}
