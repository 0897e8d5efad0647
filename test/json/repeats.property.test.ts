// The reader skips bytes that repeat. These tests compare it with the same reader when it parses every byte.
import { readFileSync } from 'node:fs';
import { isDeepStrictEqual } from 'node:util';
import fc from 'fast-check';
import { afterEach, expect, test, vi } from 'vitest';
import { listTokenHoles } from '../../src/formats/session/token-batch.js';
import { loadBytes } from '../../src/io/load.js';
import { MAX_INTEGER_DIGITS } from '../../src/json/repeats/template.js';
import { PROFILES } from '../../src/model/load-profile.js';
import { layouts, serializeWithLayout } from '../support/layouts.js';
import { createRunCountOptions, mutateBytes } from '../support/mutations.js';

const START = 1_790_000_000_000;
const LONG_OPENING = 'a long "text" '.repeat(5000);
const TOKENS = [' the', 'a', '', ' Zürich', '東京', '😀', '\n', '"', '\\', '\ufffd', ' a token of several words'];

/** Each of `streamCount` conversations has `turnCount` requests, which stream at the same time. */
function buildSession({ streamCount = 1, turnCount = 2, tokenCount = 6, extraFields = {}, opening = '' }) {
  const events = [];
  const addEvent = (event) =>
    events.push({ ...event, id: `event-${events.length}`, sessionId: 's', timestamp: START + events.length });
  const streams = Array.from({ length: streamCount }, (_, stream) => stream);
  for (let turn = 0; turn < turnCount; turn++) {
    const addToAll = (build) => {
      for (const stream of streams) addEvent({ ...build(stream), parentSpanId: `span-${stream}-${turn}` });
    };
    addToAll((stream) => ({
      type: 'prompt',
      model: 'm',
      prompt: `user: ${stream} ${opening}${'say "é" \\ '.repeat(45)}${'\nassistant: 😀\nuser: again'.repeat(turn)}`,
    }));
    for (let index = 0; index < tokenCount; index++)
      addToAll(() => ({ type: 'token', token: TOKENS[events.length % TOKENS.length], index, ...extraFields }));
    addToAll(() => ({ type: 'completion', response: 'done', finishReason: 'stop' }));
  }
  return { version: '1', exportedAt: START, session: { id: 's', status: 'ended', startedAt: START, events } };
}

const sessions = fc
  .record({
    streamCount: fc.integer({ min: 1, max: 2 }),
    turnCount: fc.integer({ min: 1, max: 3 }),
    extraFields: fc.constantFrom({}, {}, { isFinal: false }, { spanId: 'own' }, { metadata: { id: 'x', index: 1 } }),
  })
  .map(buildSession);
const SAMPLES = fc.sample(
  fc.tuple(sessions, layouts).map(([session, layout]) => Buffer.from(serializeWithLayout(session, layout))),
  { numRuns: 64, seed: 1 },
);

