import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { decodeExchange, decodeRequest, ResponseHistory } from '../../src/providers/exchange.js';

const encodeJson = (value) => Buffer.from(JSON.stringify(value));
const encodeEvents = (events) => events.map((event) => `data: ${JSON.stringify(event)}\r\n\r\n`).join('');
const splitBody = (text, size) => {
  const bytes = Buffer.from(text);
  return Array.from({ length: Math.ceil(bytes.length / size) }, (_, index) => ({
    offsetMs: index,
    bytes: bytes.subarray(index * size, (index + 1) * size),
  }));
};
const decodeBody = ({ path, request }, text, { status = 200, size = 1e6 } = {}) =>
  decodeExchange({
    path,
    requestBody: encodeJson(request),
    status,
    contentType: undefined,
    chunks: splitBody(text, size),
  });

const QUESTION = { role: 'user', content: 'Tide?' };
const ARGUMENTS = '{"port":"Åbo"}';
const input = JSON.parse(ARGUMENTS);
const chatUsage = { prompt_tokens: 10, completion_tokens: 4, prompt_tokens_details: { cached_tokens: 3 } };
const createChatDelta = (delta, finish_reason = null) => ({
  model: 'm-1',
  choices: [{ index: 0, delta, finish_reason }],
});
const RESPONSES_BODY = {
  id: 'resp_1',
  model: 'm-1',
  status: 'completed',
  output: [
    { type: 'message', role: 'assistant', content: [{ type: 'output_text', text: 'Hé there' }] },
    { type: 'function_call', call_id: 'c1', name: 'tide', arguments: ARGUMENTS },
  ],
  usage: { input_tokens: 10, output_tokens: 4, input_tokens_details: { cached_tokens: 3 } },
};
const createGeminiBody = (parts, finishReason) => ({
  modelVersion: 'm-1',
  candidates: [{ content: { role: 'model', parts }, finishReason }],
  usageMetadata: { promptTokenCount: 10, candidatesTokenCount: 3, thoughtsTokenCount: 1, cachedContentTokenCount: 3 },
});
const GEMINI_CALL = { functionCall: { name: 'tide', args: input } };

const APIS = {
  'openai-chat': {
    path: '/v1/chat/completions',
    request: {
      model: 'm',
      max_completion_tokens: 9,
      messages: [{ role: 'system', content: 'Be brief.' }, QUESTION],
      tools: [{ type: 'function', function: { name: 'tide' } }],
    },
    body: {
      model: 'm-1',
      usage: chatUsage,
      choices: [
        {
          finish_reason: 'tool_calls',
          message: {
            content: 'Hé there',
            tool_calls: [{ id: 'c1', function: { name: 'tide', arguments: ARGUMENTS } }],
          },
        },
      ],
    },
    events: [
      createChatDelta({ content: 'Hé' }),
      createChatDelta({ content: ' there' }),
      createChatDelta({
        tool_calls: [{ index: 0, id: 'c1', function: { name: 'tide', arguments: ARGUMENTS.slice(0, 4) } }],
      }),
      createChatDelta({ tool_calls: [{ index: 0, function: { arguments: ARGUMENTS.slice(4) } }] }, 'tool_calls'),
      { choices: [], usage: chatUsage },
    ],
  },
  'openai-responses': {
    path: '/responses',
    request: {
      model: 'm',
      max_output_tokens: 9,
      instructions: 'Be brief.',
      input: 'Tide?',
      tools: [{ type: 'function', name: 'tide' }],
    },
    body: RESPONSES_BODY,
    events: [
      { type: 'response.output_text.delta', output_index: 0, delta: 'Hé' },
      { type: 'response.output_text.delta', output_index: 0, delta: ' there' },
      { type: 'response.completed', response: RESPONSES_BODY },
    ],
  },
  anthropic: {
    path: '/v1/messages?beta=true',
    request: {
      model: 'm',
      max_tokens: 9,
      system: [{ type: 'text', text: 'Be brief.' }],
      messages: [QUESTION],
      tools: [{ name: 'tide' }],
    },
    body: {
      model: 'm-1',
      stop_reason: 'tool_use',
      content: [
        { type: 'text', text: 'Hé there' },
        { type: 'tool_use', id: 'c1', name: 'tide', input },
      ],
      usage: { input_tokens: 7, output_tokens: 4, cache_read_input_tokens: 3 },
    },
    events: [
      {
        type: 'message_start',
        message: {
          model: 'm-1',
          content: [],
          usage: { input_tokens: 7, output_tokens: 1, cache_read_input_tokens: 3 },
        },
      },
      { type: 'content_block_start', index: 0, content_block: { type: 'text', text: '' } },
      { type: 'content_block_delta', index: 0, delta: { text: 'Hé' } },
      { type: 'content_block_delta', index: 0, delta: { text: ' there' } },
      { type: 'content_block_start', index: 1, content_block: { type: 'tool_use', id: 'c1', name: 'tide', input: {} } },
      { type: 'content_block_delta', index: 1, delta: { partial_json: ARGUMENTS } },
      { type: 'message_delta', delta: { stop_reason: 'tool_use' }, usage: { input_tokens: null, output_tokens: 4 } },
    ],
  },
  gemini: {
    path: '/v1beta/models/m:streamGenerateContent?alt=sse',
    request: {
      generationConfig: { maxOutputTokens: 9 },
      systemInstruction: { parts: [{ text: 'Be brief.' }] },
      contents: [{ parts: [{ text: 'Tide?' }] }],
      tools: [{ functionDeclarations: [{ name: 'tide' }] }],
    },
    body: createGeminiBody([{ text: 'Hé there' }, GEMINI_CALL], 'STOP'),
    events: [
      createGeminiBody([{ text: 'Hé' }]),
      createGeminiBody([{ text: ' there' }]),
      createGeminiBody([GEMINI_CALL], 'STOP'),
    ],
  },
};
const EXPECTED_RESPONSE = {
  outcome: 'finished',
  model: 'm-1',
  finishReason: 'tool-call',
  parts: [
    { type: 'text', text: 'Hé there' },
    { type: 'tool-call', name: 'tide', input },
  ],
  usage: { inputTokens: 7, outputTokens: 4, cacheReadTokens: 3, totalTokens: 14 },
};

