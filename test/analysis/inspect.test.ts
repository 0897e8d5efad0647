import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { BUG_FIXTURE, normalizeWhitespace, runCli, saveFile } from '../support/cli.js';
import {
  createCompletionEvent,
  createErrorEvent,
  createPrompt,
  createRecord,
  createSessionFile,
  createToken,
  createToolCall,
  readJson,
} from '../support/recordings.js';

const OUTCOMES = 'fixtures/recorder/all-outcomes-snapshot.json';

test('its totals are those that the recorder wrote', () => {
  const ended = readJson(BUG_FIXTURE).session.events.at(-1);
  const { totals } = runCli('inspect', BUG_FIXTURE, '--json').json;
  expect(totals).toMatchObject({
    events: ended.totalEvents,
    totalTokens: ended.totalTokens,
    requests: 4,
    requestsWithCost: 3,
    failedToolCalls: 1,
  });
  expect(totals.estimatedCost).toBeCloseTo(ended.estimatedCost, 9);
});

test('names every kind of failure', () => {
  const events = [
    ...[
      createPrompt('a'),
      createErrorEvent('429'),
      createPrompt('a'),
      createToolCall('t'),
      createCompletionEvent('', { finishReason: 'length' }),
    ],
    createErrorEvent('crash'),
    { type: 'agent-run-started', agentName: 'clerk' },
    { type: 'agent-run-ended', agentName: 'clerk', outcome: 'max-iterations' },
    createPrompt('b'),
  ];
  expect(runCli('inspect', saveFile(createSessionFile(events)), '--json').json.failures).toMatchObject([
    { kind: 'request-threw', detail: '429', retriedAs: 2 },
    { kind: 'answer-truncated' },
    { kind: 'tool-unanswered', subject: 't' },
    { kind: 'error', detail: 'crash' },
    { kind: 'agent-failed', subject: 'clerk' },
    { kind: 'request-incomplete', request: 3 },
  ]);
});

test('a run of 10,000 requests fits two screens, and --all lists it', () => {
  const saveRecording = saveFile(
    createSessionFile(
      Array.from({ length: 10_000 }, (_, index) => [
        createPrompt(`p${index}`),
        index % 9 ? createCompletionEvent() : createErrorEvent(),
      ]).flat(),
    ),
  );
  const { stdout } = runCli('inspect', saveRecording);
  expect(stdout.split('\n').length).toBeLessThan(70);
  expect(stdout).toContain('--all');
  expect(runCli('inspect', saveRecording, '--all').stdout.split('\n').length).toBeGreaterThan(10_000);
});

test('shows what is valid in a cut file, says so first, and exits 1', () => {
  const { status, stdout } = runCli('inspect', saveFile(readFileSync(BUG_FIXTURE).subarray(0, 9000)));
  expect(status).toBe(1);
  expect(stdout.split('\n')[0]).toMatch(/partial/i);
  expect(stdout).toContain('429 Rate limit');
});

test('reads on past a damaged line of JSON Lines', () => {
  const [first, second, third] = ['a', 'b', 'c'].map((id) => JSON.stringify(createRecord(undefined, { id })));
  const { status, json } = runCli('inspect', saveFile([first, second.slice(0, 99), third, ''].join('\n')), '--json');
  expect(status).toBe(1);
  expect(json).toMatchObject({
    partial: true,
    requests: [{ id: 'a' }, { id: 'c' }],
    problems: [{ code: 'invalid-json', line: 2, column: 100 }],
  });
});

test('a newer file gets that message and no results', () => {
  const { status, stdout } = runCli('inspect', saveFile({ ...readJson(BUG_FIXTURE), version: '2' }));
  expect(status).toBe(1);
  expect(stdout).toContain('unsupported-version');
  expect(stdout).not.toContain('gpt-4o');
});

describe('--request', () => {
  const saveRecording = () =>
    saveFile(
      createSessionFile([
        createPrompt('ask', { id: 'abc1' }),
        createToken('\ud83d'),
        createToken('\ude00 hi', 1),
        createErrorEvent('cut', { stack: 'at run' }),
        createPrompt('b', { id: 'abc2' }),
      ]),
    );

  test('joins tokens, and shows the error with its stack', () => {
    const { stdout } = runCli('inspect', saveRecording(), '--request', '1');
    for (const text of ['ask', '😀 hi', 'cut', 'at run']) expect(stdout).toContain(text);
  });

  test('takes a number, the start of an id, or "latest"', () => {
    for (const which of ['2', 'abc2', 'latest'])
      expect(runCli('inspect', saveRecording(), '--request', which, '--json').json.request.id).toBe('abc2');
  });

  test('lists the candidates for an ambiguous prefix', () => {
    expect(runCli('inspect', saveRecording(), '--request', 'abc')).toMatchObject({
      status: 2,
      stderr: expect.stringMatching(/abc1\n.*abc2/),
    });
  });

  test("shows a record's omissions", () => {
    expect(runCli('inspect', 'fixtures/recorder/all-omissions-snapshot.json', '--request', '1').stdout).toMatch(
      /requestTools +15/,
    );
  });
});

test.each([
  ['--failed', [3, 4, 5, 6, 7, 8, 9]],
  ['--failed --limit 2', [8, 9]],
  ['--truncated', [2]],
  ['--slow', []],
  ['--slow-total 700ms', [1, 8]],
  ['--slow-first-chunk 440', [1, 3]],
  ['--turn 4', [4]],
  ['--model other', []],
  ['--provider deepseek-official --limit 1', [10]],
])('filters by %s', (filter, numbers) => {
  expect(runCli('inspect', OUTCOMES, '--json', ...filter.split(' ')).json.requests.map(({ number }) => number)).toEqual(
    numbers,
  );
});

test("filters by a session's number, or the start of its id", () => {
  const saveRecording = saveFile([
    createRecord(undefined, { id: 'a', sessionId: 'first' }),
    createRecord(undefined, { id: 'b', sessionId: 'second' }),
  ]);
  for (const which of ['2', 'sec'])
    expect(runCli('inspect', saveRecording, '--session', which, '--json').json.requests).toMatchObject([{ id: 'b' }]);
});

test('says what the recorder lost', () => {
  const saveRecording = 'fixtures/recorder/evicted-snapshot.json';
  expect(normalizeWhitespace(runCli('inspect', saveRecording).stdout)).toContain(
    `${readJson(saveRecording).health.evicted} `,
  );
  expect(runCli('inspect', saveRecording).stdout).toContain('evicted');
});

test('gives the same figures for a snapshot and for JSON Lines', () => {
  const { records } = readJson(OUTCOMES);
  const lines = saveFile(
    records
      .toReversed()
      .map((each) => JSON.stringify(each))
      .join('\r\n'),
  );
  const pickMetrics = ({ json: { totals, latency, requests } }) => ({ totals, latency, requests });
  expect(pickMetrics(runCli('inspect', lines, '--json'))).toEqual(pickMetrics(runCli('inspect', OUTCOMES, '--json')));
});

test('--request says when a filter left the request out', () => {
  expect(runCli('inspect', BUG_FIXTURE, '--failed', '--request', '1').stderr).toContain('what the filters leave of');
});
