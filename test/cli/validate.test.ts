import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { BUG_FIXTURE, runCli, saveDirectory, saveFile } from '../support/cli.js';
import { createPrompt, createSessionFile, createToken } from '../support/recordings.js';

const good = readFileSync(BUG_FIXTURE);
const bad = createSessionFile([{ type: 'tool_result' }]);
const warned = createSessionFile([createToken('a')]);
const listFileNames = ({ json }, directory) => json.files.map(({ file }) => file.slice(directory.length + 1));

test('a problem shows its place, its code and the likely fix', () => {
  const cwd = saveDirectory({ 'bad.flight': bad });
  expect(runCli('validate', 'bad.flight', { cwd })).toMatchObject({
    status: 1,
    stdout:
      'bad.flight:13:17  error  unknown-event-type  "tool_result" is not an event type; did you mean "tool-result"?\n' +
      '1 file checked: 0 valid, 1 invalid (1 error, 0 warnings)\n',
  });
});

test('judges the file, not the run', () => {
  expect(runCli('validate', BUG_FIXTURE)).toMatchObject({ status: 0, stdout: '1 file checked: 1 valid\n', stderr: '' });
});

test('--strict, --rule and --quiet', () => {
  const path = saveFile(warned);
  expect(runCli('validate', path).status).toBe(0);
  expect(runCli('validate', path, '--quiet').stdout).toBe('');
  expect(runCli('validate', path, '--strict').status).toBe(1);
  expect(runCli('validate', path, '--strict', '--rule', 'orphan-event=off').status).toBe(0);
  expect(runCli('validate', path, '--rule', 'orphan-event=error').status).toBe(1);
  expect(runCli('validate', path, '--rule', 'orphan-events=off')).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('did you mean "orphan-event"?'),
  });
});

test('one bad or missing file does not stop the rest', () => {
  const { status, json, stderr } = runCli('validate', saveFile(bad), 'absent.flight', BUG_FIXTURE, '--json');
  expect(status).toBe(2);
  expect(json.summary).toMatchObject({ files: 2, valid: 1, invalid: 1, unreadable: 1 });
  expect(stderr).toBe('flight: cannot read absent.flight: no such file or directory\n');
});

describe('paths', () => {
  const files = {
    'b.FLIGHT': good,
    'a [1].flight': good,
    'deep/é 東/c.flight.gz': gzipSync(good),
    'node_modules/d.flight': bad,
    '.git/e.flight': bad,
    '._b.flight': 'sidecar',
    'notes.json': good,
  };

  test('a directory is searched in order, and says what it passed over', () => {
    const directory = saveDirectory(files);
    const result = runCli('validate', directory, '--json');
    expect(listFileNames(result, directory)).toEqual(['a [1].flight', 'b.FLIGHT', 'deep/é 東/c.flight.gz']);
    expect(result).toMatchObject({ status: 0, stderr: expect.stringContaining('passed over 1 JSON file') });
  });

  test('a glob is expanded, but a path that exists is no glob', () => {
    const directory = saveDirectory(files);
    expect(listFileNames(runCli('validate', join(directory, '**/*.json'), '--json'), directory)).toEqual([
      'notes.json',
    ]);
    expect(listFileNames(runCli('validate', join(directory, 'de*'), '--json'), directory)).toEqual([
      'deep/é 東/c.flight.gz',
    ]);
    expect(listFileNames(runCli('validate', join(directory, 'a [1].flight'), '--json'), directory)).toEqual([
      'a [1].flight',
    ]);
  });

  test('a directory or a pattern with no file is an error', () => {
    const directory = saveDirectory({});
    expect(runCli('validate', directory)).toMatchObject({ status: 2, stderr: expect.stringContaining('no .flight') });
    expect(runCli('validate', join(directory, '*'))).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('no file matches'),
    });
  });

  test('standard input, plain or gzipped, gives the same problems as a file', () => {
    const text = JSON.stringify(createSessionFile([createPrompt(7)]), null, 2);
    const { problems } = runCli('validate', saveFile(text), '--json').json.files[0];
    expect(problems).toHaveLength(1);
    for (const input of [text, gzipSync(text)])
      expect(runCli('validate', '-', '--json', { input }).json.files[0].problems).toEqual(problems);
  });
});
