import type { SessionEndedEvent } from '../../generated/types.js';
import { joinWithConjunction } from '../../problems/messages.js';

type SessionTotals = Record<'totalEvents' | 'totalTokens' | 'estimatedCost', number>;

/** Floating-point sums depend on the order of addition. */
const TOTALS_TOLERANCE = 1e-6;

/** Compares the totals that session-ended states with the events. One lost event changes several, so they are reported together. */
export function findTotalsMismatch(
  stated: Pick<SessionEndedEvent, keyof SessionTotals>,
  counted: SessionTotals,
): { path: string; message: string } | undefined {
  const fields = (Object.keys(counted) as (keyof SessionTotals)[]).filter(
    (field) => Math.abs((stated[field] ?? counted[field]) - counted[field]) > TOTALS_TOLERANCE,
  );
  if (fields.length === 0) return undefined;
  const roundTotal = (value: unknown): number => Number((value as number).toPrecision(12));
  const expected = joinWithConjunction(
    fields.map((field) => `"${field}" to be ${roundTotal(counted[field])}`),
    'and',
  );
  const found = joinWithConjunction(
    fields.map((field) => String(roundTotal(stated[field]))),
    'and',
  );
  return {
    path: `/${fields[0]}`,
    message: `expected ${expected} from the events, found ${found}; events were lost or edited`,
  };
}
