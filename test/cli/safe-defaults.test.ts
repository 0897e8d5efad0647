import { randomUUID } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { checkScenarioLabels } from '../../src/analysis/scenario-labels.js';
import { isFailureResult } from '../../src/model/tool-failure.js';
import { getTempPath, runCli, saveDirectory, saveFile } from '../support/cli.js';
import { OPENAI_KEY } from '../support/credentials.js';
import {
  createCompletionEvent,
  createPrompt,
  createSessionFile,
  createToolCall,
  createToolResult,
  createToolTurn,
} from '../support/recordings.js';
import { buildTrace, LOOP } from '../support/traces.js';

const createCostedRun = (label, estimatedCost) =>
  createSessionFile(
    [createPrompt(), createCompletionEvent('ok', { estimatedCost, totalTokens: estimatedCost * 1000 })],
    {
      id: randomUUID(),
      label,
    },
  );
const saveRuns = (runs) => saveDirectory(Object.fromEntries(runs.map((run, index) => [`${index}.flight`, run])));

describe('a key under "scenarios"', () => {
  test.each(['Refund-order', 'refund_order', 'refnud-order', 'refund-orders'])('%s is a near miss', (key) => {
    expect(() => checkScenarioLabels({ [key]: {} }, ['refund-order'])).toThrow('did you mean "refund-order"');
  });

  test.each([
    [{ 'task-2': {} }, 'task-1'],
    [{ cancel: {} }, 'refund'],
    [{ refunds: {}, refund: {} }, 'refund'],
  ])('%j is only reported beside %s', (scenarios, label) => {
    expect(checkScenarioLabels(scenarios, [label])).toEqual([expect.stringContaining(Object.keys(scenarios)[0])]);
  });

  test('stops diff, accept and check', () => {
    const config = saveFile({ expect: [{ tool: 'pay', times: { max: 0 } }], scenarios: { refnud: {} } });
    const file = saveFile(createCostedRun('refund', 1));
    const directory = saveRuns([createCostedRun('refund', 1)]);
    for (const args of [
      ['diff', file, file],
      ['diff', directory, file],
      ['accept', file, directory],
      ['check', file],
    ])
      expect(runCli(...args, '--config', config)).toMatchObject({
        status: 2,
        stderr: expect.stringContaining('refnud'),
      });
  });
});

test('a percent budget is measured from the highest baseline', () => {
  const golden = saveRuns([1, 1, 2].map((cost) => createCostedRun('refund', cost)));
  const getBudget = (cost) =>
    runCli('diff', golden, saveFile(createCostedRun('refund', cost)), '--budget', 'cost=20%', '--json').json.budgets[0];
  expect(getBudget(2.3)).toMatchObject({ before: 2, passed: true });
  expect(getBudget(2.5)).toMatchObject({ before: 2, passed: false });
});

test.each([
  'inspect',
  'validate',
  'timeline',
  'stats',
  'compat',
  'omissions',
  'check',
  'redact --check',
  'accept missing',
  'diff missing',
  'inspect --no-such-option',
])('%s prints a JSON error', (command) => {
  const { status, json } = runCli(...command.split(' '), 'missing.flight', '--json');
  expect([status, json.error]).toEqual([2, expect.stringMatching(/\w/)]);
});

test('stats --against gives each label its own change', () => {
  const saveTraffic = (factor) =>
    saveRuns([
      ...Array.from({ length: 3 * factor }, () => createCostedRun('cheap', 0.01)),
      ...Array.from({ length: factor }, () => createCostedRun('costly', 1)),
    ]);
  const [cause] = runCli('stats', saveTraffic(2), '--against', saveTraffic(1), '--json').json.causes;
  expect(cause).toMatchObject({
    cause: 'runs',
    labels: [
      { key: 'costly', cost: expect.closeTo(1) },
      { key: 'cheap', cost: expect.closeTo(0.03) },
    ],
  });
});

describe('polling', () => {
  function listInsightKinds(pollCount, createOutput) {
    let history = 'user: wait for the job';
    const events = Array.from({ length: pollCount }, (_, index) => {
      history += `\ntool: ${'pending '.repeat(120)}`;
      return createToolTurn(history, [
        'poll',
        { job: 'export', meta: { requestId: randomUUID() } },
        createOutput(index),
      ]);
    }).flat();
    return runCli('inspect', saveFile(createSessionFile(events)), '--json').json.insights.map(({ kind }) => kind);
  }

  test.each([10, 120])('%i times with the same result is a loop', (pollCount) => {
    expect(listInsightKinds(pollCount, () => ({ state: 'pending' }))).toContain('loop');
  });

  test('with a new result each time is not', () => {
    expect(listInsightKinds(10, (index) => ({ percent: index * 10 }))).not.toContain('loop');
  });
});

test.each([
  [{ isError: true }, true],
  [{ is_error: true }, true],
  [{ error: 'declined' }, true],
  [{ error: { code: 7 } }, true],
  [{ success: false }, true],
  ['{"ok": false}', true],
  [{ error: null }, false],
  [{ error: {} }, false],
  [{ error: '' }, false],
  [{ rows: [{ error: 'old' }] }, false],
  ['{"error"', false],
])('the result %j reports a failure: %s', (output, expected) => {
  expect(isFailureResult(output)).toBe(expected);
});

test('an outline shows masks and literal values as the gate enforces them', () => {
  const input = { key: OPENAI_KEY, account: 'DE44500105175407', note: '<generated>', requestId: randomUUID() };
  const golden = getTempPath('outline-golden');
  runCli(
    'accept',
    saveFile(
      createSessionFile(
        [createPrompt(), createToolCall('pay', input), createCompletionEvent(), createToolResult('pay')],
        {
          label: 'pay',
        },
      ),
    ),
    golden,
  );
  expect(readFileSync(join(golden, 'pay.outline.txt'), 'utf8')).toMatch(
    /pay \{account: "DE44500105175407", key: "\[masked:[\w-]+\]", note: "<generated>", requestId: <generated>\}/,
  );
});

test('accept and diff group unlabelled traces into the same scenario', () => {
  const saveTraces = () =>
    saveDirectory(
      Object.fromEntries([1, 2, 3].map((seed) => [`${seed}.otlp.jsonl`, buildTrace('traceloop', LOOP, { seed })])),
    );
  const golden = getTempPath('trace-golden');
  runCli('accept', saveTraces(), golden);
  const baselineCount = readdirSync(golden).filter((name) => name.endsWith('.flight')).length;
  const { scenarios } = runCli('diff', golden, saveTraces(), '--json').json;
  expect([baselineCount, scenarios.map(({ baselines }) => baselines.length)]).toEqual([3, [3]]);
});
