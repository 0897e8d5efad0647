import { type ExpectationRule, toVerdict } from '../rule.js';

/** A rename loses one tool and adds another, which is allowed only for two reads of which the first may be omitted. */
export const renameRule: ExpectationRule = {
  kinds: ['tool-renamed'],
  judgeChange({ difference, location: { after: call } }, { variation, isRead }) {
    if (call?.kind !== 'tool') return undefined;
    const before = { ...call, name: String(difference.before) };
    const after = { ...call, name: String(difference.after) };
    return toVerdict(!(isRead(before) && isRead(after) && variation.getToolVariation(before).isOmitted));
  },
};
