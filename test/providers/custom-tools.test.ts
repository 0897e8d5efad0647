import { expect, it } from 'vitest';
import { decodeExchange } from '../../src/providers/exchange.js';

const CALL = { id: 'c1', type: 'custom', custom: { name: 'run_sql', input: 'select 1' } };
const PART = { type: 'tool-call', id: 'c1', name: 'run_sql', input: 'select 1' };
const MESSAGE = { role: 'assistant', tool_calls: [CALL] };
const formatEvent = (call) =>
  `data: ${JSON.stringify({ choices: [{ delta: { tool_calls: [{ index: 0, ...call }] } }] })}\n\n`;

it.each([
  ['application/json', JSON.stringify({ choices: [{ message: MESSAGE }] })],
  [
    'text/event-stream',
    formatEvent({ ...CALL, custom: { name: 'run_sql', input: 'sel' } }) + formatEvent({ custom: { input: 'ect 1' } }),
  ],
])('decodes a custom tool of Chat Completions from %s', (contentType, text) => {
  const body = { messages: [MESSAGE], tools: [{ type: 'custom', custom: { name: 'run_sql' } }] };
  const { request, response } = decodeExchange({
    path: '/chat/completions',
    requestBody: Buffer.from(JSON.stringify(body)),
    status: 200,
    contentType,
    chunks: [{ offsetMs: 0, bytes: Buffer.from(text) }],
  });
  expect(request).toMatchObject({ tools: [{ name: 'run_sql' }], messages: [{ parts: [PART] }] });
  expect(response.parts).toEqual([PART]);
});
