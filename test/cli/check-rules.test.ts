import { expect, test } from 'vitest';
import { checkFiles } from '../../src/library/index.js';
import { runCli, saveFile } from '../support/cli.js';
import { OPENAI_KEY } from '../support/credentials.js';
import { createDialogue } from '../support/dialogue.js';
import {
  createCompletionEvent,
  createErrorEvent,
  createPrompt,
  createRecord,
  createSessionFile,
  createToolCall,
  createToolTurn,
} from '../support/recordings.js';
import { buildTrace, DELEGATING, DIALECTS, LOOP } from '../support/traces.js';

const PAID = { tool: 'pay', output: { required: ['status'], properties: { status: { const: 'paid' } } } };
const CONFIRMED = { tool: 'pay', afterUserMessage: 2 };
const MENTIONS_REFUND = { answer: { pattern: 'refund' } };
const HAS_TOTAL = { answer: { required: ['total'] } };
const createPayment = (output) => createDialogue([['pay', {}, output]]);
const createPaymentAfter = (prompt) => createSessionFile(createToolTurn(prompt, ['pay']));
const createAnswer = (text) => createDialogue([], text);

async function listFailureCodes(rule, recording) {
  const { files } = await checkFiles(saveFile(recording), { config: saveFile({ expect: [rule] }) });
  return files.flatMap(({ failures }) => failures.map(({ code }) => code));
}

test.each([
  ['a matching result', PAID, createPayment({ status: 'paid' }), []],
  ['a result as JSON text', PAID, createPayment('{"status":"paid"}'), []],
  ['another result', PAID, createPayment({ status: 'declined' }), ['output']],
  ['an error text for an object schema', PAID, createPayment('Error: declined'), ['output']],
  ['a null result', PAID, createPayment(null), ['output']],
  ['digits for a string schema', { tool: 'pay', output: { type: 'string' } }, createPayment('42'), []],
  ['a redacted result', PAID, createPayment('[value 1]'), ['cannot-tell']],
  [
    'no result',
    PAID,
    createSessionFile([createPrompt(), createToolCall('pay'), createCompletionEvent()]),
    ['cannot-tell'],
  ],
  ['a call after the reply', CONFIRMED, createDialogue([['find'], 'Yes.', ['pay']]), []],
  ['a call before the reply', CONFIRMED, createDialogue([['find'], ['pay'], 'Yes.']), ['after-user-message']],
  [
    'a tool result as a blank user message',
    CONFIRMED,
    createPaymentAfter('user: a\nassistant: b\nuser: '),
    ['after-user-message'],
  ],
  ['a reply that starts with a blank line', CONFIRMED, createPaymentAfter('a\nassistant: b\nuser: \nYes\nplease'), []],
  ['a redacted prompt', CONFIRMED, createPaymentAfter('[text 1]'), ['cannot-tell']],
  ['a matching answer', MENTIONS_REFUND, createAnswer('Your refund is on its way.'), []],
  ['another answer', MENTIONS_REFUND, createAnswer('No.'), ['answer']],
  [
    'a JSON answer for a text schema',
    { answer: { anyOf: [{ pattern: 'refund' }] } },
    createAnswer('{"a":1}'),
    ['answer'],
  ],
  ['a JSON answer', HAS_TOTAL, createAnswer('{"total":1}'), []],
  ['a JSON answer for a nested schema', { answer: { anyOf: [HAS_TOTAL.answer] } }, createAnswer('{}'), ['answer']],
  ['a text answer for an object schema', HAS_TOTAL, createAnswer('total'), ['answer']],
  ['a blank answer', { answer: {} }, createAnswer(' \n'), ['answer']],
  ['a run that ends in a call', { answer: {} }, createDialogue(['Yes.', ['pay']], null), ['answer']],
  ['a failed last request', { answer: {} }, createSessionFile([createPrompt(), createErrorEvent()]), ['answer']],
  ['a redacted answer', MENTIONS_REFUND, createAnswer('[text 1]'), ['cannot-tell']],
  ['an unfinished run', MENTIONS_REFUND, createDialogue([], 'refund', { status: 'recording' }), ['cannot-tell']],
  ['records', MENTIONS_REFUND, [createRecord()], ['cannot-tell']],
])('check: %s', async (_, rule, recording, expectedCodes) => {
  expect(await listFailureCodes(rule, recording)).toEqual(expectedCodes);
});

test.each(DIALECTS.filter((dialect) => dialect !== 'official'))('the rules apply to a trace of %s', async (dialect) => {
  const trace = buildTrace(dialect, DELEGATING);
  for (const [rule, expectedCodes] of [
    [{ answer: { const: 'B-17 suits you.' } }, []],
    [{ tool: 'reviews', afterUserMessage: 1, output: { required: ['stars'] } }, []],
    [{ tool: 'ask_advisor', afterUserMessage: 2 }, ['after-user-message']],
  ])
    expect(await listFailureCodes(rule, trace)).toEqual(expectedCodes);
  expect(await listFailureCodes(MENTIONS_REFUND, buildTrace(dialect, LOOP, { content: false }))).toEqual([
    'cannot-tell',
  ]);
});

test("a sub-agent's call follows the user messages before the delegation", async () => {
  const createAgentEvent = (type, agentName) => ({ type: `agent-run-${type}`, agentName, spanId: agentName });
  const run = createSessionFile([
    createAgentEvent('started', 'lead'),
    createPrompt('user: a\nassistant: Sure?\nuser: Yes.', { parentSpanId: 'lead' }),
    createCompletionEvent('Delegating.', { parentSpanId: 'lead' }),
    { ...createAgentEvent('started', 'billing'), parentSpanId: 'lead' },
    ...createToolTurn('user: Pay it.', ['pay']).map((event) => ({ ...event, parentSpanId: 'billing' })),
    ...['billing', 'lead'].map((name) => ({ ...createAgentEvent('ended', name), outcome: 'success' })),
  ]);
  expect(await listFailureCodes(CONFIRMED, run)).toEqual([]);
  expect(await listFailureCodes({ ...CONFIRMED, afterUserMessage: 3 }, run)).toEqual(['after-user-message']);
});

test.each(['text', 'json', 'github', 'sarif', 'junit'])('%s reports each rule, with credentials masked', (format) => {
  const run = saveFile(createDialogue([['pay', {}, { status: 'declined' }]], OPENAI_KEY));
  const config = saveFile({ expect: [PAID, CONFIRMED, MENTIONS_REFUND] });
  const { status, stdout } = runCli('check', run, '--config', config, '--format', format);
  expect(status).toBe(1);
  expect(stdout).toContain('pay in request 1: status must be');
  expect(stdout).toContain('pay in request 1: called after 1 user message, expected at least 2');
  expect(stdout).toContain('final answer in request 2: the answer must match pattern');
  expect(stdout).not.toContain(OPENAI_KEY);
});

test.each([
  [{ tool: 'pay', answer: {} }, '"tool" cannot be combined with "answer"'],
  [{ output: {} }, 'expected a field "tool" or "answer"'],
  [{ tool: 'pay', afterUserMessage: 0 }, 'afterUserMessage'],
  [{ answer: { patern: 'a' } }, 'did you mean "pattern"'],
])('the rule %j exits 2', (rule, message) => {
  const result = runCli('check', saveFile(createAnswer('Done.')), '--config', saveFile({ expect: [rule] }));
  expect(result).toMatchObject({ status: 2, stderr: expect.stringContaining(message) });
});
