import { countPrecedingUserMessages } from '../../../../model/dialogue.js';
import { type ExpectationRule, toVerdict } from '../rule.js';

/** A write must follow as many user messages as in every baseline, unless that number varies for its tool anywhere. */
export const userMessageRule: ExpectationRule = {
  kinds: ['tool-order'],
  judgeChange({ difference, before, after }, { expected, current, variation, isRead }) {
    if (difference.path !== 'userMessage' || !before || !after) return undefined;
    if (isRead(after.step) || variation.getToolVariation(after.step).crossesUserMessage) return 'allowed';
    const messageCount = countPrecedingUserMessages(after.step, current.run.recording) as number;
    return toVerdict(
      expected
        .listVersions(before.step)
        .every(({ run, step }) => (countPrecedingUserMessages(step, run.recording) ?? Infinity) > messageCount),
    );
  },
};
