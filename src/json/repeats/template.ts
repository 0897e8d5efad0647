// Matches objects that have the bytes of an earlier, valid one, except for a few scalar values, without parsing them.
import { hashBytes } from '../../common/hash.js';
import { BACKSLASH, CLOSE_BRACE, QUOTE, SPACE, skipSpace } from '../bytes.js';
import { parseJson, tryParseJson } from '../parse.js';
import { findNextValue, findStringEnd, findValueEnd } from '../scanner.js';

/**
 * A member whose value may differ from the template's, and what is read from it:
 * - `integer`: the value of a non-negative integer of at most `MAX_INTEGER_DIGITS` digits
 * - `hash`: `hashBytes` of an ASCII string without escapes
 * - `length`: the length of any string
 * - `text`: any string
 */
export type Hole = readonly [key: string, kind: 'integer' | 'hash' | 'length' | 'text'];

export const MAX_INTEGER_DIGITS = 15;
const ZERO = 0x30;
const NO_MATCH = -1;

/** A hole, with the literal bytes before it. */
interface TemplatePart {
  literalStart: number;
  literalLength: number;
  /** Undefined for the last part, which is only a literal. */
  kind: Hole[1] | undefined;
  /** The index of the hole in `numbers` or `texts`. */
  slot: number;
  /** The range of the last string in a `text` hole. */
  valueStart: number;
  valueLength: number;
}

function createPart(literalStart: number, literalEnd: number, kind: TemplatePart['kind'], slot: number): TemplatePart {
  return { literalStart, literalLength: literalEnd - literalStart, kind, slot, valueStart: 0, valueLength: 0 };
}

/** Compares eight bytes at a time. Valid JSON never has the bytes of a zero, and those of a NaN only compare unequal. */
function isRepeatedRange(view: DataView, earlier: number, start: number, length: number): boolean {
  if (length < 8) {
    for (let offset = 0; offset < length; offset++)
      if (view.getUint8(earlier + offset) !== view.getUint8(start + offset)) return false;
    return true;
  }
  const last = length - 8;
  for (let offset = 0; offset < last; offset += 8)
    if (view.getFloat64(earlier + offset, true) !== view.getFloat64(start + offset, true)) return false;
  return view.getFloat64(earlier + last, true) === view.getFloat64(start + last, true);
}

/** Whether any byte of `word` is a quote, a backslash, a control character or not ASCII. */
function hasSpecialByte(word: number): boolean {
  const quotes = word ^ 0x22222222;
  const backslashes = word ^ 0x5c5c5c5c;
  return (
    ((word | ((word - 0x20202020) | 0) | ((quotes - 0x01010101) | 0) | ((backslashes - 0x01010101) | 0)) &
      0x80808080) !==
    0
  );
}

export class Template {
  /** The values of the last match, by the index of their hole. A member that the template lacks has none. */
  readonly numbers: Float64Array;
  readonly texts: (string | undefined)[];
  /** The end of the last match. The next one must begin here, with its separator. */
  end = 0;
  private start = 0;
  private readonly view: DataView;
  /** By the hash of their bytes. */
  private readonly plainStrings = new Map<number, { start: number; text: string }>();

  private constructor(
    private readonly bytes: Buffer,
    private readonly parts: TemplatePart[],
    holeCount: number,
  ) {
    this.view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
    this.numbers = new Float64Array(holeCount);
    this.texts = Array.from({ length: holeCount });
  }

  /**
   * Builds the template of `item`, which was parsed from `bytes`. `start` is the end of the item before it. Returns
   * undefined if a key is repeated, or if the value in a hole is not of the hole's kind.
   */
  static learn(bytes: Buffer, start: number, item: object, holes: readonly Hole[]): Template | undefined {
    const parts: TemplatePart[] = [];
    let literalStart = start;
    let memberCount = 0;
    let index = skipSpace(bytes, findNextValue(bytes, start) + 1);
    for (; bytes[index] !== CLOSE_BRACE; memberCount++) {
      const keyEnd = findValueEnd(bytes, index);
      const key = bytes.toString('latin1', index + 1, keyEnd - 1);
      const valueStart = skipSpace(bytes, skipSpace(bytes, keyEnd) + 1);
      const valueEnd = findValueEnd(bytes, valueStart);
      const slot = holes.findIndex((hole) => hole[0] === key);
      if (slot !== -1) {
        parts.push(createPart(literalStart, valueStart, holes[slot]?.[1], slot));
        literalStart = valueEnd;
      }
      index = findNextValue(bytes, valueEnd);
    }
    if (memberCount !== Object.keys(item).length || parts.length !== holes.filter(([key]) => key in item).length)
      return undefined;
    parts.push(createPart(literalStart, index + 1, undefined, 0));
    const template = new Template(bytes, parts, holes.length);
    template.end = start;
    return template.matchNext() ? template : undefined;
  }

