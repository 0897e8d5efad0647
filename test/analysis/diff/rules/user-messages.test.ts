import { afterAll, expect, it } from 'vitest';
import { removeTempDirectory } from '../../../support/cli.js';
import { listBreakingChanges } from '../../../support/conversations.js';

afterAll(removeTempDirectory);

const [LOOKUP, CANCEL] = [['get_order'], ['cancel_order']];
const BASELINES = [
  ['Yes', LOOKUP, CANCEL],
  ['Yes', LOOKUP, CANCEL],
];

it.each([1, 2])('rejects a write before its confirmation, with %i baselines', async (count) => {
  const baselines = Array(count).fill([LOOKUP, 'Yes', CANCEL, ['notify']]);
  expect(await listBreakingChanges(baselines, [LOOKUP, CANCEL, 'Yes', ['notify']])).toEqual([
    'tool-order cancel_order',
  ]);
  expect(await listBreakingChanges(baselines, [LOOKUP, CANCEL, ['notify']])).toEqual(['tool-order cancel_order']);
});

it('allows an earlier read, and a later write', async () => {
  expect(await listBreakingChanges(BASELINES, [LOOKUP, 'Yes', 'Sure', CANCEL])).toEqual([]);
});

it('allows an earlier write if the number of messages before its tool varies in some scenario', async () => {
  expect(
    await listBreakingChanges(BASELINES, [LOOKUP, CANCEL, 'Yes'], { otherScenario: [[CANCEL], ['Yes', CANCEL]] }),
  ).toEqual([]);
});
