// Parses JSON Lines from a chunk in the middle of a file.
import { LF, skipSpace } from './bytes.js';
import { tryParseJson } from './parse.js';

/** Returns the offset of the next non-blank line, or -1. */
export function findNextLineStart(bytes: Buffer, from: number): number {
  const lineBreak = bytes.indexOf(LF, from);
  return lineBreak === -1 ? -1 : skipSpace(bytes, lineBreak);
}

/** Parses whole lines from `start` for as long as they are valid, and returns the end of the last one. */
export function parseLines(bytes: Buffer, start: number, onItems: (items: unknown[], index: number) => void): number {
  let parsedTo = start;
  for (let index = start; ; index = skipSpace(bytes, parsedTo)) {
    const end = bytes.indexOf(LF, index);
    const value = end === -1 ? undefined : tryParseJson(bytes.subarray(index, end), 0);
    if (value === undefined) return parsedTo;
    onItems([value], index);
    parsedTo = end;
  }
}
