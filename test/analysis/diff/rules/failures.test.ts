import { afterAll, expect, it } from 'vitest';
import { removeTempDirectory } from '../../../support/cli.js';
import { listBreakingChanges } from '../../../support/conversations.js';

afterAll(removeTempDirectory);

const PAY = ['pay', { cents: 5 }];
const BASELINES = [[PAY], [PAY]];
const createAttempts = (count, getCents) =>
  Array.from({ length: count }, (_, index) => ['pay', { cents: getCents(index) }, 'Error: declined']);

it('allows failed attempts that the run recovers from', async () => {
  const run = [['find_user', {}, 'Error: not found'], ...createAttempts(2, (index) => 7 + index), PAY];
  expect(await listBreakingChanges(BASELINES, run)).toEqual([]);
});

it('allows a run to omit the failed attempt of a baseline', async () => {
  const baseline = [...createAttempts(1, () => 7), PAY];
  expect(await listBreakingChanges([baseline, baseline], [PAY])).toEqual([]);
});

it('rejects a failed write only if no baseline of any scenario calls its tool', async () => {
  const run = [['drop_table', {}, 'Error: denied'], PAY];
  expect(await listBreakingChanges(BASELINES, run)).toEqual(['tool-added drop_table']);
  expect(await listBreakingChanges(BASELINES, run, { otherScenario: [[['drop_table']], [['drop_table']]] })).toEqual(
    [],
  );
});

it('rejects a write that succeeds although it fails in every baseline', async () => {
  const baseline = createAttempts(1, () => 5);
  expect(await listBreakingChanges([baseline, baseline], [PAY])).toEqual(['tool-recovered pay']);
});

it.each([1, 2])('rejects an error result, and forty attempts, with %i baselines', async (count) => {
  const baselines = BASELINES.slice(0, count);
  expect(await listBreakingChanges(baselines, [[...PAY, { error: 'declined' }]])).toEqual(['tool-failed pay']);
  expect(await listBreakingChanges(baselines, [...createAttempts(2, () => 5), PAY])).toEqual([]);
  expect(await listBreakingChanges(baselines, [...createAttempts(40, () => 5), PAY])).toEqual(['retry pay']);
  expect(await listBreakingChanges(baselines, [...createAttempts(40, (index) => 7 + index), PAY])).toContain(
    'tool-added pay',
  );
});
