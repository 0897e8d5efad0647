import { chatFormat } from './chat/index.js';
import type { Format } from './format.js';
import { traceFormat } from './otlp/index.js';
import { recordsFormat } from './records/index.js';
import { sessionFormat } from './session/index.js';

/** The first format that matches a document is used. */
export const FORMATS: Format[] = [traceFormat, chatFormat, sessionFormat, recordsFormat];

export function findListFormat(pointer: string): Format | undefined {
  return FORMATS.find(({ lists }) => lists.includes(pointer));
}
