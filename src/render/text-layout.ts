import type { ChalkInstance } from 'chalk';
import { stringifyWithBigInts } from '../common/exact-json.js';
import { escapeControlCharacters, escapeJsonText } from './escape.js';
import { fitLine, fitParts } from './fit.js';
import { measureWidth, truncateToWidth, wrapText } from './width.js';

/** Extra code units read for a preview, because collapsing whitespace shortens the text. */
const PREVIEW_UNITS = 600;

/** The output's width and colours, with methods that make recorded text safe to print. */
export class TextLayout {
  /** True once any text has been truncated. The report then prints a note. */
  shortened = false;

  constructor(
    readonly chalk: ChalkInstance,
    readonly width: number,
    readonly onTerminal = false,
  ) {}

  escapeText(text: string): string {
    return escapeControlCharacters(text);
  }

  /** Escapes recorded text and collapses whitespace, giving one line. */
  flattenText(text: string): string {
    return escapeControlCharacters(text.replace(/\s{2,}|[^\S ]/g, ' ').trim());
  }

  /** Applies `flattenText` to a prefix of `text` that is long enough for one line. */
  formatPreview(text: string): string {
    const end = PREVIEW_UNITS + this.width;
    return text.length <= end
      ? this.flattenText(text)
      : `${this.flattenText(text.slice(0, end).replace(/[\ud800-\udbff]$/, ''))} …`;
  }

  /** Truncates text that is already escaped. */
  truncateText(text: string, columns = this.width): string {
    const shown = truncateToWidth(text, Math.max(1, columns));
    this.shortened ||= shown !== text;
    return shown;
  }

  /** Removes leading directories first, because the last segments distinguish paths. */
  shortenPath(path: string, columns: number): string {
    const parts = this.escapeText(path).split('/');
    const segmentCount = parts.length;
    while (parts.length > 1 && measureWidth(parts.join('/')) + (parts.length < segmentCount ? 2 : 0) > columns)
      parts.shift();
    this.shortened ||= parts.length < segmentCount;
    return (parts.length < segmentCount ? '…/' : '') + parts.join('/');
  }

  /** Wraps escaped text. Continuation lines are indented by `hanging` additional spaces. */
  renderParagraph(text: string, indent = 0, hanging = 0): string[] {
    const lines = wrapText(text, Math.max(10, this.width - indent - hanging));
    return lines.map((line, index) => ' '.repeat(indent + (index > 0 ? hanging : 0)) + line);
  }

  /** Word-wraps in a terminal. In a log, prints one line so that grep matches it. */
  renderLine(text: string, applyStyle = (line: string): string => line): string[] {
    return (this.onTerminal ? fitLine(text, this.width) : [text]).map((line) => applyStyle(line));
  }

  /** Like `renderLine`, but never splits a field, such as a file location. */
  renderFields(...fields: string[]): string[] {
    return fitParts(fields, this.onTerminal ? this.width : Infinity, '  ');
  }

  /** Prints a file name as a heading, without hard wrapping, so it can be copied as one string. */
  renderFileHeading(file: string, indent = 0): string[] {
    return this.onTerminal
      ? [' '.repeat(indent) + this.escapeText(file)]
      : this.renderParagraph(this.escapeText(file), indent);
  }

  renderNote(text: string): string[] {
    return this.renderParagraph(text).map((line) => this.chalk.dim(line));
  }

  /** Recorded text in full, with its own line breaks. */
  renderBlock(text: string, indent: number): string[] {
    return text
      .split(/\r?\n/)
      .flatMap((line) => this.renderParagraph(escapeControlCharacters(line.replaceAll('\t', '    ')), indent));
  }

  formatJson(value: unknown, indent = 2): string {
    return escapeJsonText(stringifyWithBigInts(value, indent));
  }
}

/** Joins the sections that have any lines, with a blank line between them. */
export function joinSections(...all: string[][]): string[] {
  return all.filter((lines) => lines.length > 0).flatMap((lines, index) => (index > 0 ? ['', ...lines] : lines));
}
