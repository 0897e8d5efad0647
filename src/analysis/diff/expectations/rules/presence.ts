import { type ExpectationRule, toVerdict } from '../rule.js';

/** An action that every baseline has must be present, and one that no baseline has must be absent. */
export const presenceRule: ExpectationRule = {
  kinds: ['tool-added', 'tool-removed', 'tool-input', 'tool-order', 'agent', 'error-added'],
  judgeChange({ before, after }, { counts }) {
    if (before?.subject === after?.subject) return undefined;
    return toVerdict((!!before && counts.isMissing(before)) || (!!after && counts.isExtra(after)));
  },
};
