import { expect, test } from 'vitest';
import { computePercentiles, Tally } from '../../src/analysis/totals.js';
import {
  createCompletionEvent,
  createErrorEvent,
  createPrompt,
  createSessionFile,
  createToken,
  createToolCall,
  createToolResult,
  loadDocument,
  readJson,
} from '../support/recordings.js';

const loadRequests = (events, fields) => loadDocument(createSessionFile(events, fields)).requests;
const loadTotals = (events) => Tally.fromRecording(loadDocument(createSessionFile(events))).totals;
const createSpanFields = (parentSpanId, more) => ({ parentSpanId, ...more });

test('span ids pair the events of requests that overlap', () => {
  const requests = loadRequests([
    createPrompt('a', createSpanFields('A', { at: 0 })),
    createPrompt('b', createSpanFields('B', { at: 5 })),
    createToken('x', 0, createSpanFields('B', { at: 25 })),
    createToken('y', 0, createSpanFields('A', { at: 40 })),
    createCompletionEvent('y', createSpanFields('A', { at: 100, promptTokens: 3, completionTokens: 4 })),
    createErrorEvent('429', createSpanFields('B', { at: 205 })),
  ]);
  expect(requests).toMatchObject([
    { outcome: 'finished', firstChunkMs: 40, durationMs: 100, totalTokens: 7 },
    { outcome: 'threw', firstChunkMs: 20, durationMs: 200, totalTokens: null },
  ]);
});

test('an open request is incomplete, or running while the session records', () => {
  expect(loadRequests([createPrompt()])).toMatchObject([{ outcome: 'incomplete', durationMs: null }]);
  expect(loadRequests([createPrompt()], { status: 'recording' })).toMatchObject([{ outcome: 'running' }]);
});

test('a completion with the reason "error" threw', () => {
  expect(loadRequests([createPrompt(), createCompletionEvent('', { finishReason: 'error' })])).toMatchObject([
    { outcome: 'threw' },
  ]);
});

test("an error that fits no request is the application's", () => {
  expect(loadTotals([createPrompt(), createCompletionEvent(), createErrorEvent()])).toMatchObject({
    errors: 1,
    outcomes: { finished: 1, threw: 0 },
  });
});

test('a completion without a prompt still counts its cost', () => {
  expect(loadRequests([createCompletionEvent('a', { estimatedCost: 0.5 })])).toMatchObject([
    { model: null, estimatedCost: 0.5 },
  ]);
});

test('numbers turns, steps and attempts', () => {
  const requests = loadRequests([
    ...[createPrompt('a'), createErrorEvent()],
    ...[createPrompt('a'), createToolCall('t'), createCompletionEvent(), createToolResult('t')],
    ...[createPrompt('b'), createCompletionEvent()],
    ...[createPrompt('c'), createCompletionEvent()],
  ]);
  expect(requests.map(({ turn, step, attempt }) => `${turn}.${step}.${attempt}`)).toEqual([
    '1.1.1',
    '1.1.2',
    '1.2.1',
    '2.1.1',
  ]);
  expect(requests[0].retriedAs).toBe(2);
});

test('MCP servers may reuse a call id', () => {
  const toMcpEvent = (event, serverName) => ({ ...event, type: `mcp-${event.type}`, serverName });
  const events = [
    toMcpEvent(createToolCall('t'), 'a'),
    toMcpEvent(createToolCall('t'), 'b'),
    toMcpEvent(createToolResult('t', '', { success: false }), 'b'),
    toMcpEvent(createToolResult('t'), 'a'),
  ];
  expect(loadDocument(createSessionFile(events)).steps).toMatchObject([
    { server: 'a', success: true },
    { server: 'b', success: false },
  ]);
});

test('a duration across a clock step is unknown', () => {
  expect(loadRequests([createPrompt('a', { at: 500 }), createCompletionEvent('b', { at: 100 })])).toMatchObject([
    { durationMs: null },
  ]);
});

test('unknown is not zero, and a partial sum says what it covers', () => {
  expect(loadTotals([createPrompt(), createCompletionEvent()])).toMatchObject({
    totalTokens: null,
    estimatedCost: null,
    toolCalls: 0,
  });
  expect(
    loadTotals([
      createPrompt(),
      createCompletionEvent('a', { estimatedCost: 0, totalTokens: 9 }),
      createPrompt(),
      createCompletionEvent(),
    ]),
  ).toMatchObject({
    requests: 2,
    estimatedCost: 0,
    requestsWithCost: 1,
    totalTokens: 9,
    inputTokens: null,
  });
});

test("a record's total includes its cache tokens, and records come oldest first", () => {
  const { requests } = loadDocument(readJson('fixtures/recorder/healthy-snapshot.json'));
  expect(requests.map(({ start }) => start)).toEqual(requests.map(({ start }) => start).sort());
  expect(requests.at(-1)).toMatchObject({
    inputTokens: 61,
    cacheReadTokens: 3200,
    outputTokens: 388,
    totalTokens: 3649,
  });
});

test('p95 is by nearest rank, and a median averages the middle two', () => {
  expect(computePercentiles([40, 10, 30, 20])).toEqual({ median: 25, p95: 40 });
  expect(computePercentiles(Array.from({ length: 20 }, (_, index) => index + 1)).p95).toBe(19);
  expect(computePercentiles([])).toEqual({ median: null, p95: null });
});

test('calls recorded after their completions go to the requests that asked for them', () => {
  const [a, b] = [{ parentSpanId: 'a' }, { parentSpanId: 'b' }];
  const createToolCallCompletion = (createSpanFields) =>
    createCompletionEvent('', { finishReason: 'tool-call', ...createSpanFields });
  const overlapping = [
    createPrompt('a', a),
    createPrompt('b', b),
    createToolCallCompletion(a),
    createToolCallCompletion(b),
    createToolCall('first', {}, a),
    createToolCall('second', {}, b),
  ];
  const answered = [createPrompt('c'), createCompletionEvent(), createToolCall('loose')];
  const { requests } = loadDocument(createSessionFile([...overlapping, ...answered]), { profile: { steps: true } });
  expect(requests.map(({ calls = [] }) => calls.map(({ name }) => name))).toEqual([['first'], ['second'], []]);
});
