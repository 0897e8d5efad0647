import type { ExpectationRule } from '../rule.js';

/** If each baseline generated its own id here, a different id is allowed even if it does not look random. */
export const generatedIdRule: ExpectationRule = {
  kinds: ['tool-input', 'agent', 'error-added'],
  judgeChange({ difference, before, after }, { baseline, current }) {
    if (!before || before.subject !== after?.subject) return undefined;
    const isGenerated =
      baseline.isGeneratedId(before, difference.before) && current.isGeneratedId(after, difference.after);
    return isGenerated ? 'allowed' : undefined;
  },
};
