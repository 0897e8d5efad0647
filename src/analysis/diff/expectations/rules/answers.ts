import { getRunAnswer } from '../../answers.js';
import { type ExpectationRule, toVerdict } from '../rule.js';

/** A run must end with an answer unless some baseline ends without one. */
export const answerRule: ExpectationRule = {
  kinds: ['answer-missing'],
  judgeChange: (_, { expected }) =>
    toVerdict(expected.baselines.every(({ run }) => getRunAnswer(run).state !== 'missing')),
};
