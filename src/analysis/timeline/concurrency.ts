// Finds the entries whose agent cannot be inferred from their indentation.
import { addCount } from '../../common/collections.js';
import type { Step } from '../../model/steps.js';
import type { PlannedEntry } from './plan.js';

/**
 * Sets `concurrent` on each entry of `plan` that occurs while an agent other than its own, or an ancestor of its own, is
 * running. An agent runs until its last entry or that of a descendant, since its end may not be recorded.
 */
export function markConcurrentEntries(plan: PlannedEntry[]): void {
  const ranges = new Map<Step | undefined, { first: number; last: number; depth: number }>();
  for (const [index, { step }] of plan.entries()) {
    const agent = step.kind === 'agent' ? step : step.agent;
    const range = ranges.get(agent);
    if (range) range.last = index;
    else if (agent) ranges.set(agent, { first: index, last: index, depth: (ranges.get(agent.agent)?.depth ?? 0) + 1 });
  }
  const countChanges = new Map<number, number>();
  for (const [agent, { first, last }] of [...ranges].reverse()) {
    const parentRange = ranges.get(agent?.agent);
    if (parentRange) parentRange.last = Math.max(parentRange.last, last);
    addCount(countChanges, first);
    addCount(countChanges, last + 1, -1);
  }
  let runningCount = 0;
  for (const [index, entry] of plan.entries()) {
    runningCount += countChanges.get(index) ?? 0;
    // An agent's own entries already show its name.
    if (entry.type !== 'agent' && runningCount > (ranges.get(entry.step.agent)?.depth ?? Infinity))
      entry.concurrent = true;
  }
}
