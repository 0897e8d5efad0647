// Decides whether a change contradicts a scenario's baselines, by applying the expectation rules in order.

import { getOrInsert } from '../../../common/collections.js';
import type { Step } from '../../../model/steps.js';
import type { Matching } from '../align/matching.js';
import type { ChangeJudge, ChangeLocation } from '../changes.js';
import type { Gate } from '../options.js';
import { getToolAccess } from '../tool-access.js';
import { ActionIndex } from './actions.js';
import { ActionCounts } from './counts.js';
import type { Expectations } from './expectations.js';
import type { ExpectationRule, JudgeContext } from './rule.js';
import { answerRule } from './rules/answers.js';
import { argumentSchemaRule } from './rules/argument-schemas.js';
import { argumentRule } from './rules/arguments.js';
import { callerRule } from './rules/callers.js';
import { endingRule } from './rules/endings.js';
import { failureRule } from './rules/failures.js';
import { generatedIdRule } from './rules/generated-ids.js';
import { orderRule } from './rules/order.js';
import { presenceRule } from './rules/presence.js';
import { readRule } from './rules/reads.js';
import { renameRule } from './rules/renames.js';
import { userMessageRule } from './rules/user-messages.js';
import type { SuiteVariation } from './variation.js';

/** The first verdict applies. If no rule gives one, the change has the default severity of its kind. */
const RULES: ExpectationRule[] = [
  renameRule,
  endingRule,
  answerRule,
  failureRule,
  generatedIdRule,
  argumentSchemaRule,
  readRule,
  presenceRule,
  callerRule,
  orderRule,
  userMessageRule,
  argumentRule,
];

/** `matching.before` must be one of the baselines of `expected`. */
export function createChangeJudge(
  expected: Expectations,
  variation: SuiteVariation,
  matching: Matching,
  { tools }: Gate,
): ChangeJudge {
  const current = new ActionIndex(matching.after);
  const runs = [...expected.baselines, current].map(({ run }) => run);
  const reads = new Map<Step, boolean>();
  const context: JudgeContext = {
    expected,
    matching,
    baseline: expected.getBaselineActions(matching.before),
    current,
    counts: new ActionCounts(expected, current),
    variation,
    isRead: (step) =>
      step.kind === 'tool' && getOrInsert(reads, step, () => getToolAccess(step, tools, runs) === 'read'),
  };
  const findActions = ({ before, after }: ChangeLocation) => ({
    before: context.baseline.byStep.get(before),
    after: current.byStep.get(after),
  });
  return {
    judgeChange(difference, location) {
      const change = { difference, location, ...findActions(location) };
      for (const { kinds, judgeChange } of RULES) {
        const verdict = kinds.includes(difference.kind) && judgeChange(change, context);
        if (verdict) return verdict;
      }
      return undefined;
    },
    listDifferences: (location) =>
      RULES.flatMap((rule) => rule.listDifferences?.(findActions(location), context) ?? []),
  };
}
