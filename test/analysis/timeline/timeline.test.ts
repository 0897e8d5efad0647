import { expect, test } from 'vitest';
import { BUG_FIXTURE, runCli, saveFile } from '../../support/cli.js';
import { createCompletionEvent, createPrompt, createSessionFile, createToken } from '../../support/recordings.js';

const readSteps = (...args) => runCli('timeline', ...args, '--json').json.steps;
const readOutline = (...args) =>
  readSteps(BUG_FIXTURE, ...args).map(
    ({ type, request, name }) => `${type} ${type === 'tool' || type === 'agent' ? name : request}`,
  );

test('folds tokens, pairs calls with results, and nests steps', () => {
  expect(readSteps(BUG_FIXTURE).slice(0, 4)).toMatchObject([
    { type: 'agent', depth: 0 },
    { type: 'prompt', depth: 1, offsetMs: 10 },
    { type: 'response', depth: 1, content: { response: 'Let me look up your account.' } },
    {
      type: 'tool',
      depth: 2,
      durationMs: 186,
      content: { input: { accountId: 'A-20417' }, output: { plan: 'Studio' } },
    },
  ]);
});

test('a prompt shows only what is new', () => {
  const path = saveFile(
    createSessionFile([
      createPrompt('user: a'),
      createCompletionEvent('b'),
      createPrompt('user: a\nassistant: b\nuser: c'),
    ]),
  );
  expect(readSteps(path, '--type', 'prompt').map(({ content }) => content.prompt)).toEqual([
    'user: a',
    'assistant: b\nuser: c',
  ]);
});

test('only the same prompts count as repeated', () => {
  const asked = [['user: a\nuser: b'], ['user: a\nuser: b'], ['user: a'], ['user: a', { systemPrompt: 'new' }]];
  const path = saveFile(createSessionFile(asked.flatMap((each) => [createPrompt(...each), createCompletionEvent()])));
  expect(readSteps(path, '--type', 'prompt').map(({ status }) => status)).toEqual([
    null,
    'repeated',
    null,
    'repeated, with a new system prompt',
  ]);
});

test.each([
  ['--type tool', ['tool lookup_account', 'tool issue_refund']],
  ['--tool issue_refund', ['tool issue_refund']],
  ['--failed', ['response 2', 'tool issue_refund', 'agent billing']],
  ['--since 1s --until 2s', ['response 2', 'prompt 3']],
  ['--grep RATE', ['response 2']],
  ['--grep rate -C 1', ['prompt 2', 'response 2', 'prompt 3']],
  ['--grep ch_8841 --type tool', ['tool lookup_account', 'tool issue_refund']],
])('%s', (filter, expected) => {
  expect(readOutline(...filter.split(' '))).toEqual(expected);
});

test('--grep finds text split across tokens, and marks it by colour alone', () => {
  const path = saveFile(createSessionFile([createPrompt(), createToken('a zeb'), createToken('ra ran', 1)]));
  const plain = runCli('timeline', path, '--grep', 'zebra').stdout;
  const coloured = runCli('timeline', path, '--grep', 'zebra', { env: { FORCE_COLOR: '1' } }).stdout;
  expect(plain).toContain('a zebra ran');
  expect(coloured).toContain('\u001b[33mzebra');
  expect(coloured.replaceAll('\u001b', '').replace(/\[\d+m/g, '')).toBe(plain);
});

test('--tokens gives each token a line', () => {
  const tokens = readSteps(BUG_FIXTURE, '--tokens').filter(({ type, request }) => type === 'token' && request === 1);
  expect(tokens.map(({ content }) => content.token).join('')).toBe('Let me look up your account.');
});

test('--full shows whole payloads', () => {
  expect(runCli('timeline', BUG_FIXTURE).stdout).not.toContain('exceeds the charge of 42.50');
  expect(runCli('timeline', BUG_FIXTURE, '--full').stdout).toContain('exceeds the charge of 42.50');
});

test('--replay prints the same lines', () => {
  expect(runCli('timeline', BUG_FIXTURE, '--replay', '50').stdout).toBe(runCli('timeline', BUG_FIXTURE).stdout);
});

test('works on records', () => {
  expect(readSteps('fixtures/recorder/all-outcomes-snapshot.json', '--failed')).toHaveLength(8);
});

test('--grep finds text as any view spaces it', () => {
  for (const text of ['"amount": 425', '"amount":425', '"refund": { "amount"'])
    expect(readOutline('--grep', text, '--type', 'tool')).toEqual(['tool issue_refund']);
  const path = saveFile(createSessionFile([createPrompt('hello\n  world'), createCompletionEvent('helloworld')]));
  expect(readSteps(path, '--grep', 'hello world').map(({ type }) => type)).toEqual(['prompt']);
});

test('--type refuses a word that only begins like a type', () => {
  expect(runCli('timeline', BUG_FIXTURE, '--type', 'tool-banana').status).toBe(2);
});

test('a call that was recorded after its completion follows it, and belongs to its request', () => {
  expect(readSteps('fixtures/minimal.flight')).toMatchObject([
    { type: 'prompt' },
    { type: 'response', offsetMs: 400 },
    { type: 'tool', offsetMs: 500, request: 1, depth: 1 },
  ]);
});
