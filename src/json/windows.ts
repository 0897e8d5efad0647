// Passes list items to JSON.parse in small windows, because V8 collects short-lived values far more cheaply.

import { CLOSE_BRACE, CLOSE_BRACKET, COMMA, isSpace, OPEN_BRACE, OPEN_BRACKET, skipSpace } from './bytes.js';
import { Marker } from './marker.js';
import { parseJson, tryParseJson } from './parse.js';
import { RepeatMatcher, type RepeatSink } from './repeats/matcher.js';
import { PrefixElider } from './repeats/prefixes.js';
import { UNFINISHED, ValueScanner } from './scanner.js';
import type { StreamedList } from './streamed-list.js';

const WINDOW_BYTES = 24 * 1024;
const GUESSES_PER_WINDOW = 4;
/** A longer item is left to the caller. It is usually incomplete, so scanning it here would be redundant. */
const MAX_SCANNED_BYTES = 64 * 1024;
const PADDING_BYTE = Buffer.alloc(1);

/** Parses `bytes[start, end)` as comma-separated values. Success proves that the range ends at an item boundary. */
function parseItems(bytes: Buffer, start: number, end: number, depth: number): unknown[] | undefined {
  // The bytes on either side are briefly overwritten with [ and ], which saves copying the window.
  const canOverwrite = start > 0 && end < bytes.length;
  const window = canOverwrite
    ? bytes.subarray(start - 1, end + 1)
    : Buffer.concat([PADDING_BYTE, bytes.subarray(start, end), PADDING_BYTE]);
  const last = window.length - 1;
  const before = window[0] as number;
  const after = window[last] as number;
  window[0] = OPEN_BRACKET;
  window[last] = CLOSE_BRACKET;
  // The window's bracket replaces the innermost bracket around the items.
  const items = tryParseJson(window, depth - 1) as unknown[] | undefined;
  window[0] = before;
  window[last] = after;
  return items;
}

/** As `parseItems`, without parsing the prefixes that `elider` finds repeated. If undefined, the range must be parsed in full. */
function tryParseElidedItems(
  elider: PrefixElider | undefined,
  start: number,
  end: number,
  depth: number,
): unknown[] | undefined {
  const elided = elider?.elide(start, end);
  if (!elided) return undefined;
  const items = parseItems(elided, 1, elided.length - 1, depth);
  return elider?.restore(items) ? items : undefined;
}

/** Parses `bytes`, which hold one item of `list`. Throws if they are not JSON. */
export function parseItem(bytes: Buffer, { depth, repeatedKeys }: StreamedList): unknown {
  const items = tryParseElidedItems(PrefixElider.tryCreate(bytes, repeatedKeys), 0, bytes.length, depth);
  return items ? items[0] : parseJson(bytes);
}

/** The start of the object after a comma at `end`, or -1. */
function findNextObject(bytes: Buffer, end: number): number {
  const comma = skipSpace(bytes, end);
  const next = skipSpace(bytes, comma + 1);
  return next < bytes.length && bytes[comma] === COMMA && bytes[next] === OPEN_BRACE ? next : -1;
}

function skipSpaceBack(bytes: Buffer, from: number): number {
  let index = from - 1;
  while (isSpace(bytes[index])) index--;
  return index;
}

/**
 * Returns the end offset of an object near the key at `found`, if it is beyond `after` and another object follows.
 * Otherwise returns -1.
 */
function findEndNearMarker(bytes: Buffer, key: Marker, found: number, after: number): number {
  // If the key is the first of its object, the previous object's end is found without scanning this one.
  const opening = skipSpaceBack(bytes, found);
  const comma = bytes[opening] === OPEN_BRACE ? skipSpaceBack(bytes, opening) : -1;
  const closing = bytes[comma] === COMMA ? skipSpaceBack(bytes, comma) : -1;
  if (bytes[closing] === CLOSE_BRACE && closing > after) return closing + 1;
  const end = new ValueScanner(1).scan(bytes, found + key.length);
  return end !== UNFINISHED && bytes[end - 1] === CLOSE_BRACE && findNextObject(bytes, end) !== -1 ? end : -1;
}

