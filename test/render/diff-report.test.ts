import { Chalk } from 'chalk';
import { describe, expect, test } from 'vitest';
import { Tally } from '../../src/analysis/totals.js';
import { renderDiffGithub, renderDiffMarkdown } from '../../src/render/diff/ci.js';
import { renderDiffJunit } from '../../src/render/diff/junit.js';
import { renderDiffText } from '../../src/render/diff/text.js';
import { TextLayout } from '../../src/render/text-layout.js';
import { normalizeWhitespace, runCli, saveDirectory, saveFile } from '../support/cli.js';
import { createCompletionEvent, createPrompt, createSessionFile, createToolTurn } from '../support/recordings.js';

const createLayout = (width = 200) => new TextLayout(new Chalk({ level: 0 }), width);
const metrics = { totals: new Tally().totals, latency: new Tally().computeLatency() };
const createChange = (more) => ({
  severity: 'breaking',
  kind: 'tool-input',
  subject: 'refund',
  path: 'amount',
  before: 1,
  after: 2,
  count: 1,
  request: { before: 1, after: 1 },
  varies: false,
  fails: true,
  ...more,
});
const createNoise = (path, more) =>
  createChange({ severity: 'changed', kind: 'generated-value', path, fails: false, ...more });
const createDiff = (changes, more) => ({
  before: 'a',
  after: 'b',
  changed: true,
  passed: !changes.some(({ fails }) => fails),
  changes,
  ignored: 0,
  notes: [],
  budgets: [],
  metrics: { before: metrics, after: metrics },
  ...more,
});
const generateList = (length, make) => Array.from({ length }, (_, index) => make(index));
const getSamePath = (file) => file;

describe.each([
  ['text', renderDiffText],
  ['markdown', renderDiffMarkdown],
  ['github', renderDiffGithub],
  ['junit', renderDiffJunit],
])('in %s', (_format, render) => {
  const renderReport = (diff, all = false) =>
    render(createLayout(), diff, all, getSamePath).join('\n').replaceAll('`', '');

  test('the first lines name the first breaking change, whatever came before it', () => {
    const drift = generateList(30, (index) =>
      createChange({ severity: 'changed', kind: 'tool-output', subject: `t${index}` }),
    );
    expect(
      renderReport(createDiff([...drift, createChange()]))
        .split('\n')
        .slice(0, 5)
        .join(),
    ).toContain('refund: amount');
  });

  test('no breaking change gives way to a repeat of another', () => {
    const repeats = generateList(50, (index) => createChange({ path: `rows.${index}.amount` }));
    const text = renderReport(
      createDiff([...repeats, ...generateList(25, (index) => createChange({ subject: `tool${index}` }))]),
    );
    expect(text).toContain('and 49 more like it');
    for (let index = 0; index < 25; index++) expect(text).toContain(`tool${index}:`);
  });

  test('the same change in several runs is listed once, with its rate', () => {
    const rate = { before: [5, 5], after: [2, 5] };
    const runs = ['r1', 'r2', 'r3'];
    const changes = runs.map((file) =>
      createChange({ kind: 'tool-removed', subject: 'check', absent: 'after', file, rate }),
    );
    const text = renderReport(
      createDiff(changes, { scenarios: [{ name: 's', baselines: ['g'], runs, passed: false }] }),
    );
    expect(text.match(/check: 5 of 5, now 2 of 5/g)).toHaveLength(1);
  });

  test('noise is a line, unless it is asked for or is what fails the gate', () => {
    const diff = createDiff(
      [createNoise('traceId'), createNoise('at'), createNoise(null, { kind: 'retry' }), createChange()],
      {
        hint: 'Add more',
      },
    );
    expect(renderReport(diff)).toContain('Noise: 2 generated values, 1 retry');
    expect(renderReport(diff)).toContain('Add more');
    expect(renderReport(diff)).not.toContain('traceId');
    expect(renderReport(diff, true)).toContain('traceId');
    expect(renderReport(createDiff([createNoise('traceId', { fails: true })]))).toContain('traceId');
  });
});

test('a call that moved is named with its neighbour, as text', () => {
  const moved = createChange({
    kind: 'tool-order',
    input: { id: 7 },
    other: '*pay*',
    before: 'before *pay*',
    after: 'after *pay*',
  });
  expect(renderDiffMarkdown(createLayout(), createDiff([moved]), false).join()).toContain(
    '`refund` with `{"id":7}` is now called after `*pay*` (was before `*pay*`)',
  );
});

test('at 40 columns a sentence goes below its kind, and the figures fit', () => {
  const timed = { ...metrics, latency: { ...metrics.latency, totalMs: { median: 900 } } };
  const lines = renderDiffText(
    createLayout(40),
    createDiff([createChange()], { metrics: { before: timed, after: timed } }),
    false,
  );
  expect(lines).toContain('    refund: amount went from 1 to 2');
  expect(lines.filter((line) => line.length > 40)).toEqual([]);
});

describe('the command', () => {
  const run = (label, amount) =>
    createSessionFile(
      [...createToolTurn(`user: ${label}`, ['refund', { amount }]), createPrompt('user: bye'), createCompletionEvent()],
      { label },
    );

  test('JUnit has a test for each scenario, and one that vanished fails', () => {
    const golden = saveDirectory({
      'a.flight': run('same', 1),
      'b.flight': run('<dearer>', 1),
      'c.flight': run('gone', 1),
    });
    const current = saveDirectory({ 'a.flight': run('same', 1), 'b.flight': run('<dearer>', 10) });
    const { status, stdout } = runCli('diff', golden, current, '--format', 'junit');
    expect(status).toBe(1);
    expect(stdout).toContain('tests="3" failures="2" errors="0"');
    expect(stdout).toContain('<failure type="tool-input"');
    expect(stdout).toContain('<failure type="file-removed"');
    expect(stdout).not.toContain('<dearer>');
  });

  test('JUnit reports a comparison that failed as an error', () => {
    const { status, stdout } = runCli('diff', saveFile(run('a', 1)), saveFile('{"version":'), '--format', 'junit');
    expect([status, stdout]).toEqual([2, expect.stringContaining('errors="1"')]);
  });

  test('the config sets the gate, and the command line wins', () => {
    const files = [saveFile(run('a', 1)), saveFile(run('a', 10)), '--config', saveFile({ diff: { failOn: 'never' } })];
    expect(runCli('diff', ...files).status).toBe(0);
    const strict = runCli('diff', ...files, '--fail-on', 'breaking');
    expect([strict.status, normalizeWhitespace(strict.stdout)]).toEqual([1, expect.stringContaining('refund: amount')]);
    expect(runCli('diff', ...files, '--fail-on', 'breaking', '--optional', 'refund').status).toBe(0);
  });
});
