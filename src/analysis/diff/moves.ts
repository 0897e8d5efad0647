// Reports a step whose position changed, with the nearest step that it swapped order with.
import { getOrInsert } from '../../common/collections.js';
import type { Step } from '../../model/steps.js';
import { SwapIndex } from './align/swap-index.js';
import type { ChangeLocation } from './changes.js';
import type { Comparison } from './comparison.js';

/** The returned function takes a paired step of the earlier run, and does nothing if its position is unchanged. */
export function createMoveReporter({ matching, changes }: Comparison): (step: Step, location: ChangeLocation) => void {
  const { moved, merged, before, after, partners } = matching;
  const indexesByKind = new Map<Step['kind'] | undefined, SwapIndex>();
  const findSwappedStep = (step: Step, kind?: Step['kind']): Step | undefined => {
    const isCandidate = (each: Step): boolean =>
      (kind ? each.kind === kind : each.kind !== 'request') && !changes.isOptional(each);
    const index = getOrInsert(indexesByKind, kind, () => new SwapIndex(matching, before.steps.filter(isCandidate)));
    return index.findNearestSwappedStep(step);
  };
  return (step, location) => {
    if (step.kind === 'request') return;
    const together = step.kind === 'tool' ? merged.get(step) : undefined;
    if (!together && !moved.has(step)) return;
    const other = together ?? findSwappedStep(step, step.kind) ?? findSwappedStep(step);
    const name = (other && 'name' in other && other.name) || 'other steps';
    const wasFirst = other !== undefined && matching.compareOrder(step, other) < 0;
    changes.add(location, {
      kind: step.kind === 'tool' ? 'tool-order' : step.kind === 'retrieval' ? 'retrieval' : 'agent',
      subject: step.name,
      path: 'position',
      before: `${other ? (wasFirst ? 'before' : 'after') : 'among'} ${name}`,
      after: `${together ? 'together with' : other ? (wasFirst ? 'after' : 'before') : 'elsewhere among'} ${name}`,
      input: after.content.getContent(partners.get(step) as Step).input,
      other: name,
      group: `${name} ${wasFirst} ${before.getContentKey(step)}`,
    });
  };
}
