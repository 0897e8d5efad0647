// A loopback server with the wire formats of four APIs. It calls `lookup_order` if that tool is offered and has no
// result yet, and otherwise answers with the request's question.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { text as readText } from 'node:stream/consumers';

export const TOOL_INPUT = { orderId: 'A-17' };
const TOOL_NAME = 'lookup_order';
const TOOL_ARGUMENTS = JSON.stringify(TOOL_INPUT);
const LONG_ANSWER = 'Säge 東京 '.repeat(40_000);

export const buildAnswer = (question) => (question === 'Question long' ? LONG_ANSWER : `Answer to ${question} ✓`);
const splitText = (text) => text.match(text.length > 1000 ? /.{1,1000}/g : /.{1,5}/g);

/** Each encoder returns the whole response and its stream events. `text` is undefined for a tool call. */
function encodeChat(text, id) {
  const envelope = { id: `chatcmpl-${id}`, created: 1_790_000_000, model: 'gpt-4o' };
  const usage = { prompt_tokens: 30, completion_tokens: 5, total_tokens: 35 };
  const call = { id: `call_${id}`, type: 'function', function: { name: TOOL_NAME, arguments: TOOL_ARGUMENTS } };
  const finish_reason = text ? 'stop' : 'tool_calls';
  const message = { role: 'assistant', content: text ?? null, tool_calls: text ? undefined : [call] };
  const createChunk = (delta, reason = null) => ({
    ...envelope,
    object: 'chat.completion.chunk',
    choices: [{ index: 0, delta, finish_reason: reason }],
  });
  const deltas = text
    ? splitText(text).map((content) => ({ content }))
    : [
        { ...call, function: { name: TOOL_NAME, arguments: '' } },
        ...splitText(TOOL_ARGUMENTS).map((part) => ({ function: { arguments: part } })),
      ].map((each) => ({ tool_calls: [{ index: 0, ...each }] }));
  return {
    body: { ...envelope, object: 'chat.completion', choices: [{ index: 0, message, finish_reason }], usage },
    events: [
      ...[{ role: 'assistant' }, ...deltas].map((delta) => createChunk(delta)),
      { ...createChunk({}, finish_reason), usage },
      '[DONE]',
    ],
  };
}

function encodeResponses(text, id) {
  const part = { type: 'output_text', text, annotations: [] };
  const item = text
    ? { type: 'message', id: `msg_${id}`, role: 'assistant', status: 'completed', content: [part] }
    : {
        type: 'function_call',
        id: `fc_${id}`,
        call_id: `call_${id}`,
        name: TOOL_NAME,
        arguments: TOOL_ARGUMENTS,
        status: 'completed',
      };
  const envelope = { id: `resp_${id}`, object: 'response', created_at: 1_790_000_000, model: 'gpt-4o' };
  const body = {
    ...envelope,
    status: 'completed',
    output: [item],
    usage: { input_tokens: 30, output_tokens: 5, total_tokens: 35 },
  };
  const location = { item_id: item.id, output_index: 0, content_index: 0 };
  const deltaType = text ? 'response.output_text.delta' : 'response.function_call_arguments.delta';
  const events = [
    { type: 'response.created', response: { ...envelope, status: 'in_progress', output: [] } },
    {
      type: 'response.output_item.added',
      output_index: 0,
      item: { ...item, ...(text ? { content: [] } : { arguments: '' }) },
    },
    ...(text ? [{ type: 'response.content_part.added', ...location, part: { ...part, text: '' } }] : []),
    ...splitText(text ?? TOOL_ARGUMENTS).map((delta) => ({ type: deltaType, ...location, delta })),
    { type: 'response.output_item.done', output_index: 0, item },
    { type: 'response.completed', response: body },
  ];
  return { body, events };
}

function encodeAnthropic(text, id) {
  const block = text
    ? { type: 'text', text }
    : { type: 'tool_use', id: `toolu_${id}`, name: TOOL_NAME, input: TOOL_INPUT };
  const stop_reason = text ? 'end_turn' : 'tool_use';
  const usage = { input_tokens: 30, output_tokens: 5 };
  const body = {
    id: `msg_${id}`,
    type: 'message',
    role: 'assistant',
    model: 'claude-sonnet-4-6',
    content: [block],
    stop_reason,
    stop_sequence: null,
    usage,
  };
  const createDelta = (part) =>
    text ? { type: 'text_delta', text: part } : { type: 'input_json_delta', partial_json: part };
  const events = [
    {
      type: 'message_start',
      message: { ...body, content: [], stop_reason: null, usage: { ...usage, output_tokens: 1 } },
    },
    { type: 'content_block_start', index: 0, content_block: { ...block, ...(text ? { text: '' } : { input: {} }) } },
    ...splitText(text ?? TOOL_ARGUMENTS).map((part) => ({
      type: 'content_block_delta',
      index: 0,
      delta: createDelta(part),
    })),
    { type: 'content_block_stop', index: 0 },
    { type: 'message_delta', delta: { stop_reason, stop_sequence: null }, usage: { output_tokens: 5 } },
    { type: 'message_stop' },
  ];
  return { body, events };
}

