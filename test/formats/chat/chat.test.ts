import { readdirSync, readFileSync } from 'node:fs';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { useRecording } from '../../../src/io/load.js';
import { PROFILES } from '../../../src/model/load-profile.js';
import { getTempPath, runCli, saveDirectory, saveFile } from '../../support/cli.js';
import { listProblemCodes, loadDocument } from '../../support/recordings.js';

const buildOpenAiMessages = (city = 'Tartu') => [
  { role: 'system', content: 'You report tides.' },
  { role: 'user', content: 'When is high tide?' },
  {
    role: 'assistant',
    content: null,
    tool_calls: [{ id: 'c1', type: 'function', function: { name: 'book', arguments: JSON.stringify({ city }) } }],
  },
  { role: 'tool', tool_call_id: 'c1', content: 'noon' },
  { role: 'assistant', content: 'At noon.' },
];
const MESSAGES = buildOpenAiMessages();
const ANTHROPIC = {
  system: [{ type: 'text', text: 'You report tides.' }],
  messages: [
    MESSAGES[1],
    { role: 'assistant', content: [{ type: 'tool_use', id: 't1', name: 'book', input: { city: 'Tartu' } }] },
    { role: 'user', content: [{ type: 'tool_result', tool_use_id: 't1', content: 'noon' }] },
    { role: 'assistant', content: [{ type: 'text', text: 'At noon.' }] },
  ],
};
const RESPONSES_ITEMS = [
  ...MESSAGES.slice(0, 2),
  { type: 'reasoning', summary: [] },
  { type: 'function_call', call_id: 'c1', name: 'book', arguments: '{"city":"Tartu"}' },
  { type: 'function_call_output', call_id: 'c1', output: 'noon' },
  MESSAGES[4],
];
const toLines = (...documents) => documents.map((each) => `${JSON.stringify(each)}\n`).join('');
const inspectDocument = (document) => runCli('inspect', '--json', saveFile(document)).json;

test.each([
  ['an array', MESSAGES, 1],
  ['an object', { messages: MESSAGES }, 1],
  ['lines of both', toLines(MESSAGES, { messages: MESSAGES }, MESSAGES), 3],
  ['an array of conversations', [{ messages: MESSAGES }, ANTHROPIC, MESSAGES], 3],
])('%s has a request for each assistant message, without times or tokens', (_, document, runCount) => {
  const path = saveFile(document);
  const totals = { requests: 2 * runCount, toolCalls: runCount, durationMs: null, totalTokens: null };
  expect(runCli('inspect', '--json', path).json).toMatchObject({ kind: 'chat', problems: [], totals });
  expect(runCli('stats', '--json', path).json.totals.runs).toBe(runCount);
});

test.each([
  ['Anthropic messages', ANTHROPIC],
  ['Responses items', RESPONSES_ITEMS],
])('%s equal the OpenAI messages, and show a changed argument', (_, document) => {
  const listChanges = (city) =>
    runCli('diff', '--json', saveFile(document), saveFile(buildOpenAiMessages(city))).json.changes;
  expect(listChanges('Tartu')).toEqual([]);
  expect(listChanges('Riga')).toMatchObject([{ kind: 'tool-input', path: 'city', after: 'Riga' }]);
});

test('a result after the last response belongs to its call', () => {
  const path = saveFile([...MESSAGES.slice(0, 3), { role: 'tool', tool_call_id: 'c1', content: '{"error":"full"}' }]);
  expect(runCli('inspect', '--json', path).json.totals).toMatchObject({ requests: 1, failedToolCalls: 1 });
  expect(runCli('timeline', path).stdout).toContain('full');
});

test('a prompt shows only its new messages, unless the history is requested', () => {
  const path = saveFile(MESSAGES);
  expect(runCli('inspect', '--request', '2', path).stdout).not.toContain('When is high tide?');
  expect(runCli('inspect', '--request', '2', '--history', path).stdout).toContain('When is high tide?');
});

test('recorded times, models and usage are read', () => {
  const usage = { prompt_tokens: 100, completion_tokens: 5, prompt_tokens_details: { cached_tokens: 40 } };
  const messages = MESSAGES.map((message, index) => ({ ...message, usage, timestamp: `2026-10-01 10:00:0${index}` }));
  const { totals, requests } = inspectDocument({ model: 'gpt-4o', messages });
  expect(totals).toMatchObject({ durationMs: 3000, inputTokens: 120, cacheReadTokens: 80, totalTokens: 210 });
  expect(requests[0]).toMatchObject({ model: 'gpt-4o', totalMs: 1000, startedAt: Date.UTC(2026, 9, 1, 10, 0, 1) });
});

