// Finds the steps whose order relative to a step differs between two runs, in logarithmic time for each result.
import { findFirstIndex } from '../../../common/collections.js';
import type { Step } from '../../../model/steps.js';

/** -1 selects steps that precede a step in the first run, and 1 those that follow it. */
export type Direction = -1 | 1;

interface StepPairs {
  partners: Map<Step, Step>;
  compareOrder(a: Step, b: Step): number;
}

/** A segment tree of minima, in which node `n` has the children `2n` and `2n + 1`. */
class MinimumTree {
  private readonly leafCount: number;
  private readonly minima: number[];

  constructor(values: number[]) {
    this.leafCount = 2 ** Math.ceil(Math.log2(values.length + 1));
    this.minima = new Array(2 * this.leafCount).fill(Infinity);
    for (const [index, value] of values.entries())
      for (let node = this.leafCount + index; node > 0 && value < (this.minima[node] as number); node >>= 1)
        this.minima[node] = value;
  }

  /** Returns the first index from `start` whose value is less than `limit`, or -1. */
  findFirstBelow(start: number, limit: number, node = 1, low = 0, high = this.leafCount): number {
    if (high <= start || (this.minima[node] as number) >= limit) return -1;
    if (high - low === 1) return low;
    const middle = (low + high) / 2;
    const index = this.findFirstBelow(start, limit, 2 * node, low, middle);
    return index >= 0 ? index : this.findFirstBelow(start, limit, 2 * node + 1, middle, high);
  }
}

export class SwapIndex {
  private readonly views = new Map<Direction, { steps: Step[]; tree: MinimumTree }>();

  /** `candidates` are steps of the first run, in order. Those without a partner are skipped. */
  constructor(
    private readonly pairs: StepPairs,
    candidates: Step[],
  ) {
    const paired = candidates.filter((step) => pairs.partners.has(step));
    for (const direction of [-1, 1] as const) {
      const steps = direction === 1 ? paired : paired.toReversed();
      const tree = new MinimumTree(steps.map((step) => direction * (pairs.partners.get(step) as Step).index));
      this.views.set(direction, { steps, tree });
    }
  }

  /** Returns the nearest candidate in `direction` that swapped order with `step` and satisfies `predicate`. */
  findSwappedStep(
    step: Step,
    direction: Direction,
    predicate: (other: Step) => boolean = () => true,
  ): Step | undefined {
    const { pairs } = this;
    const { steps, tree } = this.views.get(direction) as { steps: Step[]; tree: MinimumTree };
    const partner = pairs.partners.get(step) as Step;
    const limit = direction * partner.index;
    // Inverted indexes are necessary for a swap but not sufficient, since concurrent steps have no order.
    const start = findFirstIndex(steps.length, (k) => direction * ((steps[k] as Step).index - step.index) > 0);
    for (let k = tree.findFirstBelow(start, limit); k >= 0; k = tree.findFirstBelow(k + 1, limit)) {
      const other = steps[k] as Step;
      const isSwapped =
        pairs.compareOrder(step, other) * pairs.compareOrder(partner, pairs.partners.get(other) as Step) < 0;
      if (isSwapped && predicate(other)) return other;
    }
    return undefined;
  }

  findNearestSwappedStep(step: Step): Step | undefined {
    const [earlier, later] = [this.findSwappedStep(step, -1), this.findSwappedStep(step, 1)];
    return earlier && (!later || step.index - earlier.index <= later.index - step.index) ? earlier : later;
  }
}
