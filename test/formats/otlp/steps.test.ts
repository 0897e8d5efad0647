import { expect, test } from 'vitest';
import { runCli, saveFile } from '../../support/cli.js';
import { loadDocument, START } from '../../support/recordings.js';
import { encodeAttributes, serializeTraceLines } from '../../support/traces.js';

const formatSpanId = (id) => id.toString(16).padStart(16, '0');

function createSpan(id, [start, end], fields, { parent, scope = 'app', trace = 'a', error, name = 'span' } = {}) {
  const exception = error && { name: 'exception', attributes: encodeAttributes({ 'exception.type': error }) };
  const span = {
    traceId: trace.repeat(32),
    spanId: formatSpanId(id),
    parentSpanId: parent && formatSpanId(parent),
    name,
    startTimeUnixNano: `${START + start}000000`,
    endTimeUnixNano: `${START + end}000000`,
    attributes: encodeAttributes(fields),
    ...(error && { status: { code: 2, message: `${error} message` }, events: [exception] }),
  };
  return { scope, span };
}

const serializeMessage = (role, ...parts) => JSON.stringify([{ role, parts }]);
const CHAT = { 'gen_ai.operation.name': 'chat', 'gen_ai.request.model': 'gpt-4o' };
const PROMPT = { ...CHAT, 'gen_ai.input.messages': serializeMessage('user', { type: 'text', content: 'Pay it.' }) };
const USAGE = { 'gen_ai.usage.input_tokens': 100, 'gen_ai.usage.output_tokens': 10 };
const CALL = { type: 'tool_call', id: 'c1', name: 'pay', arguments: { cents: 5 } };
const REQUEST = { ...PROMPT, ...USAGE, 'gen_ai.output.messages': serializeMessage('assistant', CALL) };
const createTool = (id = 'c1', fields = {}) => ({
  'gen_ai.operation.name': 'execute_tool',
  'gen_ai.tool.name': 'pay',
  'gen_ai.tool.call.id': id,
  ...fields,
});
const serializeSpans = (spans) => serializeTraceLines([spans]);
const requestSpan = createSpan(1, [0, 100], REQUEST);
const listCalls = (spans) =>
  loadDocument(serializeSpans([requestSpan, ...spans])).steps.filter(({ kind }) => kind === 'tool');

test.each([
  ['a status attribute', [createSpan(2, [110, 120], createTool('c1', { 'gen_ai.tool.status': 'error' }))], [false]],
  [
    'a failed inner span',
    [
      createSpan(2, [110, 120], createTool()),
      createSpan(3, [111, 119], createTool(), { parent: 2, error: 'Declined' }),
    ],
    [false],
  ],
  [
    'a failed execution phase',
    [
      createSpan(2, [110, 120], createTool()),
      createSpan(3, [111, 119], { tool_use_id: 'c1' }, { parent: 2, error: 'Declined' }),
    ],
    [false],
  ],
  [
    'a failed HTTP request inside',
    [createSpan(2, [110, 120], createTool()), createSpan(3, [111, 119], {}, { parent: 2, error: 'NotFound' })],
    [true],
  ],
  [
    'a recursive call',
    [
      createSpan(2, [110, 120], createTool()),
      createSpan(3, [111, 119], createTool('c2'), { parent: 2, error: 'Declined' }),
    ],
    [true, false],
  ],
  [
    'an interrupt',
    [createSpan(2, [110, 120], createTool(), { error: 'langgraph.errors.GraphInterrupt' })],
    [undefined],
  ],
  [
    'a resumed interrupt',
    [createSpan(2, [110, 120], createTool(), { error: 'GraphInterrupt' }), createSpan(3, [200, 210], createTool())],
    [true],
  ],
  ['a keyboard interrupt', [createSpan(2, [110, 120], createTool(), { error: 'KeyboardInterrupt' })], [false]],
  ['a handoff', [createSpan(2, [110, 120], createTool(), { error: 'ParentCommand' })], [true]],
  [
    'a group span',
    [
      createSpan(2, [110, 120], createTool('m', { 'gen_ai.tool.name': '(merged tools)' })),
      createSpan(3, [111, 119], createTool(), { parent: 2 }),
    ],
    [true],
  ],
  ["a framework's own call id", [createSpan(2, [110, 120], createTool('own-1'))], [true]],
  [
    'another id and other arguments',
    [createSpan(2, [110, 120], createTool('own-1', { 'gen_ai.tool.call.arguments': '{"cents":6}' }))],
    [undefined, true],
  ],
])('the success of the calls with %s', (_, spans, expected) => {
  expect(listCalls(spans).map(({ success }) => success)).toEqual(expected);
});

test.each([createTool(), { tool_use_id: 'c1' }])('a call has the error text of its inner span %j', (fields) => {
  const spans = [
    requestSpan,
    createSpan(2, [110, 120], createTool()),
    createSpan(3, [111, 119], fields, { parent: 2, error: 'Declined' }),
  ];
  const { steps } = runCli('timeline', saveFile(serializeSpans(spans)), '--type', 'tool', '--json').json;
  expect(steps).toMatchObject([{ failed: true, content: { input: { cents: 5 }, output: 'Declined message' } }]);
});

const OTHER_USAGE = { ...REQUEST, 'gen_ai.usage.output_tokens': 11 };
const HELPER = { 'openinference.span.kind': 'LLM', 'llm.model_name': 'gpt-4o' };

