import { findFirstIndex } from '../../common/collections.js';
import type { Alignment } from '../../html/diff/data.js';

/** The rows from `start` up to `end`, of which some have noise and none has another change. */
export interface Fold {
  start: number;
  end: number;
  noisy: number;
}

const CONTEXT_ROWS = 1;
const MIN_FOLDED_ROWS = 2;

/** The rows to list. Each range between changes is collapsed unless it contains one of `pinnedRows`. */
export function foldRows({ rows, changed, noisy }: Alignment, all: boolean, pinnedRows: number[]): (number | Fold)[] {
  const items: (number | Fold)[] = [];
  const countNoisyBefore = (row: number): number =>
    findFirstIndex(noisy.length, (index) => (noisy[index] as number) >= row);
  let row = 0;
  for (const next of all || changed.length === 0 ? [] : [...changed, rows + CONTEXT_ROWS]) {
    const [start, end] = [row === 0 ? 0 : row + CONTEXT_ROWS, next - CONTEXT_ROWS];
    if (end - start >= MIN_FOLDED_ROWS && !pinnedRows.some((each) => each >= start && each < end)) {
      while (row < start) items.push(row++);
      items.push({ start, end, noisy: countNoisyBefore(end) - countNoisyBefore(start) });
      row = end;
    }
    while (row <= next && row < rows) items.push(row++);
  }
  while (row < rows) items.push(row++);
  return items;
}
