import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { diffFiles, summarizeFile } from '../../dist/index.js';
import { normalizeWhitespace, runCli, saveFile } from '../support/cli.js';
import { createCompletionEvent, createPrompt, createSessionFile } from '../support/recordings.js';

const USAGE = { promptTokens: 1000, completionTokens: 100, totalTokens: 1100 };
const createTurn = (model, more) => [
  createPrompt('user: hi', { model }),
  createCompletionEvent('ok', { ...USAGE, ...more }),
];
const saveRun = (events, fields) => saveFile(createSessionFile(events, fields));
const runJson = (...args) => JSON.parse(runCli(...args, '--json').stdout);
const saveMisbilledRun = () => saveRun(createTurn('gpt-4.1-mini', { estimatedCost: 0.036 }));
const OWN = { 'gpt-4.1-mini': { input: 1, output: 10 } };

test('a misbilled request is priced from its tokens, with the recorded sum beside it', () => {
  const file = saveMisbilledRun();
  const { totals } = runJson('inspect', file);
  expect(totals.cost).toBeCloseTo(0.00056, 10);
  expect(totals).toMatchObject({ estimatedCost: 0.036, costSources: { 'built-in': 1 }, unpricedModels: [] });
  expect(runCli('inspect', file).stdout).toContain('$0.000560 at built-in prices; recorded $0.0360');
  expect(normalizeWhitespace(runCli('diff', file, file).stdout)).toContain(
    'Costs: at built-in prices. Recorded in all: $0.0360',
  );
});

test('reasoning is billed as output', () => {
  const { totals } = runJson('inspect', saveRun(createTurn('gemini-2.5-flash', { totalTokens: 3100 })));
  expect(totals.cost).toBeCloseTo((1000 * 0.3 + 2100 * 2.5) / 1e6, 10);
});

test('a model without a price keeps its recorded cost, and is named as plain text', () => {
  const file = saveRun([
    ...createTurn('gpt-4.1-mini'),
    ...createTurn('own\u001b[31m', { estimatedCost: 0.5 }),
    ...createTurn('other'),
  ]);
  const { totals } = runJson('inspect', file);
  expect(totals.cost).toBeCloseTo(0.50056, 10);
  expect(totals).toMatchObject({ requestsWithCost: 2, unpricedModels: ['own\u001b[31m', 'other'] });
  const { stdout } = runCli('inspect', file);
  expect(normalizeWhitespace(stdout)).toMatch(/1 at built-in prices, 1 as recorded No price own\S+, other/);
  expect(stdout + runCli('diff', file, file).stdout).not.toContain('\u001b');
  expect(runCli('diff', file, file, '--budget', 'cost=10').status).toBe(1);
});

test('a cost of nothing without usage is unknown', () => {
  const zeros = { promptTokens: 0, completionTokens: 0, totalTokens: 0, estimatedCost: 0 };
  expect(runJson('inspect', saveRun(createTurn('gpt-4o', zeros))).totals.cost).toBeNull();
});

test.each([
  ['a list', () => saveFile(OWN, 'own.json'), 0.002, 'user'],
  ['recorded', () => 'recorded', 0.036, 'recorded'],
])('--prices with %s applies to every command', async (_, setting, cost, costSource) => {
  const [file, prices] = [saveMisbilledRun(), setting()];
  expect(runJson('inspect', file, '--prices', prices).totals.cost).toBe(cost);
  expect(runJson('stats', file, '--prices', prices).totals.cost).toBe(cost);
  expect(runJson('diff', file, file, '--prices', prices).metrics.after.totals.cost).toBe(cost);
  expect(runJson('inspect', file, '--config', saveFile({ prices }, 'config.json')).totals.cost).toBe(cost);
  const runExport = (to) => runCli('export', file, '--to', to, '--prices', prices).stdout;
  expect(JSON.parse(runExport('ndjson'))).toMatchObject({ cost, costSource, estimatedCost: 0.036 });
  expect(runExport('otlp')).toContain(`{"key":"flight.cost_usd","value":{"doubleValue":${cost}}}`);
  expect((await summarizeFile(file, { prices })).totals.cost).toBe(cost);
  expect((await diffFiles(file, file, { prices })).metrics.before.totals.cost).toBe(cost);
});

test('the library takes a list itself, and checks it', async () => {
  expect((await summarizeFile(saveMisbilledRun(), { prices: OWN })).totals.cost).toBe(0.002);
  await expect(summarizeFile(saveMisbilledRun(), { prices: { m: { input: -1 } } })).rejects.toThrow('not a price list');
});

test('a missing list stops only the commands that show a cost', () => {
  const config = saveFile({ prices: 'absent.json' }, 'absent.config.json');
  expect(runCli('inspect', saveMisbilledRun(), '--config', config).status).toBe(2);
  expect(runCli('validate', saveMisbilledRun(), '--config', config).status).toBe(0);
});

test('a run is priced at its own date, and a diff at the later one', () => {
  // o3 became five times cheaper on 10 June 2025.
  const [old, recent] = ['2025-05-01', '2025-07-01'].map((day) =>
    saveRun(createTurn('o3'), { startedAt: Date.parse(day) }),
  );
  expect(runJson('inspect', old).totals.cost).toBeCloseTo(0.014, 10);
  for (const pair of [
    [old, recent],
    [recent, old],
  ]) {
    const { before, after } = runJson('diff', ...pair).metrics;
    expect(before.totals.cost).toBeCloseTo(0.0028, 10);
    expect(after.totals.cost).toBe(before.totals.cost);
  }
});

test('the list is credited, and compat gives its version', () => {
  const { version } = JSON.parse(readFileSync('node_modules/@pydantic/genai-prices/package.json', 'utf8'));
  expect(runCli('compat').stdout).toContain(`@pydantic/genai-prices ${version}`);
  expect(readFileSync('dist/THIRD-PARTY-LICENSES.txt', 'utf8')).toContain(`@pydantic/genai-prices ${version} (MIT)`);
});
