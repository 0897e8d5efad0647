import { type Action, getFailureKey } from '../actions.js';
import { type ExpectationRule, type JudgeContext, toVerdict } from '../rule.js';

const hasTooManyFailures = ({ step, subject }: Action, { counts, variation }: JudgeContext): boolean =>
  counts.isFarAbove(getFailureKey(subject), variation.getToolVariation(step).failureCountWidth);

const isUnknownWrite = ({ step }: Action, { variation, isRead }: JudgeContext): boolean =>
  !isRead(step) && !variation.getToolVariation(step).isCalled;

/** Whether the run did not recover: it lacks the successful call `action`, which the baselines require. */
function isSuccessMissing(action: Action, { counts, variation, isRead }: JudgeContext): boolean {
  return counts.isMissing(action) && !(isRead(action.step) && variation.getToolVariation(action.step).isOmitted);
}

/** Whether the run skips a read that every baseline makes, although it fails there. */
function isFailingReadMissing(
  { step, exact }: Action,
  { expected, current, variation, isRead }: JudgeContext,
): boolean {
  return (
    isRead(step) &&
    !variation.getToolVariation(step).isOmitted &&
    expected.getCountRange(getFailureKey(exact)).min > 0 &&
    current.getCount(exact) + current.getCount(getFailureKey(exact)) === 0
  );
}

/** A failed call has no effect, so it is allowed unless it replaces a required success or failures are excessive. */
export const failureRule: ExpectationRule = {
  kinds: ['tool-added', 'tool-removed', 'tool-input', 'tool-order', 'tool-failed', 'tool-recovered', 'retry'],
  judgeChange({ difference, before, after }, context) {
    const { kind } = difference;
    if (kind === 'retry') {
      const hasMoreAttempts = Number(difference.after) > Number(difference.before);
      return after && toVerdict(hasMoreAttempts && hasTooManyFailures(after, context));
    }
    if (after?.isAttempt) {
      if (before && !before.isAttempt && isSuccessMissing(before, context))
        return kind === 'tool-failed' ? 'breaking' : undefined;
      return toVerdict(hasTooManyFailures(after, context) || isUnknownWrite(after, context));
    }
    // The call has no result, so it may have had an effect.
    if (kind === 'tool-failed') return after && toVerdict(context.counts.isTooMany(getFailureKey(after.subject)));
    if (!before?.isAttempt) return undefined;
    const isNewWrite = after !== undefined && !context.isRead(after.step) && context.counts.isExtra(after);
    return toVerdict(isNewWrite || isFailingReadMissing(before, context));
  },
};