const EDGE_VALUES = [
  ...['0', '00', '01', '-0', '-1', '1.0', '1.5', '1e3', '1E400', '9'.repeat(15), '9'.repeat(16), '1790000000', '5'],
  ...['null', 'true', '[]', '[{"type":"text","text":"t"}]', '{"prompt":"x"}', '""', '"event-3"', '"\\u0065vent-3"'],
  ...['"s"', '"token"', '"span-0-0"', '"\\ud83d"', '"\\x"', '"\t"', '"a\\"', '"a" ', ' 7', '"a","id":"event-2"'],
  ...['1,"i\\u0064":"x"', '"x","__proto__":{}', `{"prompt":"${'nested '.repeat(80)}"}`],
].map((text) => Buffer.from(text));
const INVALID_UTF8 = [[0xff], [0xc3], [0xed, 0xa0, 0x80], [0xc0, 0xaf]].map((bytes) => Buffer.of(34, ...bytes, 34));
const SCALAR_MEMBER = /(?<=": ?)(?:"(?:[^"\\]|\\.)*"|\d+)/g;
const VALUE_RANGES = new Map(SAMPLES.map((sample) => [sample, [...sample.toString('latin1').matchAll(SCALAR_MEMBER)]]));

/** A sample in which one value is replaced. Most results are still JSON, which few random edits are. */
const replacedValues = fc
  .tuple(fc.constantFrom(...SAMPLES), fc.noBias(fc.nat(1000)), fc.constantFrom(...EDGE_VALUES, ...INVALID_UTF8))
  .map(([sample, position, value]) => {
    const ranges = VALUE_RANGES.get(sample);
    const { index, 0: old } = ranges[position % ranges.length];
    return Buffer.concat([sample.subarray(0, index), value, sample.subarray(index + old.length)]);
  });

/** A sample with a further member in every event, which a template therefore has too. */
const addedMembers = fc
  .tuple(
    fc.constantFrom(...SAMPLES),
    fc.constantFrom('id', 'i\\u0064', 'timestamp', 'token', 'ind\\u0065x', 'parent\\u0053panId', 'type', 'prompt'),
    fc.constantFrom(...EDGE_VALUES),
    fc.constantFrom(/(?="sessionId")/g, /(?<=\{\s*)(?="type")/g),
  )
  .map(([sample, key, value, position]) => Buffer.from(`${sample}`.replace(position, () => `"${key}":${value},`)));

const settings = fc.record({
  profile: fc.constantFrom(PROFILES.validate, PROFILES.summary, PROFILES.runPage, PROFILES.tokenTimeline),
  windowBytes: fc.constantFrom(1, 300, 2000, undefined),
  chunkBytes: fc.oneof(fc.constant(2 ** 20), fc.integer({ min: 500, max: 6000 })),
});

function expectSameRecording(bytes, { chunkBytes, ...options }) {
  const [actual, expected] = [false, true].map((parsesRepeats) =>
    loadBytes(bytes, { ...options, parsesRepeats }, chunkBytes),
  );
  // `toEqual` is far slower, and only needed for its message.
  if (!isDeepStrictEqual(actual, expected)) expect(actual).toStrictEqual(expected);
}

function countParsedCharacters(bytes, chunkBytes) {
  const parse = vi.spyOn(JSON, 'parse');
  expect(loadBytes(bytes, {}, chunkBytes).problems).toEqual([]);
  const characterCount = parse.mock.calls.reduce((total, [text]) => total + text.length, 0);
  parse.mockRestore();
  return characterCount;
}

afterEach(() => vi.restoreAllMocks());

// FLIGHT_TEST_RUNS=50000 compares a million inputs.
test('gives the same verdict, problems and model for mutated files', { timeout: 0 }, () => {
  fc.assert(
    fc.property(
      fc.oneof(replacedValues, replacedValues, addedMembers, mutateBytes(SAMPLES), mutateBytes(SAMPLES)),
      settings,
      expectSameRecording,
    ),
    createRunCountOptions(20),
  );
});

test('gives the same result for mutated files whose prompts are kept across chunks and files', { timeout: 0 }, () => {
  const samples = fc
    .sample(layouts, { numRuns: 4, seed: 1 })
    .map((layout) => Buffer.from(serializeWithLayout(buildSession({ turnCount: 4, opening: LONG_OPENING }), layout)));
  const chunkSizes = fc.integer({ min: 30_000, max: 300_000 });
  fc.assert(
    fc.property(
      mutateBytes(samples, samples, fc.noBias(fc.nat(2 ** 20))),
      settings,
      chunkSizes,
      (bytes, options, chunkBytes) => expectSameRecording(bytes, { ...options, chunkBytes }),
    ),
    createRunCountOptions(1),
  );
});

test('gives the same model in any layout', () => {
  fc.assert(
    fc.property(sessions, layouts, settings, (session, layout, options) =>
      expectSameRecording(Buffer.from(serializeWithLayout(session, layout)), options),
    ),
  );
});

test.each([
  ['tokens', { tokenCount: 200 }],
  ['interleaved tokens', { tokenCount: 100, streamCount: 3 }],
])('parses under a quarter of a file of %s, in any key order and indentation', (_, options) => {
  for (const keys of ['as given', 'sorted', 'reversed'])
    for (const indent of ['', '\t']) {
      const text = serializeWithLayout(buildSession(options), { indent, keys, lineEnd: '\r\n', escapes: 'few' });
      expect(countParsedCharacters(Buffer.from(text))).toBeLessThan(text.length / 4);
    }
});

test.each([
  ['within a chunk', 'long '.repeat(2000), undefined],
  ['across chunks', LONG_OPENING, 200_000],
  ['in events that are longer than a chunk', LONG_OPENING, 50_000],
])('parses a growing history once %s, and restores every prompt', (_, opening, chunkBytes) => {
  const document = buildSession({ streamCount: 3, turnCount: 20, tokenCount: 0, opening });
  const bytes = Buffer.from(JSON.stringify(document));
  expect(countParsedCharacters(bytes, chunkBytes)).toBeLessThan(bytes.length / 8);
  const events = [];
  loadBytes(bytes, { onItems: (_, items) => events.push(...items) }, chunkBytes);
  expect(events).toEqual(document.session.events);
});

test('the schema accepts every value that a hole of a token event accepts', () => {
  const { base, token } = JSON.parse(readFileSync('schemas/event.schema.json', 'utf8')).$defs;
  for (const [key, kind] of listTokenHoles('text')) {
    const schema = token.properties[key] ?? base.properties[key];
    const { type, minimum = 0, maximum = Infinity, description: _description, ...otherKeywords } = schema;
    expect(otherKeywords).toEqual({});
    expect([type].flat()[0]).toMatch(kind === 'integer' ? /^(integer|number)$/ : /^string$/);
    expect(minimum).toBeLessThanOrEqual(0);
    expect(maximum).toBeGreaterThanOrEqual(10 ** MAX_INTEGER_DIGITS - 1);
  }
});
