// Reports calls that now precede a user message, such as a confirmation, that they used to follow.
import { countPrecedingUserMessages } from '../../model/dialogue.js';
import type { ChangeLocation } from './changes.js';
import type { Comparison } from './comparison.js';

/** `locations` must be in run order. One omitted message shifts all later calls, so only the first is reported. */
export function reportUserMessageMoves(
  { matching, changes, acrossProducers }: Comparison,
  locations: ChangeLocation[],
): void {
  // Producers differ in which tool results they store as user messages.
  if (acrossProducers || matching.before.chosen) return;
  let reportedShift = 0;
  for (const location of locations) {
    const { before, after } = location;
    if (before?.kind !== 'tool' || !after || matching.moved.has(before)) continue;
    const beforeCount = countPrecedingUserMessages(before, matching.before.recording);
    const afterCount = countPrecedingUserMessages(after, matching.after.recording);
    if (beforeCount === undefined || afterCount === undefined) continue;
    reportedShift = Math.min(reportedShift, Math.max(0, beforeCount - afterCount));
    if (beforeCount - afterCount <= reportedShift) continue;
    const change = changes.add(location, {
      kind: 'tool-order',
      subject: before.name,
      path: 'userMessage',
      before: `after user message ${beforeCount}`,
      after: `before user message ${afterCount + 1}`,
    });
    if (change?.severity === 'breaking') reportedShift = beforeCount - afterCount;
  }
}
