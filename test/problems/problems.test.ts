import { describe, expect, test } from 'vitest';
import { FLIGHT_LIMITS } from '../../src/generated/facts.js';
import {
  createCompletionEvent,
  createPrompt,
  createRecord,
  createSessionFile,
  createToken,
  createToolCall,
  createToolResult,
  listProblemCodes,
  loadDocument,
  readJson,
} from '../support/recordings.js';

const createValidSession = () => createSessionFile([createPrompt(), createCompletionEvent()]);

function createEditedSession(edit) {
  const file = createValidSession();
  edit(file.session.events, file.session, file);
  return file;
}

describe('one fault gives one problem', () => {
  test.each([
    ['empty-file', ' \n', 'found an empty file'],
    ['not-utf8', Buffer.from(`\ufeff${JSON.stringify(createValidSession())}`, 'utf16le'), 'UTF-16'],
    [
      'not-utf8',
      Buffer.from(JSON.stringify(createSessionFile([createPrompt('café')])), 'latin1'),
      'save the file as UTF-8',
    ],
    ['invalid-json', JSON.stringify(createValidSession()).replace('}]', '},]'), 'remove the comma'],
    ['invalid-json', `// note\n${JSON.stringify(createValidSession())}`, 'JSON has no comments'],
    ['invalid-json', JSON.stringify(createValidSession()).repeat(2), 'a second document'],
    [
      'invalid-json',
      JSON.stringify(createValidSession()).replace('"events"', '"events":[],"events"'),
      'found it twice',
    ],
    ['truncated-file', JSON.stringify(createValidSession()).slice(0, -20), 'cut short'],
    [
      'unknown-document',
      { name: 'a package' },
      'expected a session file, flight records, an OTLP trace or a list of chat messages',
    ],
    ['missing-envelope', createValidSession().session, 'serializeSession()'],
    ['unsupported-version', { version: '2', exportedAt: 1, session: { events: [7] } }, 'newer flight'],
    [
      'unsupported-version',
      [createRecord((each) => Object.assign(each, { schemaVersion: 2, outcome: 7 }))],
      'newer flight',
    ],
    ['missing-field', createEditedSession(([event]) => delete event.timestamp), '"timestamp"'],
    ['missing-field', JSON.stringify(createValidSession()).replace('"timestamp"', '"timeStamp"'), 'rename it'],
    ['wrong-type', createEditedSession(([event]) => (event.timestamp = '12')), 'remove the quotes'],
    ['wrong-type', createEditedSession((events) => events.push(null)), 'found null'],
    [
      'invalid-value',
      createEditedSession((events) => (events[1].finishReason = 'tool_call')),
      'did you mean "tool-call"?',
    ],
    ['invalid-value', createEditedSession(([event]) => (event.timestamp = 1.7e18)), 'nanoseconds'],
    [
      'unknown-event-type',
      createEditedSession((events) => (events[1].type = 'tool_result')),
      'did you mean "tool-result"?',
    ],
    ['duplicate-id', createEditedSession((events) => (events[1].id = events[0].id)), '/session/events/0'],
    ['duplicate-id', [createRecord(), createRecord()], 'an id of its own'],
    ['session-id-mismatch', createEditedSession((events) => (events[1].sessionId = 'other')), 'found another'],
    ['session-id-mismatch', createEditedSession((_, session) => (session.id = 'other')), "all of the session's events"],
    ['unsupported-version', { ...createValidSession(), version: '1.0' }, 'write "1"'],
    [
      'unknown-document',
      createValidSession()
        .session.events.map((event) => JSON.stringify(event))
        .join('\n'),
      'another kind',
    ],
    ['incomplete-event', createSessionFile([createToolCall('t'), createToolResult(undefined)]), '"toolCallId"'],
    [
      'unknown-field',
      createEditedSession((events) => events.map((event) => (event.spanID = 'a'))),
      'did you mean "spanId"?',
    ],
    [
      'incomplete-event',
      createSessionFile([
        { type: 'prompt', prompt: 'a' },
        { type: 'prompt', prompt: 'b' },
      ]),
      '"model"',
    ],
    ['session-not-ended', createEditedSession((_, session) => (session.status = 'recording')), 'endSession()'],
    [
      'time-goes-backwards',
      createSessionFile([createPrompt('a', { at: 50 }), createCompletionEvent('b', { at: 20 })]),
      '30 ms earlier',
    ],
    [
      'totals-mismatch',
      createSessionFile([{ type: 'session-ended', durationMs: 0, totalEvents: 5, totalTokens: 9 }]),
      'lost or edited',
    ],
    [
      'orphan-event',
      createSessionFile([createToken('a'), createToken('b', 1), createCompletionEvent()]),
      'an open prompt',
    ],
    ['orphan-event', createSessionFile([createToolResult('t')]), 'an open tool call'],
    [
      'ambiguous-pairing',
      createSessionFile([createPrompt('a'), createPrompt('b'), createCompletionEvent(), createCompletionEvent()]),
      'found 2',
    ],
  ])('%s (%#)', (code, document, words) => {
    expect(loadDocument(document).problems).toMatchObject([{ code, message: expect.stringContaining(words) }]);
  });
});

