import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { assertNoRegression, diffFiles, diffFolders, FlightError, RegressionError } from '../../dist/index.js';
import { BUG_FIXTURE, GOLDEN_FIXTURE, saveDirectory, saveFile } from '../support/cli.js';
import { createCompletionEvent, createPrompt, createSessionFile } from '../support/recordings.js';

const copyIntoDirectory = (path) => saveDirectory({ 'run.flight': readFileSync(path) });
const saveRunWithResponse = (text) => saveFile(createSessionFile([createPrompt(), createCompletionEvent(text)]));

test('the assertion throws the report, for files and for directories', async () => {
  for (const [golden, current] of [
    [GOLDEN_FIXTURE, BUG_FIXTURE],
    [GOLDEN_FIXTURE, BUG_FIXTURE].map(copyIntoDirectory),
  ]) {
    await assertNoRegression(golden, golden);
    const error = await assertNoRegression(golden, current).catch((thrown) => thrown);
    expect(error).toBeInstanceOf(RegressionError);
    expect(error.message).toMatch(/issue_refund.*42\.5.*425/);
    expect(error.result.passed).toBe(false);
  }
  await expect(assertNoRegression('absent', BUG_FIXTURE)).rejects.toThrow(FlightError);
  await expect(assertNoRegression('absent', BUG_FIXTURE)).rejects.toThrow(`flight accept ${BUG_FIXTURE} absent`);
});

test('the gate is that of the options, else of the config, else breaking', async () => {
  const [a, b] = [saveRunWithResponse('yes'), saveRunWithResponse('はい 🙂')];
  const config = saveFile({ diff: { failOn: 'any' } }, 'strict.json');
  await assertNoRegression(a, b);
  await expect(assertNoRegression(a, b, { config })).rejects.toThrow('はい');
  await assertNoRegression(a, b, { config, failOn: 'breaking' });
});

test('diffs take a config', async () => {
  const [a, b] = [saveRunWithResponse('yes'), saveRunWithResponse('no')];
  const config = saveFile({ diff: { ignore: ['response'] } }, 'lenient.json');
  expect(await diffFiles(a, b)).toMatchObject({ passed: false });
  expect(await diffFiles(a, b, { config })).toMatchObject({ passed: true, ignored: 1 });
  expect(await diffFolders(copyIntoDirectory(a), copyIntoDirectory(b), { config })).toMatchObject({
    scenarios: [{ passed: true }],
  });
  await expect(diffFolders(a, b)).rejects.toThrow('directory');
});
