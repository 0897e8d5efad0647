// Runs the validators that Ajv generated, and converts their errors to problems, one for each cause.
import type { ErrorObject } from 'ajv';
import { getOrInsert, groupBy, isObject, type JsonObject } from '../common/collections.js';
import { findNearestName, formatSuggestion } from '../common/suggestions.js';
import { KNOWN_FIELDS, type SchemaName } from '../generated/facts.js';
import { VALIDATOR_LOADERS } from '../generated/validators.js';
import { appendPointerKey, parsePointer } from '../json/pointer.js';
import type { PendingProblem } from './log.js';
import {
  formatInvalidValue,
  formatKeyword,
  formatLimitExceeded,
  formatWrongType,
  isKeyword,
  PROBLEM_ERROR_TEXT,
} from './messages.js';

const LIMIT_KEYWORDS = new Set(['maxItems', 'maxLength', 'maxProperties']);
/** Errors of these keywords only repeat an error of their subschema. */
const WRAPPER_KEYWORDS = new Set(['if', 'propertyNames']);
export const UNKNOWN_FIELD = 'unevaluatedProperties';
const ERROR_PATH = '/outcome/error';
const FINISH_PATH = '/outcome/finish';
const ITEM_NAMES: Partial<Record<SchemaName, string>> = {
  record: 'a record',
  span: 'each of "spans"',
  resource: 'each of "resourceSpans"',
  trace: 'an export request',
  jaeger: 'a Jaeger trace',
  chat: 'a conversation',
  prices: 'the list',
};

function resolvePointer(root: unknown, pointer: string): unknown {
  return parsePointer(pointer).reduce((value, key) => (value as JsonObject)[key], root);
}

function formatFieldName(path: string, schema: SchemaName): string {
  const [last, parent] = parsePointer(path).reverse();
  if (last === undefined) return ITEM_NAMES[schema] ?? 'an event';
  return /^\d+$/.test(last) && parent ? `each of "${parent}"` : formatKeyword(last, 'a field');
}

function findErrorTextPath({ instancePath, keyword }: ErrorObject, value: unknown): string | undefined {
  if (instancePath === ERROR_PATH && (keyword === UNKNOWN_FIELD || typeof value === 'string')) return ERROR_PATH;
  return keyword === 'not' || keyword === 'false schema' ? FINISH_PATH : undefined;
}

/** Returns the error in `unknown` whose field name is a likely typo for the `missing` field. */
function findMisspelledField(missing: ErrorObject, unknown: ErrorObject[]): ErrorObject | undefined {
  return unknown.find((each) => findNearestName(each.params.unevaluatedProperty, [missing.params.missingProperty]));
}

const isRequirement = (error: ErrorObject): boolean => !error.schemaPath.endsWith('/allOf/0/required');

function createMissingFieldProblem(
  schema: SchemaName,
  error: ErrorObject,
  typo: ErrorObject | undefined,
): PendingProblem {
  const field = error.params.missingProperty as string;
  const path = error.instancePath;
  if (isRequirement(error)) {
    const found = typo ? `${formatKeyword(typo.params.unevaluatedProperty, 'a like name')}; rename it` : 'none';
    return { code: 'missing-field', path, message: () => `expected a field "${field}", found ${found}` };
  }
  const formatMessage = (): string =>
    `expected "${field}" in this ${schema} event, found none; its value counts as unknown`;
  return { code: 'incomplete-event', path, message: formatMessage, deduplicationKey: `incomplete ${schema} ${field}` };
}

function createUnknownFieldProblem(schema: SchemaName, { instancePath, params }: ErrorObject): PendingProblem {
  const field = params.unevaluatedProperty as string;
  const formatMessage = (): string => {
    const known = KNOWN_FIELDS[schema][instancePath.replace(/\/\d+/g, '/*')] ?? [];
    return `${isKeyword(field) ? `"${field}"` : 'this'} is not a known field here${formatSuggestion(field, known)}`;
  };
  return {
    code: 'unknown-field',
    path: appendPointerKey(instancePath, field),
    message: formatMessage,
    deduplicationKey: `unknown ${field}`,
  };
}

