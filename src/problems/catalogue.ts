import { FlightError } from '../common/errors.js';
import { formatSuggestion } from '../common/suggestions.js';

export type Severity = 'error' | 'warning';

interface CatalogueEntry {
  severity: Severity;
  summary: string;
  /** The rule compares multiple events. Other errors would also trigger it, so it is suppressed when there are any. */
  crossEvent?: true;
}

export const PROBLEM_CATALOGUE = {
  'empty-file': { severity: 'error', summary: 'The file holds nothing.' },
  'not-utf8': { severity: 'error', summary: 'The file is not UTF-8 text.' },
  'invalid-json': { severity: 'error', summary: 'The file is not well-formed JSON, or its gzip data is corrupt.' },
  'truncated-file': { severity: 'error', summary: 'The file ends before its JSON does.' },
  'input-too-large': { severity: 'error', summary: 'One value is over 256 MiB, or nesting is over 1,000 levels.' },
  'unknown-document': { severity: 'error', summary: 'The JSON is no session file, records or trace.' },
  'protobuf-file': { severity: 'error', summary: 'The file is OTLP protobuf with malformed data.' },
  'no-model-call': { severity: 'error', summary: 'A trace or a chat document has no request to a model.' },
  'missing-envelope': { severity: 'error', summary: 'A session was saved without its version envelope.' },
  'unsupported-version': { severity: 'error', summary: 'The format, protocol or record schema is of another version.' },
  'missing-field': { severity: 'error', summary: 'A required field is absent.' },
  'wrong-type': { severity: 'error', summary: 'A field holds the wrong type of value.' },
  'invalid-value': { severity: 'error', summary: 'A field holds a value that is not allowed.' },
  'wrong-time-unit': { severity: 'error', summary: 'A time is in seconds or microseconds, not milliseconds.' },
  'unknown-event-type': { severity: 'error', summary: 'An event is of a type that this build does not know.' },
  'duplicate-id': { severity: 'error', summary: 'Two events, or two records, have the same id.' },
  'session-id-mismatch': { severity: 'error', summary: 'An event belongs to another session.' },
  'limit-exceeded': { severity: 'error', summary: 'A record is over one of FLIGHT_LIMITS.' },
  'error-text-in-record': { severity: 'error', summary: "A record holds error text or a provider's failure." },
  'health-mismatch': { severity: 'error', summary: "The recorder's health contradicts itself or the records." },
  'unknown-field': { severity: 'warning', summary: 'A field is not in the schema.' },
  'incomplete-event': { severity: 'warning', summary: 'An event lacks a field that its type is expected to have.' },
  'session-not-ended': { severity: 'warning', summary: 'The session was still recording when it was saved.' },
  'time-goes-backwards': {
    severity: 'warning',
    summary: 'A time is earlier than the one before it.',
    crossEvent: true,
  },
  'totals-mismatch': {
    severity: 'warning',
    summary: 'A total in session-ended differs from the events.',
    crossEvent: true,
  },
  'orphan-event': {
    severity: 'warning',
    summary: 'An event answers a prompt or call that is not in the file.',
    crossEvent: true,
  },
  'ambiguous-pairing': { severity: 'warning', summary: 'An event fits more than one open request.', crossEvent: true },
} satisfies Record<string, CatalogueEntry>;

export type ProblemCode = keyof typeof PROBLEM_CATALOGUE;

export type Rules = Partial<Record<ProblemCode, Severity | 'off'>>;

/** A typo in a rule must not silently turn a check off. */
export function checkRules(rules: Record<string, unknown>): Rules {
  for (const [code, severity] of Object.entries(rules)) {
    if (!Object.hasOwn(PROBLEM_CATALOGUE, code))
      throw new FlightError(
        `"${code}" is not a problem code${formatSuggestion(code, Object.keys(PROBLEM_CATALOGUE)) || '.'}`,
      );
    if (![undefined, 'off', 'warning', 'error'].includes(severity as string))
      throw new FlightError(`expected ${code} to be set to off, warning or error`);
  }
  return rules;
}

export interface Problem {
  code: ProblemCode;
  severity: Severity;
  message: string;
  /** A JSON Pointer to the value, or to the object that lacks a field. */
  pointer: string;
  line: number;
  column: number;
}

export const MAX_LISTED_PROBLEMS = 100;
