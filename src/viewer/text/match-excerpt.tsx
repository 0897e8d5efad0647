// Shows a match that spans elements which are highlighted separately, such as a JSON key and its value.
import type { VNode } from 'preact';
import { useContext, useMemo } from 'preact/hooks';
import { formatSearchedLine, type ReadPart } from '../../html/text/read.js';
import { formatPayload } from '../../model/payload-text.js';
import { Marked, Query } from './marked.js';

const CONTEXT_LENGTH = 40;

function hasMatchingKeyOrLeaf(value: unknown, pattern: RegExp): boolean {
  const pending = [value];
  for (const item of pending) {
    if (typeof item === 'object' && item !== null) for (const entry of Object.entries(item)) pending.push(...entry);
    else if (pattern.test(formatPayload(item))) return true;
  }
  return false;
}

/** `parsedValue` is the value of `part` as it is displayed. */
export function MatchExcerpt({ part, parsedValue }: { part: ReadPart; parsedValue: unknown }): VNode | null {
  const pattern = useContext(Query);
  const excerpt = useMemo(() => {
    if (!pattern) return undefined;
    const line = formatSearchedLine(part);
    const match = pattern.exec(line);
    if (!match || pattern.test(part.title ?? '') || hasMatchingKeyOrLeaf(parsedValue, pattern)) return undefined;
    return line.slice(Math.max(0, match.index - CONTEXT_LENGTH), match.index + match[0].length + CONTEXT_LENGTH);
  }, [part, pattern]);
  if (!excerpt) return null;
  return (
    <p class="text match-excerpt">
      <span class="muted">Match: </span>
      <Marked text={excerpt} />
    </p>
  );
}
