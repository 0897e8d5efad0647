import { expect, test } from 'vitest';
import {
  assertNoRegression,
  checkFiles,
  loadFile,
  summarizeFile,
  timelineFile,
  validateFile,
} from '../../src/library/index.js';
import { BUG_FIXTURE, GOLDEN_FIXTURE } from '../support/cli.js';

test.each([
  [{ failOn: 'Breaking' }, /"failOn".*breaking/],
  [{ budget: ['cost=20%'] }, /"budget" is not an option.*did you mean "budgets"/],
  [{ budgets: 'cost=20%' }, /"budgets"/],
  [{ budgets: ['cots=20%'] }, /not a budget/],
  [{ unordered: 'yes' }, /"unordered"/],
  [{ requests: ['1'] }, /"requests"/],
  [{ config: true }, /"config"/],
  [{ grep: 'refund' }, /"grep" is not an option/],
  [null, /"options"/],
])('assertNoRegression refuses %j', async (options, message) => {
  await expect(assertNoRegression(GOLDEN_FIXTURE, BUG_FIXTURE, options)).rejects.toThrow(message);
});

test.each(Object.entries({ validateFile, loadFile, summarizeFile, timelineFile, checkFiles }))(
  '%s refuses a misspelt option',
  async (_name, readFile) => {
    await expect(readFile(BUG_FIXTURE, { rule: {} })).rejects.toThrow(/did you mean "rules"/);
  },
);

test('timelineFile refuses an unknown type, and takes undefined for an absent option', async () => {
  await expect(timelineFile(BUG_FIXTURE, { types: ['tools'] })).rejects.toThrow(/did you mean "tool"/);
  expect(await timelineFile(BUG_FIXTURE, { types: undefined })).toEqual(await timelineFile(BUG_FIXTURE));
});
