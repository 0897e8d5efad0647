import { randomUUID } from 'node:crypto';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { OVERALL_TRAIT, runPermutationTest } from '../../../src/analysis/diff/significance/permutation.js';
import { diffFolders } from '../../../src/library/index.js';
import { getTempPath, normalizeWhitespace, runCli, saveDirectory, saveFile } from '../../support/cli.js';
import {
  createCompletionEvent,
  createPrompt,
  createSessionFile,
  createToolCall,
  createToolResult,
} from '../../support/recordings.js';

const createRange = (length) => Array.from({ length }, (_, index) => index);

describe('the permutation test', () => {
  /** Returns in how many of `trialCount` simulated suites it fails. Each scenario has its own error rate. */
  function countFailures(trialCount, baselineCount, runCount, brokenScenarioCount) {
    const draws = fc.sample(fc.noBias(fc.nat(999)), {
      seed: 7,
      numRuns: trialCount * 12 * 2 * (baselineCount + runCount),
    });
    const simulateRun = (scenario, isBroken) => {
      const [amount, tool] = [draws.pop() < scenario * 40, draws.pop() < 100];
      const value = isBroken ? 2 : Number(amount);
      return new Map([
        ['write\npay\namount', value],
        ['write\nmail', Number(tool)],
        [OVERALL_TRAIT, value * 2 + Number(tool)],
      ]);
    };
    const simulateSuite = () =>
      createRange(12).map((scenario) => ({
        baselines: createRange(baselineCount).map(() => simulateRun(scenario, false)),
        runs: createRange(runCount).map(() => simulateRun(scenario, scenario < brokenScenarioCount)),
      }));
    return createRange(trialCount).filter(() => runPermutationTest(simulateSuite(), () => true).pValue <= 0.05).length;
  }

  test.each([
    [5, 3],
    [3, 1],
  ])('fails at most 5%% of unchanged suites, with %i baselines and %i runs', (baselineCount, runCount) => {
    expect(countFailures(120, baselineCount, runCount, 0)).toBeLessThanOrEqual(6);
  });

  test('fails suites in which a third of the scenarios broke', () => {
    expect(countFailures(10, 5, 3, 4)).toBe(10);
  });
});

const createRun = (label, amount) =>
  createSessionFile(
    [
      createPrompt(`user: settle ${label}`),
      createToolCall('send_payment', { amount }),
      createCompletionEvent('', { finishReason: 'tool-call' }),
      createToolResult('send_payment'),
      createPrompt(`user: settle ${label}\nassistant: \ntool: done`),
      createCompletionEvent('Paid.'),
    ],
    { id: randomUUID(), label },
  );
/** `listAmounts` gives the amount that each run of a scenario pays. */
const saveSuite = (listAmounts) =>
  saveDirectory(
    Object.fromEntries(
      createRange(8).flatMap((scenario) =>
        listAmounts(scenario).map((amount) => [`${randomUUID()}.flight`, createRun(`bill-${scenario}`, amount)]),
      ),
    ),
  );
const saveFlakyBaselines = () => saveSuite((scenario) => [5, 5, 5, 5, scenario > 4 ? 6 : 5]);

test('a deviation at the rate of the baselines passes, and breaking names the option', async () => {
  const [golden, current] = [saveFlakyBaselines(), saveSuite((scenario) => [scenario === 0 ? 7 : 5])];
  const diff = await diffFolders(golden, current, { failOn: 'significant' });
  expect(diff).toMatchObject({
    passed: true,
    significance: { observedDeviations: 1, expectedDeviations: expect.closeTo(0.6) },
    suspects: [{ scenario: 'bill-0', additionalRuns: 5 }],
  });
  expect(diff.files.every(({ passed }) => passed)).toBe(true);
  const verdict = "1 breaking change within the baselines' variation";
  expect(runCli('diff', golden, current, '--fail-on', 'significant').stdout).toContain(verdict);
  const { status, stdout } = runCli('diff', golden, current, '--fail-on', 'breaking');
  expect([status, normalizeWhitespace(stdout)]).toEqual([1, expect.stringContaining('--fail-on significant')]);
  expect(stdout).not.toContain(verdict);
});

test('the runs that a suspect asks for decide it', () => {
  const current = saveSuite((scenario) => (scenario === 0 ? Array(6).fill(7) : [5]));
  const args = ['diff', saveFlakyBaselines(), current, '--fail-on', 'significant'];
  expect(runCli(...args).stdout).not.toContain('changes within');
  const { json } = runCli(...args, '--json');
  expect(json).toMatchObject({ passed: false, significance: { scenarios: ['bill-0'] } });
});

test.each(['text', 'markdown', 'github', 'junit'])(
  'a bug in one tool fails, and the %s report names the tool',
  (format) => {
    const config = saveFile({ diff: { failOn: 'significant' } });
    const current = saveSuite((scenario) => Array(3).fill(scenario < 4 ? 500 : 5));
    const { status, stdout } = runCli('diff', saveFlakyBaselines(), current, '--config', config, '--format', format);
    expect(status).toBe(1);
    expect(normalizeWhitespace(stdout)).toMatch(/exceeds the baselines.*Tools that carry it: `?send_payment/);
  },
);

test('it equals breaking where the baselines agree', () => {
  const golden = saveSuite(() => [5, 5, 5]);
  const getStatus = (amount) =>
    runCli(
      'diff',
      golden,
      saveSuite((scenario) => [scenario === 0 ? amount : 5]),
      '--fail-on',
      'significant',
    ).status;
  expect([getStatus(5), getStatus(7)]).toEqual([0, 1]);
  expect(
    runCli('diff', saveFile(createRun('a', 5)), saveFile(createRun('a', 7)), '--fail-on', 'significant').status,
  ).toBe(1);
});

test('a scenario without a current run fails, however the baselines vary', () => {
  const current = saveSuite((scenario) => (scenario === 0 ? [] : [5]));
  expect(runCli('diff', saveFlakyBaselines(), current, '--fail-on', 'significant').status).toBe(1);
});

test('accept says when the baselines that it writes disagree', () => {
  const listNotes = (runs) => runCli('accept', runs, getTempPath(randomUUID()), '--json').json.notes;
  expect(listNotes(saveFlakyBaselines())).toEqual([expect.stringMatching(/3 scenarios.*--fail-on significant/)]);
  expect(listNotes(saveSuite(() => [5, 5]))).toEqual([]);
});
