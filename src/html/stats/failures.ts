// The failure groups of a stats page.
import { getFailureGroupKey } from '../../analysis/failure-groups.js';
import type { Failure } from '../../analysis/failures.js';
import { listRunFailures } from '../../analysis/stats/failure-changes.js';
import type { FileMetrics } from '../../analysis/stats/file-metrics.js';
import type { Stats } from '../../analysis/stats/stats.js';
import { addCount, getOrInsert } from '../../common/collections.js';
import { formatInteger } from '../../common/text-format.js';
import { describeFailure } from '../../render/inspect/failures.js';
import { plainLayout } from '../run/plain.js';
import type { FailureRow } from './data.js';
import type { RunCatalog } from './runs.js';

interface FailureMembers {
  first: Failure;
  count: number;
  /** The request of the first such failure in each run. */
  requests: Map<FileMetrics, number | null>;
}

/** An error's message is recorded text, so a title has it only if the user asked for groups by error. */
export function buildFailureRows(stats: Stats, files: FileMetrics[], catalog: RunCatalog): FailureRow[] {
  const groups = new Map<string, FailureMembers>();
  for (const metrics of files)
    for (const first of listRunFailures(metrics)) {
      const group = getOrInsert(groups, getFailureGroupKey(first), () => ({ first, count: 0, requests: new Map() }));
      group.count++;
      if (!group.requests.has(metrics)) group.requests.set(metrics, first.request);
    }
  const changes = new Map(
    stats.failureChanges?.map((each) => [getFailureGroupKey({ ...each, detail: each.message }), each]),
  );
  const descriptionCounts = new Map<string, number>();
  return [...groups]
    .sort(([, a], [, b]) => b.count - a.count)
    .map(([key, { first, count, requests }]) => {
      const withoutText = { ...first, detail: null };
      const description = describeFailure(plainLayout, stats.by.includes('error') ? first : withoutText, false);
      addCount(descriptionCounts, description);
      const ordinal = descriptionCounts.get(description);
      const title = ordinal === 1 ? description : `${description}, with message ${ordinal}`;
      // If the earlier runs have no error texts, changes are keyed without them.
      const change = changes.get(key) ?? changes.get(getFailureGroupKey(withoutText));
      return {
        title,
        count,
        subset: catalog.addSubset(title, requests.keys(), requests),
        change: change && (change.change === 'new' ? 'new' : `grown from ${formatInteger(change.countBefore)}`),
      };
    });
}
