import { expect, test } from 'vitest';
import { runCli, saveDirectory, saveFile } from '../../support/cli.js';
import {
  createCompletionEvent,
  createPrompt,
  createRecord,
  createSessionFile,
  createToolCall,
  createToolTurn,
  START,
} from '../../support/recordings.js';

const DAY = 86_400_000;
const createPaidTurn = (model, estimatedCost) => [
  createPrompt('a', { model }),
  createCompletionEvent('b', { promptTokens: 1000, completionTokens: 100, estimatedCost }),
];
const monday = [...createPaidTurn('small', 0.25), ...createPaidTurn('large', 2)];
const recordings = {
  'monday.flight': createSessionFile(monday, { id: 'a', label: 'chat' }),
  'tuesday.flight': createSessionFile([...createPaidTurn('large', undefined), ...createToolTurn('c', ['search'])], {
    id: 'b',
    startedAt: START + DAY,
  }),
};
const runStats = (...args) => runCli('stats', ...args, '--json').json;
const listCosts = (...args) =>
  runStats(saveDirectory(recordings), ...args).groups.map(({ key, estimatedCost }) => [key, estimatedCost]);

test('totals carry their coverage', () => {
  const directory = saveDirectory(recordings);
  expect(runStats(directory).totals).toMatchObject({
    requests: 4,
    estimatedCost: 2.25,
    requestsWithCost: 2,
    totalTokens: 3300,
    requestsWithUsage: 3,
  });
  expect(runCli('stats', directory).stdout).toContain('$2.25 (2 of 4 requests)');
});

test('groups, sorts and cuts', () => {
  expect(listCosts()).toEqual([
    ['large', 2],
    ['small', 0.25],
    ['m', null],
  ]);
  expect(listCosts('--by', 'day')).toEqual([
    ['2026-10-01', 2.25],
    ['2026-10-02', null],
  ]);
  expect(listCosts('--by', 'label,model', '--top', '1')).toEqual([['chat / large', 2]]);
  expect(listCosts('--sort', 'key').map(([key]) => key)).toEqual(['large', 'm', 'small']);
  expect(runStats(saveDirectory(recordings), '--by', 'tool').groups).toMatchObject([{ key: 'search', toolCalls: 1 }]);
});

test('a session saved twice counts once, in its fullest form, and an invalid file is named', () => {
  const directory = saveDirectory({
    ...recordings,
    'early.flight': createSessionFile(monday.slice(0, 2), { id: 'a', status: 'recording' }),
    'cut.flight': '{',
  });
  const { status, stdout, stderr } = runCli('stats', directory);
  expect(status).toBe(1);
  expect(stdout).toMatch(/\n2 files read, 1 duplicate, 1 invalid\n$/);
  expect(stderr).toContain('cut.flight');
  expect(runStats(directory).totals.estimatedCost).toBe(2.25);
});

test('a record in two snapshots counts once, as finished', () => {
  const early = saveFile([
    createRecord(undefined, { outcome: { kind: 'running' } }),
    createRecord(undefined, { id: 'other' }),
  ]);
  expect(runStats(early, saveFile([createRecord()])).totals).toMatchObject({
    requests: 2,
    outcomes: { finished: 2, running: 0 },
  });
});

test('--prices recomputes costs, and names the models without one', () => {
  const prices = saveFile({
    large: { input: 10, output: 100 },
    'deepseek-chat': { input: 1000, output: 0, cacheRead: 10 },
  });
  const { totals, unpricedModels } = runStats(
    saveDirectory(recordings),
    saveFile([createRecord()]),
    '--prices',
    prices,
  );
  expect(totals.recomputedCost).toBeCloseTo(2 * 0.02 + 0.061 + 0.032, 9);
  expect(totals).toMatchObject({ estimatedCost: 2.25, requestsWithRecomputedCost: 3 });
  expect(unpricedModels).toEqual(['m', 'small']);
});

test('a price list is checked', () => {
  expect(
    runCli('stats', saveDirectory(recordings), '--prices', saveFile({ large: { input: '10', output: 1 } })),
  ).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('/large/input'),
  });
});

test('bars are in proportion, and fit beside wide figures in 80 columns', () => {
  const { stdout } = runCli('stats', 'fixtures/sdk', '--by', 'model');
  expect(stdout).toMatch(/^claude-sonn.* 1\.3s {2}████$/m);
  expect(stdout).toMatch(/^gpt-4o-mini .* 1\.0s {2}▉$/m);
});

test('a group is not ranked on the small part of it that has a price', () => {
  const directory = saveDirectory({
    'a.flight': createSessionFile([...createPaidTurn('unpriced', 50), ...createPaidTurn('small', undefined)], {
      id: 'a',
      label: 'dear',
    }),
    'b.flight': createSessionFile([...createPaidTurn('small', 0.01), ...createPaidTurn('small', 0.01)], {
      id: 'b',
      label: 'cheap',
    }),
  });
  const prices = saveFile({ $schema: 'prices.schema.json', small: { input: 1000, output: 0 } });
  expect(runStats(directory, '--by', 'label', '--prices', prices).groups).toMatchObject([
    { key: 'dear', estimatedCost: 50, recomputedCost: 1, bestCost: 51 },
    { key: 'cheap', recomputedCost: 2, bestCost: 2 },
  ]);
});

test('of two copies with as many events, the one with more figures counts, in either order', () => {
  const copies = [undefined, 0.25].map((cost) => saveFile(createSessionFile(createPaidTurn('small', cost))));
  for (const paths of [copies, copies.toReversed()]) expect(runStats(...paths).totals.estimatedCost).toBe(0.25);
});

test('a call outside any request is in the totals, and makes no row by model', () => {
  const { totals, groups } = runStats(
    saveFile(createSessionFile([createToolCall('search'), ...createPaidTurn('small', 1)])),
  );
  expect([totals.toolCalls, groups.map(({ key }) => key)]).toEqual([1, ['small']]);
});

test('the last line counts a path that could not be read', () => {
  expect(runCli('stats', 'fixtures/golden.flight', 'absent.flight').stdout).toMatch(/; 1 path could not be read\n$/);
});

test('a file name from the SDK is shown whole', () => {
  const name = '05d98c92-1b2a-4394-afdc-05d63a1b2c3d.flight';
  expect(runCli('stats', saveFile(createSessionFile(monday), name), '--by', 'file').stdout).toContain(name);
});
