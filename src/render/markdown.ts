import { formatCount } from '../common/text-format.js';

/** Maximum length of a GitHub comment. */
const MAX_CHARACTERS = 65_536;
const NOTICE_CHARACTERS = 200;

/**
 * Truncates to the length of a pull request comment and appends the omitted line count. Code fences must be indented
 * under a list item, so that the unindented notice closes an open fence.
 */
export function truncateToCommentLimit(lines: string[]): string[] {
  let length = 0;
  const end = lines.findIndex((line) => {
    length += line.length + 1;
    return length > MAX_CHARACTERS - NOTICE_CHARACTERS;
  });
  if (end === -1) return lines;
  const omittedLines = formatCount(lines.length - end, 'more line');
  return [
    ...lines.slice(0, end),
    '',
    `… ${omittedLines} left out to fit a pull request comment; \`--json\` has everything.`,
  ];
}
