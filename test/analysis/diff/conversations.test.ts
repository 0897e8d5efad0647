import { afterAll, expect, it } from 'vitest';
import { diffFolders } from '../../../src/library/index.js';
import { removeTempDirectory, runCli } from '../../support/cli.js';
import { buildConversation, saveConversations } from '../../support/conversations.js';

afterAll(removeTempDirectory);

const createCancel = (order) => ['cancel_order', { order }];
const buildRuns = (stepLists, openings = ['Hello', 'Good day']) =>
  stepLists.map((steps, index) => buildConversation(steps, { opening: openings[index] }));

async function countScenarios(runs) {
  const directory = saveConversations('run', runs);
  return (await diffFolders(directory, directory)).scenarios.length;
}

it('merges conversations with reworded openings and the same writes', async () => {
  const golden = saveConversations(
    'baseline',
    buildRuns([
      ['Yes', createCancel('A')],
      [['get_order'], 'OK', createCancel('A')],
    ]),
  );
  const current = saveConversations('run', buildRuns([[['think'], 'Sure', createCancel('A')]], ['Hi']));
  const { passed, scenarios } = await diffFolders(golden, current, { failOn: 'breaking' });
  expect([passed, scenarios.length]).toEqual([true, 1]);
  expect(runCli('accept', current, golden, '--json').json.scenarios).toMatchObject([{ action: 'unchanged' }]);
});

it('keeps other writes, single-message runs and scripted openings apart', async () => {
  expect(
    await countScenarios(
      buildRuns([
        ['Yes', createCancel('A')],
        ['Yes', createCancel('B')],
      ]),
    ),
  ).toBe(2);
  expect(await countScenarios(buildRuns([[createCancel('A')], [createCancel('A')]]))).toBe(2);
  expect(await countScenarios(buildRuns(Array(4).fill(['Yes', createCancel('A')]), ['a', 'a', 'b', 'b']))).toBe(2);
});
