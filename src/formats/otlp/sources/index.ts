// The locations of content that any dialect may use in place of its own attributes.
import type { SpanFields, SpanRole } from '../dialects/dialect.js';
import type { Span } from '../span.js';
import { readBodyFields } from './body-attributes.js';
import { readEventFields } from './events.js';

/** Returns the fields of each source, in order of precedence. */
export function readFallbackFields(span: Span, role: SpanRole): SpanFields[] {
  return role === 'request' || role === 'tool' ? [readEventFields(span, role), readBodyFields(span, role)] : [];
}
