// Every command on a pseudo-terminal of 40 columns.
import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { beforeEach, expect, test } from 'vitest';
import { createProgram } from '../../src/cli/program.js';
import { fitCommand } from '../../src/render/fit.js';
import { measureWidth } from '../../src/render/width.js';
import { BIN, BUG_FIXTURE, ENV, GOLDEN_FIXTURE, runCli, saveFile } from '../support/cli.js';
import { COMMAND_LINES, expandArguments } from '../support/commands.js';

const COLUMNS = 40;
const hasScript = spawnSync('script', ['--version'], { encoding: 'utf8' }).stdout?.includes('util-linux');
beforeEach(({ skip }) => skip(!hasScript, 'needs `script` from util-linux to open a terminal'));

function runInTerminal(args) {
  const command = [process.execPath, BIN, ...args].map((word) => `'${word}'`).join(' ');
  const { stdout } = spawnSync('script', ['--quiet', '--command', `stty cols ${COLUMNS}; ${command}`, '/dev/null'], {
    encoding: 'utf8',
    // With CI set, the spinner keeps still.
    env: { ...ENV, SHELL: '/bin/sh', NO_COLOR: '1', CI: '1' },
  });
  return stdout.split('\r\n');
}

/** One long word, such as a path, is left to the terminal, so that it can be copied. */
const findOverflowingLines = (lines) =>
  lines.filter((line) => measureWidth(line) > COLUMNS && /\S +[^\s\\]/.test(line));

// As grep does, `search` keeps each match on one line, which may be wider than the terminal.
const REPORTS = COMMAND_LINES.filter((line) => line.endsWith('--format text') && !line.startsWith('search')).map(
  (line) =>
    // The copy would be on the screen too.
    /^redact (?!.*--check)/.test(line) ? `${line} -o NEW` : line,
);

test.each([
  ['sessions', () => ({ A: BUG_FIXTURE, B: GOLDEN_FIXTURE })],
  ['records', () => ({ A: 'fixtures/recorder/all-omissions-snapshot.json', B: 'fixtures/recorder/healthy.jsonl' })],
  ['a trace', () => ({ A: 'fixtures/traces/before.otlp.json', B: 'fixtures/costly.flight' })],
  [
    'a damaged file',
    () => ({ A: saveFile(readFileSync(BUG_FIXTURE, 'utf8').slice(0, 6000)), B: 'no-such-file.flight' }),
  ],
])(
  'every report on %s fits, with its notices',
  (_, create) => {
    const files = create();
    for (const line of REPORTS) {
      const lines = runInTerminal(expandArguments(line, files));
      expect(lines.length, line).toBeGreaterThan(1);
      expect(findOverflowingLines(lines), line).toEqual([]);
    }
  },
  120_000,
);

test.each(['', ...createProgram().commands.map((command) => command.name())])(
  'the help of flight %s fits, and loses no word',
  (name) => {
    const args = [name, '--help'].filter(Boolean);
    const lines = runInTerminal(args);
    const splitWords = (text) => text.match(/[^\s\\]+/g);
    expect(lines.filter((line) => line.length > COLUMNS)).toEqual([]);
    expect(splitWords(lines.join('\n'))).toEqual(splitWords(runCli(...args).stdout));
  },
);

test('a complaint about usage fits a terminal, and is one line in a log', () => {
  const args = ['diff', GOLDEN_FIXTURE, BUG_FIXTURE, '--fail-on', 'sometimes'];
  expect(runInTerminal(args).filter((line) => line.length > COLUMNS)).toEqual([]);
  expect(runCli(...args).stderr).toMatch(/^flight: .*sometimes.*never\.$/m);
});

test('a place in a file stays in one piece', () => {
  const path = saveFile('', 'a folder with a long name/and a long file name.flight');
  expect(runInTerminal(['validate', path]).slice(0, 2)).toEqual([`${path}:1:1`, '  error  empty-file']);
});

test('a wrapped command gives a shell the same words', () => {
  const path = 'a folder with a long name/and a long file name.flight';
  const lines = fitCommand(`  printf '%s,' inspect '${path}' --request 4`, COLUMNS);
  expect(lines).toHaveLength(3);
  expect(spawnSync('sh', ['-c', lines.join('\n')], { encoding: 'utf8' }).stdout).toBe(`inspect,${path},--request,4,`);
});
