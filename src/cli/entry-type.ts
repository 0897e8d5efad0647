import { ENTRY_TYPE_BY_STEP_KIND, type EntryType } from '../analysis/timeline/types.js';
import { getEventPlan, isKnownType } from '../formats/session/event-table.js';

/** Maps an event type to its timeline entry type, so that --type also accepts event types. */
export function findEntryType(eventType: string): EntryType | undefined {
  if (!isKnownType(eventType)) return undefined;
  const { step, part } = getEventPlan(eventType);
  if (step === 'request') return ({ start: 'prompt', middle: 'token', end: 'response' } as const)[part];
  return step === null ? undefined : ENTRY_TYPE_BY_STEP_KIND[step];
}
