import { getOrInsert, memoizeByObject } from '../../../../common/collections.js';
import type { ToolCall } from '../../../../model/steps.js';
import { PathSet } from '../../../values/path-set.js';
import type { Action } from '../actions.js';
import { ArgumentSchema, type SchemaViolation } from '../argument-schema.js';
import type { Expectations, Requirement } from '../expectations.js';
import type { ExpectationRule, JudgeContext } from '../rule.js';

interface Violations {
  byPath: Map<string | undefined, SchemaViolation>;
  paths: PathSet;
}

/** The schemas of a scenario: of all calls of a subject, and of each required call. */
const getSchemaCache = memoizeByObject((_: Expectations) => new Map<string | Requirement, ArgumentSchema>());

function getSchema(expected: Expectations, key: string | Requirement): ArgumentSchema {
  return getOrInsert(getSchemaCache(expected), key, () => {
    const samples = expected.baselines.flatMap(({ run, bySubject }, index) =>
      (typeof key === 'string' ? (bySubject.get(key) ?? []) : [key.members[index] as Action]).map(
        ({ value, step }) => ({ value, step, run }),
      ),
    );
    return new ArgumentSchema(samples);
  });
}

/** Calls with varying arguments may be paired wrongly, so a violation is dropped if another pairing has none. */
function listViolations(call: Action, { expected, current, matching, isRead }: JudgeContext): SchemaViolation[] {
  const { subject, step } = call;
  const calls = current.bySubject.get(subject) ?? [];
  const check = (key: string | Requirement, each: Action): SchemaViolation[] =>
    getSchema(expected, key).listViolations({ value: each.value, step: each.step, run: current.run });
  // A read may be added, so only a required read is checked.
  const common = !isRead(step) && expected.findShape(subject) ? check(subject, call) : [];
  const requirement = expected.findRequirement(matching.partners.get(step));
  if (common.length > 0 || requirement?.members[0]?.subject !== subject) return common;
  const violations = check(requirement, call);
  const canSwapWith = (other: Action): boolean => {
    if (other === call || requirement.shape.listViolations(other.leaves).length > 0) return false;
    const otherRequirement = expected.findRequirement(matching.partners.get(other.step));
    return check(requirement, other).length === 0 && (!otherRequirement || check(otherRequirement, call).length === 0);
  };
  return violations.length > 0 && calls.some(canSwapWith) ? [] : violations;
}

/** Caches the violations of each call of the current run, which has one difference for each changed path. */
const getViolationCache = memoizeByObject((_: JudgeContext) => new Map<Action, Violations>());

function getViolations(call: Action, context: JudgeContext): Violations {
  return getOrInsert(getViolationCache(context), call, () => {
    const list = call.step.kind === 'tool' && !call.isAttempt ? listViolations(call, context) : [];
    return { byPath: new Map(list.map((each) => [each.path, each])), paths: new PathSet(list.map(({ path }) => path)) };
  });
}

/** An argument that varies in the baselines must keep its presence, type, magnitude and source, and not be empty. */
export const argumentSchemaRule: ExpectationRule = {
  kinds: ['tool-input', 'tool-added'],
  judgeChange({ difference: { path = '' }, after }, context) {
    const violations = after && getViolations(after, context);
    const violation = violations?.byPath.get(violations.paths.findOverlap(path));
    return violation && { expected: violation.expected };
  },
  // A value that ignores its changed source may equal that of the closest baseline, so the diff does not list it.
  listDifferences({ before, after }, context) {
    if (!before || !after) return [];
    return [...getViolations(after, context).byPath.values()].flatMap(({ path, value, source }) =>
      source && before.leaves.get(path) === after.leaves.get(path)
        ? {
            kind: 'tool-input',
            subject: (after.step as ToolCall).name,
            path,
            before: source.first.value,
            after: value,
            group: `${after.step.index} ${source.key}`,
          }
        : [],
    );
  },
};
