import { KNOWN_FIELDS } from '../generated/facts.js';
import type { Omissions } from '../generated/types.js';

export const OMISSION_COUNTERS = KNOWN_FIELDS.record['/omissions'] as (keyof Omissions)[];

export function buildOmissions(getCount: (counter: keyof Omissions) => number): Omissions {
  return Object.fromEntries(OMISSION_COUNTERS.map((counter) => [counter, getCount(counter)])) as unknown as Omissions;
}

export function isTruncated(omissions: Omissions): boolean {
  return OMISSION_COUNTERS.some((counter) => omissions[counter] > 0);
}
