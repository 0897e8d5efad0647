import { escapeCiCommands, escapeControlCharacters } from './escape.js';

const encodePercent = (character: string): string =>
  `%${character.charCodeAt(0).toString(16).toUpperCase().padStart(2, '0')}`;

/** A GitHub Actions workflow command that makes an annotation. Line breaks are encoded, for the runner to restore. */
export function formatAnnotation(
  level: 'error' | 'warning' | 'notice',
  properties: Record<string, string | number>,
  message: string,
): string {
  const encodeText = (text: string, special: RegExp): string =>
    escapeCiCommands(escapeControlCharacters(text.replace(special, encodePercent)));
  const listed = Object.entries(properties).map(
    ([name, value]) => `${name}=${encodeText(String(value), /[%\r\n:,]/g)}`,
  );
  return `::${level} ${listed.join(',')}::${encodeText(message, /[%\r\n]/g)}`;
}

/** GitHub shows only this many errors, and as many warnings, for one step. */
export const SHOWN_ANNOTATIONS = 10;
