import { describe, expect, test } from 'vitest';
import { runCli, saveFile } from '../../support/cli.js';
import {
  buildSpans,
  buildTrace,
  CACHED,
  DELEGATING,
  DIALECTS,
  FAILING,
  LOOP,
  serializeTraceLines,
} from '../../support/traces.js';
import { createSpan, loadTraceRuns, runInspect } from './support.js';

const json = JSON.stringify;
const loadDialectRun = (...args) => loadTraceRuns(buildTrace(...args))[0];
const loadRunFromSpans = (...spans) => loadTraceRuns(serializeTraceLines([spans]))[0];
const LOOP_USAGE = [
  [400, 30, 0, 0],
  [500, 40, 0, 0],
  [600, 20, 0, 0],
];
const LOOP_CALLS = ['1 search_books', '2 reserve_book'];
const UNKNOWN = [null, null, 0, 0];
const CHAT = { 'gen_ai.operation.name': 'chat', 'gen_ai.request.model': 'gpt-4o' };

describe.each(DIALECTS)('%s', (dialect) => {
  const official = dialect === 'official';

  test('counts each request of a loop once, whatever repeats it', () => {
    expect(loadDialectRun(dialect)).toMatchObject({
      content: !official,
      outcomes: ['tool-call', 'tool-call', 'stop'],
      usage: LOOP_USAGE,
      calls: official ? [] : LOOP_CALLS,
    });
    expect(runInspect(buildTrace(dialect)).totals).toMatchObject({ requests: 3, totalTokens: 1590 });
  });

  test.each([true, false])('takes the cache out of the input, with a span of the client library: %s', (sdkSpans) => {
    const cached = [
      [252, 40, 0, 2048],
      [196, 20, 2048, 256],
    ];
    const usage = {
      official: [
        [2300, 40, 0, 0],
        [2500, 20, 0, 0],
      ],
      traceloop: [UNKNOWN, UNKNOWN],
    }[dialect];
    const timed = dialect.startsWith('ai') || (sdkSpans && dialect.endsWith('anthropic'));
    expect(loadDialectRun(dialect, CACHED, { stream: true, sdkSpans })).toMatchObject({
      usage: usage ?? cached,
      firstChunks: timed ? [50, 50] : [null, null],
    });
  });

  test('shows the failures that the producer keeps', () => {
    expect(loadDialectRun(dialect, FAILING)).toMatchObject({
      outcomes: [...(['ai7', 'traceloop'].includes(dialect) ? [] : ['threw']), 'tool-call', 'stop'],
      failed: official || dialect.startsWith('traceloop') ? [] : ['reserve_book'],
    });
  });

  test('gives a sub-agent its own requests and calls', () => {
    const run = loadDialectRun(dialect, DELEGATING);
    expect(run.usage.map(([input]) => input)).toEqual([400, 550, 100, 150, 650]);
    expect(run.calls).toEqual(official ? [] : ['1 search_books', '1 opening_hours', '2 ask_advisor', '3 reviews']);
    if (!official) expect(run.agents).toEqual(['librarian', 'librarian', 'advisor', 'advisor', 'librarian']);
  });

  test('joins requests without a parent by their history, or by a conversation id', () => {
    const createClientSpans = (seed, more) => buildSpans(dialect, LOOP, { clientOnly: true, seed, ...more });
    const loadUsage = (...batches) => loadTraceRuns(serializeTraceLines(batches)).map(({ usage }) => usage);
    expect(loadUsage(createClientSpans(1), createClientSpans(2))).toHaveLength(official ? 6 : 2);
    expect(
      loadUsage(
        createClientSpans(1, { content: false, conversation: 'a' }),
        createClientSpans(2, { conversation: 'b' }),
      ),
    ).toEqual([LOOP_USAGE, LOOP_USAGE]);
    if (!official) expect(loadRunFromSpans(...createClientSpans(1)).calls).toEqual(LOOP_CALLS);
  });

  test('keeps the figures when content is hidden', () => {
    expect(loadDialectRun(dialect, LOOP, { content: false })).toMatchObject({
      content: false,
      usage: LOOP_USAGE,
      calls: official ? [] : LOOP_CALLS,
    });
  });

  test("keeps a server's overlapping runs apart, and passes over its other spans", () => {
    const start = 1_790_000_000_000;
    const others = [
      createSpan({ 'http.route': '/health' }),
      createSpan({ 'gen_ai.operation.name': 'embeddings', 'gen_ai.usage.input_tokens': 9 }, { second: 1 }),
    ];
    const text = serializeTraceLines([
      buildSpans(dialect, LOOP, { start }),
      others,
      buildSpans(dialect, LOOP, { seed: 2, start: start + 90 }),
    ]);
    expect(loadTraceRuns(text).map(({ usage }) => usage)).toEqual([LOOP_USAGE, LOOP_USAGE]);
  });

  test.runIf(!official)('reads the same prompts as any other dialect', () => {
    expect(loadDialectRun(dialect).prompts).toEqual(loadDialectRun('ai6').prompts);
  });

  test.runIf(!official)('passes a rerun and fails a changed argument', () => {
    const changed = structuredClone(LOOP);
    changed.requests[1].calls[0].input.days = 28;
    const runDiff = (run) =>
      runCli('diff', saveFile(buildTrace(dialect)), saveFile(buildTrace(dialect, run, { seed: 2 })));
    expect(runDiff(LOOP).status).toBe(0);
    expect(runDiff(changed)).toMatchObject({ status: 1, stdout: expect.stringContaining('days') });
  });
});

