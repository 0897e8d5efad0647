import { Chalk } from 'chalk';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { streamJsonChunks } from '../../src/render/long-json.js';
import { TextLayout } from '../../src/render/text-layout.js';

const page = new TextLayout(new Chalk({ level: 0 }), 80);
const value = fc.oneof(fc.jsonValue({ maxDepth: 2 }), fc.constantFrom(undefined, 2n ** 64n, '##[error]\u2028'));
const list = fc.tuple(value, fc.constantFrom(0, 500, 501, 1000, 1001)).map(([item, count]) => Array(count).fill(item));

test('the pieces of a report join to the text of the whole', () => {
  fc.assert(
    fc.property(fc.dictionary(fc.string(), fc.oneof(value, list), { maxKeys: 4 }), (report) => {
      expect([...streamJsonChunks(page, report)].join('')).toBe(`${page.formatJson(report)}\n`);
    }),
  );
});

test('no piece grows with the length of a list', () => {
  const measureLongestChunk = (count) =>
    Math.max(...Array.from(streamJsonChunks(page, { rows: Array(count).fill({ id: 1 }) }), ({ length }) => length));
  expect(measureLongestChunk(50_000)).toBe(measureLongestChunk(1000));
});
