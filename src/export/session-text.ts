import type { JsonObject } from '../common/collections.js';
import { stringifyWithBigInts } from '../common/exact-json.js';
import type { OpenRecording } from '../model/recording.js';
import type { Redactor } from '../redact/document-text.js';
import { iterateSessionEvents } from './session-writer.js';

const EVENTS_POINTER = '/session/events';

/** Streams `run` as the text of a session file, with one event per line. The output is deterministic. */
export async function* streamSessionText(run: OpenRecording, redactor: Redactor): AsyncGenerator<string> {
  // A session requires times, and holds 0 for an unknown one.
  const { id, label, status, startedAt = 0, endedAt = 0 } = run.session ?? {};
  const session: JsonObject = { id, ...(label !== undefined && { label }), status, startedAt };
  if (status !== 'recording') session.endedAt = endedAt;
  const head = redactor.redactHead({ version: '1', exportedAt: endedAt, session: { ...session, events: [] } });
  const text = JSON.stringify(head, null, 2);
  const eventsOffset = text.lastIndexOf('[]') + 1;
  yield text.slice(0, eventsOffset);
  let index = 0;
  for await (const events of iterateSessionEvents(run))
    for (const event of events) {
      const line = stringifyWithBigInts(redactor.redactItem(event, { list: EVENTS_POINTER, index }, 'session'));
      yield `${index++ > 0 ? ',' : ''}\n      ${line}`;
    }
  yield `\n    ${text.slice(eventsOffset)}\n`;
}
