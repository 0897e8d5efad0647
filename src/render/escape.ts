// Escapes recorded text and file names for each output format.

/** Control characters, bidirectional controls, line separators and halves of surrogate pairs. */
export const UNSAFE = /[\p{Cc}\p{Cs}\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ufffe\uffff]/gu;
const NAMED: Record<string, string> = { '\n': '\\n', '\r': '\\r', '\t': '\\t' };

const toUnicodeEscape = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;

export const isPlainAscii = (text: string): boolean => !/[^ -~]/.test(text);

/** CI runners execute `##[…]` and `##vso[…]` commands anywhere in a line. */
const escapeBracketCommands = (text: string): string =>
  text.includes('##') ? text.replace(/##(vso)?\[/g, '##$1\\[') : text;

export function escapeControlCharacters(text: string): string {
  return escapeBracketCommands(
    isPlainAscii(text) ? text : text.replace(UNSAFE, (character) => NAMED[character] ?? toUnicodeEscape(character)),
  );
}

/**
 * Escapes complete lines, where concatenated parts may form a CI command. A leading `::` is one too, even after spaces.
 */
export function escapeCiCommands(text: string): string {
  return escapeBracketCommands(text.includes('::') ? text.replace(/^([^\S\n]*)::/gm, '$1:\\:') : text);
}

/** Escapes what JSON.stringify leaves raw. The value stays the same. */
export function escapeJsonText(json: string): string {
  const escaped = json.replace(/[\u007f-\u009f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]/g, toUnicodeEscape);
  return escaped.includes('##') ? escaped.replace(/##(vso)?\[/g, '#\\u0023$1[') : escaped;
}

export function escapeXml(text: string): string {
  return escapeCiCommands(escapeControlCharacters(text)).replace(
    /[&<>"']/g,
    (character) => `&#${character.charCodeAt(0)};`,
  );
}

/** A code span, in which nothing is markup, a link or a mention. */
export function formatMarkdownCode(text: string, inTable = false): string {
  const fence = '`'.repeat((text.match(/`+/g) ?? []).reduce((longest, run) => Math.max(longest, run.length), 0) + 1);
  const pad = /^[` ]|[` ]$|^$/.test(text) ? ' ' : '';
  const safe = escapeControlCharacters(text);
  // Markdown splits table cells at `|` before it parses code spans, and a preceding backslash would cancel the escape.
  return fence + pad + (inTable ? safe.replace(/(\\*)\|/g, '$1$1\\|') : safe) + pad + fence;
}

/** Wraps each word that could be markup, a link or a mention in a code span. */
export function escapeMarkdownText(text: string): string {
  return text.replace(/\S+/g, (word) => (/^\(?[A-Za-z\d]+[),.:]*$/.test(word) ? word : formatMarkdownCode(word)));
}

/** As in RFC 4180. A leading apostrophe stops a spreadsheet from running text as a formula. */
export function formatCsvLine(cells: (string | number | null | undefined)[]): string {
  const formatCell = (value: (typeof cells)[number]): string => {
    if (typeof value !== 'string') return String(value ?? '');
    const text = escapeCiCommands(escapeControlCharacters(value)).replace(/^(?=\s*[=+\-@])/, "'");
    return /[",;]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
  };
  return `${cells.map(formatCell).join(',')}\r\n`;
}