describe("OpenLLMetry's estimates", () => {
  test.each([true, false])('are unknown after a stream that had no text, with content: %s', (content) => {
    expect(loadDialectRun('traceloop', LOOP, { stream: true, content }).usage).toEqual([UNKNOWN, UNKNOWN, UNKNOWN]);
  });

  test('are unknown for a prompt of any length', () => {
    const fields = {
      ...CHAT,
      'gen_ai.response.id': 'chatcmpl-1',
      'gen_ai.response.model': 'gpt-4o',
      'gen_ai.input.messages': json([{ role: 'user', parts: [{ type: 'text', content: 'open '.repeat(9000) }] }]),
      'gen_ai.output.messages': json([{ role: 'assistant', parts: [{ type: 'text', content: 'Yes.' }] }]),
      'gen_ai.usage.input_tokens': 9000,
      'gen_ai.usage.output_tokens': 2,
      'gen_ai.usage.total_tokens': 9002,
    };
    expect(loadRunFromSpans(createSpan(fields, { scope: '@traceloop/instrumentation-openai' })).usage).toEqual([
      UNKNOWN,
    ]);
  });

  // The question is 7 tokens, to which the server adds 7.
  test.each([
    ['@traceloop/instrumentation-openai', 7, UNKNOWN],
    ['@traceloop/instrumentation-openai', 14, [14, 2, 0, 0]],
    ['another', 7, [7, 2, 0, 0]],
  ])('%s with %i input tokens', (scope, input, usage) => {
    const fields = {
      ...CHAT,
      'gen_ai.response.id': 'chatcmpl-1',
      'gen_ai.response.model': 'gpt-4o',
      'gen_ai.input.messages': json([
        { role: 'user', parts: [{ type: 'text', content: 'Is the library open on Monday?' }] },
      ]),
      'gen_ai.output.messages': json([{ role: 'assistant', parts: [{ type: 'text', content: 'Yes.' }] }]),
      'gen_ai.usage.input_tokens': input,
      'gen_ai.usage.output_tokens': 2,
      'gen_ai.usage.total_tokens': input + 2,
    };
    expect(loadRunFromSpans(createSpan(fields, { scope })).usage).toEqual([usage]);
  });
});