describe.each(Object.entries(APIS))('%s', (api, fixture) => {
  const stream = encodeEvents(fixture.events);
  const cutStream = stream.slice(0, stream.indexOf(' there'));

  test('a request and an unstreamed response are decoded', () => {
    const messages = [{ role: 'user', parts: [{ type: 'text', text: 'Tide?' }] }];
    expect(decodeBody(fixture, JSON.stringify(fixture.body))).toMatchObject({
      request: { api, model: 'm', maxTokens: 9, systemPrompt: 'Be brief.', messages, tools: [{ name: 'tide' }] },
      response: { ...EXPECTED_RESPONSE, firstChunkMs: undefined },
    });
  });

  test.each([1, 7, 1e6])('a stream in chunks of %i bytes gives the same response', (size) => {
    const { response } = decodeBody(fixture, stream, { size });
    expect(response).toMatchObject({
      ...EXPECTED_RESPONSE,
      tokens: [{ text: 'Hé', offsetMs: response.firstChunkMs }, { text: ' there' }],
    });
  });

  test('a cut stream is incomplete, and keeps its text', () => {
    expect(decodeBody(fixture, cutStream).response).toMatchObject({ outcome: 'incomplete', parts: [{ text: 'Hé' }] });
  });

  test('an error is read from a stream or from a failed response', () => {
    const body = { type: 'error', error: { type: 'overloaded', message: 'Try later' } };
    const inStream = decodeBody(fixture, `${cutStream}\n\n${encodeEvents([body])}`).response;
    expect(inStream).toMatchObject({ outcome: 'threw', error: { code: 'overloaded', message: 'Try later' } });
    expect(decodeBody(fixture, JSON.stringify(body), { status: 529 }).response.error.message).toBe('529 Try later');
    expect(decodeBody(fixture, 'Bad gateway', { status: 502 }).response.error).toEqual({
      code: '502',
      message: '502 Bad gateway',
    });
  });

  test('no mutation of a request or a response throws', () => {
    const mutateJson = (value) =>
      fc.tuple(fc.nat(40), fc.jsonValue({ maxDepth: 2 })).map(([target, replacement]) => {
        let count = 0;
        return JSON.parse(JSON.stringify(value, (key, each) => (key && count++ === target ? replacement : each)));
      });
    const text = fc.oneof(
      mutateJson(fixture.body).map((body) => JSON.stringify(body)),
      mutateJson(fixture.events).map(encodeEvents),
      mutateJson(fixture.events).map((events) => JSON.stringify(events)),
      fc.string(),
    );
    const property = fc.property(mutateJson(fixture.request), text, fc.nat(1500), (request, body, length) => {
      const { response } = decodeBody({ ...fixture, request }, body.slice(0, length), { size: 50 });
      expect(response.outcome === 'threw').toBe(response.error !== undefined);
    });
    fc.assert(property, { seed: 1, numRuns: 500 });
  });
});

test("Gemini's JSON array is a stream, even if it is cut", () => {
  const text = JSON.stringify(APIS.gemini.events, null, 1);
  expect(decodeBody(APIS.gemini, text, { size: 9 }).response).toMatchObject(EXPECTED_RESPONSE);
  expect(decodeBody(APIS.gemini, text.slice(0, -30)).response).toMatchObject({
    outcome: 'incomplete',
    parts: [{ text: 'Hé there' }],
  });
});

test.each(['/embeddings', '/v1/messages/count_tokens', '/threads/t1/messages', '/responses/resp_1'])(
  '%s is not decoded',
  (path) => {
    expect(decodeRequest(path, encodeJson({}))).toBeUndefined();
  },
);

test('previous_response_id restores the history', () => {
  const fixture = APIS['openai-responses'];
  const history = new ResponseHistory();
  history.add(decodeBody(fixture, JSON.stringify(RESPONSES_BODY)));
  const request = {
    previous_response_id: 'resp_1',
    input: [{ type: 'function_call_output', call_id: 'c1', output: 'noon' }],
  };
  const messages = history.add(decodeBody({ ...fixture, request }, ''));
  expect(messages.map(({ parts }) => parts[0].type)).toEqual(['text', 'text', 'tool-call', 'tool-result']);
});
