import { groupBy, memoizeByObject } from '../../../../common/collections.js';
import type { Step } from '../../../../model/steps.js';
import { SwapIndex } from '../../align/swap-index.js';
import { type ExpectationRule, type JudgeContext, toVerdict } from '../rule.js';

/** Required steps that `isSwapAllowed` treats alike, so that one test of `sample` covers them all. */
interface StepGroup {
  sample: Step;
  index: SwapIndex;
}

/** `earlier` and `later` are steps of the baseline whose order the run does not keep. */
function isSwapAllowed(earlier: Step, later: Step, { expected, variation, isRead }: JudgeContext): boolean {
  if (isRead(earlier) && isRead(later)) return true;
  // Among steps that come in any order, a few baselines will agree on some pair by chance.
  if (expected.isReordered(earlier) && expected.isReordered(later)) return true;
  const isReordered = (step: Step): boolean => variation.getToolVariation(step).isReordered;
  return isReordered(later) || (isRead(later) && isReordered(earlier));
}

function buildStepGroups({ expected, matching, variation, isRead }: JudgeContext): StepGroup[] {
  const groups = groupBy(
    matching.before.steps.filter((step) => expected.findRequirement(step)),
    (step) => `${isRead(step)} ${expected.isReordered(step)} ${variation.getToolVariation(step).isReordered}`,
  );
  return [...groups.values()].map((steps) => ({ sample: steps[0] as Step, index: new SwapIndex(matching, steps) }));
}

const getStepGroups = memoizeByObject(buildStepGroups);

function isMoveBreaking(step: Step, context: JudgeContext): boolean {
  const { expected, matching } = context;
  if (!expected.findRequirement(step)) return false;
  const hasStableOrder = (other: Step): boolean => expected.hasStableOrder(step, other);
  const merged = step.kind === 'tool' ? matching.merged.get(step) : undefined;
  if (merged) return !isSwapAllowed(merged, step, context) && hasStableOrder(merged);
  return getStepGroups(context).some(
    ({ sample, index }) =>
      (!isSwapAllowed(sample, step, context) && index.findSwappedStep(step, -1, hasStableOrder)) ||
      (!isSwapAllowed(step, sample, context) && index.findSwappedStep(step, 1, hasStableOrder)),
  );
}

/** Reads may swap with each other. A write keeps its position, unless its tool is reordered in some scenario. */
export const orderRule: ExpectationRule = {
  kinds: ['tool-order', 'agent'],
  judgeChange({ difference, before }, context) {
    if (difference.path !== 'position' || !before) return undefined;
    return toVerdict(isMoveBreaking(before.step, context));
  },
};
