// Small recordings, written as briefly as a test allows.
import { readFileSync } from 'node:fs';
import { loadBytes } from '../../src/io/load.js';

export const START = Date.UTC(2026, 9, 1);

export const readJson = (path) => JSON.parse(readFileSync(path, 'utf8'));

export const createPrompt = (text = 'user: hi', more) => ({ type: 'prompt', model: 'm', prompt: text, ...more });
export const createToken = (text, index = 0, more) => ({ type: 'token', token: text, index, ...more });
export const createCompletionEvent = (response = 'ok', more) => ({
  type: 'completion',
  response,
  finishReason: 'stop',
  ...more,
});
export const createErrorEvent = (message = 'boom', more) => ({ type: 'error', message, ...more });
export const createToolCall = (toolName, input = {}, more) => ({
  type: 'tool-call',
  toolName,
  toolCallId: toolName,
  input,
  ...more,
});
export const createToolResult = (toolCallId, output = 'done', more) => ({
  type: 'tool-result',
  toolCallId,
  success: true,
  output,
  ...more,
});

/** One request that calls tools, given as [name, input, output], and their results. */
export function createToolTurn(text, ...calls) {
  return [
    createPrompt(text),
    ...calls.map(([name, input]) => createToolCall(name, input)),
    createCompletionEvent('', { finishReason: 'tool-call' }),
    ...calls.map(([name, , output]) => createToolResult(name, output)),
  ];
}

/** A session file. Events come 10 ms apart, unless one gives its offset as `at`. */
export function createSessionFile(events, { id = 's', startedAt = START, ...fields } = {}) {
  let offset = -10;
  const whole = events.map(({ at = offset + 10, ...event }, index) => {
    offset = at;
    return { id: `${id}-${index}`, sessionId: id, timestamp: startedAt + at, ...event };
  });
  return { version: '1', exportedAt: startedAt, session: { id, status: 'ended', startedAt, ...fields, events: whole } };
}

const [TEMPLATE] = readJson('fixtures/recorder/healthy-snapshot.json').records;

/** A real record, changed by `edit`. */
export function createRecord(edit = () => {}, fields = {}) {
  const copy = { ...structuredClone(TEMPLATE), ...fields };
  edit(copy);
  return copy;
}

export function loadDocument(document, options = {}) {
  const raw = typeof document === 'string' || Buffer.isBuffer(document);
  const bytes = Buffer.from(raw ? document : JSON.stringify(document, null, 2));
  return loadBytes(bytes, { profile: { steps: true }, ...options });
}

export const listProblemCodes = (document, options) => loadDocument(document, options).problems.map(({ code }) => code);
