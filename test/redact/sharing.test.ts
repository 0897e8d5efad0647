import { readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { BUG_FIXTURE, GOLDEN_FIXTURE, getTempPath, runCli, saveFile } from '../support/cli.js';
import { OPENAI_KEY } from '../support/credentials.js';
import {
  createCompletionEvent,
  createErrorEvent,
  createPrompt,
  createRecord,
  createSessionFile,
  createToken,
  createToolCall,
  readJson,
} from '../support/recordings.js';

const SNAPSHOT = 'fixtures/recorder/healthy-snapshot.json';

describe('redact', () => {
  test('equal values get equal placeholders, and all tokens the same', () => {
    const events = [
      createPrompt('secret plan'),
      createErrorEvent('429'),
      createPrompt('secret plan'),
      createToken('a'),
      createToken('b', 1),
      createCompletionEvent('ab'),
    ];
    const { json, stderr } = runCli('redact', saveFile(createSessionFile(events)));
    const texts = json.session.events.map((event) => event.prompt ?? event.message ?? event.token ?? event.response);
    expect(texts).toEqual(['[text 1]', '[text 2]', '[text 1]', '[token]', '[token]', '[text 3]']);
    expect(stderr).toContain('2 tokens');
  });

  test('the copy inspects as the original does', () => {
    const copy = getTempPath('copy.flight.gz');
    runCli('redact', BUG_FIXTURE, '-o', copy);
    const pickMetrics = ({ json: { totals, latency, requests } }) => ({ totals, latency, requests });
    expect(pickMetrics(runCli('inspect', copy, '--json'))).toEqual(
      pickMetrics(runCli('inspect', BUG_FIXTURE, '--json')),
    );
    expect(gunzipSync(readFileSync(copy)).toString()).not.toContain('Larkspur');
  });

  test('records keep their known fields and lose the others', () => {
    const snapshot = readJson(SNAPSHOT);
    const extended = { ...snapshot, note: 'x', records: snapshot.records.map((each) => ({ ...each, note: 'x' })) };
    expect(runCli('redact', saveFile(extended)).json).toEqual(snapshot);
  });

  test('--secrets-only keeps every digit of a 64-bit id', () => {
    const input =
      '{"id":1234567890123456789,"text":"\\" 1234567890123456789","less":[-9007199254740993,0.1234567890123456]}';
    const path = saveFile(JSON.stringify(createSessionFile([createToolCall('t', '@')])).replace('"@"', input));
    expect(runCli('redact', path, '--secrets-only').stdout).toContain(input);
  });

  test('a crashed run can be shared under a relaxed rule, but no broken copy is written', () => {
    const truncateFile = (bytes) =>
      runCli('redact', saveFile(readFileSync(BUG_FIXTURE).subarray(0, bytes)), '--rule', 'truncated-file=warning');
    expect(runCli('validate', '-', { input: truncateFile(9000).stdout }).status).toBe(0);
    expect(truncateFile(9000).stderr).toContain('reading stopped');
    expect(truncateFile(120)).toMatchObject({ status: 2, stdout: '' });
  });

  test('records lose error text and credentials, even under a relaxed rule', () => {
    const path = saveFile([
      createRecord((each) => (each.request.tools[0].name = OPENAI_KEY), {
        outcome: { kind: 'threw', totalMs: 1, error: 'private' },
      }),
    ]);
    expect(runCli('redact', path, '--rule', 'error-text-in-record=off').json).toMatchObject([
      { outcome: { error: { kind: 'error' } }, request: { tools: [{ name: '[masked:openai-key]' }, {}, {}] } },
    ]);
  });

  test('--secrets-only changes nothing in a clean file', () => {
    expect(runCli('redact', BUG_FIXTURE, '--secrets-only').json).toEqual(readJson(BUG_FIXTURE));
  });
});

test.each(['redact', 'export --to records', 'export --to otlp', 'export --to csv'])(
  '%s refuses a file with errors, and writes nothing',
  (command) => {
    expect(runCli(...command.split(' '), saveFile(createSessionFile([createPrompt(), createPrompt(7)])))).toMatchObject(
      {
        status: 2,
        stdout: '',
      },
    );
  },
);

test('records count only real roles, and use their own finish words', () => {
  const events = [
    createPrompt('user: a\nAcme: b\nassistant: c\nuser: d', { systemPrompt: 'four' }),
    createCompletionEvent('', { finishReason: 'length', promptTokens: 3 }),
  ];
  const [{ request, outcome }] = runCli('export', saveFile(createSessionFile(events)), '--to', 'records').json.records;
  expect(request).toMatchObject({ provider: 'unknown', systemCharacters: 4, messages: { total: 3 } });
  expect(request.messages.byRole).toEqual({ user: 2, assistant: 1 });
  expect(outcome).toEqual({ kind: 'finished', finish: { kind: 'max-tokens' }, totalMs: 10 });
});

describe('otlp', () => {
  const exportSpans = (...args) => runCli('export', ...args, '--to', 'otlp').json.resourceSpans[0].scopeSpans[0].spans;
  const getAttribute = (span, key) => span.attributes.find((each) => each.key === key)?.value;

  test('has a span for each request, call and agent, with repeatable ids', () => {
    const spans = exportSpans(BUG_FIXTURE);
    const chat = 'chat gpt-4o';
    expect(spans.map(({ name }) => name)).toEqual([
      'session',
      'invoke_agent billing',
      chat,
      'execute_tool lookup_account',
      chat,
      chat,
      'execute_tool issue_refund',
      chat,
    ]);
    expect(spans.map(({ status }) => status?.code ?? 0)).toEqual([0, 2, 0, 0, 2, 0, 2, 0]);
    for (const { traceId, spanId } of spans) expect(`${traceId} ${spanId}`).toMatch(/^[0-9a-f]{32} [0-9a-f]{16}$/);
    expect(exportSpans(BUG_FIXTURE)).toEqual(spans);
  });

  test('nanoseconds are exact', () => {
    const [, span] = exportSpans(
      saveFile(createSessionFile([createPrompt('a', { at: 123 }), createCompletionEvent('b', { at: 456.25 })])),
    );
    expect(span).toMatchObject({ startTimeUnixNano: '1790812800123000000', endTimeUnixNano: '1790812800456250000' });
  });

  test('content comes only with --content', () => {
    expect(getAttribute(exportSpans(BUG_FIXTURE)[3], 'gen_ai.tool.call.arguments')).toBeUndefined();
    expect(getAttribute(exportSpans(BUG_FIXTURE, '--content')[3], 'gen_ai.tool.call.arguments')).toEqual({
      stringValue: '{"accountId":"A-20417"}',
    });
  });

  test("a record's cached tokens count as input", () => {
    expect(getAttribute(exportSpans(SNAPSHOT).at(-1), 'gen_ai.usage.input_tokens')).toEqual({ intValue: '3261' });
  });
});

test('ndjson has a row for each request of many files', () => {
  const rows = runCli('export', BUG_FIXTURE, GOLDEN_FIXTURE, SNAPSHOT, '--to', 'ndjson')
    .stdout.trimEnd()
    .split('\n')
    .map((line) => JSON.parse(line));
  expect(rows).toHaveLength(4 + 4 + 6);
  expect(rows[1]).toMatchObject({
    file: BUG_FIXTURE,
    model: 'gpt-4o',
    outcome: 'threw',
    totalMs: 148,
    totalTokens: null,
    startedAt: expect.stringMatching(/^2026-10-01T09:14:02\.\d{3}Z$/),
  });
});

describe('a credential in an odd place', () => {
  const other = `${OPENAI_KEY}2`;
  const inRecord = createRecord((each) => {
    each.sessionId = each.request.reasoningEffort = each.outcome.finish.kind = OPENAI_KEY;
    each.request.messages.bySource = { [OPENAI_KEY]: 1, [other]: 2 };
  });
  const spans = [OPENAI_KEY, other].map((spanId) => ({ spanId }));
  const inIds = createSessionFile(
    [...spans.map((span) => createPrompt('a', span)), ...spans.map((span) => createCompletionEvent('b', span))],
    {
      id: OPENAI_KEY,
    },
  );

  test.each(['redact', 'redact --secrets-only', 'export --to records', 'export --to otlp', 'export --to csv'])(
    'does not pass %s',
    (command) => {
      for (const document of [[inRecord], inIds]) {
        const { status, stdout } = runCli(...command.split(' '), saveFile(document));
        expect([status, stdout.includes(OPENAI_KEY)]).toEqual([0, false]);
        if (!/otlp|csv/.test(command)) expect(runCli('validate', '--strict', saveFile(stdout)).status).toBe(0);
      }
    },
  );

  test('leaves the counts of a record as they were', () => {
    expect(runCli('redact', saveFile([inRecord])).json[0].request.messages.bySource).toEqual({
      '[masked:openai-key]': 3,
    });
  });

  test('fails --check', () => {
    expect(runCli('redact', '--check', saveFile(inIds)).stdout).toContain('/session/id');
  });
});

test('OTLP times keep the decimals of fractional timestamps', () => {
  const path = saveFile(createSessionFile([createPrompt('a', { at: 0.3 }), createCompletionEvent('b', { at: 100.7 })]));
  const [, chat] = runCli('export', path, '--to', 'otlp').json.resourceSpans[0].scopeSpans[0].spans;
  expect([chat.startTimeUnixNano, chat.endTimeUnixNano]).toEqual(['1790812800000300000', '1790812800100700000']);
});
