import Anthropic from '@anthropic-ai/sdk';
import OpenAI from 'openai';
import { describe, expect, it } from 'vitest';
import { encodeResponse } from '../../src/providers/encoders/index.js';
import { decodeExchange } from '../../src/providers/exchange.js';

const RESPONSE = {
  id: 'a',
  model: 'm',
  createdSeconds: 1,
  parts: [
    { type: 'reasoning', text: 'Check first.' },
    { type: 'text', text: 'Two\n\nlines 😀' },
    { type: 'tool-call', id: 'c1', name: 'pay', input: { cents: 5 } },
    { type: 'tool-call', id: 'c2', name: 'notify', input: {} },
  ],
  finishReason: 'tool-call',
  usage: { inputTokens: 10, outputTokens: 7, reasoningTokens: 0, cacheReadTokens: 3, cacheWriteTokens: 0 },
};
const ENDPOINTS = [
  ...['/chat/completions', '/responses', '/v1/messages'].flatMap((path) => [
    [path, {}],
    [path, { stream: true, stream_options: { include_usage: true } }],
  ]),
  ...['generateContent', 'streamGenerateContent', 'streamGenerateContent?alt=sse'].map((method) => [
    `/v1beta/models/m:${method}`,
    {},
  ]),
];

describe.each(ENDPOINTS)('%s with %j', (path, body) => {
  function roundTrip(outcome) {
    const { status, contentType, chunks } = encodeResponse(path, body, outcome);
    const byteChunks = chunks.map((text) => ({ offsetMs: 0, bytes: Buffer.from(text) }));
    const requestBody = Buffer.from(JSON.stringify(body));
    return decodeExchange({ path, requestBody, status, contentType, chunks: byteChunks }).response;
  }

  it('preserves the parts, the usage and the finish reason', () => {
    const { parts, model, finishReason } = RESPONSE;
    const usage = { inputTokens: 10, outputTokens: 7, cacheReadTokens: 3 };
    expect(roundTrip({ response: RESPONSE, isComplete: true })).toMatchObject({
      outcome: 'finished',
      parts,
      model,
      finishReason,
      usage,
    });
    for (const finishReason of ['stop', 'length'])
      expect(roundTrip({ response: { ...RESPONSE, parts: [], finishReason }, isComplete: true })).toMatchObject({
        parts: [],
        finishReason,
      });
  });

  it('preserves an error and an incomplete response', () => {
    expect(roundTrip({ error: { status: 429, message: 'Slow down' } }).error.message).toBe('429 Slow down');
    expect(roundTrip({ response: RESPONSE, isComplete: false }).outcome).toBe('incomplete');
  });
});

it("gives streams that the providers' own clients assemble", async () => {
  const fetch = async (url, { body }) => {
    const outcome = { response: RESPONSE, isComplete: true };
    const { contentType, chunks } = encodeResponse(new URL(url).pathname, JSON.parse(body), outcome);
    return new Response(chunks.join(''), { headers: { 'content-type': contentType } });
  };
  const options = { apiKey: 'unused', baseURL: 'http://127.0.0.1:1', fetch };
  const chat = await new OpenAI(options).chat.completions.stream({ model: 'm', messages: [] }).finalChatCompletion();
  expect(chat.choices[0].message.tool_calls[0].function.arguments).toBe('{"cents":5}');
  const { output } = await new OpenAI(options).responses.stream({ model: 'm', input: '' }).finalResponse();
  expect(output.map(({ type }) => type)).toEqual(['reasoning', 'message', 'function_call', 'function_call']);
  const { content } = await new Anthropic(options).messages
    .stream({ model: 'm', max_tokens: 9, messages: [] })
    .finalMessage();
  expect(content).toMatchObject([
    { thinking: 'Check first.' },
    { text: RESPONSE.parts[1].text },
    { input: { cents: 5 } },
    { input: {} },
  ]);
});
