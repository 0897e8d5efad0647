import { deserializeSession as sdkDeserialize } from '@ai-flight-recorder/sdk';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { streamSessionText } from '../../src/export/session-text.js';
import { useRecording } from '../../src/io/load.js';
import { diffFiles } from '../../src/library/index.js';
import { ConvertedRedactor } from '../../src/redact/converted.js';
import { Masker } from '../../src/secrets/masker.js';
import { runCli, saveFile } from '../support/cli.js';
import { OPENAI_KEY } from '../support/credentials.js';
import { MARKER } from '../support/marked.js';
import {
  buildTrace,
  CACHED,
  DELEGATING,
  DIALECTS,
  encodeAttributes,
  FAILING,
  LOOP,
  serializeTraceLines,
} from '../support/traces.js';

const LONG_INTEGER = '12345678901234567891';
const createText = (content) => ({ type: 'text', content });
const createCall = (input, id = 'c1') => ({ type: 'tool_call', id, name: 'refund', arguments: input });
const createMessage = (role, ...parts) => ({ role, parts });
const createTool = (name, description = 'Does it.') => ({ name, description, parameters: { type: 'object' } });

/** Saves a trace with one span for each of `requests`. */
function saveTrace(requests) {
  const serialize = (value) => value && JSON.stringify(value).replaceAll('"LONG_INTEGER"', LONG_INTEGER);
  const spans = requests.map(({ messages, response = [createText('Done.')], tools, failed }, index) => ({
    scope: 'test',
    span: {
      traceId: 'a'.repeat(32),
      spanId: (index + 1).toString(16).padStart(16, '0'),
      name: 'chat',
      startTimeUnixNano: `${1_790_000_000_000 + index * 100}000000`,
      endTimeUnixNano: `${1_790_000_000_050 + index * 100}000000`,
      status: failed ? { code: 2, message: 'Overloaded' } : {},
      attributes: encodeAttributes({
        'gen_ai.operation.name': 'chat',
        'gen_ai.request.model': 'gpt-4o',
        'gen_ai.input.messages': serialize(messages),
        'gen_ai.output.messages': serialize([createMessage('assistant', ...response)]),
        'gen_ai.tool.definitions': serialize(tools),
      }),
    },
  }));
  return saveFile(serializeTraceLines([spans]));
}

const convertToText = (path) =>
  useRecording(path, { profile: { steps: true } }, async (recording) => {
    let text = '';
    for await (const chunk of streamSessionText(recording, new ConvertedRedactor(Masker.DEFAULT))) text += chunk;
    return text;
  });
const convertFile = async (path) => saveFile(await convertToText(path));

const readRequests = (path) =>
  useRecording(path, { profile: { steps: true, hashes: true } }, async ({ requests, contents }) => {
    const [whole, offered] = [
      await contents.readContents(requests),
      await contents.readContents(requests, { part: 'tools' }),
    ];
    return requests.map((request) => {
      const { messages, prompt, response, responseParts } = whole.get(request);
      const { hash, flatHash, systemHash, toolsHash, conversation, repeats } = request;
      const hashes = { hash, flatHash, systemHash, toolsHash, conversation, repeatedLines: repeats?.lines };
      return { messages, prompt, response, responseParts, tools: offered.get(request).tools, ...hashes };
    });
  });

async function listChanges(before, after) {
  const { changes, notes } = await diffFiles(before, after);
  return { changes, notes: notes.map((note) => note.replace(before, 'before').replace(after, 'after')) };
}

