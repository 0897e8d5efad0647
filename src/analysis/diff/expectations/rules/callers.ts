import { type ExpectationRule, toVerdict } from '../rule.js';

/** Some baseline must make the call in a conversation with the same system prompt. */
export const callerRule: ExpectationRule = {
  kinds: ['agent'],
  judgeChange({ difference, after }, { expected, current }) {
    if (difference.path !== 'caller' || !after) return undefined;
    const caller = current.run.findCaller(after.step)?.key;
    const isKnownCaller = expected.baselines.some(({ run, bySubject }) =>
      bySubject.get(after.subject)?.some(({ step }) => run.findCaller(step)?.key === caller),
    );
    return toVerdict(!isKnownCaller);
  },
};
