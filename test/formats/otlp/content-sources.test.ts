import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { parseFinishReason } from '../../../src/providers/finish-reason.js';
import { runCli, saveFile } from '../../support/cli.js';
import { loadDocument } from '../../support/recordings.js';
import { buildExportRequest, encodeAttributes, serializeTraceLines } from '../../support/traces.js';
import { createSpan } from './support.js';

const json = JSON.stringify;
const CHAT = { 'gen_ai.operation.name': 'chat', 'gen_ai.request.model': 'gpt-4o' };
const TOOL = { 'gen_ai.operation.name': 'execute_tool', 'gen_ai.tool.name': 'renew', 'gen_ai.tool.call.id': 'c1' };
const [SYSTEM, QUESTION, RESULT, ANSWER] = ['Be brief.', 'Renew my loan.', 'Renewed.', 'Done.'];

const createEvent = (name, fields) => ({ name, attributes: encodeAttributes(fields) });
const createStepSpans = (...steps) => steps.map(([fields, more], second) => createSpan(fields, { second, ...more }));
const serializeSteps = (...steps) => serializeTraceLines([createStepSpans(...steps)]);

function encodeStructure(value) {
  if (Array.isArray(value)) return { arrayValue: { values: value.map(encodeStructure) } };
  if (typeof value !== 'object') return encodeAttributes({ value })[0].value;
  return {
    kvlistValue: { values: Object.entries(value).map(([key, each]) => ({ key, value: encodeStructure(each) })) },
  };
}

function createRecord({ span: { traceId, spanId } }, eventName, body, attributes) {
  const time = { observedTimeUnixNano: '1790000000000000000' };
  return { traceId, spanId, ...time, eventName, body: body && encodeStructure(body), attributes };
}

const serializeLogs = (logRecords) => `${json({ resourceLogs: [{ scopeLogs: [{ logRecords }] }] })}\n`;

const listOpenAiMessages = (input) => [
  { role: 'system', content: SYSTEM },
  { role: 'user', content: QUESTION },
  {
    role: 'assistant',
    tool_calls: [{ id: 'c1', type: 'function', function: { name: 'renew', arguments: json(input) } }],
  },
  { role: 'tool', tool_call_id: 'c1', content: RESULT },
  { role: 'assistant', content: ANSWER },
];

/** Returns the steps of two requests without a tool span. `encode` gets a request's messages and its response. */
function buildRequests(messages, encode) {
  return [2, 4].map((length) => encode(messages.slice(0, length), messages[length]));
}

function buildMessageRecords(input) {
  const spans = createStepSpans([CHAT], [CHAT]);
  const records = buildRequests(listOpenAiMessages(input), (messages, message) => {
    const span = spans[messages.length / 2 - 1];
    return [
      ...messages.map(({ role, tool_call_id: id, ...body }) =>
        createRecord(span, `gen_ai.${role}.message`, { ...body, ...(id && { id }) }),
      ),
      createRecord(span, 'gen_ai.choice', { index: 0, message }),
    ];
  }).flat();
  return { spans, spanLine: serializeTraceLines([spans]), records };
}