test('accepted baselines keep labels and offered tools, and directories are searched', () => {
  const saveSuite = (tools) =>
    saveDirectory({
      'suite.chat.jsonl': toLines(...['a', 'b'].map((label) => ({ label, tools, messages: MESSAGES }))),
    });
  const tools = [
    { name: 'book', input_schema: {} },
    { name: 'cancel', input_schema: {} },
  ];
  const golden = getTempPath('golden');
  expect(runCli('accept', saveSuite(tools), golden).status).toBe(0);
  expect(runCli('diff', golden, saveSuite(tools)).status).toBe(0);
  expect(runCli('diff', golden, saveSuite(tools.slice(0, 1))).stdout).toContain('cancel');
});

test.each([
  ['tides.chat.json', ['a'], ['tides.flight']],
  ['suite.chat.jsonl', ['a', 'b'], ['suite-1.flight', 'suite-2.flight']],
])('the baselines of %s are named without its suffix', (name, labels, expectedNames) => {
  const path = saveFile(toLines(...labels.map((label) => ({ label, messages: MESSAGES }))), name);
  const golden = getTempPath(`baselines-${labels.length}`);
  expect(runCli('accept', path, golden).status).toBe(0);
  expect(readdirSync(golden).filter((each) => each.endsWith('.flight'))).toEqual(expectedNames);
  expect(runCli('diff', golden, path).status).toBe(0);
});

test('a redacted copy is valid, and has neither the text nor its hash', () => {
  const path = saveFile(MESSAGES);
  const { stdout } = runCli('redact', path);
  expect(runCli('validate', '--strict', saveFile(stdout)).status).toBe(0);
  expect(stdout).not.toMatch(new RegExp(`Tartu|tide|noon|${inspectDocument(MESSAGES).session.id.slice(5, 19)}`));
});

test('a credential is found, and masked in a page and an export', () => {
  const token = ['ghp', 'a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8'].join('_');
  const path = saveFile(buildOpenAiMessages(token));
  expect(runCli('redact', '--check', path).status).toBe(1);
  expect(runCli('export', '--to', 'flight', path).stdout).not.toContain(token);
  const page = getTempPath('chat.html');
  expect(runCli('inspect', '--format', 'html', '-o', page, path).status).toBe(0);
  expect(readFileSync(page, 'utf8')).not.toContain(token);
});

test.each([
  ['an unknown role', [MESSAGES[1], { role: 'Bot', content: 'x' }], 'invalid-value'],
  ['a missing role', [MESSAGES[1], { type: 'ai', content: 'x' }], 'missing-field'],
  ['no response', [MESSAGES[1]], 'no-model-call'],
  ['a lone message', MESSAGES[1], 'unknown-document'],
  ['a truncated list', JSON.stringify(MESSAGES).slice(0, -20), 'truncated-file'],
])('%s is an error', (_, document, code) => {
  expect(listProblemCodes(document)).toEqual([code]);
});

test('an invalid line is located, and the other lines are read', () => {
  const { problems, runs } = loadDocument(toLines({ messages: MESSAGES }, { messages: 7 }, ANTHROPIC));
  expect(problems).toMatchObject([{ code: 'wrong-type', line: 2 }]);
  expect(runs).toHaveLength(2);
});

test('any mix of messages and JSON loads, and the content of every step can be read', async () => {
  const validMessage = fc.constantFrom(...MESSAGES, ...ANTHROPIC.messages, ...RESPONSES_ITEMS);
  const key = fc.constantFrom(
    ...'role content tool_calls type message parts usage timestamp model system tools label'.split(' '),
  );
  const overrides = fc.dictionary(key, fc.jsonValue({ maxDepth: 2 }), { maxKeys: 1 });
  const message = fc.oneof(
    { arbitrary: validMessage, weight: 4 },
    fc.tuple(validMessage, overrides).map(([a, b]) => ({ ...a, ...b })),
  );
  const property = fc.asyncProperty(
    fc.array(message).map((messages) => [MESSAGES[1], ...messages]),
    overrides,
    (messages, fields) =>
      useRecording(
        saveFile({ ...fields, messages }),
        { profile: PROFILES.diff },
        async ({ steps, requests, contents }) => {
          const whole = await contents.readContents(steps);
          const appended = await contents.readContents(requests, { prompt: 'appended' });
          expect(whole.size).toBe(steps.length);
          expect(requests.flatMap((request) => appended.get(request).messages)).toEqual(
            whole.get(requests.at(-1))?.messages ?? [],
          );
        },
      ),
  );
  await fc.assert(property, { seed: 1, numRuns: 300 });
});