function createInvalidValueProblem(schema: SchemaName, error: ErrorObject, value: unknown): PendingProblem {
  const path = error.instancePath;
  const getFieldName = (): string => formatFieldName(path, schema);
  if (error.keyword === 'type')
    return { code: 'wrong-type', path, message: () => formatWrongType(getFieldName(), error, value) };
  if (error.keyword === 'const') {
    const found = typeof value === 'string' ? formatKeyword(value, 'another') : String(value);
    const expected = JSON.stringify(error.params.allowedValue);
    const fix = Number(value) === Number(error.params.allowedValue) ? `write ${expected}` : 'this needs a newer flight';
    const formatMessage = (): string => `expected ${getFieldName()} to be ${expected}, found ${found}; ${fix}`;
    return { code: 'unsupported-version', path, message: formatMessage, deduplicationKey: `version ${path} ${found}` };
  }
  if (LIMIT_KEYWORDS.has(error.keyword) || (error.keyword === 'maximum' && path.endsWith('/parameterNodes'))) {
    return { code: 'limit-exceeded', path, message: () => formatLimitExceeded(getFieldName(), error, value) };
  }
  return {
    code: 'invalid-value',
    path,
    message: () => formatInvalidValue(getFieldName(), error, value, !path.startsWith(ERROR_PATH)),
  };
}

function convertSchemaErrors(schema: SchemaName, root: unknown, errors: ErrorObject[]): PendingProblem[] {
  const problems = new Map<string | ErrorObject, PendingProblem>();
  const unknown = errors.filter(({ keyword }) => keyword === UNKNOWN_FIELD);
  const unknownByObject = groupBy(unknown, ({ instancePath }) => instancePath);
  const renamed = new Set<ErrorObject>();
  for (const error of errors) {
    if (WRAPPER_KEYWORDS.has(error.keyword)) continue;
    const value = resolvePointer(root, error.instancePath);
    const path = schema === 'record' ? findErrorTextPath(error, value) : undefined;
    if (path) {
      const formatMessage = (): string => (path === ERROR_PATH ? PROBLEM_ERROR_TEXT.error : PROBLEM_ERROR_TEXT.finish);
      problems.set(path, { code: 'error-text-in-record', path, message: formatMessage });
    } else if (error.keyword === 'required') {
      const typo = findMisspelledField(error, unknownByObject.get(error.instancePath) ?? []);
      if (typo && isRequirement(error)) renamed.add(typo);
      if (!typo || isRequirement(error)) problems.set(error, createMissingFieldProblem(schema, error, typo));
    } else if (error.keyword === UNKNOWN_FIELD) problems.set(error, createUnknownFieldProblem(schema, error));
    else {
      // Only a value's first error is kept, except that a newer version wins over a wrong type.
      const key = error.propertyName === undefined ? error.instancePath : error;
      const newer = error.keyword === 'const' && Number(value) > 1;
      if (newer || !problems.has(key)) problems.set(key, createInvalidValueProblem(schema, error, value));
    }
  }
  for (const typo of renamed) problems.delete(typo);
  return [...problems.values()];
}

type Validator = ((value: unknown) => boolean) & { errors?: ErrorObject[] | null };

const validators = new Map<SchemaName, Validator>();

export function getValidator(schema: SchemaName): Validator {
  // This runs for every event, and a direct lookup is faster than `getOrInsert`.
  return validators.get(schema) ?? getOrInsert(validators, schema, VALIDATOR_LOADERS[schema]);
}

const NO_PROBLEMS: PendingProblem[] = [];

export function listSchemaProblems(schema: SchemaName, value: unknown): PendingProblem[] {
  const validate = getValidator(schema);
  return validate(value) ? NO_PROBLEMS : convertSchemaErrors(schema, value, validate.errors ?? []);
}

/** Whether the value at the problem's path cannot be used. */
export function isFatalProblem({ code }: PendingProblem): boolean {
  return (
    code === 'missing-field' || code === 'wrong-type' || code === 'invalid-value' || code === 'unsupported-version'
  );
}

/** Deletes every field that the schema does not allow, and returns how many there were. */
export function deleteUnknownFields(schema: SchemaName, root: unknown): number {
  const validate = getValidator(schema);
  if (validate(root)) return 0;
  let deleted = 0;
  for (const { keyword, instancePath, params } of validate.errors ?? []) {
    if (keyword !== UNKNOWN_FIELD && keyword !== 'false schema') continue;
    const keys = parsePointer(
      keyword === 'false schema' ? instancePath : appendPointerKey(instancePath, params.unevaluatedProperty),
    );
    const field = keys.pop() as string;
    const holder = resolvePointer(root, keys.reduce(appendPointerKey, ''));
    if (isObject(holder) && delete holder[field]) deleted++;
  }
  return deleted;
}
