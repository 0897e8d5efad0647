// Every way to get output from a recording. Commands and formats come from the program, so new ones are covered at once.
import { existsSync, readFileSync, rmSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import { vi } from 'vitest';
import { createProgram } from '../../src/cli/program.js';
import { FlightError } from '../../src/common/errors.js';
import { getTempPath, saveFile } from './cli.js';

/** Arguments that change what a command shows. A and B stand for two files. A command not listed here just takes A. */
const VARIANTS = {
  inspect: ['A --all', 'A --request 1', 'A --request latest'],
  diff: ['A B', 'B A --all', 'A --requests 1,2'],
  accept: ['A NEW'],
  search: ['e A', '--regex . A'],
  check: ['A --config RULES'],
  timeline: ['A', 'A --full', 'A --tokens'],
  stats: ['A --by model,label', 'A --by tool', 'A --against B --by agent,tag'],
  redact: ['A', 'A --secrets-only', 'A --check'],
  export: ['A', 'A --content'],
};

// `view`, `record` and `replay` run other commands, and have their own tests.
const isUnsupportedCommandLine = (line) =>
  /^(view|record|replay) /.test(line) ||
  (line.includes('--content') && !line.includes('otlp')) ||
  /^redact A (--secrets-only )?--format (?!text)/.test(line);

export const COMMAND_LINES = createProgram()
  .commands.flatMap((command) => {
    const option = command.options.find(({ long }) => long === '--format' || long === '--to');
    const formats = option?.argChoices.map((format) => ` ${option.long} ${format}`) ?? [''];
    return (VARIANTS[command.name()] ?? ['A']).flatMap((variant) =>
      formats.map((format) => `${command.name()} ${variant}${format}`),
    );
  })
  .filter((line) => !isUnsupportedCommandLine(line));

/** Rules that every call in the file breaks, so that `check` has to name each tool and quote its arguments. */
function saveFailingRules(path) {
  const names = [...readFileSync(path, 'utf8').matchAll(/"toolName": ?("(?:[^"\\]|\\.)+")/g)].map(([, name]) =>
    JSON.parse(name),
  );
  const input = { additionalProperties: { const: 0 } };
  return saveFile(
    { expect: [...new Set(['absent', ...names])].map((tool) => ({ tool, times: { min: 99 }, input })) },
    'rules.json',
  );
}

let directoryCount = 0;

export const expandArguments = (line, files) =>
  line.split(' ').map((word) => {
    if (word === 'NEW') return getTempPath(`golden-${++directoryCount}`);
    return word === 'RULES' ? saveFailingRules(files.A) : (files[word] ?? word);
  });

/** Of an HTML page, the data in its blocks. */
export function unpackReport(report) {
  const blocks = [...report.matchAll(/<script type="text\/plain"[^>]*>([^<]*)/g)];
  if (!report.startsWith('<!doctype html>')) return report;
  return blocks.map(([, packed]) => gunzipSync(Buffer.from(packed, 'base64'))).join('\n');
}

/** All that a command writes. It runs in this process, which is quick enough for a property test. */
export async function captureOutput(args) {
  const path = getTempPath('output');
  let messages = '';
  const stderr = vi.spyOn(process.stderr, 'write').mockImplementation((text) => {
    messages += text;
    return true;
  });
  try {
    await createProgram().parseAsync([...args, '-o', path], { from: 'user' });
  } catch (error) {
    if (!(error instanceof FlightError)) throw error;
    messages += error.message;
  } finally {
    stderr.mockRestore();
    process.exitCode = undefined;
  }
  const report = existsSync(path) ? unpackReport(readFileSync(path, 'utf8')) : '';
  rmSync(path, { force: true });
  return report + messages;
}
