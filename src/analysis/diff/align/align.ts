// Aligns two lists of steps. Steps with equal keys are paired first, in any order; the gaps between them are aligned by
// similarity, with the Needleman-Wunsch algorithm.
import { findFirstIndex, groupBy } from '../../../common/collections.js';
import { findLongestIncreasingSubsequence, OrderBounds, type Phases } from './order.js';

export interface AlignmentItem<T> {
  step: T;
  phase: number;
  /** `keys[level]` is the match key; `undefined` skips that level. `keys[0]` covers the whole step. */
  keys: (number | undefined)[];
  /** Steps of different families are never paired. */
  family: number;
  /** Similarity is the number of equal traits. NaN matches nothing. */
  traits: number[];
  partner?: AlignmentItem<T>;
}

export interface MatchLevel {
  /** How to handle reordered pairs: keep all, unpair the fewest that restore the order, or unpair all. */
  moves: 'keep' | 'undo-fewest' | 'undo';
  /** Matches only keys that occur once. */
  unique?: boolean;
}

/** The maximum cell count of one score table, and the block size used to split a larger one. */
const MAX_TABLE_CELLS = 4_000_000;
const ALIGNMENT_BLOCK_SIZE = 300;

const getItemPhases = <T>(item: AlignmentItem<T>): Phases => [item.phase, item.partner?.phase as number];
const filterPaired = <T>(items: AlignmentItem<T>[]): AlignmentItem<T>[] => items.filter((item) => item.partner);
const filterUnpaired = <T>(items: AlignmentItem<T>[]): AlignmentItem<T>[] => items.filter((item) => !item.partner);

function linkItems<T>(a: AlignmentItem<T>, b: AlignmentItem<T>): void {
  a.partner = b;
  b.partner = a;
}

/**
 * `requireEqualCounts` skips a key whose count differs between the sides, since only position can identify the extra
 * item.
 */
function matchByKey<T>(
  a: AlignmentItem<T>[],
  b: AlignmentItem<T>[],
  level: number,
  requireEqualCounts: boolean,
  unique = false,
): AlignmentItem<T>[] {
  const [left, right] = [filterUnpaired(a), filterUnpaired(b)];
  if (left.length === 0 || right.length === 0) return [];
  const others = groupBy(right, ({ keys }) => keys[level]);
  const newlyPaired: AlignmentItem<T>[] = [];
  for (const [key, items] of groupBy(left, ({ keys }) => keys[level])) {
    const matches = others.get(key);
    if (
      !matches ||
      key === undefined ||
      (requireEqualCounts && matches.length !== items.length) ||
      (unique && items.length > 1)
    )
      continue;
    items.slice(0, matches.length).forEach((item, index) => {
      linkItems(item, matches[index] as AlignmentItem<T>);
      newlyPaired.push(item);
    });
  }
  return newlyPaired;
}

function removeMovedPairs<T>(a: AlignmentItem<T>[], newlyPaired: AlignmentItem<T>[], moves: MatchLevel['moves']): void {
  if (moves === 'keep' || newlyPaired.length === 0) return;
  const all = filterPaired(a);
  const kept = moves === 'undo-fewest' ? findLongestIncreasingSubsequence(all, getItemPhases) : undefined;
  const bounds = kept ? undefined : new OrderBounds(all.map(getItemPhases));
  for (const item of kept
    ? all.filter((each) => !kept.has(each))
    : newlyPaired.filter((each) => !bounds?.isWithinBounds(getItemPhases(each)))) {
    (item.partner as AlignmentItem<T>).partner = undefined;
    item.partner = undefined;
  }
}

/** Packs the traits into one flat array. Every item has `count` traits. */
function packTraits<T>(items: AlignmentItem<T>[], count: number): Float64Array {
  const traits = new Float64Array(items.length * count);
  for (const [index, item] of items.entries()) traits.set(item.traits, index * count);
  return traits;
}

/**
 * Computes the best score for each pair of suffixes. Scores are even; the lowest bit is set if the best alignment pairs
 * the two items.
 */
