import { readdirSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { diffFiles, summarizeFile, timelineFile } from '../../src/library/index.js';
import { getTempPath, runCli, saveFile } from '../support/cli.js';
import { createCompletionEvent, createPrompt, createSessionFile } from '../support/recordings.js';
import { buildSpans, FAILING, LOOP, serializeTraceLines } from '../support/traces.js';

const CHAT = { ...LOOP, user: 'When do you close?', requests: [{ text: 'At six.', usage: { input: 90, output: 5 } }] };
const SUITE_TEXT = serializeTraceLines(
  [LOOP, CHAT, FAILING].map((run, index) => buildSpans('ai6', run, { seed: index + 1 })),
);
const suite = saveFile(SUITE_TEXT, 'week.otlp.jsonl');
const address = `${suite}#2`;

test.each(['inspect', 'stats'])('%s totals only the addressed run', (command) => {
  expect(runCli(command, address, '--json').json.totals).toMatchObject({ requests: 1, totalTokens: 95 });
});

test.each([
  'timeline',
  'inspect --request 1',
  'export --to flight',
  'export --to otlp --content',
  'redact --secrets-only',
])('%s shows only the addressed run', (commandLine) => {
  const { status, stdout } = runCli(...commandLine.split(' '), address);
  expect(status).toBe(0);
  expect(stdout).toContain('At six.');
  expect(stdout).not.toContain(FAILING.requests.at(-1).text);
});

test.each([
  'validate',
  'compat',
  'omissions',
  'redact',
  'redact --check',
  'export --to csv',
  'export --to records',
  'inspect --format html',
])('%s accepts an address, and rejects a run that the file lacks', (commandLine) => {
  expect(runCli(...commandLine.split(' '), address).status).toBe(0);
  const { status, stderr } = runCli(...commandLine.split(' '), `${suite}#4`);
  expect([status, stderr]).toEqual([2, expect.stringContaining('up to 3')]);
});

test('diff, check and accept take addresses', () => {
  expect(runCli('diff', address, address).status).toBe(0);
  expect(runCli('diff', `${suite}#1`, address).stdout).toContain('no longer calls');
  const config = saveFile({ expect: [{ answer: { type: 'string' } }] }, 'rules.json');
  expect(runCli('check', address, '--config', config, '--json').json.files).toMatchObject([{ file: address }]);
  const golden = getTempPath('golden');
  expect(runCli('accept', address, golden).status).toBe(0);
  expect(readdirSync(golden).filter((name) => name.endsWith('.flight'))).toEqual(['week-2.flight']);
  expect(runCli('diff', `${golden}/week-2.flight`, address).status).toBe(0);
});

test('the library takes addresses', async () => {
  expect((await summarizeFile(address)).file).toBe(address);
  expect(await timelineFile(address)).toEqual(await timelineFile(suite, { session: '2' }));
  expect((await diffFiles(`${suite}#1`, address)).changed).toBe(true);
});

test('the failure rows, insight rows and hint of inspect have addresses', () => {
  const looping = { ...LOOP, requests: [...Array(8).fill(LOOP.requests[0]), LOOP.requests[2]] };
  const text = serializeTraceLines([FAILING, looping].map((run, index) => buildSpans('ai6', run, { seed: index + 1 })));
  const file = saveFile(text, 'findings.otlp.jsonl');
  const report = runCli('inspect', file, '--all').stdout.replace(/\s+/g, ' ');
  for (const phrase of [`s ${file}#1: `, `Loop in ${file}#2:`, `such as ${file}#1`]) expect(report).toContain(phrase);
});

test('search accepts an address', () => {
  expect(runCli('search', 'At six', address).stdout).toContain(address);
  expect(runCli('search', 'At six', `${suite}#1`).status).toBe(1);
});

test('a timeline heads each run with its address', () => {
  expect(runCli('timeline', suite).stdout).toContain(`${suite}#3\n`);
});

test('a file whose name ends in a number sign and a number has precedence', () => {
  saveFile(SUITE_TEXT, 'named.otlp.jsonl');
  expect(runCli('inspect', saveFile(SUITE_TEXT, 'named.otlp.jsonl#2'), '--json').json.totals.requests).toBe(7);
});

test('-o cannot overwrite the file of an address', () => {
  expect(runCli('export', address, '--to', 'flight', '-o', suite).status).toBe(2);
  expect(readFileSync(suite, 'utf8')).toBe(SUITE_TEXT);
});

test('a finish reason has one spelling in every report', () => {
  const [stopped, truncated] = ['stop', 'length'].map((finishReason) =>
    saveFile(createSessionFile([createPrompt(), createCompletionEvent('ok', { finishReason })])),
  );
  expect(runCli('inspect', truncated, '--json').json.requests[0].reason).toBe('max-tokens');
  for (const args of [['inspect'], ['timeline'], ['export', '--to', 'csv'], ['diff', stopped]]) {
    const { stdout } = runCli(...args, truncated);
    expect(stdout).toContain('max-tokens');
    expect(stdout).not.toContain('length');
  }
});

test('a later run is the same whether or not the runs before it are built', async () => {
  const runs = [LOOP, CHAT, LOOP, CHAT, FAILING, CHAT].map((run, index) => buildSpans('ai6', run, { seed: index + 1 }));
  const file = saveFile(serializeTraceLines(runs), 'six.otlp.jsonl');
  for (const session of ['3', '5', '6'])
    expect(await timelineFile(`${file}#${session}`)).toEqual(await timelineFile(file, { session }));
  const { runs: rows } = runCli('inspect', file, '--json').json;
  expect(rows).toHaveLength(6);
  for (const { number, totals } of rows)
    expect(runCli('inspect', `${file}#${number}`, '--json').json.totals).toEqual(totals);
});
