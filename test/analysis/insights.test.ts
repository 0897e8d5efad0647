import { createHash } from 'node:crypto';
import { Chalk } from 'chalk';
import { describe, expect, test } from 'vitest';
import { computeContextGrowth } from '../../src/analysis/context.js';
import { findCycles } from '../../src/analysis/insights/cycles.js';
import { renderSummary } from '../../src/render/inspect/summary.js';
import { TextLayout } from '../../src/render/text-layout.js';
import { buildAgentRun, buildTurnEvents } from '../support/agent-turns.js';
import { getTempPath, normalizeWhitespace, runCli, saveFile } from '../support/cli.js';
import {
  createCompletionEvent,
  createPrompt,
  createRecord,
  createSessionFile,
  createToolCall,
  createToolResult,
  loadDocument,
  START,
} from '../support/recordings.js';

const generateItems = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const createUuid = (seed) =>
  createHash('md5')
    .update(String(seed))
    .digest('hex')
    .replace(/(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-');
const createReadCalls = (count, from = 0) =>
  generateItems(count, (index) => ['read', { line: from + index }, `text ${from + index}`]);
const readInsights = (file) =>
  runCli('inspect', typeof file === 'string' ? file : saveFile(file), '--json').json.insights;
const listInsightKeys = (file) => readInsights(file).map(({ kind, tool, request }) => [kind, tool, request]);
const saveRedacted = (document) => {
  const path = getTempPath();
  runCli('redact', saveFile(document), '-o', path);
  return path;
};
const LOGS = 'a line of the log\n'.repeat(2000);
const balloon = [...createReadCalls(3), ['logs', {}, LOGS], ...createReadCalls(4, 3)];
const createPollCall = (index) => [
  'status',
  { job: 'latest', request_id: createUuid(index), at: new Date(START + index * 900).toISOString() },
  { state: 'pending', at: new Date(START + index * 900).toISOString() },
];

test('cycles are found at their shortest period, and do not overlap', () => {
  expect(findCycles([9, 1, 1, 1, 1, 2, 3, 2, 3, 2, 3, 8], () => 3)).toEqual([
    { start: 1, end: 5, period: 1 },
    { start: 5, end: 11, period: 2 },
  ]);
});

describe('a loop', () => {
  test('is found whatever times and ids its calls make up, and is reported once', () => {
    const [loop, ...others] = readInsights(
      buildAgentRun([...createReadCalls(2), ...generateItems(12, createPollCall)]),
    );
    expect(loop.message).toContain('status was called 12 times in a row with the same arguments, from #3 to #14: $');
    expect(others).toEqual([]);
  });

  test('may be a cycle that passes a fresh id along', () => {
    const createCycleCalls = (index) => [
      ['start', { suite: 'all' }, { job: createUuid(index) }],
      ['wait', { job: createUuid(index) }, 'failed'],
    ];
    expect(readInsights(buildAgentRun(generateItems(6, createCycleCalls).flat()))).toMatchObject([
      { kind: 'loop', message: expect.stringContaining('start → wait ran 6 times') },
    ]);
  });

  test('is judged for each conversation, though another runs alongside', () => {
    const stuck = buildTurnEvents(generateItems(8, createPollCall));
    const other = buildTurnEvents(createReadCalls(8), { opening: 'user: Read it.', name: 'b' });
    const events = [...stuck, ...other].sort((a, b) => a.at - b.at);
    expect(listInsightKeys(createSessionFile(events))).toEqual([['loop', 'status', 1]]);
  });

  test('with large results is not context growth too', () => {
    expect(
      listInsightKeys(buildAgentRun([...createReadCalls(9), ...generateItems(5, () => ['logs', {}, LOGS])])),
    ).toEqual([['loop', 'logs', 10]]);
  });

  test('is found in a large file, where other calls are still told apart', () => {
    const files = generateItems(9, (index) => [
      'write',
      { path: `part${index}.ts`, request_id: createUuid(-index) },
      'ok',
    ]);
    const again = ['config', { name: 'app' }, 'on'];
    const turns = [again, ...generateItems(12, createPollCall), again, ...files, again];
    expect(listInsightKeys(buildAgentRun(turns, { opening: `user: ${LOGS.repeat(8)}` }))).toEqual([
      ['loop', 'status', 2],
      ['repeated-call', 'config', 1],
    ]);
  });

  test('is found in a redacted file', () => {
    expect(
      listInsightKeys(saveRedacted(buildAgentRun(generateItems(6, () => ['status', { job: 1 }, 'busy'])))),
    ).toEqual([['loop', 'status', 1]]);
    expect(readInsights(saveRedacted(buildAgentRun(generateItems(25, createPollCall))))[0].message).toContain(
      'arguments are not in the file',
    );
  });
});

describe('context growth', () => {
  test('is shared out, and its costs add up to the cost of all input', () => {
    const recording = loadDocument(buildAgentRun(balloon));
    for (const request of recording.requests) request.inputCost = request.inputTokens / 1000;
    const growths = computeContextGrowth(recording);
    expect(growths[4]).toMatchObject({ unit: 'tokens', sent: 5, sources: [{ step: { name: 'logs' } }] });
    const sumValues = (values) => values.reduce((a, b) => a + b);
    expect(sumValues(growths.map(({ cost }) => cost))).toBeCloseTo(
      sumValues(recording.requests.map((r) => r.inputCost)),
    );
  });

  test('names the tool, in tokens or characters, and in a redacted file', () => {
    expect(readInsights(buildAgentRun(balloon))[0].message).toMatch(
      /^input grew by 9,507 tokens at #5, from the result of logs, and was sent 5 times: \$0.119 of \$/,
    );
    expect(readInsights(buildAgentRun(balloon, { usage: false }))[0].message).toContain('38,027 characters at #5');
    expect(listInsightKeys(saveRedacted(buildAgentRun(balloon)))).toEqual([['context-growth', 'logs', 5]]);
  });

  test('goes to the retry of a request that failed', () => {
    const turns = balloon.with(4, ['read', { line: 99 }, 'text', { failures: [200] }]);
    expect(listInsightKeys(buildAgentRun(turns))).toEqual([['context-growth', 'logs', 6]]);
  });

  test('is found in records, cache tokens included', () => {
    const records = [100, 200, 300, 9000, 9100, 9200, 9300].map((cacheReadTokens, index) =>
      createRecord(
        (each) => Object.assign(each.outcome, { usage: { inputTokens: 10, outputTokens: 5, cacheReadTokens } }),
        {
          id: `r${index}`,
          step: index + 1,
          startedAt: START + index * 60_000,
        },
      ),
    );
    expect(listInsightKeys(saveFile(records.map((each) => JSON.stringify(each)).join('\n')))).toEqual([
      ['context-growth', null, 4],
    ]);
  });
});

test('a call that is made again and again for the same result', () => {
  const again = ['config', { name: 'app' }, { debug: true }];
  expect(
    readInsights(buildAgentRun([again, ...createReadCalls(1), again, ...createReadCalls(2, 1), again])),
  ).toMatchObject([
    { kind: 'repeated-call', tool: 'config', message: expect.stringMatching(/3 times .* at #1, #3, #6$/) },
  ]);
});

test('in a large file, long results of one length are the same only if their text is', () => {
  const createFetchCalls = (letters) => [
    ['dump', {}, 'x '.repeat(3_000_000)],
    ...[...letters].flatMap((letter, index) => [
      ['fetch', { page: 1 }, letter.repeat(2000)],
      ...createReadCalls(2, 2 * index),
    ]),
  ];
  const findRepeatedCalls = (letters) =>
    readInsights(buildAgentRun(createFetchCalls(letters))).filter(({ kind }) => kind === 'repeated-call');
  expect(findRepeatedCalls('abc')).toEqual([]);
  expect(findRepeatedCalls('abaa')).toMatchObject([{ tool: 'fetch', message: expect.stringContaining('3 times') }]);
});

test('a slow step and retries, the larger share first', () => {
  const turns = [
    ['read', {}, 'a', { failures: [4000, 8000, 16_000] }],
    ['build', {}, 'ok', { ms: 50_000 }],
    ...createReadCalls(2),
  ];
  expect(readInsights(buildAgentRun(turns))).toMatchObject([
    { kind: 'slow-step', tool: 'build', request: 5, message: "build at #5 took 50.0s of the run's 1m23s" },
    { kind: 'retries', request: 1, message: expect.stringContaining('3 retries took 28.3s') },
  ]);
});

const ids = generateItems(10, createUuid);
const delegating = [
  createPrompt('user: Ask around.'),
  createToolCall('delegate'),
  createCompletionEvent('', { finishReason: 'tool-call' }),
  ...buildTurnEvents(createReadCalls(12)).map((event) => ({ ...event, at: event.at + 100 })),
  createToolResult('delegate'),
];
const createPollAndSleepCalls = (index) => [
  ['status', { job: 1 }, index < 3 ? 'busy' : 'done'],
  ['sleep', { seconds: 1 }, 'ok'],
];

test.each([
  ['polling', buildAgentRun(generateItems(4, (index) => ['status', { job: 1 }, index < 3 ? 'busy' : 'done']))],
  ['polling with pauses', buildAgentRun(generateItems(4, createPollAndSleepCalls).flat())],
  ['one short retry', buildAgentRun([['read', {}, 'a', { failures: [2000] }]])],
  ['the only request', createSessionFile([createPrompt(LOGS), createCompletionEvent('ok', { at: 60_000 })])],
  ['a call that waits for another agent', createSessionFile(delegating)],
  ['ids from a list', buildAgentRun([['list', {}, ids], ...ids.map((id) => ['close', { id }, 'ok'])])],
  [
    'ids from the user',
    buildAgentRun(
      ids.map((id) => ['close', { id }, 'ok']),
      { opening: `user: Close ${ids}` },
    ),
  ],
  ['ids with their own results', buildAgentRun(ids.map((id, index) => ['get', { id }, { total: index }]))],
  [
    'pages',
    buildAgentRun(
      generateItems(9, (index) => ['list', { cursor: createUuid(index) }, { next: createUuid(index + 1) }]),
    ),
  ],
  ['numbered files', buildAgentRun(generateItems(30, (index) => ['write', { path: `part${index}.ts` }, 'ok']))],
  ['steady growth', buildAgentRun(generateItems(5, (index) => ['read', { index }, LOGS + index]))],
])('%s is no finding', (_, document) => {
  expect(readInsights(document)).toEqual([]);
});

describe('in text', () => {
  const long = saveFile(buildAgentRun([...createReadCalls(20), ['logs', {}, LOGS], ...createReadCalls(20, 20)]));

  test.each([40, 80, 160])('the cause comes first and its row is kept, in %i columns', (columns) => {
    const lines = renderSummary(
      new TextLayout(new Chalk({ level: 0 }), columns),
      runCli('inspect', long, '--json').json,
      false,
    );
    const stdout = lines.join('\n');
    // A path stays in one piece, however long it is.
    expect(lines.filter((line) => line.length > columns && !line.includes(long))).toEqual([]);
    expect(normalizeWhitespace(lines.slice(0, 12).join(' '))).toContain('from the result of logs');
    expect(normalizeWhitespace(stdout.replaceAll('\\\n', ''))).toContain(`flight inspect ${long} --request 22`);
    expect(stdout).not.toContain('No failures');
    expect(stdout).toMatch(/^21 .*→ logs.*\n22 /m);
    expect(normalizeWhitespace(stdout)).toContain('add --request 22');
  });

  test('--request shows what is new, and --history all of it', () => {
    const { stdout } = runCli('inspect', long, '--request', '3');
    expect(stdout).toContain('3 messages as in #2');
    expect(stdout).not.toContain('Fix it.');
    expect(runCli('inspect', long, '--request', '3', '--history').stdout).toContain('Fix it.');
    expect(runCli('inspect', long, '--history').status).toBe(2);
  });

  test('a tool line in the timeline has the number of its request', () => {
    expect(runCli('timeline', long, '--tool', 'logs').stdout).toContain('tool #21 logs');
  });
});
