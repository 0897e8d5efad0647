import { expect, test } from 'vitest';
import { deserializeSession } from '../../dist/index.js';
import { runCli, saveDirectory, saveFile } from '../support/cli.js';
import {
  createCompletionEvent,
  createPrompt,
  createRecord,
  createSessionFile,
  createToken,
  createToolCall,
  createToolResult,
  listProblemCodes,
  START,
} from '../support/recordings.js';

const readTotals = (...args) => runCli(...args, '--json').json.totals;

test.each([
  [START / 1000, 'in seconds'],
  [START * 1000, 'in microseconds'],
])('a time of %d is one error that names its unit', (startedAt, unit) => {
  for (const document of [
    createSessionFile([createPrompt(), createCompletionEvent()], { startedAt }),
    [createRecord(undefined, { startedAt })],
  ]) {
    const { problems } = runCli('validate', saveFile(document), '--json').json.files[0];
    expect(problems).toMatchObject([{ code: 'wrong-time-unit', message: expect.stringContaining(unit) }]);
  }
});

test.each([0, 1000, 86_400_000])('a fake clock at %d is valid', (startedAt) => {
  expect(listProblemCodes(createSessionFile([createPrompt(), createCompletionEvent()], { startedAt }))).toEqual([]);
});

test('content blocks are shown as their text', () => {
  const thought = [{ type: 'thinking', thinking: [{ type: 'text', text: 'hm ' }] }];
  const whole = [createPrompt(), createCompletionEvent([...thought, { type: 'text', text: 'hello' }])];
  const streamed = [
    createPrompt(),
    createToken(thought),
    createToken('hello', 1),
    createCompletionEvent('[object Object]hello'),
  ];
  const responses = [whole, streamed].map(
    (events) =>
      runCli('inspect', saveFile(createSessionFile(events)), '--request', '1', '--json').json.request.content.response,
  );
  expect(responses).toEqual(['hm \nhello', 'hm hello']);
});

test('an MCP result with isError is a failed call', () => {
  const events = [
    createToolCall('save'),
    createToolResult('save', { content: [{ type: 'text', text: 'disk is full' }], isError: true }),
  ];
  const { failures } = runCli('inspect', saveFile(createSessionFile(events)), '--json').json;
  expect(failures).toMatchObject([{ kind: 'tool-failed', detail: 'disk is full' }]);
});

test('tokens in neither part are reasoning, and count as output', () => {
  const file = saveFile(
    createSessionFile([
      createPrompt(),
      createCompletionEvent('a', { promptTokens: 10, completionTokens: 1, totalTokens: 91 }),
    ]),
  );
  expect(readTotals('inspect', file)).toMatchObject({ inputTokens: 10, outputTokens: 81, totalTokens: 91 });
});

test.each([
  ['café', String.raw`{"a": "CAF\u00c9"}`],
  ['a<b', { text: String.raw`{"a": "a\u003cb"}` }],
  ['🙂', String.raw`"\ud83d\ude42"`],
  ['a/b', String.raw`"a\/b"`],
])('--grep finds %s behind escapes', (text, output) => {
  const file = saveFile(createSessionFile([createToolCall('shell'), createToolResult('shell', output)]));
  expect(runCli('timeline', file, '--grep', text, '--json').json.steps).toMatchObject([{ name: 'shell' }]);
});

test('--grep finds the name of a tool in records', () => {
  const file = saveFile([createRecord((each) => each.request.tools.push({ name: 'zebra', parameterNodes: 1 }))]);
  expect(runCli('timeline', file, '--grep', 'zebra').stdout).toContain('zebra');
});

test('files with one session id and start, and other events, both count', () => {
  const files = [100, 900].map((totalTokens) =>
    saveFile(createSessionFile([createPrompt(), createCompletionEvent('a', { totalTokens })])),
  );
  expect(readTotals('stats', ...files, files[0])).toMatchObject({ requests: 2, totalTokens: 1000 });
});

test('files that overlap count their shared request once', () => {
  const createBilledRequest = (text) => [createPrompt(text), createCompletionEvent('a', { totalTokens: 10 })];
  const files = ['b', 'c'].map((text) =>
    saveFile(createSessionFile([...createBilledRequest('a'), ...createBilledRequest(text)])),
  );
  expect(readTotals('stats', ...files)).toMatchObject({ requests: 3, totalTokens: 30 });
});

test('a table of days says that they are in UTC', () => {
  expect(runCli('stats', 'fixtures/golden.flight', '--by', 'day').stdout).toContain('UTC');
});

test('a field stays when its rule is off', () => {
  const text = JSON.stringify(createSessionFile([createPrompt('a', { temperature: 'hot' })]));
  expect(deserializeSession(text, { rules: { 'wrong-type': 'off' } }).events[0].temperature).toBe('hot');
});

test('Markdown fits a pull request comment, with the worst first', () => {
  const createRun = (index, text) =>
    createSessionFile([createToolCall(`tool_${index}`, { text: text.repeat(400) })], { label: `s${index}` });
  const saveRunDirectory = (text) =>
    saveDirectory(Object.fromEntries(Array.from({ length: 120 }, (_, i) => [`${i}.flight`, createRun(i, text)])));
  const { stdout } = runCli('diff', saveRunDirectory('a'), saveRunDirectory('b'), '--all', '--format', 'markdown');
  expect(stdout.length).toBeLessThanOrEqual(65_536);
  expect(stdout).toMatch(/^### flight diff: 120 breaking.*left out to fit/s);
});

test('SARIF keeps to 25,000 results, errors first', () => {
  const warned = createSessionFile(Array.from({ length: 100 }, (_, index) => createToolResult(`c${index}`)));
  const files = Object.fromEntries(Array.from({ length: 251 }, (_, index) => [`${index}.flight`, warned]));
  const [createRun] = runCli('validate', saveDirectory({ ...files, 'z.flight': '{' }), '--format', 'sarif').json.runs;
  expect([createRun.results.length, createRun.results[0].level]).toEqual([25_000, 'error']);
  expect(createRun.invocations[0].toolExecutionNotifications[0].message.text).toMatch(/^101 more results/);
});
