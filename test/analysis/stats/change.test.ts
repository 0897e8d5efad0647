import fc from 'fast-check';
import { expect, test } from 'vitest';
import { formatIsoWeek, parseTime } from '../../../src/analysis/stats/calendar.js';
import { analyzeCostChange } from '../../../src/analysis/stats/causes.js';
import { runCli, saveDirectory, saveFile } from '../../support/cli.js';
import {
  createCompletionEvent,
  createPrompt,
  createSessionFile,
  createToolCall,
  createToolResult,
} from '../../support/recordings.js';
import { buildTrace, LOOP } from '../../support/traces.js';

const DAY = 86_400_000;
const MONDAY = Date.UTC(2026, 9, 5);
const savePrices = () => saveFile({ small: { input: 1, output: 1 }, large: { input: 10, output: 10 } });

/** A run whose every request uses `tokens` tokens. */
function run(id, { requests = 2, tokens = 1000, model = 'small', ...fields } = {}) {
  const events = Array.from({ length: requests }, (_, index) => [
    createPrompt(`user: ${id} ${index}`, { model }),
    createCompletionEvent('ok', { promptTokens: tokens - 10, completionTokens: 10 }),
  ]);
  return createSessionFile(events.flat(), { id, startedAt: MONDAY, ...fields });
}

/** Four runs labelled chat, and some labelled triage that `change` alters. */
function createWeek(offset, { runs = 4, ...change } = {}) {
  const createRuns = (label, length, more) =>
    Array.from({ length }, (_, index) => {
      const id = `${label}-${offset}-${index}`;
      return [`${id}.flight`, run(id, { label, startedAt: MONDAY + (7 * offset + (index % 7)) * DAY, ...more })];
    });
  return Object.fromEntries([...createRuns('chat', 4), ...createRuns('triage', runs, change)]);
}

const runStats = (...args) => runCli('stats', ...args, '--prices', savePrices(), '--json').json;
const buildComparisonArguments = (change) => [
  saveDirectory(createWeek(1, change)),
  '--against',
  saveDirectory(createWeek(0)),
];

test.each([
  ['runs', { runs: 8 }, 0.008, 'small'],
  ['requests-per-run', { requests: 5 }, 0.012, 'small'],
  ['tokens-per-request', { tokens: 3000 }, 0.016, 'small'],
  ['price-per-token', { model: 'large' }, 0.072, 'large'],
  ['unknown-cost', { model: 'home-made' }, -0.008, 'home-made'],
])('a change in %s alone is put down to it, and to its label and model', (cause, change, cost, model) => {
  const { causes, costChange } = runStats(...buildComparisonArguments(change));
  expect(costChange).toBeCloseTo(cost, 12);
  const all = expect.closeTo(cost, 12);
  expect(causes[0]).toMatchObject({
    cause,
    cost: all,
    labels: [{ key: 'triage', cost: all }],
    models: [{ key: model, cost: all }],
  });
  expect(causes.slice(1).filter(({ cost }) => cost !== 0)).toEqual([]);
});

test('a lost prompt cache is its own cause, and no change in price', () => {
  const saveTrace = (cacheRead) =>
    saveFile(
      buildTrace('ai7', { ...LOOP, requests: [{ text: 'Yes.', usage: { input: 1000, output: 10, cacheRead } }] }),
    );
  const prices = saveFile({ 'gpt-4o': { input: 10, output: 10, cacheRead: 1, cacheWrite: 10 } });
  const args = ['stats', saveTrace(0), '--against', saveTrace(800), '--prices', prices];
  const [largest, ...others] = runCli(...args, '--json').json.causes;
  const cost = expect.closeTo(0.0072, 12);
  expect(largest).toMatchObject({
    cause: 'prompt-cache',
    before: 0.8,
    after: 0,
    cost,
    models: [{ key: 'gpt-4o', cost }],
  });
  expect(others.map((cause) => cause.cost)).toEqual([0, 0, 0, 0]);
  expect(runCli(...args).stdout).toContain('The largest cause is lost savings from the prompt cache.');
  expect(runCli(...args, '--format', 'markdown').stdout).toContain('| input from cache | 80% | 0% | +$0.00720 |');
  expect(runCli(...args, '--format', 'csv').stdout).toContain('prompt-cache,0.8,0,0.007');
});

test('the parts add up to the difference, whatever is missing', () => {
  const request = fc.record({
    outcome: fc.constantFrom('finished', 'threw'),
    model: fc.constantFrom('a', 'b'),
    totalTokens: fc.option(fc.nat(5000), { freq: 3 }),
    cost: fc.option(fc.nat(100), { freq: 3 }),
    cacheSavings: fc.option(fc.nat(100), { nil: undefined }),
    calls: fc.constant([]),
  });
  const side = fc
    .array(fc.array(request, { maxLength: 4 }), { maxLength: 4 })
    .map((runs) => runs.map((requests, index) => ({ run: `${index}`, label: null, requests })));
  fc.assert(
    fc.property(side, side, (before, after) => {
      const { causes, costChange } = analyzeCostChange(before, after);
      if (costChange === null) expect(causes.map(({ cost }) => cost)).toEqual([null, null, null, null]);
      else expect(causes.reduce((all, { cost }) => all + cost, 0)).toBeCloseTo(costChange, 7);
    }),
    { seed: 1, numRuns: 1000 },
  );
});

