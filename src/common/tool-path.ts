// The `tool:path` selectors of `diff --ignore` and `redact --keep`.
import { escapeRegExp } from './escape-regexp.js';

/** `path` is the keys that lead to a value in the tool's arguments or result, joined by dots. */
export type ToolPathMatcher = (tool: string, path: string) => boolean;

export const convertGlobToPattern = (text: string): string => text.split(/\*+/).map(escapeRegExp).join('.*');

/** A segment that is only `*` matches one segment. Within a segment, `*` also matches dots. */
const buildPathPattern = (path: string): string =>
  path
    .split('.')
    .map((segment) => (segment === '*' ? '[^.]*' : convertGlobToPattern(segment)))
    .join('\\.');

/**
 * Parses a `tool:path` selector, whose path also matches its descendants. Returns undefined if `text` is not a
 * selector.
 */
export function parseToolPath(text: string): ToolPathMatcher | undefined {
  // Both a tool name and a key may contain a colon, so each colon is a candidate separator.
  const candidates = [...text.matchAll(/:/g)].map(({ index }) => ({
    tools: new RegExp(`^${convertGlobToPattern(text.slice(0, index))}$`, 's'),
    paths: new RegExp(`^${buildPathPattern(text.slice(index + 1))}(\\..*)?$`, 's'),
  }));
  if (candidates.length === 0) return undefined;
  return (tool, path) => candidates.some(({ tools, paths }) => tools.test(tool) && paths.test(path));
}
