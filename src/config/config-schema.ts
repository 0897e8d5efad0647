// Validates a config against its schema, and formats the first error with a suggested fix.

import type { ErrorObject } from 'ajv';
import type { JsonObject } from '../common/collections.js';
import { formatSuggestion } from '../common/suggestions.js';
import { KNOWN_FIELDS } from '../generated/facts.js';
import { VALIDATOR_LOADERS } from '../generated/validators.js';
import { parsePointer } from '../json/pointer.js';
import { formatInvalidValue, formatKeyword, formatWrongType, joinWithConjunction } from '../problems/messages.js';
import { UNKNOWN_FIELD } from '../problems/schema.js';

function formatUnknownSetting(field: string, parent: string): string {
  const fields = KNOWN_FIELDS.config;
  // A scenario's settings have the same shape as the top-level ones.
  const path = parent.replace(/^\/scenarios\/[^/]*/, '').replace(/\/\d+/g, '/*');
  const known = path === '' && parent !== '' ? ['diff', 'expect'] : (fields[path] ?? []);
  const expectedParent = Object.keys(fields).find((each) => fields[each]?.includes(field));
  const fix =
    formatSuggestion(field, known) ||
    (expectedParent === undefined
      ? `; expected ${joinWithConjunction(known.filter((name) => name !== '$schema'))}`
      : `; move it ${expectedParent === '' ? 'to the top level' : `into "${parsePointer(expectedParent).findLast((key) => key !== '*')}"`}`);
  return `${formatKeyword(field, 'this')} is not a setting here${fix}`;
}

function formatInvalidSetting(error: ErrorObject, keys: string[], value: unknown): string {
  const [last, parent] = keys.toReversed();
  const field =
    last === undefined ? 'the config' : /^\d+$/.test(last) ? `each of "${parent}"` : formatKeyword(last, 'this');
  if (error.keyword === 'required') return `expected a field "${error.params.missingProperty}", found none; add it`;
  if (error.keyword === 'minLength') return `expected ${field} to hold some text, found none; remove it`;
  if (error.keyword !== 'type') return formatInvalidValue(field, error, value, true);
  const fix =
    error.params.type === 'array'
      ? '; put it in [ ]'
      : last === 'times' && typeof value === 'number'
        ? `; write { "min": ${value}, "max": ${value} }`
        : '';
  return formatWrongType(field, error, value) + fix;
}

export function findConfigSchemaError(
  config: unknown,
  schemaName: 'config' | 'options' = 'config',
): { keys: string[]; message: string } | undefined {
  const validate = VALIDATOR_LOADERS[schemaName]();
  if (validate(config)) return undefined;
  const errors: ErrorObject[] = validate.errors;
  // A misspelt field also causes a missing-field error, so the unknown-field error takes precedence.
  const error = errors.find(({ keyword }) => keyword === UNKNOWN_FIELD) ?? (errors[0] as ErrorObject);
  const keys = parsePointer(error.instancePath);
  const field: string | undefined = error.params.unevaluatedProperty;
  if (field !== undefined) return { keys: [...keys, field], message: formatUnknownSetting(field, error.instancePath) };
  const value = keys.reduce((parent, key) => (parent as JsonObject)[key], config);
  return { keys, message: formatInvalidSetting(error, keys, value) };
}
