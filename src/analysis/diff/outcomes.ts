import type { Request } from '../../model/steps.js';
import type { Difference } from './changes.js';

export function createOutcomeDifference(
  subject: string | null,
  before: [string, string | null],
  after: [string, string | null],
): Difference {
  if (before[0] !== after[0]) return { kind: 'outcome', subject, before: before[0], after: after[0] };
  const path = { finished: 'finish', threw: 'error' }[before[0]] ?? 'reason';
  return { kind: 'outcome', subject, path, before: before[1] ?? undefined, after: after[1] ?? undefined };
}

export function describeRequestFailure({ outcome, reason }: Request): string {
  return outcome === 'threw' ? (reason ?? 'error') : 'the request never finished';
}
