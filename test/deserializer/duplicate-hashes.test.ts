import { expect, test } from 'vitest';
import { hashText } from '../../src/common/hash.js';
import { findDuplicateHashes } from '../../src/deserializer/duplicate-hashes.js';

const hashIds = (ids) => Float64Array.from(ids, (id) => hashText(`event-${id}`));

test.each([1, 2, 100, 200_000])('among %i ids, exactly those that repeat are found', (count) => {
  const all = hashIds(Array(count).keys());
  expect(findDuplicateHashes([all], count).size).toBe(0);
  const again = hashIds([0, count >> 1, count - 1, count - 1]);
  expect(findDuplicateHashes([all, again], count + again.length)).toEqual(new Set(again));
});
