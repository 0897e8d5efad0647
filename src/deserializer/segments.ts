import { findFirstIndex } from '../common/collections.js';
import type { ByteRange } from '../json/bytes.js';
import { parseLines } from '../json/lines.js';
import { findNextValue, findValueEnd, skipValues } from '../json/scanner.js';
import type { StreamedList } from '../json/streamed-list.js';
import { parseItem, parseWindows } from '../json/windows.js';
import type { SearchResult } from '../secrets/recording/item-search.js';
import type { Checkpoints } from './batch.js';

/** The byte range of one batch, from which its items can be reread. */
export interface Segment extends ByteRange {
  list: StreamedList;
  /** The index of its first item in the whole list, and in the array that contains it. */
  first: number;
  firstInArray: number;
  count: number;
  checkpoints: Checkpoints;
  /** The result of the credential search, if one ran while loading. */
  searched: SearchResult | undefined;
}

/** Reparses all items of a segment, one window at a time. */
export function parseSegment(
  bytes: Buffer,
  { first, count, list }: Segment,
  visit: (item: unknown, index: number) => void,
): void {
  // The only item of a segment has usually spanned chunks, and may be very long.
  if (count === 1) {
    visit(parseItem(bytes, list), first);
    return;
  }
  let index = first;
  const visitAll = (items: unknown[]): void => {
    for (const item of items) visit(item, index++);
  };
  for (let offset = 0; offset < bytes.length; ) {
    let end = list.depth > 0 ? parseWindows(bytes, offset, list, visitAll) : parseLines(bytes, offset, visitAll);
    if (end === offset) {
      end = findValueEnd(bytes, offset);
      visit(parseItem(bytes.subarray(offset, end), list), index++);
    }
    offset = findNextValue(bytes, end);
  }
}

export function findSegment(segments: Segment[], index: number): Segment {
  return segments[findFirstIndex(segments.length, (k) => (segments[k] as Segment).first > index) - 1] as Segment;
}

/**
 * Returns a function that finds the byte offset of an item in the segment. Indexes must be passed in ascending order.
 */
export function createItemOffsetFinder(
  bytes: Buffer,
  { first, checkpoints: { indexes, offsets } }: Segment,
): (index: number) => number {
  let offset = 0;
  let reached = first;
  let checkpoint = 0;
  return (index) => {
    for (; first + (indexes[checkpoint] ?? Infinity) <= index; checkpoint++) {
      offset = offsets[checkpoint] as number;
      reached = first + (indexes[checkpoint] as number);
    }
    offset = skipValues(bytes, offset, index - reached);
    reached = index;
    return offset;
  };
}
