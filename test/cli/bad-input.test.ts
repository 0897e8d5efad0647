import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, cpSync, existsSync, openSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { writeSession } from '../../bench/inputs.js';
import { BIN, BUG_FIXTURE, ENV, getTempPath, runCli, saveDirectory, saveFile } from '../support/cli.js';
import { createCompletionEvent, createPrompt, createSessionFile, createToolCall } from '../support/recordings.js';

const COMMANDS = [
  'inspect',
  'validate',
  'timeline',
  'stats',
  'compat',
  'omissions',
  'redact',
  'export --to otlp',
  `diff ${BUG_FIXTURE}`,
];
const good = readFileSync(BUG_FIXTURE);
const listValidationCodes = (content) =>
  runCli('validate', saveFile(content), '--json').json.files[0].problems.map(({ code }) => code);

test.each(COMMANDS)('%s names the file and the cause', (command) => {
  const args = command.split(' ');
  expect(runCli(...args, 'absent.flight')).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('absent.flight: no such file'),
  });
  const { status, stdout, stderr } = runCli(...args, saveFile('<html>', 'page.flight'));
  expect(status).toBe(/redact|export|diff/.test(command) ? 2 : 1);
  expect(stdout + stderr).toMatch(/page\.flight.*HTML/s);
});

test.each(COMMANDS)('%s has help with examples, and refuses an unknown option', (command) => {
  const [name] = command.split(' ');
  expect(runCli(name, '--help')).toMatchObject({
    status: 0,
    stdout: expect.stringContaining(`Examples:\n  flight ${name}`),
  });
  expect(runCli(...command.split(' '), BUG_FIXTURE, '--nonsense').status).toBe(2);
});

test('a gzip that is cut or corrupt says which', () => {
  const packed = gzipSync(good);
  expect(listValidationCodes(packed.subarray(0, 900))).toEqual(['truncated-file']);
  expect(listValidationCodes(packed.subarray(0, -4))).toEqual(['truncated-file']);
  packed[packed.length - 6] ^= 1;
  expect(listValidationCodes(packed)).toEqual(['invalid-json']);
});

test('names such as __proto__ are data', () => {
  const buildFile = (value) =>
    saveFile(
      JSON.stringify(
        createSessionFile([createPrompt('a', { model: '__proto__' }), createToolCall('constructor', '@')]),
      ).replace('"@"', `{"__proto__":${value}}`),
    );
  expect(runCli('diff', buildFile(1), buildFile(2), '--json').json.changes).toMatchObject([
    { subject: 'constructor', path: '__proto__', after: 2 },
  ]);
  expect(runCli('redact', buildFile(1), '--secrets-only').stdout).toContain('{"__proto__":1}');
  expect(runCli('stats', buildFile(1), '--prices', saveFile({}), '--json').json.unpricedModels).toEqual(['__proto__']);
  expect(
    listValidationCodes(good.toString().replace('"session": {', '"session": {"__proto__": {"label": 7},')),
  ).toEqual(['unknown-field']);
});

test('of a repeated key the last counts, as with JSON.parse', () => {
  const text = JSON.stringify(
    createSessionFile([createPrompt(), createCompletionEvent('a', { totalTokens: 5 })]),
  ).replace('"totalTokens"', '"totalTokens":"x","totalTokens"');
  expect(runCli('inspect', saveFile(text), '--json').json).toMatchObject({ totals: { totalTokens: 5 }, problems: [] });
});

test('a timestamp outside the range of Date is an error, and one at its edge is shown', () => {
  expect(listValidationCodes(createSessionFile([createPrompt('a', { timestamp: 8.64e15 + 1 })]))).toEqual([
    'invalid-value',
  ]);
  expect(
    listValidationCodes(
      JSON.stringify(createSessionFile([createPrompt('a', { timestamp: 7 })])).replace(':7', ':1e999'),
    ),
  ).toEqual(['wrong-type']);
  const relaxed = ['--rule', 'wrong-time-unit=off'];
  const edge = saveFile(
    createSessionFile([createPrompt('a', { timestamp: -8.64e15 }), createCompletionEvent('b', { timestamp: 8.64e15 })]),
  );
  for (const command of ['inspect', 'timeline', 'stats --by day', 'export --to csv'])
    expect(runCli(...command.split(' '), edge, ...relaxed).status).toBe(0);
  expect(runCli('export', edge, '--to', 'otlp', ...relaxed)).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('OTLP cannot hold'),
  });
});

test('a directory with a link loop is read once', () => {
  const directory = saveDirectory({ 'inner/a.flight': good });
  symlinkSync(directory, join(directory, 'inner/back'));
  expect(runCli('validate', directory)).toMatchObject({ status: 0, stdout: '1 file checked: 1 valid\n' });
});

