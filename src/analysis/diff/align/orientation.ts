// Chooses which of two lists is aligned as the first, so that swapping the files only swaps the report. The choice
// depends on which keys are equal, never on their values, so a tie breaks the same way under any hash function.
import { getOrInsert } from '../../../common/collections.js';
import type { AlignmentItem } from './align.js';

/** Yields each item's phase, and each of its hashes as the rank of that hash's first occurrence. */
function* iterateCanonicalForm<T>(items: AlignmentItem<T>[]): Generator<number, undefined> {
  const ranks = new Map<number, number>();
  for (const { phase, family, keys, traits } of items) {
    yield phase;
    for (const hash of [family, ...keys, ...traits])
      yield hash === undefined || Number.isNaN(hash) ? -1 : getOrInsert(ranks, hash, () => ranks.size);
  }
}

/** Returns false if the lists are symmetric, since both orientations then give equivalent alignments. */
export function shouldSwapSides<T>(a: AlignmentItem<T>[], b: AlignmentItem<T>[]): boolean {
  if (a.length !== b.length) return a.length > b.length;
  if (a.every(({ keys, phase }, index) => keys[0] === b[index]?.keys[0] && phase === b[index]?.phase)) return false;
  const swappedForm = iterateCanonicalForm([...b, ...a]);
  for (const value of iterateCanonicalForm([...a, ...b])) {
    const difference = value - (swappedForm.next().value as number);
    if (difference !== 0) return difference > 0;
  }
  return false;
}
