import { sumValues } from '../../common/collections.js';
import { formatInteger } from '../../common/text-format.js';
import type { RecorderHealth } from '../../generated/types.js';
import type { ProblemLog } from '../../problems/log.js';

/** Counts computed from the file's records, keyed by the health counters that must be at least as high. */
export type RecordCounts = Pick<RecorderHealth, 'retained' | 'active' | 'truncatedRecords'>;

const COUNTER_LABELS = { retained: 'records', active: 'running records', truncatedRecords: 'truncated records' };

export function checkHealth(health: RecorderHealth, held: RecordCounts, pointer: string, problems: ProblemLog): void {
  const reportMismatch = (field: keyof RecorderHealth, expected: string): void => {
    const message = `expected "${field}" to be ${expected}, found ${formatInteger(health[field] as number)}`;
    problems.report({ code: 'health-mismatch', path: `${pointer}/${field}`, message });
  };
  // Health counters cover the recorder's lifetime and a snapshot may be filtered, so only a count that is too low is
  // wrong.
  const low = (Object.keys(COUNTER_LABELS) as (keyof RecordCounts)[]).filter((field) => health[field] < held[field]);
  for (const field of low)
    reportMismatch(field, `at least ${formatInteger(held[field])} (the ${COUNTER_LABELS[field]} in this file)`);

  const sums = [['completed', 'active'] as const, ['retained', 'evicted'] as const];
  const broken = sums.find(
    ([a, b]) => health[a] + health[b] !== health.captured && !low.some((each) => each === a || each === b),
  );
  if (broken)
    reportMismatch('captured', `${formatInteger(health[broken[0]] + health[broken[1]])} (${broken.join(' + ')})`);

  const byReason: Record<string, unknown> = health.correlationMissesByReason;
  const misses = sumValues(Object.values(byReason).filter((count) => typeof count === 'number'));
  if (misses !== health.correlationMisses)
    reportMismatch('correlationMisses', `${formatInteger(misses)} (the sum of its reasons)`);
}