test('an unreadable file is named, and the rest are checked', () => {
  const cwd = saveDirectory({ 'runs/a.flight': good, 'runs/b.flight': good });
  chmodSync(join(cwd, 'runs/a.flight'), 0);
  // Root may read anything, so the run is another user's, from a copy that this user can reach.
  const asUser = saveFile('if (process.getuid() === 0) process.setuid(65534);', 'as-user.cjs');
  chmodSync(getTempPath(''), 0o755);
  for (const part of ['bin', 'dist']) cpSync(part, join(cwd, part), { recursive: true });
  const args = ['--require', asUser, 'bin/flight.js', 'validate', 'runs'];
  expect(spawnSync(process.execPath, args, { cwd, encoding: 'utf8', env: {} })).toMatchObject({
    status: 2,
    stderr: 'flight: cannot read runs/a.flight: permission denied\n',
    stdout: '1 file checked: 1 valid; 1 path could not be read\n',
  });
});

describe('output', () => {
  const buildLargeFile = () => {
    const path = getTempPath('large.flight');
    if (!existsSync(path)) writeSession(path, { megabytes: 40 });
    return path;
  };

  test('-o refuses to overwrite an input, even through a link', () => {
    const path = saveFile(good);
    symlinkSync(path, getTempPath('link'));
    expect(runCli('redact', path, '-o', getTempPath('link'))).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('is an input'),
    });
    expect(readFileSync(path)).toEqual(good);
  });

  test.runIf(existsSync('/dev/full'))('a full disk is reported', () => {
    const complaint = { status: 2, stderr: expect.stringContaining('the disk is full') };
    expect(runCli('redact', BUG_FIXTURE, '-o', '/dev/full')).toMatchObject(complaint);
    for (const args of [['inspect', BUG_FIXTURE], ['--help']])
      expect(runCli(...args, { stdio: ['ignore', openSync('/dev/full', 'w'), 'pipe'] })).toMatchObject(complaint);
  });

  test('a write that fails part-way leaves the old file, and no other', () => {
    const directory = saveDirectory({ 'out.flight': 'old' });
    const limited = [
      '-c',
      'ulimit -f 4; exec "$@"',
      'sh',
      process.execPath,
      BIN,
      'redact',
      BUG_FIXTURE,
      '-o',
      join(directory, 'out.flight'),
    ];
    expect(spawnSync('sh', limited, { encoding: 'utf8' })).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('cannot write'),
    });
    expect([readdirSync(directory), readFileSync(join(directory, 'out.flight'), 'utf8')]).toEqual([
      ['out.flight'],
      'old',
    ]);
  });

  test('Ctrl-C during -o leaves the old file, and no other', async () => {
    const directory = saveDirectory({ 'out.txt': 'old' });
    // A slow replay keeps the output open for as long as the test needs.
    const child = spawn(process.execPath, [
      BIN,
      'timeline',
      BUG_FIXTURE,
      '--replay',
      '0.01',
      '-o',
      join(directory, 'out.txt'),
    ]);
    while (readdirSync(directory).length < 2) await sleep(10);
    child.kill('SIGINT');
    expect(await once(child, 'exit')).toEqual([null, 'SIGINT']);
    expect([readdirSync(directory), readFileSync(join(directory, 'out.txt'), 'utf8')]).toEqual([['out.txt'], 'old']);
  });

  test.each(['timeline', 'redact', 'export --to otlp', 'inspect --json'])(
    '%s ends quietly when its pipe closes',
    async (command) => {
      const child = spawn(process.execPath, [BIN, ...command.split(' '), buildLargeFile()], { env: ENV });
      let stderr = '';
      child.stderr.on('data', (data) => (stderr += data));
      child.stdout.once('data', () => child.stdout.destroy());
      expect([await once(child, 'close'), stderr]).toEqual([[0, null], '']);
    },
  );

  test.each(['--help', '--version', 'diff --help'])('%s ends quietly if nobody reads it', async (command) => {
    const child = spawn(process.execPath, [BIN, ...command.split(' ')], { env: ENV });
    let stderr = '';
    child.stderr.on('data', (data) => (stderr += data));
    child.stdout.destroy();
    expect([await once(child, 'close'), stderr]).toEqual([[0, null], '']);
  });

  test('standard input leaves no temporary file', () => {
    const TMPDIR = saveDirectory({});
    expect(runCli('redact', '-', { input: good, env: { TMPDIR } }).status).toBe(0);
    expect(readdirSync(TMPDIR)).toEqual([]);
  });
});
