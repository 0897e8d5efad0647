import fc from 'fast-check';
import { expect, test } from 'vitest';
import { HashedWords, QuotedValue, splitNormalizedWords } from '../../../src/analysis/diff/prompts/quoted-value.js';

test('words are the same however they were written', () => {
  expect(splitNormalizedWords(String.raw`{'ok': True, "price": 1.50, "name": "caf\u00e9\n"}`)).toEqual(
    splitNormalizedWords('ok true price 1.5 name café'),
  );
});

test('the filter never passes over the start of a quote', () => {
  const word = fc.constantFrom('a', 'b', 'c', 'd', 'e');
  const text = fc.array(word, { maxLength: 6 }).map((words) => words.join(' '));
  const value = fc.oneof(text, fc.dictionary(word, text));
  fc.assert(
    fc.property(value, fc.array(word, { minLength: 4, maxLength: 4 }), fc.nat(3), (recorded, words, last) => {
      const source = new QuotedValue(recorded);
      const earliest = source.findEarliestStart(new HashedWords(words), 0, last);
      for (let start = 0; start < earliest; start++)
        expect(source.findQuoteEnd(words, start)).toBeLessThanOrEqual(last);
    }),
    { seed: 1, numRuns: 2000 },
  );
});