const texts = fc.constantFrom('Hello', 'two\nlines', 'quoting\nassistant: me', ' padded \n');
const payloads = fc.constantFrom(
  { amount: 42 },
  { amount: 4200 },
  { id: 'LONG_INTEGER' },
  'plain\ntext',
  '{"a": 1}',
  7,
  null,
);
const responseParts = fc.oneof(
  texts.map(createText),
  texts.map((content) => ({ type: 'reasoning', content })),
  payloads.map((input) => createCall(input)),
  fc.constantFrom('AAAA', 'BBBB').map((content) => ({ type: 'blob', mime_type: 'image/png', content })),
);
const results = fc.record({
  type: fc.constant('tool_call_response'),
  id: fc.constant('c1'),
  response: payloads,
  is_error: fc.boolean(),
});
const messages = fc.record({
  role: fc.constantFrom('user', 'assistant', 'tool', 'critic'),
  parts: fc.array(fc.oneof(responseParts, results), { minLength: 1, maxLength: 3 }),
});
/** Each request sends a slice of one history, which covers appended, truncated and resent prompts. */
const runs = fc
  .tuple(
    fc.array(messages, { minLength: 8, maxLength: 8 }),
    fc.array(
      fc.record({
        start: fc.constantFrom(0, 0, 1, 2),
        end: fc.integer({ min: 3, max: 8 }),
        response: fc.array(responseParts, { maxLength: 3 }),
        tools: fc.constantFrom(undefined, [createTool('refund')], [createTool('refund', 'Pays.'), createTool('find')]),
        failed: fc.constantFrom(false, false, true),
      }),
      { minLength: 1, maxLength: 4 },
    ),
  )
  .map(([history, requests]) => requests.map((each) => ({ ...each, messages: history.slice(each.start, each.end) })));

async function expectEquivalentConversion(before, after) {
  const [convertedBefore, convertedAfter] = [await convertFile(before), await convertFile(after)];
  expect(await readRequests(convertedBefore)).toEqual(await readRequests(before));
  expect((await listChanges(before, convertedBefore)).changes).toEqual([]);
  const expected = await listChanges(before, after);
  expect(await listChanges(convertedBefore, convertedAfter)).toEqual(expected);
  // Across formats, a tie between two alignments may resolve differently.
  const listSeverities = ({ changes }) => new Set(changes.map(({ severity }) => severity));
  expect(listSeverities(await listChanges(convertedBefore, after))).toEqual(listSeverities(expected));
}

test('a converted trace has the same messages, hashes, tools and diffs', async () => {
  await fc.assert(
    fc.asyncProperty(runs, runs, (a, b) => expectEquivalentConversion(saveTrace(a), saveTrace(b))),
    { numRuns: 30 },
  );
});

test('a converted trace of any dialect has the same diffs', async () => {
  const traces = fc
    .tuple(
      fc.constantFrom(...DIALECTS),
      fc.constantFrom(LOOP, CACHED, FAILING, DELEGATING),
      fc.record({
        seed: fc.integer({ min: 1, max: 9 }),
        content: fc.constantFrom(true, true, false),
        stream: fc.boolean(),
      }),
    )
    .map(([dialect, run, options]) => buildTrace(dialect, run, options));
  await fc.assert(
    fc.asyncProperty(traces, traces, (a, b) => expectEquivalentConversion(saveFile(a), saveFile(b))),
    { numRuns: 30 },
  );
});

test.each([0, 1])('each message and tool is stored once if a request drops %i old turns', async (droppedTurns) => {
  const history = Array.from({ length: 60 }, (_, index) => [
    createMessage('user', createText('Continue.')),
    createMessage('assistant', createCall({ note: `note ${index}.` }, `c${index}`)),
  ]);
  const requests = Array.from({ length: 30 }, (_, index) => ({
    messages: history.slice(index * droppedTurns, 30 + index).flat(),
    tools: [createTool('refund', 'Pays back.')],
  }));
  const text = await convertToText(saveTrace(requests));
  for (const value of ['note 29.', 'note 40.', 'Pays back.']) expect(text.split(value)).toHaveLength(2);
  const prompts = sdkDeserialize(text).events.filter(({ type }) => type === 'prompt');
  expect(prompts.at(-1).metadata.flight.messages.length).toBeLessThan(5);
});

const saveRefundTrace = (value, tools = [createTool('refund', value), createTool('find')]) =>
  saveTrace([
    {
      messages: [
        createMessage('user', createText('Refund it.')),
        createMessage('assistant', createCall({ note: value })),
      ],
      response: [{ type: 'reasoning', content: value }, createText('Done.')],
      tools,
    },
  ]);

