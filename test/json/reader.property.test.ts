import { readFileSync } from 'node:fs';
import { isDeepStrictEqual } from 'node:util';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseJsonWithBigInts, stringifyWithBigInts } from '../../src/common/exact-json.js';
import { loadBytes } from '../../src/io/load.js';
import { parsePointer } from '../../src/json/pointer.js';
import { layouts, serializeWithLayout } from '../support/layouts.js';
import { createRunCountOptions, mutateBytes, tryParseJson } from '../support/mutations.js';
import { createRecord, createSessionFile, createToolCall } from '../support/recordings.js';

const BYTE_FAULTS = ['empty-file', 'not-utf8', 'invalid-json', 'truncated-file', 'input-too-large'];
const ONLY_READ_ERRORS = { 'unsupported-version': 'off' };

/** The document as the reader saw it, with its streamed lists put back. */
function loadInChunks(bytes, { windowBytes, chunkBytes }) {
  const lists = new Map();
  const onItems = (list, items) => lists.set(list, [...(lists.get(list) ?? []), ...structuredClone(items)]);
  const recording = loadBytes(bytes, { onItems, windowBytes, rules: ONLY_READ_ERRORS }, chunkBytes);
  let value = recording.head;
  for (const [list, items] of lists) {
    const keys = parsePointer(list);
    if (keys.length === 0) value = items;
    else keys.slice(0, -1).reduce((holder, key) => holder[key], value)[keys.at(-1)] = items;
  }
  return { recording, value, lists };
}

const sizes = fc.record({
  windowBytes: fc.integer({ min: 1, max: 600 }),
  chunkBytes: fc.integer({ min: 3, max: 3000 }),
});
const awkwardText = fc
  .array(
    fc.constantFrom('},{', '"sessionId"', '"sessionId":"s"},{"', '\\', '"', ']', '\n', 'é', '東', '😀', '\ud83d', 'a'),
  )
  .map((parts) => parts.join(''));
const payloads = fc.oneof(
  fc.jsonValue({ maxDepth: 3, stringUnit: 'binary' }),
  awkwardText,
  fc.array(fc.record({ sessionId: awkwardText, id: fc.nat() })),
);
const documents = fc
  .array(payloads, { maxLength: 12 })
  .map((inputs) => JSON.parse(JSON.stringify(createSessionFile(inputs.map((input) => createToolCall('t', input))))));

test('reads the values that JSON.parse reads, in any layout and at any boundary', () => {
  fc.assert(
    fc.property(documents, layouts, sizes, (document, layout, size) => {
      const { recording, value } = loadInChunks(Buffer.from(serializeWithLayout(document, layout)), size);
      expect(recording.problems).toEqual([]);
      expect(value).toEqual(document);
    }),
  );
});

test('reads records alike as a snapshot, an array and JSON Lines', () => {
  fc.assert(
    fc.property(fc.array(awkwardText, { minLength: 1, maxLength: 4 }), layouts, sizes, (models, layout, size) => {
      const records = models.map((model, index) =>
        createRecord((each) => (each.request.model = model), { id: `r${index}` }),
      );
      const lines = records.map((each) => JSON.stringify(each)).join(layout.lineEnd);
      for (const text of [serializeWithLayout({ records }, layout), serializeWithLayout(records, layout), lines]) {
        const { recording, lists } = loadInChunks(Buffer.from(text), size);
        expect(recording.errors).toBe(0);
        expect([...lists.values()]).toEqual([records]);
      }
    }),
  );
});

test('a file cut anywhere is truncated, and keeps every whole event', () => {
  fc.assert(
    fc.property(documents, sizes, fc.nat(), (document, size, seed) => {
      const bytes = Buffer.from(JSON.stringify(document));
      const cut = 1 + (seed % (bytes.length - 1));
      let end = bytes.indexOf('"events":[') + '"events":'.length;
      const whole = document.session.events.filter((event) => {
        end += 1 + Buffer.byteLength(JSON.stringify(event));
        return end <= cut;
      });
      const { recording, lists } = loadInChunks(bytes.subarray(0, cut), size);
      expect(recording.problems.map(({ code }) => code)).toEqual(['truncated-file']);
      expect(lists.get('/session/events') ?? []).toEqual(whole);
    }),
  );
});

