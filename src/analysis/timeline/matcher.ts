// Matches text against timeline entries, for `timeline --grep`, `search` and the search of a page.
import { escapeRegExp } from '../../common/escape-regexp.js';
import { formatPayload } from '../../model/payload-text.js';
import { type Entry, formatBlockLine, splitEntryContent } from './entries.js';

/** JSON inside a text may hold a character as an escape: Python escapes all but ASCII, Go `<>&`, and PHP `/`. */
function buildEscapePattern(character: string): string {
  const cases = new Set([character, character.toLowerCase(), character.toUpperCase()]);
  const codes = [...cases].map((each) => each.charCodeAt(0).toString(16).padStart(4, '0'));
  return String.raw`(?:\\{0,4}${character}|\\{1,4}u(?:${codes.join('|')}))`;
}

/** Matches `text` in any case and spacing, both literally and JSON-escaped, because entries display both forms. */
export function compileGrepPattern(text: string): RegExp {
  const forms = new Set([text, JSON.stringify(text).slice(1, -1)]);
  const buildWhitespacePattern = (form: string): string =>
    // A page shows a JSON key without its quotes, so a closing quote may precede each colon.
    escapeRegExp(form)
      .replaceAll(':', String.raw`(?:\\{0,4}")?:`)
      .replace(/\s+/g, (_, offset: number, source: string) => {
        // Only indented JSON has a space after these marks.
        const least = /[:,{[]/.test(source.charAt(offset - 1)) || /^\s+\\[\]}]/.test(source.slice(offset)) ? 0 : 1;
        return String.raw`(?:\s|\\[nrt]){${least},200}`;
      });
  return new RegExp(
    [...forms].map((form) => buildWhitespacePattern(form).replace(/[^\0-~]|[<>&'/]/g, buildEscapePattern)).join('|'),
    'i',
  );
}

export interface EntryMatch {
  /** The whole field that contains the match. */
  text: string;
  index: number;
  length: number;
}

/** Returns the first match. The entry's content is already masked, so a search cannot confirm any part of a credential. */
export function findEntryMatch(entry: Entry, pattern: RegExp): EntryMatch | undefined {
  const { blocks, fields } = splitEntryContent(entry);
  const values = [
    ...(blocks.length > 0 ? [blocks.map((block) => formatBlockLine(block)).join('\n')] : []),
    ...fields.map(([, value]) => value),
    ...[entry.name, entry.status].filter((text) => text !== null),
  ];
  for (const value of values) {
    const text = formatPayload(value);
    const match = pattern.exec(text);
    if (match) return { text, index: match.index, length: match[0].length };
  }
  return undefined;
}
