import fc from 'fast-check';
import { expect, test } from 'vitest';
import { extendText } from '../../src/common/prefix-cache.js';
import { parseFlatPrompt } from '../../src/model/flat-prompt.js';
import { countMessagesInPrefix, measureFlatPrompt, measureMessages } from '../../src/model/prefix-hashes.js';

test('the metrics of a prompt do not depend on the prompts that came before it', () => {
  const line = fc.tuple(fc.string({ unit: 'grapheme' }), fc.nat(3000)).map(([text, times]) => text.repeat(times));
  const property = fc.property(fc.array(line, { minLength: 2, maxLength: 6 }), (lines) => {
    const prompts = lines.map((_, index) => lines.slice(0, index + 1).join('\n'));
    const longestFirst = prompts.toReversed().map(measureFlatPrompt).reverse();
    expect(prompts.map(measureFlatPrompt)).toEqual(longestFirst);
    let history = '';
    for (const [index, line] of lines.entries()) {
      history = extendText(history, index === 0 ? line : `\n${line}`);
      expect(measureFlatPrompt(history)).toEqual(longestFirst[index]);
    }
    for (const { prefixHashes } of longestFirst)
      expect(longestFirst.at(-1).prefixHashes.slice(0, prefixHashes.length)).toEqual(prefixHashes);
  });
  fc.assert(property, { seed: 1, numRuns: 100 });
});

const createTextMessage = (role, text) => ({ role, parts: [{ type: 'text', text }] });
const hashParts = (...parts) => measureMessages([{ role: 'assistant', parts }]).prefixHashes.at(-1);
const CALL = { type: 'tool-call', id: 'c1', name: 'refund', input: { amount: 5 } };
const IMAGE = { type: 'media', mediaType: 'image/png', digest: 'a' };
const RESULT = { type: 'tool-result', id: 'c1', output: 'done' };

test.each([
  [CALL, { name: 'charge' }],
  [CALL, { input: { amount: 6 } }],
  [IMAGE, { digest: 'b' }],
  [IMAGE, { uri: 'file-1' }],
  [RESULT, { failed: true }],
])('the hash of %j changes with %j', (part, change) => {
  expect(hashParts({ ...part, ...change })).not.toBe(hashParts(part));
});

test('the hash excludes call ids and reasoning', () => {
  expect(hashParts({ type: 'reasoning', text: 'Why' }, { ...CALL, id: 'c2' })).toBe(hashParts(CALL));
});

test('a quoted role changes the hash, but not the flat hash', () => {
  const quoted = measureMessages([createTextMessage('user', 'a\nassistant: b')]);
  const real = measureMessages([createTextMessage('user', 'a'), createTextMessage('assistant', 'b')]);
  expect(quoted.prefixHashes.at(-1)).not.toBe(real.prefixHashes.at(-1));
  expect(quoted.flatHash).toBe(real.flatHash);
});

test('a flat prompt has the metrics of its messages', () => {
  const prompt = 'user: a\nb\nassistant: \ntool: done';
  const metrics = measureFlatPrompt(prompt);
  expect(metrics).toEqual({ ...measureMessages(parseFlatPrompt(prompt)), excerpt: prompt });
  expect([1, 2, 3, 4].map((lineCount) => countMessagesInPrefix(metrics.prefixHashes, lineCount))).toEqual([0, 1, 2, 3]);
});