function computeScoreTable<T>(a: AlignmentItem<T>[], b: AlignmentItem<T>[], bounds: OrderBounds): Uint32Array {
  const width = b.length + 1;
  const best = new Uint32Array((a.length + 1) * width);
  const count = a[0]?.traits.length ?? 0;
  const [left, right] = [packTraits(a, count), packTraits(b, count)];
  for (let i = a.length - 1; i >= 0; i--) {
    const { phase, family } = a[i] as AlignmentItem<T>;
    const [lowest, highest] = bounds.getBounds(phase);
    for (let j = b.length - 1, cell = i * width + j; j >= 0; j--, cell--) {
      const other = b[j] as AlignmentItem<T>;
      let pairScore = 0;
      if (other.family === family && other.phase >= lowest && other.phase <= highest) {
        let similarity = 1;
        for (let trait = 0; trait < count; trait++)
          similarity += 4 * Number(left[i * count + trait] === right[j * count + trait]);
        pairScore = (((best[cell + width + 1] as number) & ~1) + 2 * similarity) | 1;
      }
      best[cell] = Math.max(pairScore, (best[cell + width] as number) & ~1, (best[cell + 1] as number) & ~1);
    }
  }
  return best;
}

function matchBySimilarity<T>(a: AlignmentItem<T>[], b: AlignmentItem<T>[], bounds: OrderBounds): void {
  if (a.length === 0 || b.length === 0) return;
  const best = computeScoreTable(a, b, bounds);
  const getScore = (i: number, j: number): number => best[i * (b.length + 1) + j] as number;
  for (let i = 0, j = 0; i < a.length && j < b.length; ) {
    if (getScore(i, j) & 1) linkItems(a[i++] as AlignmentItem<T>, b[j++] as AlignmentItem<T>);
    else if (getScore(i + 1, j) >= getScore(i, j + 1)) i++;
    else j++;
  }
}

/** Returns true if the gap was too large to align whole. */
function alignGap<T>(gapA: AlignmentItem<T>[], gapB: AlignmentItem<T>[], bounds: OrderBounds): boolean {
  for (const index of [(k: number): number => k, (k: number): number => -1 - k]) {
    for (let k = 0; ; k++) {
      const [x, y] = [gapA.at(index(k)), gapB.at(index(k))];
      if (
        !x ||
        !y ||
        x.partner ||
        y.partner ||
        x.keys[0] === undefined ||
        x.keys[0] !== y.keys[0] ||
        !bounds.isWithinBounds([x.phase, y.phase])
      )
        break;
      linkItems(x, y);
    }
  }
  const [a, b] = [filterUnpaired(gapA), filterUnpaired(gapB)];
  const blocks =
    a.length * b.length > MAX_TABLE_CELLS ? Math.ceil(Math.min(a.length, b.length) / ALIGNMENT_BLOCK_SIZE) : 1;
  const sliceBlock = (items: AlignmentItem<T>[], k: number): AlignmentItem<T>[] =>
    items.slice(Math.floor((k * items.length) / blocks), Math.floor(((k + 1) * items.length) / blocks));
  for (let k = 0; k < blocks; k++) matchBySimilarity(sliceBlock(a, k), sliceBlock(b, k), bounds);
  return blocks > 1;
}

function alignGaps<T>(a: AlignmentItem<T>[], b: AlignmentItem<T>[]): boolean {
  const [restA, restB] = [filterUnpaired(a), filterUnpaired(b)];
  if (restA.length === 0 || restB.length === 0) return false;
  const bounds = new OrderBounds(
    [...findLongestIncreasingSubsequence(filterPaired(a), getItemPhases)].map(getItemPhases),
  );
  const gaps: { items: AlignmentItem<T>[]; from: number; to: number }[] = [];
  for (const item of restA) {
    const [lowest, highest] = bounds.getBounds(item.phase);
    const from = findFirstIndex(restB.length, (index) => (restB[index] as AlignmentItem<T>).phase >= lowest);
    const to = findFirstIndex(restB.length, (index) => (restB[index] as AlignmentItem<T>).phase > highest);
    const gap = gaps.at(-1);
    if (gap && from < gap.to) {
      gap.items.push(item);
      gap.to = to;
    } else if (from < to) gaps.push({ items: [item], from, to });
  }
  return gaps.map(({ items, from, to }) => alignGap(items, restB.slice(from, to), bounds)).includes(true);
}

/** Sets each item's `partner`. Returns true if a gap exceeded `MAX_TABLE_CELLS` and was aligned in blocks. */
export function alignItems<T>(a: AlignmentItem<T>[], b: AlignmentItem<T>[], levels: MatchLevel[]): boolean {
  levels.forEach(({ moves, unique }, level) => {
    removeMovedPairs(a, matchByKey(a, b, level, true, unique), moves);
  });
  const coarse = alignGaps(a, b);
  // The score table preserves order, so concurrent steps that finished in reverse order need a second pass.
  alignGaps(a, b);
  levels.forEach(({ moves }, level) => {
    if (moves === 'keep') matchByKey(a, b, level, false);
  });
  return coarse;
}