describe('messages', () => {
  const history = [
    { role: 'user', parts: [{ type: 'text', content: 'Hello' }] },
    { role: 'assistant', parts: [{ type: 'tool_call', id: 'c1', name: 'look', arguments: {} }] },
    { role: 'tool', parts: [{ type: 'tool_call_response', id: 'c1', response: 'found' }] },
  ];
  const items = [
    { role: 'user', content: 'Hello' },
    { type: 'function_call', call_id: 'c1', name: 'look', arguments: '{}' },
    { type: 'function_call_output', call_id: 'c1', output: 'found' },
  ];

  test.each([
    ['structured attributes', { ...CHAT, 'gen_ai.input.messages': history }],
    [
      "OpenLLMetry's Responses API",
      {
        ...CHAT,
        'gen_ai.response.id': 'resp_1',
        'gen_ai.usage.total_tokens': 50,
        'gen_ai.input.messages': json([{ role: 'user', parts: [{ type: 'text', content: json(items) }] }]),
      },
    ],
    [
      'older OpenLLMetry',
      {
        'llm.request.type': 'chat',
        'gen_ai.prompt.0.role': 'user',
        'gen_ai.prompt.0.content': json([{ type: 'text', text: 'Hello' }]),
        'gen_ai.prompt.1.role': 'assistant',
        'gen_ai.prompt.1.tool_calls.0.name': 'look',
        'gen_ai.prompt.2.role': 'tool',
        'gen_ai.prompt.2.content': 'found',
      },
    ],
  ])('are read from %s', (_, fields) => {
    const expected = loadRunFromSpans(createSpan({ ...CHAT, 'gen_ai.input.messages': json(history) }));
    expect(loadRunFromSpans(createSpan(fields))).toMatchObject({ content: true, prompts: expected.prompts });
  });

  test.each(['function_call', 'tool_calls.0'])('of older OpenLLMetry have their call under %s', (key) => {
    const fields = {
      'llm.request.type': 'chat',
      'gen_ai.usage.prompt_tokens': 9,
      'gen_ai.usage.completion_tokens': 3,
      [`gen_ai.completion.0.${key}.name`]: 'look',
    };
    expect(loadRunFromSpans(createSpan(fields))).toMatchObject({ calls: ['1 look'], usage: [[9, 3, 0, 0]] });
  });

  test.each([
    [
      'cut short',
      {
        ...CHAT,
        'gen_ai.input.messages': json(history).slice(0, 60),
        'gen_ai.output.messages': json([history[1]]).slice(0, 60),
      },
    ],
    [
      'without their text',
      {
        'openinference.span.kind': 'LLM',
        'llm.input_messages.0.message.role': 'system',
        'llm.input_messages.0.message.content': '__REDACTED__',
        'llm.output_messages.0.message.role': 'assistant',
        'llm.output_messages.0.message.contents.0.message_content.text': '__REDACTED__',
      },
    ],
  ])('are unknown when %s', (_, fields) => {
    expect(loadRunFromSpans(createSpan(fields))).toMatchObject({ content: false, prompts: [undefined] });
  });
});

test("OpenInference's model is the one that was asked for, whether or not it answered", () => {
  const createRequestSpan = (name, more) =>
    createSpan(
      { 'openinference.span.kind': 'LLM', 'llm.model_name': name, 'llm.invocation_parameters': '{"model":"gpt-4o"}' },
      more,
    );
  const run = loadRunFromSpans(
    createRequestSpan('gpt-4o', { status: { code: 2 } }),
    createRequestSpan('gpt-4o-2024-08-06', { second: 1 }),
  );
  expect(run.models).toEqual(['gpt-4o', 'gpt-4o']);
});

describe("OpenInference's frameworks", () => {
  const formatParentSpanId = (second) => String(second + 1).padStart(16, '0');
  const createKindAttribute = (name) => ({ 'openinference.span.kind': name });
  // Without an id, and at an index that goes on from an earlier message.
  const asking = {
    ...createKindAttribute('LLM'),
    'llm.output_messages.0.message.tool_calls.2.tool_call.function.name': 'look',
    'llm.output_messages.0.message.tool_calls.2.tool_call.function.arguments': '{}',
  };

  test('Python has two spans for one agent, and a provider on its tools', () => {
    const text = serializeTraceLines([
      [
        createSpan(createKindAttribute('AGENT'), { name: 'Agent workflow' }),
        createSpan(createKindAttribute('AGENT'), { name: 'librarian', second: 1, parentSpanId: formatParentSpanId(0) }),
        createSpan(asking, { second: 2, parentSpanId: formatParentSpanId(1) }),
        createSpan(
          { ...createKindAttribute('TOOL'), 'llm.system': 'openai' },
          { name: 'look', second: 3, parentSpanId: formatParentSpanId(1), status: { code: 2 } },
        ),
      ],
    ]);
    expect(loadTraceRuns(text)).toMatchObject([{ agents: ['librarian'], calls: ['1 look'], failed: ['look'] }]);
    expect(runInspect(text).agents).toHaveLength(1);
  });

  test("LangChain wraps a tool's result in a message", () => {
    const output = json({ lc: 1, type: 'constructor', id: ['ToolMessage'], kwargs: { content: 'on shelf 4' } });
    const tool = createSpan({ ...createKindAttribute('TOOL'), 'output.value': output }, { name: 'look', second: 1 });
    const { stdout } = runCli('timeline', '--json', saveFile(serializeTraceLines([[createSpan(asking), tool]])));
    expect(stdout).toContain('on shelf 4');
    expect(stdout).not.toContain('ToolMessage');
  });
});

test("a streamed request of the AI SDK 6 may be its tool's parent", () => {
  const spans = buildSpans('ai6', DELEGATING, { stream: true });
  const [createRequestSpan, tool] = spans;
  tool.span.parentSpanId = createRequestSpan.span.spanId;
  expect(loadRunFromSpans(...spans)).toEqual(loadDialectRun('ai6', DELEGATING, { stream: true }));
});
