import fc from 'fast-check';
import { expect, test } from 'vitest';
import { combineHashPair, hashJsonValue, hashText } from '../../src/common/hash.js';

test('every character of a text counts, whatever its length', () => {
  for (const length of [1, 7, 96, 97, 104, 105, 16_383, 16_385, 40_001]) {
    const text = 'a'.repeat(length);
    const offsets = [...Array(length).keys()].filter((at) => at < 120 || at > length - 20 || at % 16_384 < 9);
    const edits = offsets.flatMap((at) => ['b', '\u8061'].map((unit) => text.slice(0, at) + unit + text.slice(at + 1)));
    const texts = [text, `${text}\0`, ...edits];
    expect(new Set(texts.map(hashText)).size).toBe(texts.length);
  }
});

test('a hash does not depend on the text that was hashed before', () => {
  const text = 'x'.repeat(101);
  const first = hashText(text);
  hashText('y'.repeat(500));
  expect(hashText(text)).toBe(first);
});

test('values have the same hash only if they are the same JSON', () => {
  expect(hashJsonValue({ a: 0, b: [1.5] })).toBe(hashJsonValue({ b: [1.5], a: -0 }));
  expect(hashJsonValue(1e18)).toBe(hashJsonValue(10n ** 18n));
  const numbers = [...Array(50_000).keys()].flatMap((n) => [n + 1, -n - 1, n + 0.5, 1_790_000_000_000 + n]);
  const values = [...numbers, '1', true, 'true', null, [1], [], {}];
  expect(new Set(values.map(hashJsonValue)).size).toBe(values.length);
  const differ = fc.property(fc.double({ noNaN: true }), fc.double({ noNaN: true }), (a, b) => {
    expect(hashJsonValue(a) === hashJsonValue(b)).toBe(a === b);
  });
  fc.assert(differ, { seed: 1 });
});

test('combining small numbers, or a hash with itself, gives no two alike', () => {
  const small = [...Array(400).keys()];
  const hashes = small.map((n) => hashText(String(n)));
  const combined = [small, hashes].flatMap((list) => list.flatMap((a) => list.map((b) => combineHashPair(a, b))));
  expect(new Set(combined).size).toBe(combined.length);
  expect(combined.every(Number.isSafeInteger)).toBe(true);
});
