import { spawnSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { chmodSync, existsSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync, gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { Transaction } from '../../src/operations/accept/transaction.js';
import { getTempPath, runCli, saveDirectory, saveFile } from '../support/cli.js';
import { OPENAI_KEY } from '../support/credentials.js';
import {
  createCompletionEvent,
  createPrompt,
  createSessionFile,
  createToken,
  createToolCall,
  createToolResult,
  START,
} from '../support/recordings.js';

let runs = 0;

/** Each has its own clock and request id. */
function buildRun({
  label = 'refund',
  tools = ['lookup', 'pay'],
  input = {},
  ask = 'user: refund me',
  answer = 'ok',
} = {}) {
  const startedAt = START + ++runs * 86_400_000;
  const events = tools.flatMap((tool, index) => [
    createPrompt(ask),
    createCompletionEvent('', { finishReason: 'tool-call' }),
    createToolCall(
      tool,
      { amount: 5, at: new Date(startedAt).toISOString(), ...input },
      { toolCallId: `call-${index}` },
    ),
    createToolResult(`call-${index}`),
  ]);
  return createSessionFile([...events, createPrompt(ask), createCompletionEvent(answer)], {
    id: `s${runs}`,
    startedAt,
    label: label ?? undefined,
  });
}

const buildRuns = (names, options) =>
  Object.fromEntries([...names].map((name) => [`${name}.flight`, buildRun(options)]));
const readDirectoryContents = (directory) =>
  Object.fromEntries(readdirSync(directory).map((name) => [name, readFileSync(join(directory, name), 'latin1')]));
const getDiffExitCode = (golden, current) => runCli('diff', golden, current, '--fail-on', 'breaking').status;
const listAcceptActions = (...args) => runCli('accept', ...args, '--json').json.scenarios.map(({ action }) => action);

function createBaselines(files) {
  const golden = getTempPath(`golden-${++runs}`);
  expect(runCli('accept', saveDirectory(files), golden).stderr).toBe('');
  return golden;
}

test('starts a directory, whose outline disturbs no other command', () => {
  const golden = createBaselines(buildRuns('ab'));
  expect(readdirSync(golden)).toEqual(['a.flight', 'b.flight', 'refund.outline.txt']);
  expect(readDirectoryContents(golden)['refund.outline.txt'].split('\n').slice(2)).toEqual([
    'lookup {amount: 5, at: <generated>}',
    'pay {amount: 5, at: <generated>}',
    'reads: lookup',
    '',
  ]);
  for (const args of [['validate'], ['stats'], ['diff', golden]])
    expect(runCli(...args, golden)).toMatchObject({ status: 0, stderr: '' });
});

test('noise changes no file, and wording does only under a strict gate', () => {
  const golden = createBaselines(buildRuns('ab'));
  const before = readDirectoryContents(golden);
  expect(listAcceptActions(saveDirectory(buildRuns('ab')), golden, '--fail-on', 'any')).toEqual(['unchanged']);
  const reworded = saveDirectory(buildRuns('ab', { answer: 'done' }));
  expect(listAcceptActions(reworded, golden)).toEqual(['unchanged']);
  expect(readDirectoryContents(golden)).toEqual(before);
  expect(listAcceptActions(reworded, golden, '--config', saveFile({ diff: { failOn: 'any' } }, 'any.json'))).toEqual([
    'updated',
  ]);
  expect(readDirectoryContents(golden)['refund.outline.txt']).toBe(before['refund.outline.txt']);
});

test('updates only what changed, under the old names and compression; a new call is one line', () => {
  const golden = createBaselines({
    'old.flight.gz': gzipSync(JSON.stringify(buildRun())),
    ...buildRuns('z', { label: 'vat' }),
  });
  const before = readDirectoryContents(golden);
  const current = saveDirectory({
    ...buildRuns('n', { tools: ['lookup', 'check', 'pay'] }),
    ...buildRuns('z', { label: 'vat' }),
  });
  expect(listAcceptActions(current, golden, '--dry-run')).toEqual(['updated', 'unchanged']);
  expect(readDirectoryContents(golden)).toEqual(before);
  expect(listAcceptActions(current, golden)).toEqual(['updated', 'unchanged']);
  const after = readDirectoryContents(golden);
  expect(Object.keys(after)).toEqual(Object.keys(before));
  expect(after['z.flight']).toBe(before['z.flight']);
  expect(String(gunzipSync(readFileSync(join(golden, 'old.flight.gz'))))).toContain('"check"');
  expect(after['refund.outline.txt'].replace(/^check .*\n|check, /gm, '')).toBe(before['refund.outline.txt']);
  expect(getDiffExitCode(golden, current)).toBe(0);
});

test('replaces several baselines with fewer only when told to', () => {
  const golden = createBaselines(buildRuns('abc'));
  const before = readDirectoryContents(golden);
  const current = saveDirectory({ ...buildRuns('b', { tools: ['pay'] }), ...buildRuns('n', { label: 'new' }) });
  expect(runCli('accept', current, golden)).toMatchObject({ status: 2, stderr: expect.stringContaining('--replace') });
  expect(readDirectoryContents(golden)).toEqual(before);
  expect(listAcceptActions(current, golden, '--replace')).toEqual(['updated', 'new']);
  expect(readdirSync(golden)).toEqual(['b.flight', 'n.flight', 'new.outline.txt', 'refund.outline.txt']);
});

test('adds a sample once', () => {
  const golden = createBaselines(buildRuns('a'));
  const sample = buildRun({ tools: ['lookup', 'peek', 'pay'], input: {} });
  const current = saveDirectory({ 'a.flight': sample });
  expect(listAcceptActions(current, golden, '--add')).toEqual(['extended']);
  expect(listAcceptActions(saveFile({ ...sample, exportedAt: START }), golden, '--add')).toEqual(['unchanged']);
  expect(readdirSync(golden)).toEqual(['a-2.flight', 'a.flight', 'refund.outline.txt']);
  expect(readDirectoryContents(golden)['refund.outline.txt']).toContain('sometimes: peek');
  expect(getDiffExitCode(golden, current)).toBe(0);
});

test('drops a copy of a run, but keeps another run with the same session id', () => {
  const id = randomUUID();
  const buildSample = (answer, sessionId = id) =>
    createSessionFile([createPrompt('user: hi'), createCompletionEvent(answer)], { id: sessionId, label: 'greet' });
  const original = buildSample('ok');
  const golden = createBaselines({
    'a.flight': original,
    'b.flight': JSON.stringify({ ...original, exportedAt: START + 1 }),
    'c.flight': buildSample('fine'),
    'd.flight': buildSample('ok', randomUUID()),
  });
  expect(readdirSync(golden).sort()).toEqual(['a.flight', 'c.flight', 'd.flight', 'greet.outline.txt']);
});

test('counts and masks the credentials of each baseline, with or without token events', () => {
  const tokens = [OPENAI_KEY.slice(0, 12), OPENAI_KEY.slice(12)].map((text, index) => createToken(text, index));
  const buildSample = (id, events) =>
    createSessionFile([createPrompt('user: hi'), ...events], { id, label: 'greet', tags: [OPENAI_KEY] });
  const current = saveDirectory({
    'streamed.flight': buildSample('s1', [...tokens, createCompletionEvent('ok')]),
    'whole.flight': buildSample('s2', [createCompletionEvent(OPENAI_KEY)]),
  });
  const golden = getTempPath('golden-masks');
  expect(runCli('accept', current, golden, '--json').json.masked).toBe(4);
  const text = Object.values(readDirectoryContents(golden)).join();
  expect(text).not.toContain(OPENAI_KEY.slice(12));
  expect(text).not.toMatch(/#\d+\]/);
});

test('another opening request under the same label is a scenario of its own', () => {
  const golden = createBaselines(buildRuns('a'));
  const current = saveDirectory({ ...buildRuns('a'), ...buildRuns('b', { ask: 'user: cancel', tools: ['cancel'] }) });
  expect(listAcceptActions(current, golden)).toEqual(['unchanged', 'new']);
  expect(readdirSync(golden).filter((name) => name.endsWith('.txt'))).toHaveLength(2);
  expect(getDiffExitCode(golden, current)).toBe(0);
});

test('an outline leaves out optional tools, and shows a change at the end of a long text', () => {
  const config = saveFile({ diff: { optional: ['lookup'] } }, 'optional.json');
  const [a, b] = ['a', 'b'].map((end) => {
    const golden = saveDirectory({});
    runCli(
      'accept',
      saveFile(buildRun({ input: { text: `${'word '.repeat(50)}${end}` } })),
      golden,
      '--config',
      config,
    );
    return readDirectoryContents(golden)['refund.outline.txt'];
  });
  expect(a).toContain('pay {');
  expect(a).not.toContain('lookup');
  expect(a).not.toBe(b);
});

test('keeps an absent scenario unless told to prune', () => {
  const golden = createBaselines({ ...buildRuns('a'), ...buildRuns('z', { label: 'vat' }) });
  const current = saveDirectory(buildRuns('a'));
  expect(listAcceptActions(current, golden)).toEqual(['unchanged', 'absent']);
  expect(runCli('accept', join(current, 'a.flight'), golden, '--prune').status).toBe(2);
  expect(runCli('accept', saveDirectory({}), golden, '--prune').status).toBe(2);
  expect(listAcceptActions(current, golden, '--prune')).toEqual(['unchanged', 'pruned']);
  expect(readdirSync(golden)).toEqual(['a.flight', 'refund.outline.txt']);
});

test.each([1, 3])('masks credentials, and %i such baselines pass against unmasked runs', (count) => {
  const options = { input: { key: OPENAI_KEY, header: `Bearer ${OPENAI_KEY}` }, ask: `user: use ${OPENAI_KEY}` };
  const current = saveDirectory(buildRuns('abc'.slice(0, count), options));
  const golden = getTempPath(`masked-${count}`);
  expect(runCli('accept', current, golden, '--show-secrets').stdout).toContain('Masked');
  expect(JSON.stringify(readDirectoryContents(golden))).not.toContain(OPENAI_KEY.slice(10, 30));
  expect(runCli('diff', golden, current, '--json').json.changes).toEqual([]);
  expect(listAcceptActions(current, golden)).toEqual(['unchanged']);
  expect(listAcceptActions(current, golden, '--add')).toEqual(['unchanged']);
  expect(getDiffExitCode(golden, saveDirectory(buildRuns('x', options)))).toBe(0);
});

test('takes one baseline file, and runs without a label', () => {
  const golden = join(saveDirectory({}), 'one.flight');
  expect(listAcceptActions(saveFile(buildRun({ label: null })), golden)).toEqual(['new']);
  const current = saveFile(buildRun({ label: null, tools: ['pay'] }));
  expect(listAcceptActions(current, golden)).toEqual(['updated']);
  expect(getDiffExitCode(golden, current)).toBe(0);
});

test('a fault in any file leaves everything as it was', () => {
  const golden = createBaselines({ ...buildRuns('a'), ...buildRuns('z', { label: 'vat' }) });
  const before = readDirectoryContents(golden);
  const changed = { ...buildRuns('a', { tools: ['pay'] }), ...buildRuns('z', { label: 'vat', tools: ['pay'] }) };
  const broken = saveDirectory({ ...changed, 'zz.flight': '{' });
  expect(runCli('accept', broken, golden).status).toBe(2);
  expect(runCli('accept', broken, getTempPath('never')).status).toBe(2);
  expect(existsSync(getTempPath('never'))).toBe(false);
  expect(runCli('accept', golden, join(golden, 'inner')).stderr).toContain('overlap');
  chmodSync(join(golden, 'z.flight'), 0o444);
  expect(runCli('accept', saveDirectory(changed), golden).stderr).toContain('read-only');
  expect(readDirectoryContents(golden)).toEqual(before);
});

test('a commit that fails halfway is rolled back', async () => {
  const directory = saveDirectory({ a: 'old', b: 'old' });
  const transaction = new Transaction();
  await transaction.write(join(directory, 'a'), ['new']);
  await transaction.write(join(directory, 'deep', 'c'), ['new']);
  transaction.remove(join(directory, 'b'));
  transaction.remove(join(directory, 'missing'));
  expect(() => transaction.commit()).toThrow('cannot remove');
  transaction.close();
  expect(readDirectoryContents(directory)).toEqual({ a: 'old', b: 'old' });
});

test('refuses an unfinished run', () => {
  const golden = createBaselines(buildRuns('a'));
  const before = readDirectoryContents(golden);
  const unfinished = createSessionFile([createPrompt('user: refund me')], { label: 'refund', status: 'recording' });
  const output = runCli('accept', saveDirectory({ 'a.flight': unfinished }), golden);
  expect(output).toMatchObject({ status: 2, stderr: expect.stringContaining('unfinished') });
  expect(readDirectoryContents(golden)).toEqual(before);
});

test('refuses a held lock, and removes the files of an exited process', () => {
  const golden = createBaselines(buildRuns('a'));
  const before = readDirectoryContents(golden);
  const transaction = new Transaction();
  transaction.lock(golden, false);
  expect(runCli('accept', saveDirectory(buildRuns('a')), golden, {}).stderr).toContain('another accept');
  transaction.close();
  const { pid } = spawnSync(process.execPath, ['--version']);
  for (const name of [`.flight.accept-lock-${pid}`, `.${pid}.${randomUUID()}.tmp`])
    writeFileSync(join(golden, name), '');
  expect(listAcceptActions(saveDirectory(buildRuns('a')), golden)).toEqual(['unchanged']);
  expect(readDirectoryContents(golden)).toEqual(before);
});

test('--prune removes nothing through a symbolic link', () => {
  const golden = createBaselines(buildRuns('a'));
  const external = createBaselines(buildRuns('z', { label: 'vat' }));
  const before = readDirectoryContents(external);
  symlinkSync(external, join(golden, 'linked'));
  runCli('accept', saveDirectory(buildRuns('a')), golden, '--prune');
  expect(readDirectoryContents(external)).toEqual(before);
});

test('an outline repeats a call as often as the gate requires', () => {
  const golden = createBaselines(buildRuns('ab', { tools: ['pay', 'pay'] }));
  expect(readDirectoryContents(golden)['refund.outline.txt'].match(/^pay /gm)).toHaveLength(2);
  expect(getDiffExitCode(golden, saveDirectory(buildRuns('c', { tools: ['pay'] })))).toBe(1);
});
