import { describe, expect, test } from 'vitest';
import { buildDiffPageSummary } from '../../src/html/diff/summary.js';
import { normalizeWhitespace, runCli, saveDirectory } from '../support/cli.js';
import { createCompletionEvent, createPrompt, createSessionFile, createToolTurn } from '../support/recordings.js';

/** Maps each label to the refund amount of each of its runs. */
function saveSuite(amountsByLabel, model = 'gpt-4o') {
  const runs = Object.entries(amountsByLabel).flatMap(([label, amounts]) =>
    amounts.map((amount) =>
      createSessionFile(
        [
          ...createToolTurn(`user: ${label}`, ['refund', { amount }]),
          createPrompt('user: bye', { model }),
          createCompletionEvent(),
        ],
        { label },
      ),
    ),
  );
  return saveDirectory(Object.fromEntries(runs.map((run, index) => [`${model}-${index}.flight`, run])));
}

const LABELS = ['alpha', 'beta', 'gamma', 'delta', 'a|b', 'stable', 'deleted'];
const golden = saveSuite(Object.fromEntries(LABELS.map((label) => [label, [1]])));
const current = saveSuite({ alpha: [1, 2], beta: [3, 3], gamma: [4], delta: [5], 'a|b': [6], stable: [1] }, 'gpt-5');
const renderReport = (format) => runCli('diff', golden, current, '--fail-on', 'breaking', '--format', format).stdout;

test.each(['text', 'markdown', 'github', 'junit'])('%s lists the breaking change of each scenario', (format) => {
  const report = normalizeWhitespace(renderReport(format)).replaceAll('`', '');
  for (const amount of [2, 3, 4, 5, 6]) expect(report).toContain(`amount went from 1 to ${amount}`);
  expect(report).not.toContain('more like it');
});

test('an identical non-breaking change in several scenarios is listed once, under no file', () => {
  const report = renderReport('text');
  expect(normalizeWhitespace(report)).toMatch(/Changed model model went from \S+ to gpt-5 \(in 6 scenarios\)/);
  expect(report.match(/to gpt-5/g)).toHaveLength(1);
});

test('the headline and the listing start with the scenario that fails most often', () => {
  const before = saveSuite({ alpha: [1], beta: [1] });
  const { stdout } = runCli(
    'diff',
    before,
    saveSuite({ alpha: [2, 1], beta: [3, 3] }, 'gpt-5'),
    '--fail-on',
    'breaking',
  );
  expect(stdout.match(/from 1 to \d/g)).toEqual(['from 1 to 3', 'from 1 to 3', 'from 1 to 2']);
});

test('the HTML summary has the significance and the first change, as the text report does', () => {
  const paths = [saveSuite({ alpha: [1, 1, 1, 2], beta: [1, 1, 1, 1] }), saveSuite({ alpha: [1], beta: [3] }, 'gpt-5')];
  const diff = JSON.parse(runCli('diff', ...paths, '--fail-on', 'significant', '--json').stdout);
  const { significance, headline } = buildDiffPageSummary(diff);
  expect([...significance, headline].join(' ')).toMatch(/^The change .* own variation .* First breaking change/);
});

describe('the table of failing scenarios', () => {
  test('precedes the changes, with the highest ratio of failed runs first', () => {
    const [, table] = renderReport('text').split('\n\n');
    expect(table.split('\n').map((line) => line.split(/ {2,}/))).toEqual([
      ['Failing scenarios'],
      ['scenario', 'failed runs', 'first change', 'subject'],
      ['beta', '2 of 2', 'tool-input', 'refund'],
      ...['gamma', 'delta', 'a|b'].map((label) => [label, '1 of 1', 'tool-input', 'refund']),
      ['deleted', 'no runs', 'file-removed'],
      ['alpha', '1 of 2', 'tool-input', 'refund'],
    ]);
  });

  test('is a Markdown table, and the first GitHub annotation', () => {
    expect(renderReport('markdown')).toContain('| `a\\|b` | 1 of 1 | tool-input | `refund` |');
    expect(renderReport('github')).toMatch(/^::notice title=Failing scenarios::beta \(2 of 2\): tool-input refund%0A/);
  });

  test('names a failed budget', () => {
    const { stdout } = runCli('diff', golden, golden, '--budget', 'requests=1');
    expect(stdout).toMatch(/^stable +1 of 1 +budget +requests$/m);
  });

  test('is omitted for a small suite, and for one that passes', () => {
    const small = runCli('diff', saveSuite({ alpha: [1], beta: [1] }), saveSuite({ alpha: [2], beta: [2] }));
    const passing = runCli('diff', golden, current, '--fail-on', 'never');
    expect([small.status, passing.status]).toEqual([1, 0]);
    expect(small.stdout + passing.stdout).not.toContain('Failing scenarios');
  });
});
