import fc from 'fast-check';
import { expect, test } from 'vitest';
import { shouldSwapSides } from '../../../src/analysis/diff/align/orientation.js';
import { SwapIndex } from '../../../src/analysis/diff/align/swap-index.js';

const createItems = (values, hashValue) =>
  values.map((value, phase) => ({ phase, family: hashValue(-1), keys: [hashValue(value)], traits: [Number.NaN] }));
const valueLists = fc.array(fc.nat(3), { minLength: 4, maxLength: 4 });

test('the orientation of an alignment does not depend on the hash function', () => {
  fc.assert(
    fc.property(valueLists, valueLists, (a, b) => {
      const orientations = [(value) => value, (value) => 100 - 7 * value].map((hashValue) =>
        shouldSwapSides(createItems(a, hashValue), createItems(b, hashValue)),
      );
      expect(orientations[0]).toBe(orientations[1]);
    }),
  );
});

test('exactly one orientation of asymmetric lists is swapped', () => {
  const [a, b] = [
    [1, 1, 2],
    [1, 2, 2],
  ].map((values) => createItems(values, Number));
  expect(shouldSwapSides(a, b)).toBe(!shouldSwapSides(b, a));
});

test('SwapIndex finds the same step as a linear search', () => {
  const permutations = fc.shuffledSubarray([...Array(20).keys()]);
  fc.assert(
    fc.property(permutations, fc.integer({ min: 1, max: 3 }), (partnerIndexes, phaseLength) => {
      const steps = partnerIndexes.map((_, index) => ({ index }));
      const partners = new Map(steps.map((step, k) => [step, { index: partnerIndexes[k] }]));
      const compareOrder = (a, b) => Math.sign(Math.floor(a.index / phaseLength) - Math.floor(b.index / phaseLength));
      const swapIndex = new SwapIndex({ partners, compareOrder }, steps);
      for (const step of steps) {
        const isSwapped = (other) =>
          compareOrder(step, other) * compareOrder(partners.get(step), partners.get(other)) < 0;
        expect(swapIndex.findSwappedStep(step, -1)).toBe(steps.slice(0, step.index).findLast(isSwapped));
        expect(swapIndex.findSwappedStep(step, 1)).toBe(steps.slice(step.index).find(isSwapped));
      }
    }),
  );
});