test("a problem's line and column are those of its value", () => {
  fc.assert(
    fc.property(documents, layouts, sizes, fc.nat(), (document, layout, size, seed) => {
      const { events } = document.session;
      fc.pre(events.length > 0);
      events[seed % events.length].toolName = 918273645;
      const text = serializeWithLayout(document, layout);
      const [problem] = loadInChunks(Buffer.from(text), size).recording.problems;
      expect(problem.pointer).toBe(`/session/events/${seed % events.length}/toolName`);
      const line = text.replace(/^\ufeff/, '').split(layout.lineEnd)[problem.line - 1];
      expect(line.substr(problem.column - 1, 9)).toBe('918273645');
    }),
  );
});

const SAMPLES = ['sdk/rag-retrieval.flight', 'sdk/unicode-split-surrogate.flight', 'recorder/before.json']
  .map((name) => readFileSync(`fixtures/${name}`))
  .flatMap((bytes) => [bytes, Buffer.from(JSON.stringify(JSON.parse(bytes)))]);
const MANY_RUNS = createRunCountOptions(20);

test('agrees with JSON.parse on mutated, cut and spliced files', { timeout: 0 }, () => {
  fc.assert(
    fc.property(mutateBytes(SAMPLES), sizes, (bytes, size) => {
      const expected = tryParseJson(bytes);
      const { recording, value } = loadInChunks(bytes, size);
      const fault = recording.problems.find(({ code }) => BYTE_FAULTS.includes(code));
      // JSON.parse drops the first of two lists with one name, which the reader refuses to do.
      if (fault?.message.includes('found it twice')) return;
      expect(recording.readToEnd).toBe(expected !== undefined);
      // What is unsound is taken out of an event, so only a file without errors comes back whole.
      if (recording.errors === 0) expect(isDeepStrictEqual(value, expected.value)).toBe(true);
    }),
    MANY_RUNS,
  );
});

test('a damaged line of JSON Lines costs that line and no other', { timeout: 0 }, () => {
  const [first, middle, last] = ['a', 'b', 'c'].map((id) => createRecord(undefined, { id }));
  const toJsonLine = (value) => Buffer.from(`${JSON.stringify(value)}\n`);
  fc.assert(
    fc.property(mutateBytes([Buffer.from(JSON.stringify(middle))], SAMPLES), sizes, (line, size) => {
      fc.pre(/^\{[^\r\n]*$/.test(line) && !/\}\s*\{/.test(line));
      const { recording, value } = loadInChunks(
        Buffer.concat([toJsonLine(first), line, Buffer.from('\n'), toJsonLine(last)]),
        size,
      );
      const errors = recording.problems.filter(({ severity }) => severity === 'error');
      if (tryParseJson(line)) expect(errors.filter(({ code }) => BYTE_FAULTS.includes(code))).toEqual([]);
      else expect(new Set(errors.map((error) => error.line))).toEqual(new Set([2]));
      expect([value[0], value.at(-1)]).toEqual([first, last]);
    }),
    MANY_RUNS,
  );
});

test('the exact parser differs from JSON.parse only in keeping long integers', { timeout: 0 }, () => {
  fc.assert(
    fc.property(payloads, fc.bigInt({ min: 2n ** 53n, max: 2n ** 70n }), (payload, integer) => {
      const json = `[${JSON.stringify(payload)},${integer},"${integer}",-${integer}]`;
      const copy = stringifyWithBigInts(parseJsonWithBigInts(json));
      expect(copy).toBe(json);
    }),
    MANY_RUNS,
  );
});