test('redact removes stored content, and keeps the names of tools', () => {
  const trace = saveRefundTrace(MARKER);
  const session = saveFile(runCli('export', trace, '--to', 'flight').stdout);
  const withdrawn = saveRefundTrace(MARKER, [createTool('refund', MARKER)]);
  const listKinds = (...paths) =>
    runCli('diff', ...paths, '--json')
      .json.changes.map(({ kind }) => kind)
      .filter((kind) => kind !== 'content-missing');
  for (const path of [trace, session]) {
    for (const options of [[], ['--keep', 'metadata', '--keep', 'prompts', '--keep', 'responses']]) {
      const { stdout } = runCli('redact', path, ...options);
      expect(stdout).not.toContain(MARKER);
      const redacted = saveFile(stdout);
      expect(listKinds(redacted, trace)).toEqual([]);
      expect(listKinds(redacted, withdrawn)).toEqual(['tool-withdrawn']);
    }
    expect(runCli('redact', path, '--keep', 'tool-definitions').stdout.split(MARKER)).toHaveLength(2);
  }
});

test('credentials in stored content are found and masked', async () => {
  const unmasked = saveFile((await convertToText(saveRefundTrace(MARKER))).replaceAll(MARKER, OPENAI_KEY));
  expect(runCli('redact', '--check', unmasked, '--json').json.files[0].count).toBe(3);
  for (const path of [unmasked, saveRefundTrace(OPENAI_KEY)]) {
    const { stdout } = runCli('redact', path, '--secrets-only');
    expect(stdout).not.toContain(OPENAI_KEY);
    expect(runCli('redact', '--check', saveFile(stdout)).status).toBe(0);
    const [request] = await readRequests(saveFile(stdout));
    expect(request.messages[1].parts[0].input).toEqual({ note: '[masked:openai-key]' });
  }
  expect(JSON.stringify(await readRequests(unmasked))).not.toContain(OPENAI_KEY);
});

test('a prompt that no longer matches its stored messages is read as flat text', async () => {
  const text = await convertToText(saveRefundTrace('Late.'));
  const [request] = await readRequests(saveFile(text.replace('Refund it.', 'Refund it.\\nuser: Now.')));
  expect(request.messages.map(({ role }) => role)).toEqual(['user', 'user', 'assistant']);
});

test('malformed stored content never changes the prompt or the response', async () => {
  const document = JSON.parse(await convertToText(saveRefundTrace('Late.')));
  const [expected] = await readRequests(saveFile(document));
  const values = fc.oneof(fc.jsonValue({ maxDepth: 1 }), fc.integer({ min: -2, max: 3 }), fc.constant('span-0'));
  const createObjects = (keys, fields) =>
    fc.record(
      { ...Object.fromEntries(keys.map((key) => [key, values])), ...fields },
      { requiredKeys: Object.keys(fields) },
    );
  const createLists = (item) => fc.oneof(values, fc.array(fc.oneof(values, item), { maxLength: 3 }));
  const types = fc.constantFrom('text', 'reasoning', 'tool-call', 'tool-result', 'media', 'other');
  const parts = createLists(createObjects(['lineCount', 'json', 'input', 'text', 'mediaType'], { type: types }));
  const storedContent = fc.record({
    messages: createLists(createObjects(['spanId', 'start', 'count', 'role'], { parts })),
    responseParts: parts,
    tools: createLists(createObjects(['name', 'description'], {})),
  });
  await fc.assert(
    fc.asyncProperty(storedContent, async (fields) => {
      for (const { metadata } of document.session.events) Object.assign(metadata?.flight ?? {}, fields);
      expect(await readRequests(saveFile(document))).toMatchObject([{ prompt: expected.prompt, response: 'Done.' }]);
    }),
  );
});

test('a session that version 0.2.0 converted has no stored content, and equals its trace', async () => {
  const trace = saveRefundTrace('Late.');
  const document = JSON.parse(await convertToText(trace));
  for (const { metadata } of document.session.events)
    for (const field of ['messages', 'tools', 'responseParts', 'producer', 'structuredMessages'])
      delete metadata?.flight[field];
  expect((await listChanges(saveFile(document), trace)).changes).toEqual([]);
});
