export const MAX_VALUE_BYTES = 256 * 2 ** 20;
export const MAX_DEPTH = 1000;

const TAB = 0x09;
export const LF = 0x0a;
export const CR = 0x0d;
export const SPACE = 0x20;
export const QUOTE = 0x22;
export const COMMA = 0x2c;
export const COLON = 0x3a;
export const OPEN_BRACKET = 0x5b;
export const BACKSLASH = 0x5c;
export const CLOSE_BRACKET = 0x5d;
export const OPEN_BRACE = 0x7b;
export const CLOSE_BRACE = 0x7d;

/** Offsets in the decompressed input; `end` is exclusive. */
export interface ByteRange {
  start: number;
  end: number;
}

/** Why the input is not valid JSON, and where reading stopped. */
export class ReadError extends Error {
  constructor(
    readonly code: 'empty-file' | 'not-utf8' | 'invalid-json' | 'truncated-file' | 'input-too-large' | 'protobuf-file',
    message: string,
    readonly offset: number,
  ) {
    super(message);
  }
}

export function isSpace(byte: number | undefined): boolean {
  return byte === SPACE || byte === LF || byte === CR || byte === TAB;
}

export function skipSpace(bytes: Buffer, from: number): number {
  let index = from;
  while (index < bytes.length && isSpace(bytes[index])) index++;
  return index;
}

export function getByteOrderMarkLength(bytes: Buffer): number {
  return bytes[0] === 0xef && bytes[1] === 0xbb && bytes[2] === 0xbf ? 3 : 0;
}
