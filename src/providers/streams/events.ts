// Splits a streamed response body into its JSON events, and defines what assembles them.
import { createParser } from 'eventsource-parser';
import { isObject, type JsonObject } from '../../common/collections.js';
import { parseIfJson } from '../../json/embedded.js';
import { findNextValue, findValueEnd } from '../../json/scanner.js';

export interface BodyChunk {
  /** Milliseconds since the request started. */
  offsetMs: number;
  bytes: Buffer;
}

export interface StreamEvent {
  offsetMs: number;
  data: JsonObject;
}

/** Builds, from the events of a stream, the body that the API would have sent without streaming. */
export interface StreamAssembler {
  /** Returns the response text that `event` adds, '' if it adds other output, and undefined if it adds none. */
  addEvent(event: JsonObject): string | undefined;
  buildBody(): JsonObject;
}

export const toObject = (value: unknown): JsonObject => (isObject(value) ? value : {});
export const toText = (value: unknown): string => (typeof value === 'string' ? value : '');

/** Skips each event whose data is not a JSON object, such as `[DONE]` or a truncated last event. */
export function parseServerSentEvents(chunks: BodyChunk[]): StreamEvent[] {
  const events: StreamEvent[] = [];
  const decoder = new TextDecoder();
  let offsetMs = 0;
  const parser = createParser({
    onEvent(event) {
      const data = parseIfJson(event.data);
      if (isObject(data)) events.push({ offsetMs, data });
    },
  });
  for (const chunk of chunks) {
    offsetMs = chunk.offsetMs;
    parser.feed(decoder.decode(chunk.bytes, { stream: true }));
  }
  // Some servers omit the blank line after the last event.
  parser.feed('\n\n');
  return events;
}

/** For Gemini's stream without `alt=sse`. Returns the complete elements, even if the array is truncated. */
export function parseArrayElements(chunks: BodyChunk[], body: Buffer): StreamEvent[] {
  const events: StreamEvent[] = [];
  let [chunkCount, chunkEnd] = [0, 0];
  for (let start = body.indexOf('{'); start !== -1 && start < body.length; ) {
    const end = findValueEnd(body, start);
    const data = end > start && parseIfJson(body.toString('utf8', start, end));
    if (!isObject(data)) break;
    while (chunkEnd < end) chunkEnd += (chunks[chunkCount++] as BodyChunk).bytes.length;
    events.push({ offsetMs: (chunks[chunkCount - 1] as BodyChunk).offsetMs, data });
    start = findNextValue(body, end);
  }
  return events;
}