test('what the SDK writes in ordinary use is valid', () => {
  const events = [
    createPrompt('a', {
      temperature: null,
      systemPrompt: [{ type: 'text', text: 'b' }],
      parentSpanId: 'nowhere',
      at: 0.5,
    }),
    createToken('\ud83d', 0, { parentSpanId: 'nowhere', at: 0.5 }),
    createToolCall('t', '{"broken', { parentSpanId: 'nowhere' }),
    createCompletionEvent('c', { totalTokens: 9, promptTokens: 1, estimatedCost: null, parentSpanId: 'nowhere' }),
    { type: 'session-ended', durationMs: -4, totalEvents: 5, totalTokens: 9 },
  ];
  expect(listProblemCodes(createSessionFile(events))).toEqual([]);
});

test('a file with errors gets no cross-event warnings', () => {
  expect(listProblemCodes(createSessionFile([createToken('a'), createPrompt(7)]))).toEqual(['wrong-type']);
});

test('lists a hundred problems, errors first, and counts them all', () => {
  const events = [createPrompt('a', { extra: 1 }), ...Array.from({ length: 250 }, () => createPrompt(7))];
  const { problems, errors, warnings } = loadDocument(createSessionFile(events));
  expect([problems.length, errors, warnings]).toEqual([100, 250, 1]);
  expect(problems.every(({ severity }) => severity === 'error')).toBe(true);
});

test('messages never quote recorded text', () => {
  const text = 'my card number is 4111';
  const events = [createPrompt([text]), createCompletionEvent('a', { finishReason: text, [text]: 1 }), { type: text }];
  const { problems } = loadDocument(createSessionFile(events));
  expect(problems).toHaveLength(4);
  expect(problems.map(({ message }) => message).join()).not.toContain('4111');
});

test('a rule changes a severity', () => {
  const newer = createSessionFile([{ type: 'guardrail' }]);
  expect(loadDocument(newer, { rules: { 'unknown-event-type': 'warning' } })).toMatchObject({ errors: 0, warnings: 1 });
  expect(loadDocument(newer, { rules: { 'unknown-event-type': 'off' } }).problems).toEqual([]);
});

