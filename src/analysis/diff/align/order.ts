// Detects concurrent steps and reordered pairs.
import { findFirstIndex } from '../../../common/collections.js';
import { type AgentRun, filterByKind, isWithin, type Step } from '../../../model/steps.js';

/** The phase of a pair's step on the first side and on the second. */
export type Phases = readonly [number, number];

/** Finds agent runs that overlap without nesting. All their steps count as concurrent. */
function findParallelAgents(steps: Step[]): Set<Step> {
  const parallel = new Set<Step>();
  const running: AgentRun[] = [];
  for (const run of filterByKind(steps, 'agent')) {
    while (running.length > 0 && (running.at(-1)?.endIndex ?? -1) < run.index) running.pop();
    const other = running.at(-1);
    const outlives = other && (run.endIndex ?? -1) > (other.endIndex as number);
    if (other && run.endIndex !== undefined && (outlives || !isWithin(run.parent, other))) parallel.add(other).add(run);
    running.push(run);
  }
  return parallel;
}

/**
 * Assigns a phase number to each step. Steps share a phase if they overlap, directly or transitively. `extendedEnds`
 * overrides some steps' end index with a later one.
 */
export function assignPhases(steps: Step[], extendedEnds?: Map<Step, number>): Map<Step, number> {
  const phases = new Map<Step, number>();
  const parallel = findParallelAgents(steps);
  let phase = 0;
  let busyUntil = -1;
  for (const step of steps) {
    // The calls of one response have no order, even if they were recorded one by one after it.
    if (step.index > busyUntil && !(step.kind === 'tool' && step.request)) phase++;
    phases.set(step, phase);
    busyUntil = Math.max(busyUntil, extendedEnds?.get(step) ?? -1);
    if (step.kind === 'request') busyUntil = Math.max(busyUntil, step.lastIndex);
    else if (step.kind !== 'agent' || parallel.has(step)) busyUntil = Math.max(busyUntil, step.endIndex ?? -1);
  }
  return phases;
}

/** Returns the largest subset of `pairs` that has the same order on both sides. */
export function findLongestIncreasingSubsequence<T>(pairs: T[], phases: (pair: T) => Phases): Set<T> {
  const sorted = pairs
    .map((pair) => ({ pair, at: phases(pair), previous: -1 }))
    .sort((a, b) => a.at[0] - b.at[0] || a.at[1] - b.at[1]);
  const ends: number[] = [];
  sorted.forEach((node, index) => {
    const length = findFirstIndex(ends.length, (k) => (sorted[ends[k] as number]?.at[1] as number) > node.at[1]);
    node.previous = ends[length - 1] ?? -1;
    ends[length] = index;
  });
  const kept = new Set<T>();
  for (let node = sorted[ends.at(-1) ?? -1]; node; node = sorted[node.previous]) kept.add(node.pair);
  return kept;
}

/** Computes the range of second-side phases in which a step keeps its order relative to all `fixed` pairs. */
export class OrderBounds {
  private readonly firsts: number[];
  private readonly prefixMaxima: number[] = [-Infinity];
  private readonly suffixMinima: number[] = [];

  constructor(fixed: Phases[]) {
    const sorted = fixed.toSorted((a, b) => a[0] - b[0]);
    this.firsts = sorted.map(([first]) => first);
    for (const [, second] of sorted) this.prefixMaxima.push(Math.max(this.prefixMaxima.at(-1) as number, second));
    let earliest = Infinity;
    for (const [, second] of sorted.reverse()) {
      earliest = Math.min(earliest, second);
      this.suffixMinima.push(earliest);
    }
    this.suffixMinima.reverse().push(Infinity);
  }

  getBounds(phase: number): [lowest: number, highest: number] {
    const { firsts } = this;
    const from = findFirstIndex(firsts.length, (at) => (firsts[at] as number) >= phase);
    const to = findFirstIndex(firsts.length, (at) => (firsts[at] as number) > phase);
    return [this.prefixMaxima[from] as number, this.suffixMinima[to] as number];
  }

  isWithinBounds([first, second]: Phases): boolean {
    const [lowest, highest] = this.getBounds(first);
    return second >= lowest && second <= highest;
  }
}
