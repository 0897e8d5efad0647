import type { Request } from '../../../../model/steps.js';
import { findUnusualEnding } from '../actions.js';
import { type ExpectationRule, toVerdict } from '../rule.js';

/** Requests may fail or stop early about as often as they do in the baselines. */
export const endingRule: ExpectationRule = {
  kinds: ['outcome', 'error-added'],
  judgeChange({ location: { before, after } }, { matching, counts }) {
    if ((before ?? after)?.kind !== 'request') return undefined;
    const beforeEnding = before && findUnusualEnding(before as Request, matching.before);
    const afterEnding = after && findUnusualEnding(after as Request, matching.after);
    return toVerdict(
      afterEnding ? counts.isTooMany(afterEnding) : beforeEnding !== undefined && counts.isTooFew(beforeEnding),
    );
  },
};
