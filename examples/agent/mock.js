// node mock.js <command...> runs a command against a mock of OpenAI's chat completions on loopback, so it needs no key.
import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';

const createCall = (name, input) => ({
  id: `call_${randomUUID()}`,
  type: 'function',
  function: { name, arguments: JSON.stringify(input) },
});

/** Like a model, it uses the tool results that it receives, and generates new call ids in every run. */
function createReply(messages) {
  const step = messages.filter(({ role }) => role === 'assistant').length;
  const results = messages.filter(({ role }) => role === 'tool').map(({ content }) => JSON.parse(content));
  if (step === 0)
    return { tool_calls: messages[1].content.match(/A-\d+/g).map((order) => createCall('lookup_order', { order })) };
  if (step === 1)
    return { tool_calls: results.map(({ order, total }) => createCall('issue_refund', { order, amount: total })) };
  return { content: `Refunded as ${results.flatMap(({ refundId }) => refundId ?? []).join(' and ')}.` };
}

const server = createServer(async (request, response) => {
  const { model, messages } = await json(request);
  const message = { role: 'assistant', content: null, ...createReply(messages) };
  const choices = [{ index: 0, message, finish_reason: message.tool_calls ? 'tool_calls' : 'stop' }];
  const inputTokens = 50 * messages.length;
  const usage = { prompt_tokens: inputTokens, completion_tokens: 20, total_tokens: inputTokens + 20 };
  response.writeHead(200, { 'content-type': 'application/json' });
  response.end(JSON.stringify({ object: 'chat.completion', model, choices, usage }));
});
await once(server.listen(0, '127.0.0.1'), 'listening');

const origin = `http://127.0.0.1:${server.address().port}`;
// Every provider's address is replaced, so that no request can reach a real one.
const baseUrls = { OPENAI_BASE_URL: `${origin}/v1`, ANTHROPIC_BASE_URL: origin, GOOGLE_GEMINI_BASE_URL: origin };
const [command, ...args] = process.argv.slice(2);
const child = spawn(command, args, {
  stdio: 'inherit',
  env: { ...process.env, ...baseUrls, OPENAI_API_KEY: 'unused' },
});
const [exitCode] = await once(child, 'exit');
process.exit(exitCode ?? 1);
