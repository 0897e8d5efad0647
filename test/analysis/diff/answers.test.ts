import { expect, test } from 'vitest';
import { normalizeWhitespace, runCli, saveDirectory, saveFile } from '../../support/cli.js';
import { createDialogue } from '../../support/dialogue.js';
import { buildTrace, LOOP } from '../../support/traces.js';

const createRun = (answer) => createDialogue([['pay', { cents: 5 }]], answer, { label: 'payment' });
const saveRuns = (runs) => saveDirectory(Object.fromEntries(runs.map((run, index) => [`${index}.flight`, run])));
const listBreakingKinds = (...paths) =>
  runCli('diff', ...paths, '--json')
    .json.changes.filter(({ severity }) => severity === 'breaking')
    .map(({ kind }) => kind);

test.each([
  [['Paid.'], '', ['answer-missing']],
  [['Paid.'], ' \n', ['answer-missing']],
  [['Paid.'], null, ['answer-missing']],
  [['Paid.', 'Done.', 'Sent.'], '', ['answer-missing']],
  [['Paid.', 'Done.', 'Sent.'], null, ['answer-missing']],
  [['Paid.'], 'Done.', []],
  [[null], null, []],
  [[null], '', []],
  [[''], 'Paid.', []],
  [['Paid.', null], '', []],
  [['Paid.', 'Done.', ''], null, []],
])('baseline answers %j and the answer %j give %j', (answers, answer, expectedKinds) => {
  expect(listBreakingKinds(saveRuns(answers.map(createRun)), saveRuns([createRun(answer)]))).toEqual(expectedKinds);
});

test('an answer that was redacted or not captured is not missing', () => {
  const run = saveFile(createRun('Paid.'));
  expect(listBreakingKinds(run, saveFile(runCli('redact', run).stdout))).toEqual(['content-missing']);
  const traces = [true, false].map((content) => saveFile(buildTrace('ai7', LOOP, { content })));
  expect(listBreakingKinds(...traces)).toEqual(['content-missing']);
});

test('the report gives the reason, and --ignore accepts the kind', () => {
  const args = ['diff', saveFile(createRun('Paid.')), saveFile(createRun(null)), '--fail-on', 'breaking'];
  const message = 'the run ends without an answer: the last response is a tool call';
  const { status, stdout } = runCli(...args);
  expect([status, normalizeWhitespace(stdout)]).toEqual([1, expect.stringContaining(message)]);
  expect(runCli(...args, '--ignore', 'answer-missing').status).toBe(0);
});
