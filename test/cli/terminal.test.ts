// Runs the binary on a pseudo-terminal. Its input is a named pipe, so it is slow for as long as a test holds it back.
import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { stripVTControlCharacters } from 'node:util';
import { beforeEach, expect, onTestFinished, test } from 'vitest';
import { BIN, BUG_FIXTURE, ENV, getTempPath, runCli } from '../support/cli.js';

const hasScript = spawnSync('script', ['--version'], { encoding: 'utf8' }).stdout?.includes('util-linux');
beforeEach(({ skip }) => skip(!hasScript, 'needs `script` from util-linux to open a terminal'));

// ora keeps still where CI is set.
const { CI: _ci, ...outsideCi } = ENV;
const RECORDING = readFileSync(BUG_FIXTURE);

function startCommand(command, { terminal = true } = {}) {
  const pipe = getTempPath();
  execFileSync('mkfifo', [pipe]);
  const line = `cat "$PIPE" | "$NODE" "$BIN" ${command}`;
  const env = { ...outsideCi, TERM: 'xterm', SHELL: '/bin/sh', NO_COLOR: '1', PIPE: pipe, NODE: process.execPath, BIN };
  const child = terminal
    ? spawn('script', ['--quiet', '--return', '--command', `stty cols 80 rows 24; ${line}`, '/dev/null'], { env })
    : spawn('sh', ['-c', line], { env });
  onTestFinished(() => void child.kill());
  const closed = once(child, 'close');
  let output = '';
  for (const stream of [child.stdout, child.stderr])
    stream.setEncoding('utf8').on('data', (text) => {
      output += text;
    });
  return {
    async frames(count) {
      while (output.split('Reading').length <= count) await once(child.stdout, 'data');
    },
    async finish(input) {
      await writeFile(pipe, input);
      const [status] = await closed;
      return { status, output };
    },
  };
}

/** What stays on the screen. ora erases a line by going to its first column and clearing from there. */
const renderScreen = (output) =>
  output
    .split('\r\n')
    .map((line) => stripVTControlCharacters(line.split('\x1b[1G\x1b[0K').at(-1)))
    .join('\n');

test.each(['inspect -', 'timeline -', 'stats -'])(
  'the spinner of %s shows on a slow input, and leaves only the report behind',
  async (command) => {
    const run = startCommand(command);
    await run.frames(2);
    const { status, output } = await run.finish(RECORDING);
    expect(status).toBe(0);
    expect(output).toMatch(/\S Reading/);
    expect(renderScreen(output)).toBe(runCli(...command.split(' '), { input: RECORDING }).stdout);
  },
);

test('the spinner is cleared before a complaint', async () => {
  const run = startCommand('export - --to otlp');
  await run.frames(1);
  const { status, output } = await run.finish('not a recording');
  const piped = runCli('export', '-', '--to', 'otlp', { input: 'not a recording' });
  expect(piped.stderr).toMatch(/^flight: /);
  expect([status, renderScreen(output)]).toEqual([piped.status, piped.stderr]);
});

test('the spinner never shows unless standard error is a terminal', async () => {
  const log = getTempPath('stderr.log');
  const quiet = [startCommand('inspect -', { terminal: false }), startCommand(`inspect - 2>'${log}'`)];
  // A run that starts later and has long been spinning shows that the others have waited long enough.
  const control = startCommand('inspect -');
  await control.frames(8);
  const [piped, redirected] = await Promise.all([...quiet, control].map((run) => run.finish(RECORDING)));
  const report = runCli('inspect', '-', { input: RECORDING }).stdout;
  expect(piped.output).toBe(report);
  expect(redirected.output.replaceAll('\r\n', '\n')).toBe(report);
  expect(readFileSync(log, 'utf8')).toBe('');
});