/** Each function serializes the same run, in which `renew` is called with `input`. */
const PRODUCERS = {
  'span events with Bedrock blocks'(input) {
    const call = json([{ toolUse: { toolUseId: 'c1', name: 'renew', input } }]);
    const result = json([{ toolResult: { toolUseId: 'c1', status: 'success', content: [{ text: RESULT }] } }]);
    const opening = [
      createEvent('gen_ai.system.message', { content: json([{ text: SYSTEM }]) }),
      createEvent('gen_ai.user.message', { content: json([{ text: QUESTION }]) }),
    ];
    const createChoice = (text) => createEvent('gen_ai.choice', { message: json([{ text }]) });
    const history = [
      createEvent('gen_ai.assistant.message', { content: call }),
      createEvent('gen_ai.tool.message', { content: result }),
    ];
    return serializeSteps(
      [CHAT, { events: [...opening, createEvent('gen_ai.choice', { message: call, finish_reason: 'toolUse' })] }],
      [TOOL, { events: [createEvent('gen_ai.tool.message', { content: json(input) }), createChoice(RESULT)] }],
      [CHAT, { events: [...opening, ...history, createChoice(ANSWER)] }],
    );
  },
  'OpenAI bodies'(input) {
    const encode = (messages, message) => [
      { ...CHAT, 'gen_ai.prompt': json({ messages }), 'gen_ai.completion': json({ choices: [{ message }] }) },
    ];
    return serializeSteps(...buildRequests(listOpenAiMessages(input), encode));
  },
  'LangChain bodies'(input) {
    const messages = [
      ['SystemMessage', { content: SYSTEM }],
      ['HumanMessage', { content: QUESTION }],
      ['AIMessageChunk', { content: '', tool_calls: [{ id: 'c1', name: 'renew', args: input }] }],
      ['ToolMessage', { content: RESULT, tool_call_id: 'c1' }],
      ['AIMessage', { content: ANSWER }],
    ].map(([className, kwargs]) => ({ lc: 1, type: 'constructor', id: ['messages', className], kwargs }));
    const [first, second] = buildRequests(messages, (sent, message) => [
      {
        ...CHAT,
        'gen_ai.prompt': json({ messages: [sent] }),
        'gen_ai.completion': json({ generations: [[{ message }]] }),
      },
    ]);
    const output = json({ output: { type: 'tool', content: RESULT } });
    return serializeSteps(first, [{ ...TOOL, 'gen_ai.prompt': json(input), 'gen_ai.completion': output }], second);
  },
  'Google ADK attributes'(input) {
    const messages = [
      undefined,
      { role: 'user', parts: [{ text: QUESTION }] },
      { role: 'model', parts: [{ function_call: { id: 'c1', name: 'renew', args: input } }] },
      { role: 'user', parts: [{ function_response: { id: 'c1', response: RESULT } }] },
      { role: 'model', parts: [{ text: ANSWER }] },
    ];
    const encode = ([, ...contents], content) => [
      {
        'gcp.vertex.agent.llm_request': json({ config: { system_instruction: SYSTEM }, contents }),
        'gcp.vertex.agent.llm_response': json({ content }),
      },
      { name: 'call_llm' },
    ];
    return serializeSteps(...buildRequests(messages, encode));
  },
  'a nested span of the same request'(input) {
    const [first, second] = buildRequests(listOpenAiMessages(input), (messages, message) => ({
      ...CHAT,
      'gen_ai.input.messages': json(messages),
      'gen_ai.output.messages': json([message]),
    }));
    return serializeSteps([CHAT], [first, { parentSpanId: '1'.padStart(16, '0') }], [second]);
  },
  'one log record for each request'(input) {
    const spans = createStepSpans([CHAT], [CHAT]);
    const records = buildRequests(listOpenAiMessages(input), (messages, message) =>
      createRecord(spans[messages.length / 2 - 1], undefined, undefined, [
        ...encodeAttributes({ 'event.name': 'gen_ai.client.inference.operation.details' }),
        { key: 'gen_ai.input.messages', value: encodeStructure(messages) },
        { key: 'gen_ai.output.messages', value: encodeStructure([message]) },
      ]),
    );
    return serializeTraceLines([spans]) + serializeLogs(records);
  },
  'one log record a line, before the spans'(input) {
    const { spanLine, records } = buildMessageRecords(input);
    return records.map((record) => serializeLogs([record])).join('') + spanLine;
  },
  'duplicate log records, without a final newline'(input) {
    const { spanLine, records } = buildMessageRecords(input);
    return spanLine + serializeLogs(records).repeat(2).trimEnd();
  },
  'log records and spans in one document'(input) {
    const { spans, records } = buildMessageRecords(input);
    return json({ ...buildExportRequest(spans), ...JSON.parse(serializeLogs(records)) }, null, 2);
  },
};

describe.each(Object.entries(PRODUCERS))('content in %s', (_name, serialize) => {
  test('is read, and its credentials are masked', () => {
    const credential = ['ghp', 'a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8'].join('_');
    const { steps } = runCli('timeline', saveFile(serialize({ days: 14, note: credential })), '--json').json;
    expect(json(steps)).not.toContain(credential);
    const contents = steps.map(({ content }) => content);
    expect(contents).toContainEqual(expect.objectContaining({ systemPrompt: SYSTEM, prompt: `user: ${QUESTION}` }));
    expect(contents).toContainEqual({ input: { days: 14, note: expect.stringContaining('masked') }, output: RESULT });
    expect(contents).toContainEqual(expect.objectContaining({ response: ANSWER }));
  });

  test('shows a changed argument as the only change', () => {
    const { changes } = runCli('diff', ...[14, 28].map((days) => saveFile(serialize({ days }))), '--json').json;
    expect(changes).toMatchObject([{ kind: 'tool-input', path: 'days' }]);
  });
});

