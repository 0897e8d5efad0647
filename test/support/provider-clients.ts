// One agent loop for each real client. It asks `question`, answers a call of `lookup_order` with `order`, and returns the
// final text. With `onText` it streams, and awaits that callback for each text delta.
import { createAnthropic } from '@ai-sdk/anthropic';
import { createGoogleGenerativeAI } from '@ai-sdk/google';
import { createOpenAI } from '@ai-sdk/openai';
import Anthropic from '@anthropic-ai/sdk';
import { GoogleGenAI } from '@google/genai';
import { generateText, jsonSchema, stepCountIs, streamText } from 'ai';
import OpenAI from 'openai';

const apiKey = 'test';
const name = 'lookup_order';
const parameters = { type: 'object', properties: { orderId: { type: 'string' } } };

async function consumeStream(stream, selectText, onText) {
  for await (const event of stream) if (selectText(event)) await onText(selectText(event));
}

async function runOpenAiChat({ question, order, onText, signal }) {
  const { completions } = new OpenAI({ apiKey }).chat;
  const messages = [{ role: 'user', content: question }];
  for (;;) {
    const body = { model: 'gpt-4o', messages, tools: order && [{ type: 'function', function: { name, parameters } }] };
    const stream = onText && completions.stream(body, { signal });
    if (stream) await consumeStream(stream, (chunk) => chunk.choices[0]?.delta.content, onText);
    const [{ message }] = (await (stream?.finalChatCompletion() ?? completions.create(body))).choices;
    if (!message.tool_calls?.length) return message.content;
    messages.push(message, { role: 'tool', tool_call_id: message.tool_calls[0].id, content: JSON.stringify(order) });
  }
}

async function runOpenAiResponses({ question, order, onText, signal }) {
  const { responses } = new OpenAI({ apiKey });
  const input = [{ role: 'user', content: question }];
  for (;;) {
    const body = { model: 'gpt-4o', input, tools: order && [{ type: 'function', name, parameters }] };
    const stream = onText && responses.stream(body, { signal });
    if (stream)
      await consumeStream(stream, (event) => event.type === 'response.output_text.delta' && event.delta, onText);
    const [item] = (await (stream?.finalResponse() ?? responses.create(body))).output;
    if (item.type === 'message') return item.content[0].text;
    input.push(item, { type: 'function_call_output', call_id: item.call_id, output: JSON.stringify(order) });
  }
}

async function runAnthropic({ question, order, onText, signal }) {
  const client = new Anthropic({ apiKey });
  const messages = [{ role: 'user', content: question }];
  for (;;) {
    const body = {
      model: 'claude-sonnet-4-6',
      max_tokens: 100,
      messages,
      tools: order && [{ name, input_schema: parameters }],
    };
    const stream = onText && client.messages.stream(body, { signal });
    if (stream) await consumeStream(stream, (event) => event.delta?.text, onText);
    const { content } = await (stream?.finalMessage() ?? client.messages.create(body));
    if (content[0].type === 'text') return content[0].text;
    const result = { type: 'tool_result', tool_use_id: content[0].id, content: JSON.stringify(order) };
    messages.push({ role: 'assistant', content }, { role: 'user', content: [result] });
  }
}

async function runGemini({ question, order, onText, signal }) {
  const { models } = new GoogleGenAI({ apiKey });
  const contents = [{ role: 'user', parts: [{ text: question }] }];
  for (;;) {
    const tools = order && [{ functionDeclarations: [{ name, parametersJsonSchema: parameters }] }];
    const body = { model: 'gemini-2.5-flash', contents, config: { tools, abortSignal: signal } };
    const parts = [];
    for await (const { candidates } of onText
      ? await models.generateContentStream(body)
      : [await models.generateContent(body)]) {
      const [part] = candidates[0].content.parts;
      parts.push(part);
      if (part.text) await onText?.(part.text);
    }
    if (!parts[0].functionCall) return parts.map(({ text }) => text).join('');
    contents.push({ role: 'model', parts }, { role: 'user', parts: [{ functionResponse: { name, response: order } }] });
  }
}

const createAiSdkLoop =
  (createModel) =>
  async ({ question, order, onText, signal }, recording) => {
    const tools = order && { [name]: { inputSchema: jsonSchema(parameters), execute: () => order } };
    const options = {
      model: createModel(recording),
      prompt: question,
      tools,
      stopWhen: stepCountIs(3),
      abortSignal: signal,
    };
    if (!onText) return (await generateText(options)).text;
    const result = streamText({ ...options, onError() {} });
    for await (const part of result.fullStream) {
      if (part.type === 'error') throw part.error;
      if (part.type === 'text-delta') await onText(part.text);
    }
    return result.text;
  };

/** All but the last find the proxy through the environment. */
export const CLIENT_LOOPS = {
  'openai chat': runOpenAiChat,
  'openai responses': runOpenAiResponses,
  anthropic: runAnthropic,
  gemini: runGemini,
  'ai-sdk openai': createAiSdkLoop(() => createOpenAI({ apiKey })('gpt-4o')),
  'ai-sdk anthropic': createAiSdkLoop(() => createAnthropic({ apiKey })('claude-sonnet-4-6')),
  'ai-sdk google': createAiSdkLoop(({ baseUrls }) =>
    createGoogleGenerativeAI({ apiKey, baseURL: `${baseUrls.gemini}/v1beta` })('gemini-2.5-flash'),
  ),
};
