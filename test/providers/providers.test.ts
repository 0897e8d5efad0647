import fc from 'fast-check';
import { expect, test } from 'vitest';
import { formatFlatPrompt } from '../../src/model/flat-prompt.js';
import { measureMessages } from '../../src/model/prefix-hashes.js';
import { parseMessages } from '../../src/providers/index.js';
import { parseUsage } from '../../src/providers/usage.js';

const [id, name, input, output, text] = ['c1', 'refund', { amount: 5 }, 'done', 'Refund this'];
const [mimeType, data] = ['image/png', 'AAAA'];
const url = `data:${mimeType};base64,${data}`;
const argumentsText = JSON.stringify(input);

const HISTORIES = {
  'OpenAI chat': [
    {
      role: 'user',
      content: [
        { type: 'text', text },
        { type: 'image_url', image_url: { url } },
      ],
    },
    {
      role: 'assistant',
      content: null,
      tool_calls: [{ id, type: 'function', function: { name, arguments: argumentsText } }],
    },
    { role: 'tool', tool_call_id: id, content: output },
  ],
  'OpenAI Responses': [
    {
      role: 'user',
      content: [
        { type: 'input_text', text },
        { type: 'input_image', image_url: url },
      ],
    },
    { type: 'function_call', id: 'fc_1', call_id: id, name, arguments: argumentsText },
    { type: 'function_call_output', id: 'fco_1', call_id: id, output },
  ],
  Anthropic: [
    {
      role: 'user',
      content: [
        { type: 'text', text },
        { type: 'image', source: { type: 'base64', media_type: mimeType, data } },
      ],
    },
    { role: 'assistant', content: [{ type: 'tool_use', id, name, input }] },
    { role: 'user', content: [{ type: 'tool_result', tool_use_id: id, content: output }] },
  ],
  Gemini: [
    { role: 'user', parts: [{ text }, { inlineData: { mimeType, data } }] },
    { role: 'model', parts: [{ functionCall: { id, name, args: input } }] },
    { role: 'user', parts: [{ functionResponse: { id, name, response: output } }] },
  ],
  'GenAI conventions': [
    {
      role: 'user',
      parts: [
        { type: 'text', content: text },
        { type: 'blob', mime_type: mimeType, content: data },
      ],
    },
    { role: 'assistant', parts: [{ type: 'tool_call', id, name, arguments: input }] },
    { role: 'tool', parts: [{ type: 'tool_call_response', id, response: output }] },
  ],
  'AI SDK': [
    {
      role: 'user',
      content: [
        { type: 'text', text },
        { type: 'file', mediaType: mimeType, data },
      ],
    },
    { role: 'assistant', content: [{ type: 'tool-call', toolCallId: id, toolName: name, input }] },
    { role: 'tool', content: [{ type: 'tool-result', toolCallId: id, output: { type: 'text', value: output } }] },
  ],
};

const parseParts = (...parts) => parseMessages({ role: 'user', parts }, 'user')[0].parts;

test.each(Object.entries(HISTORIES))('%s messages parse to the shared parts', (_, history) => {
  const [{ digest }] = parseParts({ type: 'blob', content: data });
  expect(digest).toMatch(/^[\da-f]+$/);
  expect(parseMessages(history, 'user')).toMatchObject([
    {
      role: 'user',
      parts: [
        { type: 'text', text },
        { type: 'media', mediaType: mimeType, digest },
      ],
    },
    { role: 'assistant', parts: [{ type: 'tool-call', id, name, input }] },
    { parts: [{ type: 'tool-result', id, output }] },
  ]);
});

test.each([
  { type: 'thinking', thinking: 'Why', signature: 'x' },
  { type: 'reasoning', summary: [{ type: 'summary_text', text: 'Why' }] },
  { type: 'reasoning', content: 'Why' },
  { type: 'reasoning', text: 'Why' },
  { thought: true, text: 'Why' },
])('%j is reasoning', (part) => {
  expect(parseParts(part)).toEqual([{ type: 'reasoning', text: 'Why' }]);
});

test('a reasoning item joins the assistant message after it', () => {
  const [question, ...rest] = HISTORIES['OpenAI Responses'];
  const messages = parseMessages([question, { type: 'reasoning', summary: [] }, ...rest], 'user');
  expect(messages.map(({ parts }) => parts.map(({ type }) => type))).toEqual([
    ['text', 'media'],
    ['reasoning', 'tool-call'],
    ['tool-result'],
  ]);
});

test.each([
  [{ type: 'image_url', image_url: { url: 'https://example.com/a.png' } }, 'https://example.com/a.png'],
  [{ type: 'image', image: 'https://example.com/a.png' }, 'https://example.com/a.png'],
  [{ type: 'input_file', file_id: 'file-1' }, 'file-1'],
  [{ type: 'document', source: { type: 'file', file_id: 'file-1' } }, 'file-1'],
  [{ fileData: { fileUri: 'gs://bucket/a' } }, 'gs://bucket/a'],
])('%j is media by reference', (part, uri) => {
  expect(parseParts(part)).toMatchObject([{ type: 'media', uri }]);
});

test('the digest of an unknown part covers its fields, except ids', () => {
  const [first, sameFields, otherFields] = parseParts(
    { type: 'server_tool_use', id: 'a', input: { query: 'x' } },
    { type: 'server_tool_use', id: 'b', input: { query: 'x' } },
    { type: 'server_tool_use', id: 'a', input: { query: 'y' } },
  );
  expect(sameFields).toEqual(first);
  expect(otherFields.digest).not.toBe(first.digest);
});

test.each([
  { prompt_tokens: 100, completion_tokens: 20, prompt_tokens_details: { cached_tokens: 60 } },
  { input_tokens: 100, output_tokens: 20, input_tokens_details: { cached_tokens: 60 } },
  { input_tokens: 40, output_tokens: 20, cache_read_input_tokens: 60 },
  { promptTokenCount: 100, candidatesTokenCount: 15, thoughtsTokenCount: 5, cachedContentTokenCount: 60 },
  { inputTokens: 100, outputTokens: 20, inputTokenDetails: { cacheReadTokens: 60 } },
])('usage %j excludes cached input and includes reasoning', (usage) => {
  expect(parseUsage(usage)).toMatchObject({ inputTokens: 40, outputTokens: 20, cacheReadTokens: 60 });
});

test.each([null, {}, { prompt_tokens: -1 }, { input_tokens: 'many' }])('%j has no usage', (usage) => {
  expect(parseUsage(usage)).toBeUndefined();
});

test('any JSON with the keys of the APIs parses to messages with one hash for each flat line', () => {
  const words = [...new Set(JSON.stringify(HISTORIES).match(/\w+/g)), 'reasoning', 'summary', 'message', 'a\nb'];
  const word = fc.constantFrom(...words);
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 4 },
      word,
      fc.jsonValue({ maxDepth: 1 }),
      fc.array(tie('value'), { maxLength: 3 }),
      fc.dictionary(word, tie('value')),
    ),
  }));
  const property = fc.property(fc.dictionary(word, value), word, (fields, type) => {
    const messages = parseMessages([fields, { parts: [{ ...fields, type }] }], 'user');
    expect(measureMessages(messages).prefixHashes).toHaveLength(formatFlatPrompt(messages).split('\n').length);
  });
  fc.assert(property, { seed: 1, numRuns: 1000 });
});