describe('content that was not captured is unknown', () => {
  const withoutText = json([{ role: 'user', parts: [{ type: 'text' }] }]);

  test.each([
    ['parts without content', { 'gen_ai.input.messages': withoutText, 'gen_ai.output.messages': withoutText }],
    ['empty bodies', { 'gen_ai.prompt': '{}', 'gen_ai.completion': '{}' }],
    ['truncated bodies', { 'gen_ai.prompt': '{"messages":[{"ro', 'gen_ai.completion': '[{"ro' }],
    ['events without content', {}, ['gen_ai.user.message', 'gen_ai.choice'].map((name) => createEvent(name, {}))],
  ])('for %s', (_name, fields, events) => {
    const [{ requests }] = loadDocument(serializeSteps([{ ...CHAT, ...fields }, { events }])).runs;
    expect(requests[0].uncaptured).toEqual({ start: true, end: true });
  });

  test('for a tool whose arguments and result are both an empty object', () => {
    const hidden = { 'gcp.vertex.agent.tool_call_args': '{}', 'gcp.vertex.agent.tool_response': '{}' };
    const [{ steps }] = loadDocument(serializeSteps([CHAT], [{ ...TOOL, ...hidden }])).runs;
    expect(steps[1].uncaptured).toEqual({ start: true, end: true });
  });
});

test.each([
  ['["length"]', 'length'],
  ['[tool_calls]', 'tool-call'],
  ["('stop',)", 'stop'],
  ['FinishReason.TOOL_CALLS', 'tool-call'],
  [['MAX_TOKENS'], 'length'],
  ['endTurn', 'stop'],
  ['pause_turn', 'pause_turn'],
  ['[]', undefined],
])('the finish reason %j is %s', (value, expected) => {
  expect(parseFinishReason(value)).toBe(expected);
});

test('the OTLP export keeps a well-known provider name and the tool definitions', () => {
  const definition = { type: 'function', name: 'renew', description: 'Renews a loan.', parameters: { type: 'object' } };
  const fields = { 'gen_ai.provider.name': 'azure.ai.openai', 'gen_ai.tool.definitions': json([definition]) };
  const file = saveFile(serializeSteps([{ ...CHAT, ...fields, 'gen_ai.prompt': QUESTION }]));
  const exportAttributes = (...options) =>
    runCli('export', file, '--to', 'otlp', ...options).json.resourceSpans[0].scopeSpans[0].spans[1].attributes;
  expect(exportAttributes('--content')).toEqual(expect.arrayContaining(encodeAttributes(fields)));
  expect(json(exportAttributes())).not.toContain('renew');
});

test('arbitrary JSON in bodies, events and log records loads without an exception', () => {
  const keys = fc.constantFrom(
    ...'messages contents config tools choices generations message content parts role type lc id kwargs'.split(' '),
    ...'toolUse toolResult text output tool_calls system image source reasoningContent finish_reason'.split(' '),
  );
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 4 },
      fc.constantFrom(null, 1, '', 'tool', '[{"', true),
      fc.array(tie('value'), { maxLength: 3 }),
      fc.dictionary(keys, tie('value'), { maxKeys: 4 }),
    ),
  }));
  const names = fc.constantFrom('gen_ai.choice', 'gen_ai.tool.message', 'gen_ai.user.message');
  fc.assert(
    fc.property(value, value, names, (first, second, name) => {
      const bodies = { 'gen_ai.prompt': json(first), 'gen_ai.completion': json(second) };
      const events = [createEvent(name, { content: json(first), message: json(second) })];
      const spans = createStepSpans(
        ...[CHAT, TOOL].flatMap((step) => [[{ ...step, ...bodies }], [step, { events }], [step]]),
      );
      const record = { ...createRecord(spans[2], name), body: { stringValue: json(first) } };
      const logs = serializeLogs([record, second, { ...record, attributes: second }]);
      const { runs, problems } = loadDocument(logs + serializeTraceLines([spans]));
      expect([runs[0].requests.length, problems]).toEqual([3, []]);
    }),
  );
});
