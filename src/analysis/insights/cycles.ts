/** The items from `start` up to `end` repeat the first `period` of them. */
export interface Cycle {
  start: number;
  end: number;
  period: number;
}

export const MAX_CYCLE_PERIOD = 8;

/**
 * Finds non-overlapping ranges that repeat at least `getMinRepetitions(period)` times. The shortest period takes
 * precedence.
 */
export function findCycles(
  keys: number[],
  getMinRepetitions: (period: number) => number,
  maxPeriod = MAX_CYCLE_PERIOD,
): Cycle[] {
  const cycles: Cycle[] = [];
  if (new Set(keys).size === keys.length) return cycles;
  const taken = new Uint8Array(keys.length);
  for (let period = 1; period <= maxPeriod; period++) {
    let start = 0;
    for (let index = 0; index <= keys.length; index++) {
      const free = index < keys.length && !taken[index];
      if (free && (index - start < period || keys[index] === keys[index - period])) continue;
      const found = index - start >= period * getMinRepetitions(period);
      if (found) {
        cycles.push({ start, end: index, period });
        taken.fill(1, start, index);
      }
      start = !free ? index + 1 : found ? index : index - period + 1;
    }
  }
  return cycles;
}