test.each([
  ['a sibling of another instrumentation', [createSpan(2, [5, 95], REQUEST, { scope: 'client' })], 1],
  ['the same in another trace', [createSpan(2, [5, 95], REQUEST, { scope: 'client', trace: 'b' })], 1],
  ['the same without usage', [createSpan(2, [5, 95], PROMPT, { scope: 'client', trace: 'b' })], 1],
  ['a concurrent request of the same instrumentation', [createSpan(2, [5, 95], REQUEST)], 2],
  ['a concurrent request with other usage', [createSpan(2, [5, 95], OTHER_USAGE, { scope: 'client' })], 2],
  ['a later, equal request', [createSpan(2, [105, 195], REQUEST, { scope: 'client' })], 2],
  [
    'consecutive requests inside',
    [
      [5, 40],
      [50, 90],
    ].map((times, k) => createSpan(2 + k, times, REQUEST, { parent: 1 })),
    2,
  ],
  [
    'a failed attempt inside',
    [createSpan(2, [5, 40], CHAT, { parent: 1, error: 'RateLimit' }), createSpan(3, [50, 90], REQUEST, { parent: 1 })],
    1,
  ],
  ['a helper method', [createSpan(2, [101, 102], HELPER, { name: 'Client._prepare_chat_with_tools' })], 1],
  ['a LiteLLM operation', [createSpan(2, [105, 195], { ...REQUEST, 'gen_ai.operation.name': 'acompletion' })], 2],
])('the request count with %s', (_, spans, expected) => {
  expect(loadDocument(serializeSpans([requestSpan, ...spans])).requests).toHaveLength(expected);
});

test.each([
  ['a span around it', [createSpan(1, [0, 100], CHAT), createSpan(2, [5, 95], REQUEST, { parent: 1 })]],
  ['the log of a stream', [createSpan(1, [0, 20], PROMPT), createSpan(2, [100, 100], REQUEST)]],
  [
    'the log of a stream in another trace',
    [createSpan(1, [0, 20], PROMPT), createSpan(2, [100, 100], REQUEST, { trace: 'b' })],
  ],
])('a request keeps its content, usage and duration with %s', (_, spans) => {
  expect(loadDocument(serializeSpans(spans)).requests).toMatchObject([
    { start: START, durationMs: 100, outputTokens: 10, reason: 'tool-call', calls: [{ name: 'pay' }] },
  ]);
});

test("Anthropic's is_error and parallel results are read from the request body", () => {
  const calls = ['c1', 'c2'].map((id) => ({ ...CALL, id }));
  const results = calls.map(({ id }) => ({
    type: 'tool_result',
    tool_use_id: id,
    content: 'No',
    is_error: id === 'c1',
  }));
  const messages = [
    { role: 'user', content: 'Pay it.' },
    { role: 'assistant', content: 'Paying.' },
    { role: 'user', content: results },
  ];
  const { steps } = loadDocument(
    serializeSpans([
      createSpan(1, [0, 100], { ...REQUEST, 'gen_ai.output.messages': serializeMessage('assistant', ...calls) }),
      createSpan(2, [110, 200], {
        ...HELPER,
        'llm.system': 'anthropic',
        'llm.input_messages.0.message.role': 'user',
        'input.value': JSON.stringify({ messages }),
      }),
    ]),
  );
  expect(steps.filter(({ kind }) => kind === 'tool').map(({ success }) => success)).toEqual([false, undefined]);
});

test("Laminar's requests and actions are steps", () => {
  const action = { 'lmnr.span.type': 'TOOL', 'lmnr.span.input': '{"action":"click","params":{"index":3}}' };
  const spans = [
    createSpan(1, [0, 100], { ...USAGE, 'lmnr.span.type': 'LLM' }),
    createSpan(2, [110, 120], { ...action, 'lmnr.span.output': '{"error":"Not found"}' }, { name: 'click' }),
  ];
  const { steps } = runCli('timeline', saveFile(serializeSpans(spans)), '--type', 'tool', '--json').json;
  expect(steps).toMatchObject([{ name: 'click', failed: true, content: { input: { index: 3 } } }]);
});

test('a span of a function that dispatches calls is the call with the same result', () => {
  const dispatch = { ...createTool('own', { 'gen_ai.tool.name': 'run_tool' }), 'gen_ai.tool.call.result': 'Paid' };
  const result = serializeMessage('tool', { type: 'tool_call_response', id: 'c1', response: 'Paid' });
  const spans = [
    requestSpan,
    createSpan(2, [110, 120], dispatch),
    createSpan(3, [130, 200], { ...CHAT, 'gen_ai.input.messages': result }),
  ];
  const { steps } = runCli('timeline', saveFile(serializeSpans(spans)), '--type', 'tool', '--json').json;
  expect(steps).toMatchObject([{ name: 'pay', durationMs: 10, content: { input: { cents: 5 }, output: 'Paid' } }]);
});

test('a call in a trace of its own joins the run that requested it', () => {
  const failedCall = createSpan(2, [110, 120], createTool(), { trace: 'b', error: 'Declined' });
  expect(listCalls([failedCall]).map(({ success }) => success)).toEqual([false]);
  const otherCall = createSpan(2, [110, 120], createTool('c2', { 'gen_ai.tool.name': 'find' }), { trace: 'b' });
  expect(listCalls([otherCall]).map(({ name }) => name)).toEqual(['pay']);
});