function estimateEndAfter(bytes: Buffer, key: Marker, from: number): number {
  let found = from - 1;
  for (let guess = 0; guess < GUESSES_PER_WINDOW; guess++) {
    found = key.findNext(bytes, found + 1);
    if (found === -1) break;
    const end = findEndNearMarker(bytes, key, found, from);
    if (end !== -1) return end;
  }
  return -1;
}

function estimateLastEnd(bytes: Buffer, key: Marker, start: number): number {
  let found = bytes.length;
  for (let guess = 0; guess < GUESSES_PER_WINDOW; guess++) {
    found = key.findPrevious(bytes, found - 1);
    // The exact scan finds the end of the first item, so scanning it here would be redundant.
    if (found <= start || skipSpaceBack(bytes, found) === start) break;
    const end = findEndNearMarker(bytes, key, found, start);
    if (end !== -1) return end;
  }
  return -1;
}

function scanWindow(chunk: Buffer, start: number, windowBytes: number): number {
  const bytes = chunk.subarray(0, start + MAX_SCANNED_BYTES);
  let end = -1;
  for (let index = start; index !== -1 && index - start < windowBytes; index = findNextObject(bytes, end)) {
    const itemEnd = new ValueScanner().scan(bytes, index);
    if (itemEnd === UNFINISHED) break;
    end = itemEnd;
  }
  return end;
}

/** Returns the probable offset of an item in a chunk from the middle of `list`, or -1. */
export function estimateItemStart(bytes: Buffer, list: StreamedList): number {
  const key = Marker.getForKey(list.marker);
  const end = estimateEndAfter(bytes, key, 0);
  return end === -1 ? -1 : findNextObject(bytes, end);
}

/**
 * Parses whole objects from `start`, for as many windows as parse, and returns the end of the last one.
 * The caller handles the rest: the end of the list, an incomplete or long item, or invalid JSON.
 * With `repeatSink`, an item that matches a template goes there and not to `onItems`.
 */
export function parseWindows(
  bytes: Buffer,
  start: number,
  list: StreamedList,
  onItems: (items: unknown[], index: number) => void,
  repeatSink?: RepeatSink,
  maxWindowBytes = WINDOW_BYTES,
): number {
  const { depth, repeatedKeys } = list;
  const key = Marker.getForKey(list.marker);
  const elider = PrefixElider.tryCreate(bytes, repeatedKeys);
  const matcher = repeatSink && RepeatMatcher.tryCreate(bytes, repeatSink);
  const parseRange = (from: number, end: number): unknown[] | undefined =>
    end === -1 ? undefined : (tryParseElidedItems(elider, from, end, depth) ?? parseItems(bytes, from, end, depth));
  let parsedTo = start;
  let guessing = true;
  for (let index = bytes[start] === OPEN_BRACE ? start : -1; index !== -1; index = findNextObject(bytes, parsedTo)) {
    const previousEnd = parsedTo;
    parsedTo = matcher?.consumeMatches(previousEnd, index) ?? previousEnd;
    if (parsedTo > previousEnd) continue;
    const windowBytes = Math.min(matcher?.nextWindowBytes ?? maxWindowBytes, maxWindowBytes);
    let end = guessing ? estimateEndAfter(bytes, key, index + windowBytes) : -1;
    if (guessing && end === -1) end = estimateLastEnd(bytes, key, index);
    let items = parseRange(index, end);
    if (!items) {
      // One wrong estimate disables estimation for this chunk, which keeps the worst case linear.
      guessing = false;
      end = scanWindow(bytes, index, windowBytes);
      items = parseRange(index, end);
    }
    if (!items) break;
    onItems(items, index);
    matcher?.observeWindow(items, previousEnd);
    parsedTo = end;
  }
  matcher?.finish(parsedTo - start);
  return parsedTo;
}
