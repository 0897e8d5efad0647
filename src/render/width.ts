import { isPlainAscii } from './escape.js';

/** Printable ASCII and the symbols used in reports. Each is one column wide. */
const NARROW = /^[ -~\u00a0-\u00ac\u00af-\u024f…→←≤✓✗░█-▏│]*$/;
const COLOUR = new RegExp(`${String.fromCharCode(27)}\\[\\d+m`, 'g');

let segmenter: Intl.Segmenter | undefined;
let measure: ((text: string) => number) | undefined;
const widths = new Map<string, number>();

function measureGrapheme(grapheme: string): number {
  let width = widths.get(grapheme);
  if (width === undefined) {
    // Loaded lazily: initializing its emoji tables takes longer than processing a small file.
    measure ??= (require('string-width') as typeof import('string-width')).default;
    width = measure(grapheme);
    widths.set(grapheme, width);
  }
  return width;
}

/** Han, kana, Hangul syllables, Greek and Cyrillic never join a neighbour unless a mark follows. */
const UNJOINED =
  /^[ -~\u00a0-\u024f\u0370-\u0482\u2010-\u2027\u2190-\u2193\u3001-\u3029\u3041-\u3096\u30a0-\u30ff\u4e00-\u9fff\uac00-\ud7a3\uff01-\uff5e]*$/;

function splitGraphemes(text: string): Iterable<string> {
  if (UNJOINED.test(text)) return text;
  segmenter ??= new Intl.Segmenter();
  return Array.from(segmenter.segment(text), ({ segment }) => segment);
}

/** `Intl.Segmenter` is quadratic in the text length, so its input is limited to this many code units per column. */
const UNITS_PER_COLUMN = 4;
const MAX_GRAPHEME_LENGTH = 32;

/** Returns the longest prefix of `text` that fits in `columns` and ends at a grapheme boundary, and its width. */
export function takeFittingPrefix(text: string, columns: number): { text: string; width: number } {
  if (NARROW.test(text.slice(0, columns + 1)))
    return { text: text.slice(0, columns), width: Math.min(text.length, columns) };
  const window = text.slice(0, columns * UNITS_PER_COLUMN + MAX_GRAPHEME_LENGTH);
  let length = 0;
  let width = 0;
  for (const grapheme of splitGraphemes(window)) {
    const next = width + (isPlainAscii(grapheme) ? 1 : measureGrapheme(grapheme));
    const cutByWindow = length > 0 && length + grapheme.length === window.length && window.length < text.length;
    if (next > columns || cutByWindow) break;
    length += grapheme.length;
    width = next;
  }
  return { text: text.slice(0, length), width };
}

export function measureWidth(text: string): number {
  const plain = text.replace(COLOUR, '');
  return takeFittingPrefix(plain, 2 * plain.length).width;
}

export function truncateToWidth(text: string, columns: number): string {
  return takeFittingPrefix(text, columns).text.length === text.length
    ? text
    : `${takeFittingPrefix(text, Math.max(0, columns - 1)).text}…`;
}

/** Breaks a line at spaces where it can. */
export function wrapText(line: string, columns: number): string[] {
  const lines: string[] = [];
  let rest = line;
  for (
    let { text } = takeFittingPrefix(rest, columns);
    text.length < rest.length;
    { text } = takeFittingPrefix(rest, columns)
  ) {
    const space = rest[text.length] === ' ' ? text.length : text.lastIndexOf(' ');
    const atSpace = space > text.length / 3;
    const length = atSpace ? space : Math.max(1, text.length);
    lines.push(rest.slice(0, length));
    rest = rest.slice(length + Number(atSpace));
  }
  return [...lines, rest];
}
