import type { JsonObject } from '../../common/collections.js';
import { formatSuggestion } from '../../common/suggestions.js';
import { EVENT_TYPES, type SchemaName } from '../../generated/facts.js';
import type { FlightEvent } from '../../generated/types.js';
import { parsePointer } from '../../json/pointer.js';
import type { PendingProblem } from '../../problems/log.js';
import { formatKeyword } from '../../problems/messages.js';
import { getValidator, isFatalProblem, listSchemaProblems } from '../../problems/schema.js';

const KNOWN_TYPES = new Set<unknown>(EVENT_TYPES);
const REQUIRED_BASE_FIELDS = new Set([undefined, 'id', 'sessionId', 'type', 'timestamp']);
export const isValidToken = getValidator('token');

function createUnknownTypeProblem(type: string): PendingProblem {
  const formatMessage = (): string => {
    const fix = formatSuggestion(type, EVENT_TYPES) || '; to read past it, use --rule unknown-event-type=warning';
    return `${formatKeyword(type, 'this')} is not an event type${fix}`;
  };
  return { code: 'unknown-event-type', path: '/type', message: formatMessage };
}

/** Validates an event. Returns a copy without its invalid fields, or undefined if a base field is invalid. */
export function validateEvent(value: unknown, report?: (problem: PendingProblem) => void): FlightEvent | undefined {
  const type = (value as JsonObject | null)?.type;
  // Fast path: most events are valid tokens.
  if (type === 'token' && isValidToken(value)) return value as FlightEvent;
  const known = KNOWN_TYPES.has(type);
  if (!known && typeof type === 'string') report?.(createUnknownTypeProblem(type));
  let event = value as JsonObject | undefined;
  for (const problem of listSchemaProblems(known ? (type as SchemaName) : 'base', value)) {
    report?.(problem);
    if (!event || !isFatalProblem(problem)) continue;
    const [field] = parsePointer(problem.path);
    if (event === value) event = { ...event };
    if (REQUIRED_BASE_FIELDS.has(field)) event = undefined;
    else delete event[field as string];
  }
  return event as FlightEvent | undefined;
}
