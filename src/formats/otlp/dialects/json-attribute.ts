// Field readers for dialects that store a whole request or response as JSON in one attribute.
import { memoizeLast } from '../../../common/collections.js';
import { parseIfJson } from '../../../json/embedded.js';
import type { Span } from '../span.js';

/**
 * Returns a function that creates a reader for the value at a dotted `path` in the first of the attributes `keys`. The
 * readers share one parse. They return undefined for null, and for any path into truncated JSON.
 */
export function createJsonSelector(...keys: string[]): (path?: string) => (span: Span) => unknown {
  const parseAttribute = memoizeLast(parseIfJson);
  return (path) => {
    const segments = path?.split('.') ?? [];
    return (span) => {
      let value = parseAttribute(span.get(keys));
      for (const segment of segments)
        value = typeof value === 'object' && value !== null ? (value as Record<string, unknown>)[segment] : undefined;
      return value ?? undefined;
    };
  };
}
