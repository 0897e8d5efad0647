import { describe, expect, test } from 'vitest';
import { useRecording } from '../../src/io/load.js';
import { formatFlatPrompt } from '../../src/model/flat-prompt.js';
import { PROFILES } from '../../src/model/load-profile.js';
import { createSpan } from '../formats/otlp/support.js';
import { runCli, saveFile } from '../support/cli.js';
import { createCompletionEvent, createPrompt, createSessionFile } from '../support/recordings.js';
import { serializeTraceLines } from '../support/traces.js';

const TOKEN = ['ghp', 'a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8'].join('_');

const createMessage = (role, text) => ({ role, parts: [{ type: 'text', text }] });
const createChatSpan = (messages, second, output = [createMessage('assistant', 'ok')]) =>
  createSpan(
    {
      'gen_ai.operation.name': 'chat',
      'gen_ai.input.messages': JSON.stringify(messages),
      'gen_ai.output.messages': JSON.stringify(output),
    },
    { second },
  );
const saveSpans = (spans) => saveFile(serializeTraceLines([spans]));
const saveTrace = (histories) => saveSpans(histories.map((messages, second) => createChatSpan(messages, second)));
const saveSession = (histories) =>
  saveFile(
    createSessionFile(
      histories.flatMap((messages) => [createPrompt(formatFlatPrompt(messages)), createCompletionEvent()]),
    ),
  );

const readLastRequest = (path, prompt) =>
  useRecording(path, { profile: PROFILES.steps }, async ({ requests, contents }) => {
    const request = requests.at(-1);
    return { repeats: request.repeats, ...(await contents.readContents([request], { prompt })).get(request) };
  });

describe.each([
  ['trace', saveTrace],
  ['session', saveSession],
])('the messages of a %s', (_, saveHistories) => {
  const history = [createMessage('user', 'a\nb'), createMessage('assistant', 'c\nd')];
  const appended = createMessage('user', 'e');
  const edited = createMessage('assistant', 'c\nx');

  test.each([
    ['whole', [...history, appended], 2, [...history, appended]],
    ['new', [...history, appended], 2, [appended]],
    ['appended', history, 2, []],
    ['new', [history[0], edited], 1, [edited]],
    ['appended', [history[0], edited], 1, [history[0], edited]],
    ['new', [history[0]], 1, [history[0]]],
  ])('are selected like the flat prompt by %s (case %#)', async (selection, messages, repeatedCount, expected) => {
    expect(await readLastRequest(saveHistories([history, messages]), selection)).toMatchObject({
      repeats: { messages: repeatedCount },
      messages: expected,
      prompt: formatFlatPrompt(expected),
    });
  });

  test('continue an earlier message that was extended', async () => {
    const path = saveHistories([history, [history[0], createMessage('assistant', `c\nd\nuse ${TOKEN}`)]]);
    const { messages, prompt, repeats } = await readLastRequest(path, 'appended');
    expect(repeats).toMatchObject({ whole: true, messages: 1, lines: 4 });
    expect(prompt).toMatch(/^use /);
    expect(prompt).not.toContain(TOKEN);
    expect(messages).toEqual([{ ...createMessage('assistant', prompt), continued: true }]);
  });
});

test('every field of every part is masked', async () => {
  const parts = [
    { type: 'text', text: TOKEN },
    { type: 'reasoning', text: TOKEN },
    { type: 'tool_call', id: TOKEN, name: TOKEN, arguments: { password: 'correct-horse-9' } },
    { type: 'tool_call_response', id: TOKEN, response: TOKEN },
    { type: 'uri', mime_type: TOKEN, uri: `https://example.com/?token=${TOKEN}` },
  ];
  const messages = [{ role: TOKEN, parts }];
  const content = await readLastRequest(saveSpans([createChatSpan(messages, 0, messages)]));
  expect([content.messages[0].parts.length, content.responseParts.length]).toEqual([5, 5]);
  expect(JSON.stringify(content)).not.toMatch(new RegExp(`${TOKEN}|correct-horse`));
});

test('a derived record counts the messages of a trace, not the roles that they quote', () => {
  const path = saveTrace([[createMessage('user', 'a\nassistant: b'), createMessage('critic', 'c')]]);
  const { records } = JSON.parse(runCli('export', '--to', 'records', path).stdout);
  expect(records[0].request.messages).toMatchObject({ total: 2, byRole: { user: 1, other: 1 } });
});
