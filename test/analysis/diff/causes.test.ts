import { describe, expect, test } from 'vitest';
import { buildAgentRun } from '../../support/agent-turns.js';
import { normalizeWhitespace, runCli, saveFile } from '../../support/cli.js';

function runDiff(before, after, ...options) {
  return runCli('diff', saveFile(buildAgentRun(before)), saveFile(buildAgentRun(after)), ...options).stdout;
}

const listBreakingChanges = (before, after) =>
  JSON.parse(runDiff(before, after, '--json')).changes.filter(({ severity }) => severity === 'breaking');

const repeatTurn = (length, createTurn) => Array.from({ length }, (_, index) => createTurn(index));

describe('a loop', () => {
  const [open, verify, charge, close] = ['open', 'verify', 'charge', 'close'].map((name) => [name, { name }, 'ok']);
  const poll = ['poll', { job: 1 }, 'pending'];

  test.each([
    ['the same arguments', () => poll],
    ['changing arguments', (page) => ['poll', { page }, 'pending']],
    ['two tools', (index) => (index % 2 ? ['sleep', {}, 'ok'] : poll)],
  ])('with %s precedes the calls that it displaced', (_name, createTurn) => {
    const changes = listBreakingChanges([open, verify, charge], [open, ...repeatTurn(10, createTurn)]);
    expect(changes[0]).toMatchObject({ kind: 'tool-added', subject: 'poll', calls: { before: 0 } });
    const removed = changes.filter(({ kind }) => kind === 'tool-removed');
    expect(removed.map(({ cause }) => [cause.kind, cause.subject])).toEqual(Array(2).fill(['loop', 'poll']));
  });

  test.each(['text', 'markdown', 'github', 'junit'])('leads the %s report', (format) => {
    const report = runDiff([poll, charge], Array(9).fill(poll), '--format', format);
    const text = normalizeWhitespace(report).replaceAll('`', '');
    expect(text).toMatch(
      /now calls poll 9 times \(was 1\).*no longer calls charge.*displaced by the repeated calls to poll/,
    );
    expect(text.indexOf('poll')).toBeLessThan(text.indexOf('charge'));
  });

  test('is not the cause of a call that is missing before a shared call', () => {
    const changes = listBreakingChanges([open, verify, charge, close], [open, charge, ...Array(6).fill(poll)]);
    expect(changes.map(({ subject, cause }) => [subject, cause?.kind])).toEqual([
      ['verify', undefined],
      ['poll', undefined],
      ['close', 'loop'],
    ]);
  });

  test('is not reported for two added calls', () => {
    const changes = listBreakingChanges([open, verify], [open, poll, poll]);
    expect(changes.map(({ calls, cause }) => calls ?? cause)).toEqual([undefined, undefined]);
  });
});

describe('a changed argument', () => {
  const createTurns = (output, amount) => [
    ['get_quote', {}, output],
    ['pay', { amount }, 'ok'],
  ];
  const createRows = (factor) => repeatTurn(6, (index) => ({ total: (index + 11) * factor }));

  test.each([
    ['a field', { total: 42.5 }, { total: 425 }, 42.5, 425, 'total'],
    ['a field, as text', { total: 42 }, { total: 97 }, '42 EUR', '97 EUR', 'total'],
    ['a text', 'Total: 42 EUR.', 'Total: 97 EUR.', 42, 97, null],
    ['one of many changed rows', createRows(1), createRows(100), 15, 1500, '4.total'],
  ])('is linked to %s of an earlier result', (_name, outputBefore, outputAfter, before, after, path) => {
    const [change] = listBreakingChanges(createTurns(outputBefore, before), createTurns(outputAfter, after));
    expect(change.cause).toEqual({ kind: 'tool-output', subject: 'get_quote', path, request: 1 });
  });

  test.each([
    ['another old value', createTurns({ total: 1 }, 42), createTurns({ total: 97 }, 97)],
    ['a boolean', createTurns({ cached: true }, true), createTurns({ cached: false }, false)],
    ['a later result', createTurns({ total: 42 }, 42).reverse(), createTurns({ total: 97 }, 97).reverse()],
  ])('is not linked to %s', (_name, before, after) => {
    expect(listBreakingChanges(before, after).map(({ kind, cause }) => [kind, cause])).toEqual([
      ['tool-input', undefined],
    ]);
  });

  test('names its source in the headline', () => {
    expect(normalizeWhitespace(runDiff(createTurns({ total: 42 }, 42), createTurns({ total: 97 }, 97)))).toContain(
      '#2: pay: amount went from 42 to 97, copied from total in the changed result of get_quote at request 1',
    );
  });
});

describe('the error text', () => {
  const paid = ['pay', {}, 'ok'];
  const createFailure = (output) => ['pay', {}, output, { success: false }];

  test.each([
    'Card declined',
    { error: { message: 'Card declined' } },
    { isError: true, content: [{ type: 'text', text: 'Card declined' }] },
  ])('is extracted from %j', (output) => {
    expect(listBreakingChanges([paid], [createFailure(output)])).toMatchObject([{ error: 'Card declined' }]);
  });

  test('is given for an added call and for a retry', () => {
    expect(runDiff([], [createFailure('Timeout')], '--format', 'github')).toContain('which fails: Timeout');
    expect(runDiff([paid], [createFailure('Timeout'), paid], '--format', 'github')).toContain('the last with: Timeout');
  });

  test('is given when forty attempts fail before one succeeds', () => {
    const changes = listBreakingChanges([paid], [...Array(40).fill(createFailure('Timeout')), paid]);
    expect(changes).toMatchObject([{ subject: 'pay', error: 'Timeout' }]);
  });

  test.each(['text', 'markdown', 'github', 'junit'])('is masked and escaped in %s', (format) => {
    const credential = ['ghp', 'a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8'].join('_');
    const report = runDiff(
      [paid],
      [createFailure(`Rejected ${credential}\u001b[2J\n::warning::x`)],
      '--format',
      format,
    );
    expect(normalizeWhitespace(report)).toMatch(/now fails: `?Rejected \[masked:[\w-]+\]/);
    expect(report).not.toContain(credential);
    expect(report).not.toContain('\u001b');
    expect(report).not.toMatch(/^\s*::warning::x/m);
  });
});
