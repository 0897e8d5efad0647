import { formatMatchAddress, type SearchMatch } from '../analysis/search.js';
import type { TextLayout } from './text-layout.js';
import { measureWidth } from './width.js';

/** In a terminal, the excerpt moves to its own line if fewer columns remain. */
const MIN_EXCERPT_COLUMNS = 40;
const INDENT = '  ';

/** Shortens the text around the match to fit `columns`, and highlights the match. */
function renderExcerpt(layout: TextLayout, { text, range: [start, end] }: SearchMatch, columns: number): string {
  const [before = '', match = '', after = ''] = [text.slice(0, start), text.slice(start, end), text.slice(end)].map(
    (part) => layout.escapeText(part),
  );
  const shownMatch = columns === Infinity ? match : layout.truncateText(match, columns);
  const contextColumns = columns - measureWidth(shownMatch);
  const beforeColumns = Math.max(contextColumns / 2, contextColumns - measureWidth(after));
  const characters = [...before];
  let shownBefore = before;
  while (shownBefore && measureWidth(shownBefore) > beforeColumns) {
    characters.shift();
    shownBefore = characters.length > 0 ? `…${characters.join('')}` : '';
  }
  const afterColumns = Math.min(contextColumns - measureWidth(shownBefore), measureWidth(after));
  return (
    shownBefore + layout.chalk.inverse(shownMatch) + (afterColumns > 0 ? layout.truncateText(after, afterColumns) : '')
  );
}

/** Outside a terminal, a match is always one line, so that grep and wc can process the output. */
export function renderSearchMatch(layout: TextLayout, match: SearchMatch): string[] {
  const { request, type, name } = match;
  const address = layout.escapeText(formatMatchAddress(match));
  const showsName = name !== null && type !== 'prompt' && type !== 'response';
  const step = [request !== null && `request ${request}`, type, showsName && layout.flattenText(name)]
    .filter(Boolean)
    .join(' ');
  const heading = `${layout.chalk.bold(address)}  ${layout.chalk.cyan(step)}`;
  const columns = layout.onTerminal ? layout.width - measureWidth(`${address}  ${step}  `) : Infinity;
  if (columns >= MIN_EXCERPT_COLUMNS) return [`${heading}  ${renderExcerpt(layout, match, columns)}`];
  return [heading, INDENT + renderExcerpt(layout, match, layout.width - INDENT.length)];
}
