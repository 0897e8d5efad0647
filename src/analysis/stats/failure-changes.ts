// Finds the failure groups that are new in the later runs, or more frequent than in the earlier ones.
import { addCount } from '../../common/collections.js';
import { type FailureGroup, FailureGroups, getFailureGroupKey } from '../failure-groups.js';
import type { Failure } from '../failures.js';
import type { FileMetrics } from './file-metrics.js';

export interface FailureChange extends FailureGroup {
  change: 'new' | 'grown';
  /** The number of its failures in the earlier runs. */
  countBefore: number;
}

/** The runs of one side, and their number, which differs from the length of `files` for records. */
interface FailureSide {
  files: FileMetrics[];
  runCount: number;
}

export function listRunFailures({ standaloneFailures, requests }: FileMetrics): Failure[] {
  return [...requests.flatMap(({ failures = [] }) => failures), ...standaloneFailures].flatMap(
    ({ failure }) => failure ?? [],
  );
}

/**
 * A group has grown if it has at least one failure more than its earlier rate per run predicts, so more traffic alone is
 * no growth. Sorted by that excess, largest first.
 */
export function listFailureChanges(earlier: FailureSide, later: FailureSide): FailureChange[] {
  // If a side has no error texts, comparing them would make every group new.
  const hasTexts = [earlier, later].every(({ files }) => files.some(({ capabilities }) => capabilities.content));
  const earlierCounts = new Map<string, number>();
  for (const failure of earlier.files.flatMap(listRunFailures))
    addCount(earlierCounts, getFailureGroupKey(hasTexts ? failure : { ...failure, detail: null }));
  const groups = new FailureGroups();
  for (const metrics of later.files)
    for (const failure of listRunFailures(metrics))
      groups.add(hasTexts ? failure : { ...failure, detail: null }, metrics.file);
  const computeExcess = ({ count, countBefore }: FailureChange): number =>
    count - (countBefore && (countBefore * later.runCount) / earlier.runCount);
  return groups
    .listGroups()
    .map((group): FailureChange => {
      const countBefore = earlierCounts.get(getFailureGroupKey({ ...group, detail: group.message })) ?? 0;
      return { change: countBefore === 0 ? 'new' : 'grown', countBefore, ...group };
    })
    .filter((change) => computeExcess(change) >= 1)
    .sort((a, b) => computeExcess(b) - computeExcess(a));
}
