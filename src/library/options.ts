// Validates the options of library functions, since JavaScript callers have no compiler to do so.
import { ENTRY_TYPES } from '../analysis/timeline/types.js';
import { isObject } from '../common/collections.js';
import { FlightError } from '../common/errors.js';
import { formatSuggestion } from '../common/suggestions.js';
import { findConfigSchemaError } from '../config/config-schema.js';
import { joinWithConjunction } from '../problems/messages.js';

export const LOAD_OPTIONS = ['rules'];
export const SUMMARY_OPTIONS = [...LOAD_OPTIONS, 'showSecrets', 'labelFrom', 'where', 'session', 'prices'];
export const CHECK_OPTIONS = [...LOAD_OPTIONS, 'showSecrets', 'labelFrom', 'config'];
export const RECORDING_OPTIONS = ['record', 'label', 'upstreams', 'config'];
export const DIFF_OPTIONS = [
  ...CHECK_OPTIONS,
  'prices',
  'failOn',
  'ignore',
  'optional',
  'unordered',
  'budgets',
  'requests',
];
export const TIMELINE_OPTIONS = [
  ...LOAD_OPTIONS,
  'showSecrets',
  'session',
  'types',
  'tools',
  'failed',
  'grep',
  'context',
  'since',
  'until',
  'unfoldTokens',
];

function requireKnownName(name: string, knownNames: readonly string[], description: string): void {
  if (knownNames.includes(name)) return;
  const hint = formatSuggestion(name, knownNames) || `; expected ${joinWithConjunction([...knownNames])}`;
  throw new FlightError(`"${name}" is not ${description}${hint}`);
}

/** Returns `options`. Throws a FlightError for a name outside `allowedNames`, or a value that the schema rejects. */
export function validateOptions<T extends object>(options: T, allowedNames: string[]): T {
  if (!isObject(options)) throw new FlightError('expected "options" to be an object');
  for (const name of Object.keys(options)) requireKnownName(name, allowedNames, 'an option of this function');
  const error = findConfigSchemaError(options, 'options');
  if (error) throw new FlightError(`invalid option: ${error.message}`);
  if (options.config === true) throw new FlightError('invalid option: expected "config" to be a path or false');
  for (const type of (options.types ?? []) as string[]) requireKnownName(type, ENTRY_TYPES, 'a value of "types"');
  return options;
}
