import fc from 'fast-check';
import { expect, test } from 'vitest';
import { createReplayer } from '../../src/proxy/matching/index.js';
import { IdSubstitution } from '../../src/proxy/matching/substitution.js';
import { Masker } from '../../src/secrets/masker.js';

const json = JSON.stringify;
const toChunks = (pieces) => pieces.map((piece, offsetMs) => ({ offsetMs, bytes: Buffer.from(piece) }));
const joinChunks = (chunks) => Buffer.concat(chunks.map(({ bytes }) => bytes));
const createRequest = (body) => ({ provider: 'openai', method: 'POST', path: '/chat/completions', body });
const encodeMessage = (content) => Buffer.from(json({ messages: [{ role: 'user', content }] }));
const pieceLengths = fc.array(fc.integer({ min: 1, max: 40 }), { minLength: 1 });
const distinctIds = fc.uniqueArray(fc.uuid(), { minLength: 2, maxLength: 2 });

/** Splits a string or a buffer into pieces whose lengths cycle through `lengths`. */
function splitByLengths(sequence, lengths) {
  const pieces = [];
  for (let start = 0; start < sequence.length; start += pieces.at(-1).length)
    pieces.push(sequence.slice(start, start + lengths[pieces.length % lengths.length]));
  return pieces;
}

/** The response to each body is its index. */
function buildReplayer(bodies) {
  const exchanges = bodies.map((body, index) => ({
    request: createRequest(body),
    response: { status: 200, headers: {}, chunks: toChunks([String(index)]) },
    startedAt: 1_700_000_000_000,
  }));
  return createReplayer([{ file: 'a.flight', exchanges }]);
}

test('an id is replaced however interleaved deltas and chunks split it, and nothing else changes', () => {
  fc.assert(
    fc.property(
      distinctIds,
      fc.constantFrom('', 'long-'),
      pieceLengths,
      pieceLengths,
      ([recordedId, uuid], prefix, deltaLengths, chunkLengths) => {
        const buildArguments = (id) => json({ note: `é ${id}`, id });
        const lines = splitByLengths(buildArguments(recordedId), deltaLengths).flatMap((piece) =>
          [0, 1].map((index) => `data: ${json({ tool_calls: [{ index, function: { arguments: piece } }] })}  \n\n`),
        );
        const chunks = toChunks(splitByLengths(Buffer.from(lines.join('')), chunkLengths));
        const substitution = new IdSubstitution();
        substitution.add(recordedId, prefix + uuid);
        const replaced = substitution.apply(chunks);
        const text = joinChunks(replaced).toString();
        const calls = [...text.matchAll(/^data: (.*) {2}$/gm)].map(([, data]) => JSON.parse(data).tool_calls[0]);
        expect([replaced.length, calls.length]).toEqual([chunks.length, lines.length]);
        for (const index of [0, 1])
          expect(calls.flatMap((call) => (call.index === index ? call.function.arguments : [])).join('')).toBe(
            buildArguments(prefix + uuid),
          );
      },
    ),
  );
});

test('any bytes without a recorded id are unchanged', () => {
  fc.assert(
    fc.property(distinctIds, fc.array(fc.uint8Array()), ([recordedId, newId], pieces) => {
      const substitution = new IdSubstitution();
      substitution.add(recordedId, newId);
      expect(substitution.apply(toChunks(pieces))).toEqual(toChunks(pieces));
    }),
  );
});

test('distinct requests get their own responses in any order, and any other request gets a difference', () => {
  const texts = fc.uniqueArray(fc.oneof(fc.lorem(), fc.nat(99_999).map(String)), { minLength: 2, maxLength: 12 });
  fc.assert(
    fc.property(
      texts.chain((list) => fc.tuple(fc.constant(list), fc.shuffledSubarray(list))),
      ([[, ...recorded], sent]) => {
        const replayer = buildReplayer(recorded.map(encodeMessage));
        for (const text of sent) {
          const { response, mismatch } = replayer.findResponse(createRequest(encodeMessage(text)));
          if (recorded.includes(text)) expect(Number(joinChunks(response.chunks))).toBe(recorded.indexOf(text));
          else expect(mismatch).toContain('prompt changed');
        }
      },
    ),
  );
});

test('any body matches itself, and never throws against another', () => {
  const body = fc.oneof(fc.json(), fc.uint8Array(), fc.jsonValue().map(encodeMessage)).map((each) => Buffer.from(each));
  fc.assert(
    fc.property(body, body, (recorded, other) => {
      expect(buildReplayer([recorded]).findResponse(createRequest(recorded))).toHaveProperty('response');
      const result = buildReplayer([recorded]).findResponse(createRequest(other));
      expect(result.response ?? result.mismatch).toBeTruthy();
    }),
  );
});

const SECRET = ['Zx81', 'kQp7Lm3', 'Vb9Rt2Yw', 'Hs4Nc6'].join('');
test.each(
  [
    `Key:\nsk-proj-${SECRET}${SECRET}\nThanks`,
    json({ password: SECRET, pin: 123456, note: `use ${SECRET}` }),
    `Authorization: Bearer ${SECRET}\nNext line`,
    `postgres://admin:${SECRET}@db.example/shop`,
    `${'-----BEGIN'} PRIVATE KEY-----\n${SECRET.repeat(3)}\n${SECRET.repeat(2)}\n-----END PRIVATE KEY-----`,
    [{ type: 'tool_use', input: { api_key: SECRET, cardNumber: Number('4242'.repeat(4)), cvv: 123 } }],
  ].map((content) => [content]),
)('a request with credential %# matches its stored form', (content) => {
  const body = encodeMessage(content);
  const { mismatch } = buildReplayer([encodeMessage(Masker.DEFAULT.maskValue(content))]).findResponse(
    createRequest(body),
  );
  expect(mismatch).toBeUndefined();
});

test('a stream that is cut inside a long delta is unchanged', () => {
  const chunks = toChunks([`data: {"content":"${'tides '.repeat(100)}`]);
  const substitution = new IdSubstitution();
  substitution.add('a1b2c3d4', 'e5f6a7b8');
  expect(substitution.apply(chunks)).toEqual(chunks);
});
