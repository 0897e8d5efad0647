// Streams JSON, because a report with many requests can exceed V8's maximum string length.
import type { TextLayout } from './text-layout.js';

const BATCH = 500;
const LIST_END = '\n  ]';

const isLong = (value: unknown): value is unknown[] => Array.isArray(value) && value.length > BATCH;

/** Yields the output of `layout.formatJson` and a newline, with long top-level arrays split into chunks. */
export function* streamJsonChunks(layout: TextLayout, report: object): Generator<string> {
  if (!Object.values(report).some(isLong)) return yield `${layout.formatJson(report)}\n`;
  const serializeMember = (key: string, value: unknown): string => layout.formatJson({ [key]: value }).slice(1, -2);
  let separator = '{';
  for (const [key, value] of Object.entries(report)) {
    if (value === undefined) continue;
    if (isLong(value)) {
      const opening = serializeMember(key, []).slice(0, -1);
      for (let start = 0; start < value.length; start += BATCH) {
        const items = serializeMember(key, value.slice(start, start + BATCH)).slice(opening.length, -LIST_END.length);
        yield (start === 0 ? separator + opening : ',') + items;
      }
      yield LIST_END;
    } else yield separator + serializeMember(key, value);
    separator = ',';
  }
  yield '\n}\n';
}
