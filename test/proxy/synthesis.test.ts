import { afterAll, expect, it } from 'vitest';
import { useRecording } from '../../src/io/load.js';
import { PROFILES } from '../../src/model/load-profile.js';
import { decodeRequest } from '../../src/providers/exchange.js';
import { listComparablePrompts } from '../../src/proxy/comparable-prompt.js';
import { listSynthesizedExchanges } from '../../src/proxy/synthesis.js';
import { BUG_FIXTURE, removeTempDirectory, runCli, saveFile } from '../support/cli.js';
import { createCompletionEvent, createPrompt, createSessionFile } from '../support/recordings.js';

afterAll(removeTempDirectory);

const loadExchanges = (path) => useRecording(path, { profile: PROFILES.diff }, listSynthesizedExchanges);
const listLivePrompts = (path, body) => listComparablePrompts(decodeRequest(path, Buffer.from(JSON.stringify(body))));
const createTextBlock = (text) => ({ type: 'text', text });

const ANTHROPIC_MESSAGES = [
  { role: 'user', content: [createTextBlock('a'), createTextBlock('b')] },
  { role: 'assistant', content: [{ type: 'tool_use', id: 'c', name: 'find', input: { id: 1 } }] },
  { role: 'user', content: [{ type: 'tool_result', tool_use_id: 'c', content: '{"total": 4}' }] },
];

it.each([
  ['/v1/messages', { messages: ANTHROPIC_MESSAGES }, 'user: ab\nassistant: \nuser: '],
  ['/v1/messages', { messages: ANTHROPIC_MESSAGES }, 'user: a\nb\nassistant: \ntool: {"total":4}'],
  ['/chat/completions', { messages: ANTHROPIC_MESSAGES.slice(0, 1) }, 'user: [object Object],[object Object]'],
  [
    '/v1beta/models/m:generateContent',
    {
      contents: [
        { role: 'user', parts: [{ text: 'a' }] },
        { role: 'model', parts: [{ text: 'b' }] },
      ],
    },
    'a\nb',
  ],
])('matches a request to %s with a flat prompt (%#)', async (path, body, prompt) => {
  const events = [prompt, 'user: ab'].flatMap((text) => [createPrompt(text), createCompletionEvent()]);
  const [same, other] = await loadExchanges(saveFile(createSessionFile(events)));
  expect(listLivePrompts(path, body)).toContainEqual(same.prompt);
  expect(listLivePrompts(path, body)).not.toContainEqual(other.prompt);
});

it('matches a chat document in another API, but not with another argument in the history', async () => {
  const [, { prompt }] = await loadExchanges(
    saveFile([...ANTHROPIC_MESSAGES, { role: 'assistant', content: 'Done.' }], 'chat.json'),
  );
  const listPrompts = (id) =>
    listLivePrompts('/responses', {
      input: [
        { role: 'user', content: 'a' },
        { role: 'user', content: 'b' },
        { type: 'function_call', call_id: 'x', name: 'find', arguments: JSON.stringify({ id }) },
        { type: 'function_call_output', call_id: 'x', output: '{"total":4}' },
      ],
    });
  expect(listPrompts(1)).toContainEqual(prompt);
  expect(listPrompts(2)).not.toContainEqual(prompt);
});

it("serves a session's tool calls and its errors", async () => {
  const request = { path: '/chat/completions', body: Buffer.from('{}') };
  const [first, second] = (await loadExchanges(BUG_FIXTURE)).map(({ buildResponse }) => buildResponse(request));
  expect(JSON.parse(first.chunks[0].bytes).choices[0].message.tool_calls).toMatchObject([
    { function: { name: 'lookup_account', arguments: '{"accountId":"A-20417"}' } },
  ]);
  expect(second).toMatchObject({ status: 429, headers: { 'retry-after-ms': '1' } });
});

it('refuses a recording without content', async () => {
  const redacted = [BUG_FIXTURE, 'fixtures/traces/before.otlp.json'].map((path) =>
    saveFile(runCli('redact', path).stdout),
  );
  for (const path of [...redacted, 'fixtures/recorder/healthy-snapshot.json'])
    await expect(loadExchanges(path)).rejects.toThrow('no request in it has both its prompt and its response');
});