test('two periods of one directory compare as two directories do', () => {
  const change = { runs: 7, tokens: 2000 };
  const directory = saveDirectory({ ...createWeek(-1), ...createWeek(0), ...createWeek(1, change) });
  const listCauseCosts = (...args) => runStats(...args).causes.map(({ cause, cost }) => [cause, cost.toFixed(9)]);
  expect(listCauseCosts(directory, '--since', '2026-10-12', '--against-since', '2026-10-05')).toEqual(
    listCauseCosts(...buildComparisonArguments(change)),
  );
  expect(runStats(directory, '--since', '2026-10-12', '--against', directory).against.totals.runs).toBe(16);
  expect(runStats(directory, '--since', '2030-01-01', '--against', directory).causes[0]).toMatchObject({
    cause: 'runs',
    after: 0,
  });
});

test('an --until date includes its day, and a time does not', () => {
  const file = saveFile(run('a', { startedAt: MONDAY + DAY / 2 }));
  const countRuns = (...args) => runStats(file, ...args).totals.runs;
  expect([
    countRuns('--until', '2026-10-05'),
    countRuns('--until', '2026-10-05T11:59'),
    countRuns('--since', '2026-10-06'),
  ]).toEqual([1, 0, 0]);
  expect(parseTime('2026-10-05T02:00+02:00').first).toBe(MONDAY);
  for (const date of ['2026-02-30', 'yesterday']) expect(runCli('stats', file, '--since', date).status).toBe(2);
  expect(runCli('stats', file, '--since', '2026-10-06', '--until', '2026-10-05').status).toBe(2);
});

test('weeks are those of ISO 8601', () => {
  const days = ['2024-12-29', '2024-12-30', '2026-01-01', '2027-01-03', '2027-01-04'];
  expect(days.map((day) => formatIsoWeek(Date.parse(`${day}T23:00Z`)))).toEqual([
    '2024-W52',
    '2025-W01',
    '2026-W01',
    '2026-W53',
    '2027-W01',
  ]);
  expect(
    runStats(saveDirectory({ ...createWeek(0), ...createWeek(1, { runs: 6 }) }), '--by', 'week').groups,
  ).toMatchObject([
    { key: '2026-W41', runs: 8, costPerRun: expect.closeTo(0.002, 9) },
    { key: '2026-W42', runs: 10 },
  ]);
});

test('a run counts under each of its tags, and once in the totals', () => {
  const files = [run('a', { tags: ['eu', 'beta', 'eu'] }), run('b', { tags: ['eu'] }), run('c')].map((each) =>
    saveFile(each),
  );
  const { totals, groups } = runStats(...files, '--by', 'tag');
  expect(totals.runs).toBe(3);
  expect(Object.fromEntries(groups.map(({ key, requests }) => [key, requests]))).toEqual({
    eu: 4,
    beta: 2,
    '(none)': 2,
  });
});

/** One result of `tokens` tokens, and then three small ones, each carried by every later prompt. */
function createInvestigation(tokens, model = 'small') {
  let [text, promptTokens] = ['user: look', 100];
  const events = [
    ['logs', tokens],
    ['ping', 5],
    ['ping', 5],
    ['ping', 5],
  ].flatMap(([name, size]) => {
    const output = 'x'.repeat(size * 4);
    const turn = [
      createPrompt(text, { model }),
      createToolCall(name),
      createCompletionEvent('', { finishReason: 'tool-call', promptTokens, completionTokens: 0 }),
      createToolResult(name, output),
    ];
    text += `\n${output}`;
    promptTokens += size;
    return turn;
  });
  return saveFile(
    createSessionFile([
      ...events,
      createPrompt(text, { model }),
      createCompletionEvent('ok', { promptTokens, completionTokens: 0 }),
    ]),
  );
}

test('tools are ranked by what their results cost later, or else by their characters', () => {
  expect(runStats(createInvestigation(10_000), '--by', 'tool')).toMatchObject({
    sort: 'cost',
    groups: [
      { key: 'logs', results: { cost: expect.closeTo(0.04, 4), characters: 4 * 40_002 } },
      { key: 'ping', toolCalls: 3 },
    ],
  });
  expect(runStats(createInvestigation(10_000, 'home-made'), '--by', 'tool')).toMatchObject({
    sort: 'characters',
    groups: [{ key: 'logs' }, { key: 'ping' }],
  });
});

test('the tool behind more tokens is named in text and Markdown', () => {
  const args = ['stats', createInvestigation(10_000), '--against', createInvestigation(100), '--prices', savePrices()];
  expect(runCli(...args).stdout).toMatch(
    /^tokens per request +186 +8,106 +\+\$0\.0396$[\s\S]*^Tools +logs \+\$0\.0396$/m,
  );
  expect(runCli(...args, '--format', 'markdown').stdout).toContain('- **Tools:** `logs` +$0.0396');
});

test('a long path is shown whole', () => {
  const file = saveFile(run('a'), `${'long-'.repeat(20)}name.flight`);
  expect(runCli('stats', file, '--by', 'file').stdout.split('\n')).toContain(file);
});

test('tools are named only behind requests and tokens', () => {
  const { causes } = runCli('stats', 'fixtures/golden.flight', '--against', 'fixtures/sdk', '--json').json;
  expect(causes.find(({ cause }) => cause === 'price-per-token').cost).not.toBe(0);
  for (const { cause, tools } of causes) if (!/^(requests|tokens)-/.test(cause)) expect(tools).toEqual([]);
});
