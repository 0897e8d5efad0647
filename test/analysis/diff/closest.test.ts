import fc from 'fast-check';
import { expect, it } from 'vitest';
import { SampleIndex } from '../../../src/analysis/diff/scenarios/closest.js';

const sample = fc.record({ features: fc.uniqueArray(fc.nat(7)), sequence: fc.nat(2) });
const countUniqueFeatures = (a, b) => a.features.filter((feature) => !b.features.includes(feature)).length;
const computeDistance = (a, b) =>
  countUniqueFeatures(a, b) + countUniqueFeatures(b, a) + Number(a.sequence !== b.sequence) / 2;

it('finds the baseline that measuring against each would', () => {
  fc.assert(
    fc.property(fc.array(sample, { minLength: 1 }), fc.array(sample), (baselines, runs) => {
      const index = new SampleIndex(baselines);
      for (const run of runs) {
        const distances = baselines.map((baseline) => computeDistance(run, baseline));
        expect(index.findClosest(run)).toBe(baselines[distances.indexOf(Math.min(...distances))]);
      }
    }),
    { seed: 1, numRuns: 300 },
  );
});
