import { describe, expect, test } from 'vitest';
import { normalizeWhitespace, runCli, saveDirectory, saveFile } from '../support/cli.js';
import { buildSpans, serializeTraceLines } from '../support/traces.js';

const usage = { input: 1000, output: 10 };
const createCall = (fields) => ({ name: 'find_book', input: { id: 7 }, output: { copies: 1 }, ...fields });
const buildRun = (index, calls) => ({
  agent: 'clerk',
  model: 'gpt-4o',
  system: 'Be brief.',
  user: `Question ${index}`,
  requests: [...calls.map((call) => ({ calls: [createCall(call)], usage })), { text: 'Done.', usage }],
});
const LOOP_CALLS = Array.from({ length: 8 }, () => ({}));
const CALL_LISTS = [
  [{ name: 'pay_fine', error: 'card declined' }],
  [{ input: { id: 1 } }, { error: 'catalogue timeout for B-2001' }],
  [{}],
  [{ error: 'catalogue timeout for B-17' }, { input: { id: 8 }, error: 'catalogue timeout for B-18' }],
  LOOP_CALLS,
  LOOP_CALLS,
];
const serializeRun = (calls, index) =>
  serializeTraceLines([buildSpans('ai7', buildRun(index, calls), { seed: index + 1 })]);
const texts = CALL_LISTS.map(serializeRun);
const files = Object.fromEntries(texts.map((text, index) => [`run-${index}.otlp.jsonl`, text]));

describe.each([
  ['one file', () => [saveFile(texts.join(''), 'week.otlp.jsonl')]],
  ['a directory', () => [saveDirectory(files)]],
  ['a glob', () => [`${saveDirectory(files)}/*.jsonl`]],
  ['several files of several runs', () => [saveFile(texts.slice(0, 3).join('')), saveFile(texts.slice(3).join(''))]],
])('%s', (_, savePaths) => {
  test('groups failures and insights', () => {
    const { status, json } = runCli('inspect', ...savePaths(), '--json');
    expect(status).toBe(0);
    expect(json).toMatchObject({
      runCount: 6,
      failedRuns: 3,
      totals: { requests: 28, toolCalls: 22, failedToolCalls: 4 },
      failureGroups: [
        { kind: 'tool-failed', subject: 'find_book', count: 3, runCount: 2, message: 'catalogue timeout for B-2001' },
        { subject: 'pay_fine', count: 1, runCount: 1 },
      ],
    });
    const loops = json.insightGroups.find(({ kind }) => kind === 'loop');
    expect(loops).toMatchObject({ tool: 'find_book', count: 2, runCount: 2 });
    // Each of the 16 requests costs $0.0026.
    expect(loops.cost).toBeCloseTo(0.0416, 6);
  });

  test('prints a command that shows the request behind the commonest failure', () => {
    const { stdout } = runCli('inspect', ...savePaths());
    const text = normalizeWhitespace(stdout.replaceAll('\\\n', ''));
    expect(text).toContain(
      '3 of 6 runs failed: 4 failures with 2 causes 3× find_book failed: catalogue timeout for B-2001 (in 2 runs)',
    );
    expect(text).toContain('2× Loop, $0.0416 in all.');
    const [, address, request] = /flight inspect '?([^' ]+)'? --request (\d+)/.exec(text);
    expect(request).toBe('2');
    expect(runCli('inspect', address, '--request', request).stdout).toContain('catalogue timeout for B-2001');
  });
});

test('a copy of a run counts once, and an invalid file is left out with exit code 1', () => {
  const directory = saveDirectory({ ...files, 'copy.otlp.jsonl': texts[0], 'broken.flight': '{' });
  const { status, json, stderr } = runCli('inspect', directory, '--json');
  expect(status).toBe(1);
  expect(stderr).toContain('broken.flight');
  expect(json).toMatchObject({
    fileCount: 7,
    runCount: 6,
    duplicateRuns: 1,
    invalidFiles: [expect.stringContaining('broken')],
  });
});

test('a credential in a sample message is masked', () => {
  const secret = ['sk', 'proj', 'Zq8vLm2Xr5Tk9Wb3NpYh7GdQ4sF6jC1a'].join('-');
  const { stdout } = runCli(
    'inspect',
    saveDirectory({ 'a.otlp.jsonl': serializeRun([{ error: `bad key ${secret}` }], 0) }),
  );
  expect(stdout).toContain('bad key');
  expect(stdout).not.toContain(secret);
});

test.each([['--request', '1'], ['--session', '1'], ['--failed'], ['--format', 'html']])(
  '%s needs one file',
  (...options) => {
    expect(runCli('inspect', saveDirectory(files), ...options)).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('one file'),
    });
  },
);

test('a directory without recordings is an error', () => {
  expect(runCli('inspect', saveDirectory({}))).toMatchObject({ status: 2, stdout: '' });
});
