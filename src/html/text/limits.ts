// Allocates a page's character budget among steps when their text exceeds it.
import { findFirstIndex } from '../../common/collections.js';
import { findOwningRequest, isUnsuccessful, type Step } from '../../model/steps.js';
import type { Shortened } from './stored.js';

/** Longer values, such as Base64 images, are always truncated because they slow down rendering. */
export const MAX_VALUE_LENGTH = 2_000_000;
/** Minimum truncation length. Below it, whole steps are omitted instead. */
const MIN_VALUE_LIMIT = 160;
/** Approximate JSON overhead of a value or a step, in characters. */
const PART_OVERHEAD = 32;
/** The limit for the progress entries of all requests together, and the approximate JSON length of one entry. */
export const MAX_PROGRESS_ENTRIES = 200_000;
export const PROGRESS_ENTRY_LENGTH = 8;
const STEPS_AROUND_FAILURE = 4;
const FIRST_STEPS = 10;
const LAST_STEPS = 50;

/** The size of a step in characters, given the lengths of its values. */
export const computeStepSize = (lengths: number[], limit: number): number =>
  lengths.reduce((sum, length) => sum + Math.min(length, limit) + PART_OVERHEAD, PART_OVERHEAD);

export function truncateMiddle(text: string, limit: number): string | Shortened {
  if (text.length <= limit) return text;
  // Never split a surrogate pair.
  const head = text.slice(0, Math.ceil(limit * 0.7)).replace(/[\ud800-\udbff]$/, '');
  const tail = text.slice(text.length - Math.floor(limit * 0.3)).replace(/^[\udc00-\udfff]/, '');
  return { head, omitted: text.length - head.length - tail.length, tail };
}

/** Indexes of the last and first steps, then of failed steps and their neighbours, latest first. */
function selectPrioritySteps(steps: Step[]): Set<number> {
  const indexes = [...steps.keys()];
  const failed = new Set(steps.filter(isUnsuccessful).flatMap((step) => [step, findOwningRequest(step)]));
  const failures = indexes.filter((index) => failed.has(steps[index])).reverse();
  return new Set([
    ...indexes.slice(-LAST_STEPS).reverse(),
    ...indexes.slice(0, FIRST_STEPS),
    ...failures,
    ...failures.flatMap((failureIndex) =>
      indexes.slice(Math.max(0, failureIndex - STEPS_AROUND_FAILURE), failureIndex + STEPS_AROUND_FAILURE + 1),
    ),
  ]);
}

/**
 * Computes each step's maximum value length, so that the total is at most `budget` characters. 0 omits the step.
 * `lengths` has the lengths of each step's values.
 */
export function computeStepLimits(steps: Step[], lengths: number[][], budget: number): Uint32Array {
  const limits = new Uint32Array(steps.length);
  const sumStepSizes = (indexes: number[], limit: number): number =>
    indexes.reduce((sum, index) => sum + computeStepSize(lengths[index] ?? [], limit), 0);
  /** Assigns the highest common limit that fits and returns the characters used. Earlier `indexes` have priority. */
  const allocateBudget = (indexes: number[], availableCharacters: number): number => {
    const highest =
      findFirstIndex(MAX_VALUE_LENGTH + 1, (limit) => sumStepSizes(indexes, limit) > availableCharacters) - 1;
    const limit = Math.max(MIN_VALUE_LIMIT, highest);
    let used = 0;
    for (const index of indexes) {
      const size = sumStepSizes([index], limit);
      if (used + size > availableCharacters) continue;
      used += size;
      limits[index] = limit;
    }
    return used;
  };
  const prioritySteps = selectPrioritySteps(steps);
  const others = [...steps.keys()].filter((index) => !prioritySteps.has(index)).reverse();
  // Priority steps get half of the budget, more if the other steps need less, and all of it before any is omitted.
  const availableCharacters = Math.max(
    budget / 2,
    budget - sumStepSizes(others, MAX_VALUE_LENGTH),
    sumStepSizes([...prioritySteps], MIN_VALUE_LIMIT),
  );
  allocateBudget(others, budget - allocateBudget([...prioritySteps], Math.min(budget, availableCharacters)));
  return limits;
}
