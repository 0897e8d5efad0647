import fc from 'fast-check';
import { expect, test } from 'vitest';
import { RequestMatcher } from '../../src/analysis/matches.js';
import { filterRequests } from '../../src/analysis/requests.js';

const request = fc.record({ id: fc.uuid(), model: fc.constantFrom('a', 'b') });
const runs = fc.array(fc.record({ requests: fc.array(request, { maxLength: 4 }) }));
const filter = fc.record({ model: fc.constant('a'), limit: fc.nat(12) }, { requiredKeys: [] });

test('filtering run by run keeps the same requests as filtering all at once', () => {
  fc.assert(
    fc.property(runs, filter, (runs, filter) => {
      const all = runs.flatMap(({ requests }) => requests);
      const expected = filterRequests(all, filter);
      const matches = new RequestMatcher(filter);
      const found = [...runs.flatMap((run) => matches.add(run)), ...matches.finish()];
      expect(found.flatMap(([, requests]) => requests)).toEqual(expected);
      expect(matches.hasExcludedRequests).toBe(expected.length < all.length);
      if (!matches.hasExcludedRequests) expect(found.map(([run]) => run)).toEqual(runs);
    }),
  );
});