describe('FLIGHT_LIMITS', () => {
  const createList = (count, item) => Array.from({ length: count }, (_, index) => item(`n${index}`));
  const createPart = (name) => ({ name, characters: 1 });
  const createTool = (name) => ({ name, parameterNodes: 1 });
  // An emoji is one code point and two UTF-16 units.
  const createName = (units) => '😀'.repeat(units >> 1) + 'x'.repeat(units % 2);
  const createCounterSetter = (map) => (each, count) =>
    (each.request.messages[map] = Object.fromEntries(createList(count, (key) => [key, 1])));

  test('has the values of the record spec', () => {
    expect(FLIGHT_LIMITS).toEqual({
      nameCharacters: 256,
      tools: 128,
      promptSections: 256,
      promptContexts: 256,
      promptVariables: 256,
      messageCounterKeys: 64,
      toolSchemaNodes: 4096,
    });
  });

  test.each([
    ['nameCharacters', (each, count) => (each.request.tools[0].name = createName(count))],
    ['nameCharacters', (each, count) => (each.promptAssembly.sections[0].name = createName(count))],
    ['nameCharacters', (each, count) => (each.promptAssembly.contexts[0].name = createName(count))],
    ['nameCharacters', (each, count) => (each.promptAssembly.variables[0] = createName(count))],
    ['nameCharacters', (each, count) => (each.promptAssembly.tools[0] = createName(count))],
    ['nameCharacters', (each, count) => (each.request.messages.byRole[createName(count)] = 1)],
    ['tools', (each, count) => (each.request.tools = createList(count, createTool))],
    ['tools', (each, count) => (each.promptAssembly.tools = createList(count, String))],
    ['promptSections', (each, count) => (each.promptAssembly.sections = createList(count, createPart))],
    ['promptContexts', (each, count) => (each.promptAssembly.contexts = createList(count, createPart))],
    ['promptVariables', (each, count) => (each.promptAssembly.variables = createList(count, String))],
    ['messageCounterKeys', createCounterSetter('byRole')],
    ['messageCounterKeys', createCounterSetter('bySource')],
    ['messageCounterKeys', createCounterSetter('byBlockType')],
    ['toolSchemaNodes', (each, count) => (each.request.tools[0].parameterNodes = count)],
  ])('%s holds at its maximum and fails one above (%#)', (limit, fill) => {
    expect(listProblemCodes(createRecord((each) => fill(each, FLIGHT_LIMITS[limit])))).toEqual([]);
    expect(listProblemCodes(createRecord((each) => fill(each, FLIGHT_LIMITS[limit] + 1)))).toEqual(['limit-exceeded']);
  });

  test('do not cover the model, or events', () => {
    expect(listProblemCodes(createRecord((each) => (each.request.model = createName(300))))).toEqual([]);
    expect(listProblemCodes(createSessionFile([createToolCall(createName(300))]))).toEqual([]);
  });
});

test.each([
  { kind: 'threw', totalMs: 1, error: { kind: 'error', message: 'private' } },
  { kind: 'threw', totalMs: 1, error: 'private' },
  { kind: 'finished', totalMs: 1, finish: { kind: 'error', failure: { message: 'private' } } },
  { kind: 'finished', totalMs: 1, finish: { kind: 'aborted' } },
])('error text in a record is an error, and is not printed (%#)', (outcome) => {
  const { problems } = loadDocument(createRecord(undefined, { outcome }));
  expect(problems.map(({ code }) => code)).toEqual(['error-text-in-record']);
  expect(JSON.stringify(problems)).not.toContain('private');
});

describe('health', () => {
  const readSnapshot = () => readJson('fixtures/recorder/healthy-snapshot.json');
  const createSnapshotWithHealth = (fields) => ({ ...readSnapshot(), health: { ...readSnapshot().health, ...fields } });

  test('may exceed what a filtered snapshot holds', () => {
    expect(listProblemCodes({ ...readSnapshot(), records: readSnapshot().records.slice(0, 2) })).toEqual([]);
  });

  test('is not blamed for a repeated record', () => {
    expect(listProblemCodes({ ...readSnapshot(), records: [...readSnapshot().records, createRecord()] })).toEqual([
      'duplicate-id',
    ]);
  });

  test.each([{ retained: 5, evicted: 1 }, { captured: 7 }, { correlationMisses: 1 }])('is checked: %o', (fields) => {
    expect(listProblemCodes(createSnapshotWithHealth(fields))).toEqual(['health-mismatch']);
  });
});
