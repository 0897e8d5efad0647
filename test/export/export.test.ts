import { appendFileSync, utimesSync, writeFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { useRecording } from '../../src/io/load.js';
import { deriveRecords } from '../../src/library/index.js';
import { runCli, saveFile } from '../support/cli.js';
import {
  createCompletionEvent,
  createErrorEvent,
  createPrompt,
  createRecord,
  createSessionFile,
  createToolCall,
  createToolResult,
} from '../support/recordings.js';
import { buildTrace, LOOP } from '../support/traces.js';

const getSpans = (request) => request.resourceSpans[0].scopeSpans[0].spans;
const exportSpans = (document, ...args) => getSpans(runCli('export', saveFile(document), '--to', 'otlp', ...args).json);
const getAttributeValues = ({ attributes }) =>
  Object.fromEntries(attributes.map(({ key, value }) => [key, Object.values(value)[0]]));
const THINKING = createSessionFile([
  createPrompt(),
  createCompletionEvent('ok', { promptTokens: 10, completionTokens: 5, totalTokens: 115 }),
]);

test('the records that a session carries are exported with their info and health', () => {
  const records = [createRecord(undefined, { sessionId: 's' })];
  const { info, health } = deriveRecords(THINKING.session);
  const carried = { info, revision: 9, health: { ...health, subscriberFailures: 3 }, records };
  const path = saveFile(createSessionFile([createPrompt(), createCompletionEvent()], carried));
  expect(runCli('export', path, '--to', 'records').json).toEqual(carried);
});

test('records derived from a trace keep its provider, and so its cost', () => {
  const trace = saveFile(
    buildTrace('ai7', { ...LOOP, model: 'llama-3.3-70b-versatile' }).replaceAll('"openai"', '"groq"'),
  );
  const snapshot = runCli('export', trace, '--to', 'records').json;
  expect(snapshot.records.map(({ request }) => request.provider)).toEqual(['groq', 'groq', 'groq']);
  const readCost = (path) => runCli('inspect', '--json', path).json.totals.cost;
  expect(readCost(trace)).toBeGreaterThan(0);
  expect(readCost(saveFile(snapshot))).toBe(readCost(trace));
});

test('reasoning tokens count as output, in records and in a trace', () => {
  const [{ outcome }] = runCli('export', saveFile(THINKING), '--to', 'records').json.records;
  expect(outcome.usage).toEqual({ inputTokens: 10, outputTokens: 105, reasoningTokens: 100 });
  expect(getAttributeValues(exportSpans(THINKING)[1])).toMatchObject({
    'gen_ai.usage.output_tokens': '105',
    'gen_ai.usage.reasoning.output_tokens': '100',
  });
});

describe('a trace', () => {
  test("gives a record's finish reason and cache writes the conventions' names", () => {
    const cached = createRecord(({ outcome }) => {
      outcome.finish.kind = 'max-tokens';
      outcome.usage = { inputTokens: 1, outputTokens: 2, cacheWriteTokens: 30 };
    });
    expect(getAttributeValues(exportSpans([cached])[1])).toMatchObject({
      'gen_ai.response.finish_reasons': { values: [{ stringValue: 'length' }] },
      'gen_ai.usage.input_tokens': '31',
      'gen_ai.usage.cache_write.input_tokens': '30',
    });
  });

  test('has a message for each role, with tool calls and their responses', () => {
    const events = [
      createPrompt('user: hi'),
      createToolCall('weather', { city: 'Oslo' }, { toolCallId: 'c1' }),
      createCompletionEvent('', { finishReason: 'tool-call' }),
      createToolResult('c1', 'rain'),
      createPrompt('system: be brief\nuser: hi\nNote: there\nassistant: \ntool: rain'),
      createCompletionEvent([
        { type: 'thinking', thinking: 'hm' },
        { type: 'text', text: 'wet' },
      ]),
    ];
    const [, first, , second] = exportSpans(createSessionFile(events), '--content').map(getAttributeValues);
    expect(first['gen_ai.response.finish_reasons'].values).toEqual([{ stringValue: 'tool_call' }]);
    expect(JSON.parse(first['gen_ai.output.messages'])).toEqual([
      {
        role: 'assistant',
        parts: [{ type: 'tool_call', id: 'c1', name: 'weather', arguments: { city: 'Oslo' } }],
        finish_reason: 'tool_call',
      },
    ]);
    expect(JSON.parse(second['gen_ai.input.messages'])).toEqual([
      { role: 'system', parts: [{ type: 'text', content: 'be brief' }] },
      { role: 'user', parts: [{ type: 'text', content: 'hi\nNote: there' }] },
      { role: 'assistant', parts: [] },
      { role: 'tool', parts: [{ type: 'tool_call_response', id: 'c1', response: 'rain' }] },
    ]);
    expect(JSON.parse(second['gen_ai.output.messages'])[0].parts).toEqual([
      { type: 'reasoning', content: 'hm' },
      { type: 'text', content: 'wet' },
    ]);
  });

  test('a repeated message is escaped each time, and loses its call id once another call has the same result', () => {
    const text = 'é "##[error]" \u2028';
    const history = `user: ${text} ${'long '.repeat(300)}\ntool: rain`;
    const createRound = (toolCallId, prompt) => [
      createToolCall('weather', {}, { toolCallId }),
      createToolResult(toolCallId, 'rain'),
      createPrompt(prompt),
      createCompletionEvent(),
    ];
    const events = [...createRound('c1', history), ...createRound('c2', `${history}\nuser: again`)];
    const { stdout } = runCli('export', saveFile(createSessionFile(events)), '--to', 'otlp', '--content');
    expect(stdout).not.toMatch(/##\[|\u2028/);
    const prompts = JSON.parse(stdout)
      .resourceSpans[0].scopeSpans[0].spans.map(getAttributeValues)
      .flatMap(({ 'gen_ai.input.messages': json }) => (json ? [JSON.parse(json)] : []));
    expect(prompts.map(([user, tool]) => [user.parts[0].content.startsWith(text), tool.parts[0].id])).toEqual([
      [true, 'c1'],
      [true, undefined],
    ]);
  });

  test('has no empty attribute', () => {
    const events = [
      createPrompt('', { systemPrompt: '' }),
      createToolCall('t', '', { toolCallId: 'c' }),
      createCompletionEvent(''),
      createToolResult('c', ''),
    ];
    const spans = exportSpans(createSessionFile(events), '--content').map(getAttributeValues);
    expect(spans.flatMap(Object.values)).not.toContain('');
    expect(spans[2]['gen_ai.tool.call.result']).toBe('""');
  });

  test('has exceptions as events, whose texts are content', () => {
    const document = createSessionFile([
      createPrompt(),
      createErrorEvent('slow down', { code: '429' }),
      createErrorEvent('disk full'),
    ]);
    const listExceptions = (...args) =>
      exportSpans(document, ...args).flatMap(({ events }) =>
        events.map((event) => [event.name, getAttributeValues(event)]),
      );
    expect(listExceptions()).toEqual(Array(2).fill(['exception', { 'exception.type': '_OTHER' }]));
    expect(listExceptions('--content')).toEqual([
      ['exception', { 'exception.type': '_OTHER', 'exception.message': 'disk full' }],
      ['exception', { 'exception.type': '429', 'exception.message': 'slow down' }],
    ]);
  });

  test('that is too large for a collector gets a warning, and fits in batches', () => {
    const events = Array.from({ length: 72 }, () => [
      createPrompt('語'.repeat(100_000)),
      createCompletionEvent(),
    ]).flat();
    const path = saveFile(createSessionFile(events));
    const whole = runCli('export', path, '--to', 'otlp', '--content');
    expect([whole.status, whole.stderr]).toEqual([0, expect.stringContaining('--to otlp-jsonl')]);
    const { stdout, stderr } = runCli('export', path, '--to', 'otlp-jsonl', '--content');
    const lines = stdout.trimEnd().split('\n');
    expect(stderr).toBe('');
    for (const line of lines) expect(Buffer.byteLength(line)).toBeLessThanOrEqual(1_000_000);
    expect(lines.flatMap((line) => getSpans(JSON.parse(line)))).toEqual(getSpans(whole.json));
  });
});

describe('a file that is read again', () => {
  const formatRecordLine = (id) => `${JSON.stringify(createRecord(undefined, { id }))}\n`;
  const LOG = formatRecordLine('a') + formatRecordLine('b');
  const readAfter = (path, change) =>
    useRecording(path, { profile: { steps: true } }, ({ contents, requests }) => {
      change();
      return contents.readContents(requests);
    });

  test.each([
    ['shorter', formatRecordLine('a')],
    ['longer', `  ${LOG}`],
    ['longer, with every item in its old place', formatRecordLine('a') + formatRecordLine('x') + formatRecordLine('c')],
  ])('is refused once it has been rewritten %s', async (_, text) => {
    const [fresh, old] = [saveFile(LOG), saveFile(LOG)];
    utimesSync(old, 1, 1);
    for (const path of [fresh, old])
      await expect(readAfter(path, () => writeFileSync(path, text))).rejects.toThrow('changed while it was being read');
  });

  test('is still read as it was checked if it is small and gzipped, since that is kept in memory', async () => {
    const path = saveFile(gzipSync(LOG));
    const records = await readAfter(path, () => writeFileSync(path, gzipSync(formatRecordLine('x'))));
    expect([...records.values()].map(({ notes }) => notes.record.id)).toEqual(['a', 'b']);
  });

  test('may be a log that grows', async () => {
    const path = saveFile(LOG);
    const records = await readAfter(path, () => appendFileSync(path, formatRecordLine('c')));
    expect([...records.values()].map(({ notes }) => notes.record.id)).toEqual(['a', 'b']);
  });
});
