import { replaceIndexesWithWildcard } from '../../../values/canonical.js';
import { type ExpectationRule, toVerdict } from '../rule.js';

/**
 * An added read is allowed. A lost read or a changed argument is allowed if the tool varies in that way in any
 * scenario, and is otherwise judged like a write. A count far outside the range is always breaking.
 */
export const readRule: ExpectationRule = {
  kinds: ['tool-added', 'tool-removed', 'tool-input'],
  judgeChange({ difference: { path = '' }, before, after }, { counts, variation, isRead }) {
    const action = after ?? before;
    if (!action || !isRead(action.step)) return undefined;
    const { subject, exact } = action;
    const { isOmitted, argumentPaths, callCountWidth } = variation.getToolVariation(action.step);
    if (!before) return toVerdict(counts.isFarAbove(subject, callCountWidth) || counts.isFarAbove(exact));
    if (!after) return isOmitted ? toVerdict(counts.isFarBelow(subject, callCountWidth)) : undefined;
    const wildcardPath = replaceIndexesWithWildcard(path);
    return argumentPaths.overlaps(wildcardPath) ? 'allowed' : undefined;
  },
};
