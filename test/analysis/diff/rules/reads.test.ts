import { afterAll, expect, it } from 'vitest';
import { removeTempDirectory, runCli, saveFile } from '../../../support/cli.js';
import { buildConversation, listBreakingChanges, saveConversations } from '../../../support/conversations.js';
import { addPaddingFiles } from '../../../support/partitioning.js';

afterAll(removeTempDirectory);

const [CHECK, PAY] = [
  ['check_stock', { sku: 'a' }],
  ['pay', { cents: 5 }],
];
const BASELINES = [
  [CHECK, PAY],
  [CHECK, PAY],
];
const createChecks = (count) => Array.from({ length: count }, (_, index) => ['check_stock', { sku: `n${index}` }]);

it('allows an added read only with several baselines', async () => {
  const run = [CHECK, ['think'], ...createChecks(2), PAY];
  expect(await listBreakingChanges(BASELINES, run)).toEqual([]);
  expect(await listBreakingChanges(BASELINES.slice(1), run)).toContain('tool-added think');
});

it('rejects a count far above the range', async () => {
  expect(await listBreakingChanges(BASELINES, [CHECK, ...createChecks(9), PAY])).toContain('tool-added check_stock');
});

it('allows a lost read only if some scenario omits that tool', async () => {
  expect(await listBreakingChanges(BASELINES, [PAY])).toEqual(['tool-removed check_stock']);
  expect(await listBreakingChanges(BASELINES, [PAY], { otherScenario: [[CHECK], []] })).toEqual([]);
});

it('does not take one extra call among five baselines for an omission', async () => {
  const baselines = [...BASELINES, ...BASELINES, [CHECK, ...createChecks(1), PAY]];
  expect(await listBreakingChanges(baselines, [PAY])).toEqual(['tool-removed check_stock']);
});

it('allows another argument only at a path that varies in some scenario', async () => {
  const createSearch = (query, limit) => [['search', { query, limit }]];
  const options = { otherScenario: [createSearch('x', 5), createSearch('y', 5)] };
  const baselines = [createSearch('a', 5), createSearch('a', 5)];
  expect(await listBreakingChanges(baselines, createSearch('b', 5))).toEqual(['tool-input search']);
  expect(await listBreakingChanges(baselines, createSearch('b', 5), options)).toEqual([]);
  expect(await listBreakingChanges(baselines, createSearch('a', 900), options)).toEqual(['tool-input search']);
});

it('prefers the config to readOnlyHint, and readOnlyHint to the name', async () => {
  const tools = [
    { name: 'weather', annotations: { readOnlyHint: true } },
    { name: 'get_ticket', annotations: { readOnlyHint: false } },
  ];
  const events = [{ type: 'mcp-tools-listed', serverName: 's', tools }];
  const run = buildConversation([CHECK, ['weather'], ['get_ticket'], PAY], { events });
  expect(await listBreakingChanges(BASELINES, run)).toEqual(['tool-added get_ticket']);
  const config = saveFile({ diff: { tools: { weather: 'write', get_ticket: 'read' } } }, 'tools.json');
  expect(await listBreakingChanges(BASELINES, run, { config })).toEqual(['tool-added weather']);
});

it('pools evidence over a suite that is opened in parts, in diff and accept', () => {
  const others = [[CHECK], []].map((steps) => buildConversation(steps, { label: 'other' }));
  const golden = saveConversations('baseline', [...BASELINES, ...others]);
  const current = saveConversations('run', [[PAY], others[0]]);
  addPaddingFiles(golden, current);
  expect(runCli('diff', golden, current, '--fail-on', 'breaking').status).toBe(0);
  const { scenarios } = runCli('accept', current, golden, '--fail-on', 'breaking', '--dry-run', '--json').json;
  expect(scenarios.find(({ name }) => name === 'a').action).toBe('unchanged');
});

it('allows another argument if the baselines of some scenario make different subsets of the calls', async () => {
  const otherScenario = [createChecks(2), createChecks(1)];
  expect(await listBreakingChanges(BASELINES, [['check_stock', { sku: 'b' }], PAY], { otherScenario })).toEqual([]);
});
