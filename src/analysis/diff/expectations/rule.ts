// The interface of an expectation rule, which decides whether one kind of change contradicts a scenario's baselines.
import type { Step } from '../../../model/steps.js';
import type { Matching } from '../align/matching.js';
import type { ChangeLocation, Difference, Verdict } from '../changes.js';
import type { ChangeKind } from '../kinds.js';
import type { Action, ActionIndex } from './actions.js';
import type { ActionCounts } from './counts.js';
import type { Expectations } from './expectations.js';
import type { SuiteVariation } from './variation.js';

/** The state of one comparison of a run with the closest of two or more baselines. */
export interface JudgeContext {
  expected: Expectations;
  matching: Matching;
  /** The actions of the closest baseline, and of the run. */
  baseline: ActionIndex;
  current: ActionIndex;
  counts: ActionCounts;
  /** How each tool varies among the baselines of every scenario. */
  variation: SuiteVariation;
  /** Whether `step` is a call of a tool that `getToolAccess` classifies as a read. */
  isRead(step: Step): boolean;
}

export interface JudgedChange {
  difference: Difference;
  location: ChangeLocation;
  /** The actions at `location`. Undefined for a request, and on a side that has no step there. */
  before?: Action;
  after?: Action;
}

export interface ExpectationRule {
  /** The kinds that `judgeChange` is called for. A rule may also make a non-breaking kind breaking. */
  kinds: ChangeKind[];
  judgeChange(change: JudgedChange, context: JudgeContext): Verdict;
  /** Lists the differences from the baselines as a whole that a comparison with the closest one does not show. */
  listDifferences?(actions: Pick<JudgedChange, 'before' | 'after'>, context: JudgeContext): Difference[];
}

export const toVerdict = (isBreaking: boolean): Verdict => (isBreaking ? 'breaking' : 'allowed');
