export function formatCount(count: number, noun: string, pluralNoun = `${noun}s`): string {
  return `${formatInteger(count)} ${count === 1 ? noun : pluralNoun}`;
}

/** Formats 1234567 as 1,234,567, without the start-up cost of Intl. */
export function formatInteger(count: number): string {
  return String(Math.round(count)).replace(/\B(?=(\d{3})+$)/g, ',');
}

export function countLines(text: string): number {
  let count = 1;
  for (let index = text.indexOf('\n'); index !== -1; index = text.indexOf('\n', index + 1)) count++;
  return count;
}

/** Suffix for a report's last line, if `pathCount` input paths could not be read. */
export function formatUnreadPaths(pathCount: number): string {
  return pathCount > 0 ? `; ${formatCount(pathCount, 'path')} could not be read` : '';
}
