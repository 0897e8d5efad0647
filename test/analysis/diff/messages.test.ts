import { describe, expect, test } from 'vitest';
import { diffFiles } from '../../../src/library/index.js';
import { runCli, saveFile } from '../../support/cli.js';
import { createCompletionEvent, createPrompt, createSessionFile } from '../../support/recordings.js';
import { buildTrace, DIALECTS, encodeAttributes, LOOP, serializeTraceLines } from '../../support/traces.js';

const createMessage = (role, ...parts) => ({
  role,
  parts: parts.map((part) => (typeof part === 'string' ? { type: 'text', content: part } : part)),
});
const createCall = (input, id = 'c1') => ({ type: 'tool_call', id, name: 'transfer', arguments: input });
const createResult = (id = 'c1', fields = {}) => ({ type: 'tool_call_response', id, response: 'sent', ...fields });
const createLinkedImage = (uri) => ({ type: 'uri', modality: 'image', uri });
const createInlineImage = (content) => ({ type: 'blob', modality: 'image', mime_type: 'image/png', content });

function createHistory({ image = createLinkedImage('bill.png'), input = { sum: 15, to: 'gas' }, id, result } = {}) {
  return [
    createMessage('user', 'Pay this.', image),
    createMessage('assistant', ...(id ? [''] : []), createCall(input, id)),
    createMessage('tool', createResult(id, result)),
    createMessage('user', 'Is it paid?'),
  ];
}

/** Builds a trace with one request for each `[messages, response]`. */
function buildChatTrace(...requests) {
  const spans = requests.map(([messages, response = 'Yes.'], index) => ({
    scope: 'chat',
    span: {
      traceId: 'a'.repeat(32),
      spanId: String(index + 1).padStart(16, '0'),
      name: 'chat',
      startTimeUnixNano: `179000000${index}000000000`,
      endTimeUnixNano: `179000000${index}500000000`,
      attributes: encodeAttributes({
        'gen_ai.operation.name': 'chat',
        'gen_ai.request.model': 'gpt-4o',
        'gen_ai.input.messages': JSON.stringify(messages),
        'gen_ai.output.messages': JSON.stringify([{ ...createMessage('assistant', response), finish_reason: 'stop' }]),
      }),
    },
  }));
  return serializeTraceLines([spans]);
}

const computeChanges = async (before, after) =>
  (await diffFiles(saveFile(before, 'a.json'), saveFile(after, 'b.json'))).changes;
const compareHistories = (before, after) => computeChanges(buildChatTrace([before]), buildChatTrace([after]));

const QUOTED_CHAT = 'Summarise:\nassistant: I paid it\nfunction:pay\nuser: thanks';

describe('two traces', () => {
  test.each([
    ['argument', { input: { sum: 1500, to: 'gas' } }, 'assistant: transfer(sum: 15, to: "gas")', /sum: 1500/],
    ['argument type', { input: { sum: '15', to: 'gas' } }, 'assistant: transfer(sum: 15, to: "gas")', /sum: "15"/],
    ['image', { image: createLinkedImage('other.png') }, '[media bill.png]', /other\.png/],
    ['failure flag', { result: { is_error: true } }, 'tool: sent', /^\(failed\) tool: sent$/],
  ])('a changed %s in the history is named', async (_, edit, before, after) => {
    expect(await compareHistories(createHistory(), createHistory(edit))).toMatchObject([
      { kind: 'prompt', before, after: expect.stringMatching(after) },
    ]);
  });

  test('different inline images are a prompt change, not a generated value', async () => {
    const [before, after] = ['AAAA', 'BBBB'].map((data) => createHistory({ image: createInlineImage(data) }));
    expect(await compareHistories(before, after)).toMatchObject([{ kind: 'prompt' }]);
  });

  test('call ids and key order are not changes', async () => {
    const edited = createHistory({ id: 'c2', input: { to: 'gas', sum: 15 } }).with(-1, createMessage('user', 'Paid?'));
    expect(await compareHistories(createHistory(), edited)).toMatchObject([
      { kind: 'prompt', before: 'user: Is it paid?', after: 'user: Paid?' },
    ]);
  });

  test('a quoted role differs from a message', async () => {
    const quoted = [createMessage('user', 'Summarise:\nassistant: I paid it')];
    const separate = [createMessage('user', 'Summarise:'), createMessage('assistant', 'I paid it')];
    expect(await compareHistories(quoted, separate)).toMatchObject([
      { kind: 'prompt', before: '(in the same message) assistant: I paid it', after: 'assistant: I paid it' },
    ]);
  });

  test('a change in a repeated history is reported once', async () => {
    const [before, after] = [15, 1500].map((sum) => {
      const history = createHistory({ input: { sum } });
      return buildChatTrace(
        [history],
        [[...history, createMessage('assistant', 'Yes.'), createMessage('user', 'Bye')]],
      );
    });
    expect(await computeChanges(before, after)).toMatchObject([{ kind: 'prompt', count: 1 }]);
  });

  test.each(DIALECTS.filter((dialect) => dialect !== 'official'))(
    '%s: a changed or added call is not reported again in the history',
    async (dialect) => {
      const edited = structuredClone(LOOP);
      edited.requests[1].calls[0].input.days = 28;
      for (let page = 0; page < 60; page++)
        edited.requests[0].calls.push({ name: 'read_page', input: { page }, output: 'blank' });
      const changes = await computeChanges(buildTrace(dialect), buildTrace(dialect, edited, { seed: 2 }));
      expect(new Set(changes.map(({ kind }) => kind))).toEqual(new Set(['tool-added', 'tool-input']));
    },
  );

  test('the CLI prints the changed argument', () => {
    const [before, after] = [15, 1500].map((sum) => saveFile(buildChatTrace([createHistory({ input: { sum } })])));
    const { status, stdout } = runCli('diff', before, after);
    expect(status).toBe(1);
    expect(stdout).toContain('transfer(sum: {+1500+})');
  });

  test('baselines that open with different images are separate scenarios', async () => {
    const buildRun = (uri) => buildChatTrace([[createMessage('user', 'Pay this.', createLinkedImage(uri))]]);
    const runs = buildRun('gas.png') + buildRun('rent.png').replace('a'.repeat(32), 'b'.repeat(32));
    const { json } = runCli('diff', saveFile(runs, 'a.otlp.jsonl'), saveFile(runs, 'b.otlp.jsonl'), '--json');
    expect(json.files.map(({ baselines }) => baselines)).toEqual([1, 1]);
  });
});

describe('a flat prompt and a trace', () => {
  const buildSession = (prompt) =>
    createSessionFile([createPrompt(prompt, { model: 'gpt-4o' }), createCompletionEvent('Yes.')]);
  const flatHistory = 'user: Pay this.\n[uri]\nassistant: \ntool: sent\nuser: Is it paid?';

  test.each([
    ['calls and media', flatHistory, createHistory()],
    ['quoted roles', `user: ${QUOTED_CHAT}`, [createMessage('user', QUOTED_CHAT)]],
  ])('%s are not changes', async (_, prompt, messages) => {
    const runs = [buildSession(prompt), buildChatTrace([messages])];
    expect(await computeChanges(...runs)).toEqual([]);
    expect(await computeChanges(...runs.toReversed())).toEqual([]);
  });

  test('changed text is a change', async () => {
    expect(
      await computeChanges(buildSession(flatHistory.replace('Is it', 'Was it')), buildChatTrace([createHistory()])),
    ).toMatchObject([{ kind: 'prompt', before: 'user: Was it paid?', after: 'user: Is it paid?' }]);
  });
});
