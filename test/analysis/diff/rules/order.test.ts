import { afterAll, expect, it } from 'vitest';
import { removeTempDirectory } from '../../../support/cli.js';
import { listBreakingChanges } from '../../../support/conversations.js';

afterAll(removeTempDirectory);

const [CHECK, LOOKUP, PAY] = [['check_stock'], ['get_user'], ['pay']];
const BASELINES = [
  [CHECK, LOOKUP, PAY],
  [CHECK, LOOKUP, PAY],
];

it('allows reads to swap', async () => {
  expect(await listBreakingChanges(BASELINES, [LOOKUP, CHECK, PAY])).toEqual([]);
});

it('allows a write to move only if its tool is reordered in some scenario', async () => {
  const run = [PAY, CHECK, LOOKUP];
  expect(await listBreakingChanges(BASELINES, run)).toEqual(['tool-order pay']);
  expect(
    await listBreakingChanges(BASELINES, run, {
      otherScenario: [
        [CHECK, LOOKUP],
        [LOOKUP, CHECK],
      ],
    }),
  ).toEqual(['tool-order pay']);
  expect(
    await listBreakingChanges(BASELINES, run, {
      otherScenario: [
        [PAY, ['notify']],
        [['notify'], PAY],
      ],
    }),
  ).toEqual([]);
});
