// Compares the number of a run's actions with the range of the baselines. Failed attempts are counted separately.
import { getOrInsert } from '../../../common/collections.js';
import type { Action, ActionIndex } from './actions.js';
import { type CountRange, countMatchingActions, type Expectations } from './expectations.js';
import type { ValueShape } from './shape.js';

/** A count is far outside a range if it is off by more than twice the range's width, and by more than this. */
export const MIN_COUNT_MARGIN = 4;

export const getRangeWidth = ({ min, max }: CountRange): number => max - min;

const computeCountMargin = (width: number): number => Math.max(MIN_COUNT_MARGIN, 2 * width);

/** Each `key` is a key of `ActionIndex.getCount`. */
export class ActionCounts {
  private readonly unmetShapes = new Map<ValueShape, boolean>();
  private readonly variableRepeats = new Map<string, boolean>();

  constructor(
    private readonly expected: Expectations,
    private readonly current: ActionIndex,
  ) {}

  /** Whether the count is far above the range. `pooledWidth` is the widest range of that count in any scenario. */
  isFarAbove(key: string, pooledWidth = 0): boolean {
    const range = this.expected.getCountRange(key);
    return this.current.getCount(key) > range.max + computeCountMargin(Math.max(pooledWidth, getRangeWidth(range)));
  }

  isFarBelow(key: string, pooledWidth = 0): boolean {
    const range = this.expected.getCountRange(key);
    return this.current.getCount(key) < range.min - computeCountMargin(Math.max(pooledWidth, getRangeWidth(range)));
  }

  /** Whether the count is above a constant count, or far above a varying one. */
  isTooMany(key: string): boolean {
    const { min, max } = this.expected.getCountRange(key);
    return min === max ? this.current.getCount(key) > max : this.isFarAbove(key);
  }

  isTooFew(key: string): boolean {
    const { min, max } = this.expected.getCountRange(key);
    return min === max ? this.current.getCount(key) < min : this.isFarBelow(key);
  }

  /** Lists the required shapes that match the action and that the current run has fewer of than every baseline. */
  listUnmetShapes({ subject, leaves }: Action): ValueShape[] {
    const isUnmet = (shape: ValueShape): boolean =>
      getOrInsert(
        this.unmetShapes,
        shape,
        () => countMatchingActions(this.current, subject, shape) < this.expected.getRequiredCount(shape, subject),
      );
    return (this.expected.bySubject.get(subject) ?? [])
      .map(({ shape }) => shape)
      .filter((shape) => shape.listViolations(leaves).length === 0 && isUnmet(shape));
  }

  /** Whether every baseline has an action like this one of a baseline, and the current run lacks it. */
  isMissing(action: Action): boolean {
    return this.listUnmetShapes(action).length > 0 || (this.isTooFew(action.subject) && !this.isOptionalCall(action));
  }

  /** Whether no baseline has this action of the current run, or has it as often. */
  isExtra(action: Action): boolean {
    const { subject, exact, leaves } = action;
    return (
      (this.isTooMany(subject) && !this.isOptionalCall(action)) ||
      !!this.expected.findShape(subject)?.listViolations(leaves).length ||
      this.isFarAbove(exact) ||
      (this.expected.getCountRange(exact).min > 0 && this.isTooMany(exact) && !this.hasVariableRepeats(subject))
    );
  }

  /** Optional calls of one tool may add up to the same count in every baseline by chance. */
  private isOptionalCall({ subject, exact }: Action): boolean {
    const { min, max } = this.expected.getCountRange(exact);
    return (
      min === 0 &&
      this.current.getCount(exact) <= max &&
      this.expected.baselines.filter((each) => each.getCount(exact) > 0).length > 1 &&
      (this.expected.bySubject.get(subject)?.length ?? 0) < this.expected.getCountRange(subject).min
    );
  }

  /** Whether some call of this subject is repeated in one baseline and not in another. */
  private hasVariableRepeats(subject: string): boolean {
    const isVariableRange = ({ min, max }: CountRange): boolean => max > 1 && min < max;
    return getOrInsert(this.variableRepeats, subject, () =>
      this.expected.listActions(subject).some(({ exact }) => isVariableRange(this.expected.getCountRange(exact))),
    );
  }
}
