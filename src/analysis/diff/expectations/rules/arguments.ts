import { type ExpectationRule, toVerdict } from '../rule.js';
import type { ValueShape } from '../shape.js';

/** An argument that is constant in the baselines must keep its value, and an id or a secret its provenance. */
export const argumentRule: ExpectationRule = {
  kinds: ['tool-input', 'agent', 'error-added'],
  judgeChange({ difference: { path = '' }, before, after }, { expected, counts }) {
    if (!before || !after) return undefined;
    const hasViolationAtPath = (shape: ValueShape): boolean => shape.isViolatedAt(after.leaves, path);
    const commonShape = expected.findShape(after.subject);
    if ((commonShape && hasViolationAtPath(commonShape)) || counts.listUnmetShapes(before).some(hasViolationAtPath))
      return 'breaking';
    if (!before.leaves.has(path) || before.leaves.get(path) !== after.leaves.get(path)) return 'allowed';
    // The normalized hashes are equal, so this is an id with different provenance, or a different secret.
    const requirement =
      expected.findRequirement(before.step) ??
      expected.bySubject
        .get(before.subject)
        ?.find(({ members }) => members.some(({ exact }) => exact === before.exact));
    return toVerdict(requirement !== undefined && !requirement.varyingOrigins.overlaps(path));
  },
};
