import { describe, expect, test } from 'vitest';
import { searchFiles } from '../../src/library/index.js';
import { buildAgentRun } from '../support/agent-turns.js';
import { runCli, saveDirectory, saveFile } from '../support/cli.js';

const credential = ['ghp', 'a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8'].join('_');
const directory = saveDirectory({
  'a.flight': buildAgentRun([['get_order', { id: 'A-17' }, 'shipped']], { opening: `user: Use ${credential}` }),
  'b.flight': buildAgentRun([
    ['get_order', { id: 'A-18' }, 'pending'],
    ['refund', { id: 'A-18' }, 'Timeout\u001b[2J', { success: false }],
  ]),
});
const listMatches = (...args) =>
  runCli('search', ...args, directory, '--json').json.matches.map(
    ({ request, type, name }) => `${request} ${type} ${name}`,
  );

test('prints one line for each match, with its run and request', () => {
  const { status, stdout } = runCli('search', 'a-17', directory, '--type', 'tool');
  expect([status, stdout]).toEqual([0, `${directory}/a.flight  request 1 tool get_order  {"id":"A-17"}\n`]);
});

test.each([
  [['A-18', '--tool', 'refund'], ['2 tool refund']],
  [['A-18', '--failed'], ['2 tool refund']],
  [
    ['a-1[78]', '--regex', '--tool', 'get_order'],
    ['1 tool get_order', '1 tool get_order'],
  ],
  [['a-1[78]'], []],
])('%j selects %j', (args, expected) => {
  expect(listMatches(...args)).toEqual(expected);
});

test('finds the same steps as timeline --grep', () => {
  const { steps } = runCli('timeline', `${directory}/b.flight`, '--grep', 'pending', '--json').json;
  expect(listMatches('pending')).toEqual(steps.map(({ request, type, name }) => `${request} ${type} ${name}`));
  expect(steps.length).toBeGreaterThan(1);
});

test('numbers the runs of one file, and --runs lists each once', () => {
  const lines = ['tea', 'coffee', 'coffee'].map((content) =>
    JSON.stringify({ messages: ['user', 'assistant'].map((role) => ({ role, content })) }),
  );
  const file = saveFile(lines.join('\n'), 'drinks.chat.jsonl');
  expect(runCli('search', 'coffee', file, '--runs').stdout).toBe(`${file}#2\n${file}#3\n`);
  const { runCount, matches } = runCli('search', 'coffee', file, '--json').json;
  expect([runCount, matches.map(({ run }) => run)]).toEqual([2, [2, 2, 3, 3]]);
});

test('escapes control characters, and cannot confirm part of a credential', () => {
  expect(runCli('search', 'timeout', directory).stdout).toContain('Timeout\\u001b[2J');
  expect(runCli('search', credential.slice(4, 12), directory).status).toBe(1);
  expect(runCli('search', 'Use', directory).stdout).toContain('Use [masked:');
  expect(runCli('search', credential, directory, '--show-secrets').status).toBe(0);
});

test('finds the mask of a credential', () => {
  expect(listMatches('[masked:github')).toEqual([expect.stringMatching(/^1 prompt/)]);
});

test.each([3, 150])('masks a credential that only another run names, in each of %i matches', (matchCount) => {
  const password = ['Zq8', 'wLm2', 'xVt9', 'Rk41'].join('');
  const formatLine = (content) =>
    JSON.stringify({
      messages: [
        { role: 'user', content },
        { role: 'assistant', content: 'ok' },
      ],
    });
  const lines = Array.from({ length: matchCount }, (_, index) => formatLine(`zebra ${index} ${password}`));
  const file = saveFile([...lines, formatLine(`password=${password}`)].join('\n'), 'named.chat.jsonl');
  const { matches } = runCli('search', 'zebra', file, '--json').json;
  expect(matches.map(({ text }) => text)).toEqual(
    lines.map((_, index) => `user: zebra ${index} [masked:named-secret]`),
  );
  expect(runCli('search', password.slice(2, 10), file).status).toBe(1);
});

test.each([
  ['no match', ['absent', directory], 1],
  ['an invalid regular expression', ['(', directory, '--regex'], 2],
  ['an empty text', ['', directory], 2],
  ['an invalid file beside a match', ['A-17', directory, saveFile('{"version":')], 2],
])('with %s, exits as grep does', (_name, args, status) => {
  const result = runCli('search', ...args, '--json');
  expect([result.status, 'error' in result.json]).toEqual([status, status === 2]);
});

describe('searchFiles', () => {
  test('returns what the command prints', async () => {
    const expected = runCli('search', 'A-18', directory, '--type', 'tool', '--json').json;
    expect(await searchFiles(/A-18/g, directory, { types: ['tool'] })).toEqual(expected);
  });

  test('throws for an invalid file', async () => {
    await expect(searchFiles('x', saveFile('{"version":'))).rejects.toThrow('truncated-file');
  });
});
