import { isObject } from '../../common/collections.js';
import type { FlightRecord } from '../../generated/types.js';
import type { PendingProblem } from '../../problems/log.js';
import { isFatalProblem, listSchemaProblems } from '../../problems/schema.js';

/** Validates `value`, and returns it if it has the shape of a record. */
export function validateRecord(value: unknown, report?: (problem: PendingProblem) => void): FlightRecord | undefined {
  const problems = listSchemaProblems('record', value);
  if (problems.length === 0) return value as FlightRecord;
  const newer = problems.find(({ code }) => code === 'unsupported-version');
  for (const problem of newer ? [newer] : problems) report?.(problem);
  return problems.some(isFatalProblem) ? undefined : (value as FlightRecord);
}

export function isRecordLike(value: unknown): boolean {
  if (!isObject(value)) return false;
  const typical = ['request', 'outcome', 'omissions', 'attempt'].filter((field) => field in value).length;
  return (
    typical >= 2 ||
    (typeof value.schemaVersion === 'number' &&
      (typical > 0 || 'sessionId' in value || (value.schemaVersion > 1 && 'id' in value)))
  );
}
