import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Marker } from '../../src/json/marker.js';

test.each(['sessionId', 'resource'])('"%s" is found just where a plain search finds it', (key) => {
  const quoted = `"${key}"`;
  const pieces = fc.array(fc.constantFrom(quoted, '"spanId"', 'Id"', `${key}"`, `"${key}`, '"', 'x'));
  const property = fc.property(pieces, fc.nat(60), (parts, from) => {
    const bytes = Buffer.from(parts.join(''));
    expect(Marker.getForKey(key).findNext(bytes, from)).toBe(bytes.indexOf(quoted, from));
    expect(Marker.getForKey(key).findPrevious(bytes, from)).toBe(bytes.lastIndexOf(quoted, from));
  });
  fc.assert(property, { seed: 1, numRuns: 1000 });
});
