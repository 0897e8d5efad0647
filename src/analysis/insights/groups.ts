// Groups the insights of many runs by kind and tool.
import { addNullable, getOrInsert } from '../../common/collections.js';
import type { Insight } from './finding.js';

/** `cost` and `timeMs` are sums. `message` and `command` are those of the costliest insight. */
export interface InsightGroup extends Pick<Insight, 'kind' | 'tool' | 'message' | 'command'> {
  count: number;
  runCount: number;
  cost: number | null;
  timeMs: number | null;
}

type Impact = Partial<Pick<InsightGroup, 'cost' | 'timeMs'>>;

const compareImpact = (a: Impact, b: Impact): number =>
  (b.cost ?? 0) - (a.cost ?? 0) || (b.timeMs ?? 0) - (a.timeMs ?? 0);

export const getInsightGroupKey = ({ kind, tool }: Pick<Insight, 'kind' | 'tool'>): string =>
  JSON.stringify([kind, tool]);

export class InsightGroups {
  private readonly entries = new Map<string, { group: InsightGroup; sample: Insight; lastRunKey?: string }>();

  /** The insights of one run must be added consecutively. `runKey` identifies that run among all that are added. */
  add(insight: Insight, runKey = String(insight.run)): void {
    const { kind, tool, message, command } = insight;
    const entry = getOrInsert(this.entries, getInsightGroupKey(insight), () => ({
      group: { kind, tool, count: 0, runCount: 0, cost: null, timeMs: null, message, command },
      sample: insight,
    }));
    const { group } = entry;
    group.count++;
    if (entry.lastRunKey !== runKey) group.runCount++;
    entry.lastRunKey = runKey;
    group.cost = addNullable(group.cost, insight.cost);
    group.timeMs = addNullable(group.timeMs, insight.timeMs);
    if (compareImpact(insight, entry.sample) >= 0) return;
    entry.sample = insight;
    Object.assign(group, { message, command });
  }

  /** Sorted by descending `count`, then cost and time. */
  listGroups(): InsightGroup[] {
    return Array.from(this.entries.values(), ({ group }) => group).sort(
      (a, b) => b.count - a.count || compareImpact(a, b),
    );
  }
}
