import fc from 'fast-check';
import { expect, test } from 'vitest';
import { findStringEnd } from '../../src/json/scanner.js';
import { createRunCountOptions } from '../support/mutations.js';

test('finds the end of a string of any length, after any run of backslashes', () => {
  const piece = fc.constantFrom('\\\\', '\\"', '\\\\\\"', '\\n', 'a', 'é', '¢', 'word '.repeat(13), '\\\\'.repeat(70));
  const ending = fc.constantFrom('"', '","next":"value"', '', '\\');
  fc.assert(
    fc.property(fc.array(piece, { size: 'medium' }), ending, (pieces, end) => {
      const content = pieces.join('');
      const expected = Buffer.byteLength(content) + (end === '\\' ? 2 : 0);
      expect(findStringEnd(Buffer.from(content + end), 0)).toBe(expected);
    }),
    createRunCountOptions(20),
  );
});
