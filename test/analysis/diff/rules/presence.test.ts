import { afterAll, expect, it } from 'vitest';
import { removeTempDirectory } from '../../../support/cli.js';
import { listBreakingChanges } from '../../../support/conversations.js';

afterAll(removeTempDirectory);

const [PAY, NOTIFY] = [['pay', { cents: 5 }], ['notify']];
const BASELINES = [[PAY, NOTIFY], [PAY]];

it('rejects a write that is lost, repeated or new', async () => {
  expect(await listBreakingChanges(BASELINES, [NOTIFY])).toEqual(['tool-removed pay']);
  expect(await listBreakingChanges(BASELINES, [PAY, PAY])).toEqual(['tool-added pay']);
  expect(await listBreakingChanges(BASELINES, [PAY, ['zap', { all: true }]])).toEqual(['tool-added zap']);
});

it('does not pool the omission of a write', async () => {
  expect(await listBreakingChanges(BASELINES, [], { otherScenario: [[PAY], []] })).toEqual(['tool-removed pay']);
});

it('allows a write that only some baselines make', async () => {
  expect(await listBreakingChanges(BASELINES, [PAY, NOTIFY, NOTIFY])).toEqual([]);
});