function encodeGemini(text) {
  const usageMetadata = { promptTokenCount: 30, candidatesTokenCount: 5, totalTokenCount: 35 };
  const createResponse = (part, finishReason) => ({
    candidates: [{ index: 0, content: { role: 'model', parts: [part] }, finishReason }],
    usageMetadata,
  });
  const body = createResponse(text ? { text } : { functionCall: { name: TOOL_NAME, args: TOOL_INPUT } }, 'STOP');
  const parts = text ? splitText(text) : [];
  const events = parts.map((part, index) =>
    createResponse({ text: part }, index === parts.length - 1 ? 'STOP' : undefined),
  );
  return { body, events: text ? events : [body] };
}

const ENCODERS = [
  [/^\/v1\/chat\/completions$/, encodeChat],
  [/^\/v1\/responses$/, encodeResponses],
  [/^\/v1\/messages$/, encodeAnthropic],
  [/^\/v1beta\/models\/[^:]+:(?:generateContent|streamGenerateContent)/, encodeGemini],
];

const formatEvent = (event) =>
  `${event.type ? `event: ${event.type}\n` : ''}data: ${typeof event === 'string' ? event : JSON.stringify(event)}\n\n`;

/**
 * The stream for "Question hold" stops after its first text and stays open, until `cutStreams` destroys it or the client
 * aborts. The first request for "Question retry" gets a 429.
 */
export async function startMockProvider() {
  const heldResponses = [];
  let hasRateLimited = false;
  const server = createServer(async (request, response) => {
    const id = ++mock.requestCount;
    const requestText = await readText(request);
    const encode = ENCODERS.find(([pattern]) => pattern.test(request.url.split('?')[0]))?.[1];
    if (!encode) return response.writeHead(404).end();
    const question = /Question \w+/.exec(requestText)?.[0];
    if (question === 'Question retry' && !hasRateLimited) {
      hasRateLimited = true;
      return response
        .writeHead(429, { 'content-type': 'application/json', 'retry-after-ms': '1' })
        .end('{"error":{"message":"Slow down"}}');
    }
    const callsTool = requestText.includes(TOOL_NAME) && !requestText.includes('total');
    const { body, events } = encode(callsTool ? undefined : buildAnswer(question), id);
    if (!request.url.includes('stream') && !JSON.parse(requestText).stream)
      return response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify(body));
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    const isHeld = question === 'Question hold';
    const eventCount = isHeld ? events.findIndex((event) => formatEvent(event).includes('"Answe"')) + 1 : events.length;
    if (isHeld) {
      heldResponses.push(response);
      mock.heldStreamClosed = once(response, 'close');
    }
    for (const event of events.slice(0, eventCount)) response.write(formatEvent(event));
    if (!isHeld) response.end();
  });
  await once(server.listen({ port: 0, host: '127.0.0.1', backlog: 1024 }), 'listening');
  const origin = `http://127.0.0.1:${server.address().port}`;
  const mock = {
    requestCount: 0,
    heldStreamClosed: undefined,
    upstreams: { openai: `${origin}/v1`, anthropic: origin, gemini: origin },
    cutStreams() {
      for (const response of heldResponses.splice(0)) response.destroy();
    },
    close() {
      server.closeAllConnections();
      server.close();
    },
  };
  return mock;
}

/** Points every base URL variable at `mock`, so that no request can reach a provider. */
export function stubProviderEnv(stubEnv, { upstreams }) {
  for (const name of ['OPENAI_BASE_URL', 'OPENAI_API_BASE']) stubEnv(name, upstreams.openai);
  for (const name of ['ANTHROPIC_BASE_URL', 'ANTHROPIC_API_URL', 'ANTHROPIC_API_BASE'])
    stubEnv(name, upstreams.anthropic);
  for (const name of ['GOOGLE_GEMINI_BASE_URL', 'GEMINI_API_BASE']) stubEnv(name, upstreams.gemini);
  for (const name of ['HTTP_PROXY', 'HTTPS_PROXY', 'http_proxy', 'https_proxy', 'CI', 'FLIGHT_RECORD'])
    stubEnv(name, undefined);
}
