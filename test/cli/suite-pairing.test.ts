import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { findRecordingsByName, partitionFiles } from '../../src/operations/diff-directories.js';
import { BIN, ENV, getTempPath, runCli, saveDirectory } from '../support/cli.js';
import { addPaddingFiles } from '../support/partitioning.js';
import { createCompletionEvent, createPrompt, createSessionFile, createToolCall } from '../support/recordings.js';

let runCount = 0;

const buildRun = (label: string | undefined, tool = `pay_${label}`) =>
  createSessionFile([createPrompt(`user: ${tool.slice(-6)}`), createCompletionEvent('ok'), createToolCall(tool, {})], {
    id: `s${++runCount}`,
    label,
  });

const nameRuns = (runs: unknown[]) => Object.fromEntries(runs.map((run, index) => [`run-${index + 1}.flight`, run]));

const readLabel = (directory: string, name: string) =>
  JSON.parse(readFileSync(join(directory, name), 'utf8')).session.label;

describe.each([
  ['in one part', false],
  ['partitioned', true],
])('a suite %s', (_, isPartitioned) => {
  const saveSuite = (baselines: unknown[], runs: unknown[]): [string, string] => {
    const current = saveDirectory(nameRuns(runs));
    if (isPartitioned) addPaddingFiles(current);
    return [saveDirectory(nameRuns(baselines)), current];
  };

  test('pairs by label if the label has baselines, and otherwise by path', async () => {
    const [golden, current] = saveSuite(
      ['bill-1', 'bill-2', 'bill-3', 'bill-4', undefined, 'bill-6'].map((label) => buildRun(label)),
      [
        buildRun('bill-3'),
        buildRun('bill-1'),
        buildRun('bill-2', 'cancel_bill-2'),
        buildRun('renamed', 'pay_bill-4'),
        buildRun('bill-1', 'pay_undefined'),
        buildRun(undefined, 'pay_bill-6'),
      ],
    );
    const parts = await partitionFiles(
      await findRecordingsByName(golden, []),
      await findRecordingsByName(current, []),
      {},
    );
    expect(parts.length > 1).toBe(isPartitioned);
    const verdicts = runCli('diff', golden, current, '--fail-on', 'breaking', '--json')
      .json.scenarios.filter(({ label }) => label !== 'padding')
      .map(({ baselines, runs, passed }) => [...[...baselines, ...runs].map((path) => basename(path)), passed]);
    expect(verdicts.sort()).toEqual([
      ['run-1.flight', 'run-2.flight', true],
      ['run-2.flight', 'run-3.flight', false],
      ['run-3.flight', 'run-1.flight', true],
      ['run-4.flight', 'run-4.flight', true],
      ['run-5.flight', 'run-5.flight', true],
      ['run-6.flight', 'run-6.flight', true],
    ]);
  });

  test("accept does not overwrite another scenario's baseline of the same name", () => {
    const [golden, current] = saveSuite(
      ['bill-1', 'bill-2', 'bill-3'].map((label) => buildRun(label)),
      [buildRun('bill-3', 'cancel_bill-3'), buildRun('bill-1'), buildRun('bill-1', 'other-opening')],
    );
    const actions = runCli('accept', current, golden, '--json')
      .json.scenarios.filter(({ name }) => name !== 'padding')
      .map(({ name, action, written }) => [name, action, ...written.map((path) => basename(path))]);
    expect(actions.sort()).toEqual([
      ['bill-1', 'new', 'run-3-2.flight'],
      ['bill-1', 'unchanged'],
      ['bill-2', 'absent'],
      ['bill-3', 'updated', 'run-3.flight'],
    ]);
    expect([1, 2, 3].map((number) => readLabel(golden, `run-${number}.flight`))).toEqual([
      'bill-1',
      'bill-2',
      'bill-3',
    ]);
  });
});

test.skipIf(process.platform === 'win32')('accepts and compares 300 files with at most 128 file descriptors', () => {
  const current = saveDirectory(nameRuns(Array.from({ length: 300 }, (_, index) => buildRun(`bill-${index % 100}`))));
  const golden = getTempPath('descriptor-limit');
  for (const args of [
    ['accept', current, golden],
    ['diff', golden, current],
  ]) {
    const command = ['-c', 'ulimit -n 128 && exec "$@"', 'sh', process.execPath, BIN, ...args];
    const { status, stderr } = spawnSync('sh', command, { env: ENV, encoding: 'utf8' });
    expect({ status, stderr }).toEqual({ status: 0, stderr: '' });
  }
});

test('a new scenario that takes the file name of another replaces no baseline', () => {
  const golden = saveDirectory({ 'run-1.flight': buildRun('old') });
  const current = saveDirectory({ 'run-1.flight': buildRun('new'), 'run-2.flight': buildRun('old') });
  expect(runCli('diff', golden, current, '--json').json.changes.map(({ kind }) => kind)).toEqual(['file-added']);
  expect(runCli('accept', current, golden).status).toBe(0);
  expect(JSON.parse(readFileSync(join(golden, 'run-1.flight'), 'utf8')).session.label).toBe('old');
});

test('one session without a label is compared with the baseline that accept wrote for it', () => {
  const run = join(saveDirectory({ 'refund.flight': buildRun(undefined) }), 'refund.flight');
  const golden = getTempPath('unlabelled-golden/');
  expect(runCli('accept', run, golden).status).toBe(0);
  expect(runCli('diff', golden, run, '--json').json).toMatchObject({ passed: true, baselines: 1 });
});