  /** If the next item matches, reads its holes and advances `end`. */
  matchNext(): boolean {
    const { parts, view } = this;
    const byteCount = this.bytes.length;
    let index = this.end;
    for (let position = 0; position < parts.length; position++) {
      const part = parts[position] as TemplatePart;
      const { literalLength, kind } = part;
      if (index + literalLength >= byteCount || !isRepeatedRange(view, part.literalStart, index, literalLength))
        return false;
      index += literalLength;
      if (kind === 'integer') index = this.readInteger(part, index);
      else if (kind !== undefined) index = this.readString(part, index);
      if (index === NO_MATCH) return false;
    }
    this.start = this.end;
    this.end = index;
    return true;
  }

  /** Parses the last match in full. */
  parseMatch(): unknown {
    return parseJson(this.bytes.subarray(findNextValue(this.bytes, this.start), this.end));
  }

  /** A fraction, an exponent or further digits fail to match the next literal. */
  private readInteger(part: TemplatePart, start: number): number {
    const { bytes } = this;
    const limit = Math.min(bytes.length, start + (bytes[start] === ZERO ? 1 : MAX_INTEGER_DIGITS));
    let value = 0;
    let index = start;
    for (; index < limit; index++) {
      const digit = (bytes[index] as number) - ZERO;
      if (digit < 0 || digit > 9) break;
      value = value * 10 + digit;
    }
    this.numbers[part.slot] = value;
    return index > start ? index : NO_MATCH;
  }

  private readString(part: TemplatePart, start: number): number {
    const { bytes, view } = this;
    const { kind, valueLength } = part;
    const byteCount = bytes.length;
    if (
      valueLength > 0 &&
      start + valueLength <= byteCount &&
      isRepeatedRange(view, part.valueStart, start, valueLength)
    )
      return start + valueLength;
    if (bytes[start] !== QUOTE) return NO_MATCH;
    let end = start + 1;
    while (end + 4 <= byteCount && !hasSpecialByte(view.getInt32(end, true))) end += 4;
    for (; end < byteCount; end++) {
      const byte = bytes[end] as number;
      if (byte === QUOTE || byte === BACKSLASH || byte < SPACE || byte >= 0x80) break;
    }
    if (end === byteCount) return NO_MATCH;
    if (bytes[end] !== QUOTE) return kind === 'hash' ? NO_MATCH : this.decodeString(part, start);
    if (kind === 'text') return this.internString(part, start, end + 1);
    this.numbers[part.slot] = kind === 'hash' ? hashBytes(view, start + 1, end) : end - start - 1;
    return end + 1;
  }

  /** Interleaved streams alternate among a few ids, which are decoded once. */
  private internString(part: TemplatePart, start: number, end: number): number {
    const key = hashBytes(this.view, start, end) & 0x3fffffff;
    let known = this.plainStrings.get(key);
    if (known?.text.length !== end - start - 2 || !isRepeatedRange(this.view, known.start, start, end - start)) {
      known = { start, text: this.bytes.toString('latin1', start + 1, end - 1) };
      this.plainStrings.set(key, known);
    }
    return this.setText(part, known.text, start, end);
  }

  private decodeString(part: TemplatePart, start: number): number {
    const end = findStringEnd(this.bytes, start + 1) + 1;
    if (end >= this.bytes.length) return NO_MATCH;
    const plain = this.bytes.toString(undefined, start + 1, end - 1);
    // The quick decoder replaces invalid UTF-8, and knows no escapes.
    // biome-ignore lint/suspicious/noControlCharactersInRegex: JSON forbids these characters in a string.
    const text = /[\0-\x1f\\\ufffd]/.test(plain) ? tryParseJson(this.bytes.subarray(start, end), 0) : plain;
    return typeof text === 'string' ? this.setText(part, text, start, end) : NO_MATCH;
  }

  private setText(part: TemplatePart, text: string, start: number, end: number): number {
    this.numbers[part.slot] = text.length;
    this.texts[part.slot] = text;
    part.valueStart = start;
    part.valueLength = part.kind === 'text' ? end - start : 0;
    return end;
  }
}
