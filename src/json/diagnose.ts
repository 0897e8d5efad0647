// Finds the cause and offset of a syntax error. It runs only after JSON.parse has failed.
import { isUtf8 } from 'node:buffer';
import {
  BACKSLASH,
  CLOSE_BRACE,
  CLOSE_BRACKET,
  COLON,
  COMMA,
  MAX_DEPTH,
  OPEN_BRACE,
  OPEN_BRACKET,
  QUOTE,
  ReadError,
  SPACE,
  skipSpace,
} from './bytes.js';

const isDigit = (byte = 0): boolean => byte >= 0x30 && byte <= 0x39;
const matchesAnyCharacter = (characters: string, byte = 0): boolean => characters.includes(String.fromCharCode(byte));

const CHARACTER_HINTS: Record<string, string> = {
  '\0': 'a NUL byte, as a crash or a full disk leaves',
  '\n': 'a line break',
  '\r': 'a line break',
  '\t': 'a tab',
  '/': '"/" (JSON has no comments)',
  "'": 'a single quote (JSON needs double quotes)',
  '<': '"<" (is this HTML, or a merge conflict?)',
  N: '"N" (JSON has no NaN or None; write null)',
};

function describeByte(byte: number): string {
  const character = String.fromCharCode(byte);
  if (byte >= 0x80) return 'a non-ASCII character';
  return CHARACTER_HINTS[character] ?? (byte < SPACE ? 'a control character' : JSON.stringify(character));
}

/** `byte` is undefined at the end of the input. */
export function createUnexpectedByteError(expected: string, byte: number | undefined, offset: number): ReadError {
  if (byte === undefined) {
    return new ReadError('truncated-file', `the file was cut short: expected ${expected}, found its end`, offset);
  }
  return new ReadError('invalid-json', `expected ${expected}, found ${describeByte(byte)}`, offset);
}

export function createTrailingCommaError(offset: number): ReadError {
  return new ReadError('invalid-json', 'expected another item after the comma, found none; remove the comma', offset);
}

function createEncodingError(found: string, offset: number): ReadError {
  return new ReadError('not-utf8', `expected UTF-8, found ${found}; save the file as UTF-8`, offset);
}

/** Detects UTF-16 from the first two bytes: a byte-order mark, or an ASCII character next to a zero byte. */
export function detectUtf16Error([first = 0, second]: Buffer): ReadError | undefined {
  return first >= 0xfe || ((first === 0) !== (second === 0) && second !== undefined)
    ? createEncodingError('UTF-16', 0)
    : undefined;
}

class SyntaxChecker {
  index = 0;

  constructor(
    private readonly bytes: Buffer,
    private readonly offset: number,
  ) {}

  parseValue(depth: number): void {
    const byte = this.peekByte();
    if (byte === OPEN_BRACE) this.parseContainer(CLOSE_BRACE, depth + 1);
    else if (byte === OPEN_BRACKET) this.parseContainer(CLOSE_BRACKET, depth + 1);
    else if (byte === QUOTE) this.parseString();
    else if (isDigit(byte) || matchesAnyCharacter('-', byte)) this.parseNumber();
    else this.parseLiteral(byte);
  }

  throwUnexpected(expected: string): never {
    throw createUnexpectedByteError(expected, this.bytes[this.index], this.offset + this.index);
  }

  private peekByte(): number | undefined {
    this.index = skipSpace(this.bytes, this.index);
    return this.bytes[this.index];
  }

  private acceptCharacter(characters: string): boolean {
    const taken = matchesAnyCharacter(characters, this.bytes[this.index]);
    if (taken) this.index++;
    return taken;
  }

  private parseContainer(closer: number, depth: number): void {
    if (depth > MAX_DEPTH) {
      throw new ReadError(
        'input-too-large',
        'expected at most 1,000 levels of nesting, found more',
        this.offset + this.index,
      );
    }
    this.index++;
    while (this.peekByte() !== closer) {
      if (closer === CLOSE_BRACE) this.parseKey();
      this.parseValue(depth);
      if (this.peekByte() === closer) break;
      if (this.peekByte() !== COMMA) this.throwUnexpected(`"," or "${String.fromCharCode(closer)}"`);
      const comma = this.index++;
      if (this.peekByte() === closer) throw createTrailingCommaError(this.offset + comma);
    }
    this.index++;
  }

  private parseKey(): void {
    if (this.peekByte() !== QUOTE) this.throwUnexpected('a field name in double quotes');
    this.parseString();
    if (this.peekByte() !== COLON) this.throwUnexpected('":"');
    this.index++;
  }

  private parseString(): void {
    this.index++;
    for (let byte = this.bytes[this.index]; byte !== QUOTE; byte = this.bytes[this.index]) {
      if (byte === undefined || byte < SPACE) this.throwUnexpected('a closing quote');
      this.index++;
      if (byte !== BACKSLASH || this.acceptCharacter('"\\/bfnrt')) continue;
      if (!this.acceptCharacter('u')) this.throwUnexpected('an escape such as \\n or \\\\');
      for (let digit = 0; digit < 4; digit++)
        if (!this.acceptCharacter('0123456789abcdefABCDEF')) this.throwUnexpected('a hex digit');
    }
    this.index++;
  }

  private parseNumber(): void {
    this.acceptCharacter('-');
    if (!this.acceptCharacter('0')) this.parseDigits();
    if (this.acceptCharacter('.')) this.parseDigits();
    if (!this.acceptCharacter('eE')) return;
    this.acceptCharacter('+-');
    this.parseDigits();
  }

  private parseDigits(): void {
    if (!isDigit(this.bytes[this.index])) this.throwUnexpected('a digit');
    while (isDigit(this.bytes[this.index])) this.index++;
  }

  private parseLiteral(first: number | undefined): void {
    const word =
      ['true', 'false', 'null'].find((each) => each.charCodeAt(0) === first) ?? this.throwUnexpected('a JSON value');
    for (const letter of word) if (!this.acceptCharacter(letter)) this.throwUnexpected(word);
  }
}

function findInvalidUtf8Offset(bytes: Buffer): number {
  const repaired = Buffer.from(bytes.toString());
  return bytes.findIndex((byte, index) => byte !== repaired[index]);
}

/**
 * Returns the first syntax or encoding error in the value `bytes[0, length)`, which starts at input `offset` and
 * nesting `depth`. `bytes` also holds the byte after the value, unless the input ends there.
 */
export function findSyntaxError(bytes: Buffer, length: number, offset: number, depth: number): ReadError | undefined {
  const checker = new SyntaxChecker(bytes, offset);
  try {
    checker.parseValue(depth);
    if (checker.index < length) checker.throwUnexpected('the end of the value');
  } catch (error) {
    if (error instanceof ReadError) return error;
    throw error;
  }
  const value = bytes.subarray(0, length);
  return isUtf8(value)
    ? undefined
    : createEncodingError('bytes of another encoding', offset + findInvalidUtf8Offset(value));
}
