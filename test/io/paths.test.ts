import { execFileSync } from 'node:child_process';
import { chmodSync, closeSync, openSync, readFileSync, symlinkSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { BUG_FIXTURE, getTempPath, runCli, saveDirectory, saveFile } from '../support/cli.js';

const recording = readFileSync(BUG_FIXTURE);
const listFoundFiles = (path, cwd) =>
  runCli('validate', path, '--json', { cwd, timeout: 20_000 }).json.files.map(({ file }) => file);

test.each([
  ['/dev/stdout', 1],
  ['/dev/stderr', 2],
  ['/dev/fd/3', 3],
])('-o %s, or a link to it, adds to the log behind it', (device, descriptor) => {
  const link = getTempPath();
  symlinkSync(device, link);
  for (const target of [device, link]) {
    const log = getTempPath();
    const stdio = ['ignore', 'pipe', 'pipe'];
    stdio[descriptor] = openSync(log, 'w');
    writeSync(stdio[descriptor], 'before\n');
    expect(runCli('inspect', BUG_FIXTURE, '-o', target, { stdio }).status).toBe(0);
    writeSync(stdio[descriptor], 'after\n');
    closeSync(stdio[descriptor]);
    expect(readFileSync(log, 'utf8')).toBe(`before\n${runCli('inspect', BUG_FIXTURE).stdout}after\n`);
  }
});

test('-o refuses a read-only file', () => {
  const path = saveFile('kept');
  chmodSync(path, 0o444);
  expect(runCli('inspect', BUG_FIXTURE, '-o', path)).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('read-only'),
  });
  expect(readFileSync(path, 'utf8')).toBe('kept');
});

test.each(['(chat)', '[id]', '[[...slug]]', '{a,b}', '!(old)', '@(x)'])('a glob works under app/%s', (name) => {
  const file = join('app', name, 'a.flight');
  const root = saveDirectory({ [file]: recording, 'app/i/b.flight': recording });
  expect(listFoundFiles(`app/${name}/*.flight`, root)).toEqual([file]);
  expect(listFoundFiles(`${root}/app/${name}/**/*.flight`)).toEqual([join(root, file)]);
});

test.each(['**/(chat)/*.flight', '*/*/[id]/*.flight', '**/run (1)*', '**/@(a|run*).flight'])('%s matches', (glob) => {
  const files = ['app/(chat)/a.flight', 'app/x/[id]/a.flight', 'app/run (1).flight'];
  const root = saveDirectory(Object.fromEntries(files.map((file) => [file, recording])));
  expect(listFoundFiles(glob, root)).toHaveLength(glob.includes('@') ? 3 : 1);
});

test('a search passes over pipes and devices', () => {
  const root = saveDirectory({ 'a.flight': recording });
  execFileSync('mkfifo', [join(root, 'pipe.flight')]);
  symlinkSync('pipe.flight', join(root, 'link.flight'));
  symlinkSync('/dev/null', join(root, 'device.flight'));
  for (const path of ['.', '*.flight']) expect(listFoundFiles(path, root)).toEqual(['a.flight']);
});

test.each([3, 4, 5, 6, 7, 8, 12, 99])('-o refuses /dev/fd/%d when it was not handed over', (descriptor) => {
  expect(runCli('inspect', BUG_FIXTURE, '-o', `/dev/fd/${descriptor}`).status).toBe(2);
});
