// Messages for schema errors. They name fields and types, and never quote recorded content.
import type { ErrorObject } from 'ajv';
import { formatSuggestion } from '../common/suggestions.js';
import { formatInteger } from '../common/text-format.js';

const TYPE_NAMES: Record<string, string> = {
  array: 'an array',
  boolean: 'true or false',
  integer: 'a whole number',
  null: 'null',
  number: 'a number',
  object: 'an object',
  string: 'a string',
};

export function describeValueType(value: unknown): string {
  if (value === null) return 'null';
  if (typeof value === 'boolean') return String(value);
  if (typeof value === 'number' && !Number.isFinite(value)) return 'a number too large to represent';
  return TYPE_NAMES[Array.isArray(value) ? 'array' : typeof value] as string;
}

/** A short keyword is safe to show. Anything else might be recorded text. */
export function isKeyword(text: string): boolean {
  return /^[\w$./:-]{0,48}$/.test(text);
}

export function formatKeyword(text: string, fallback: string): string {
  return isKeyword(text) ? `"${text}"` : fallback;
}

export function joinWithConjunction(words: string[], conjunction = 'or'): string {
  return words.length < 2 ? words.join('') : `${words.slice(0, -1).join(', ')} ${conjunction} ${words.at(-1)}`;
}

const isTimeField = (field: string): boolean => /^"(timestamp|\w+At)"$/.test(field);

function describeTypeFix(field: string, types: string[], value: unknown): string {
  const numeric = types.includes('number') || types.includes('integer');
  if (numeric && typeof value === 'string' && /^-?\d+(\.\d+)?$/.test(value)) return '; remove the quotes';
  if (types.includes('boolean') && (value === 'true' || value === 'false')) return '; remove the quotes';
  if (isTimeField(field)) return '; write milliseconds since 1970';
  if (types.includes('string') && typeof value === 'number' && field !== '"type"') return '; put it in quotes';
  return '';
}

export function formatWrongType(field: string, error: ErrorObject, value: unknown): string {
  const types = [error.params.type as string | string[]].flat();
  const fraction = types.includes('integer') && Number.isFinite(value);
  const expected = joinWithConjunction(types.map((type) => TYPE_NAMES[type] as string));
  return `expected ${field} to be ${expected}, found ${fraction ? 'a fraction' : describeValueType(value)}${describeTypeFix(field, types, value)}`;
}

export function formatInvalidValue(
  field: string,
  { keyword, params }: ErrorObject,
  value: unknown,
  quotable: boolean,
): string {
  if (keyword === 'enum') {
    const allowed = params.allowedValues as string[];
    const found = quotable ? formatKeyword(value as string, 'other text') : 'other text';
    return `expected ${field} to be ${joinWithConjunction(allowed)}, found ${found}${formatSuggestion(value as string, allowed)}`;
  }
  if (keyword === 'pattern')
    return `expected ${field} to be digits that count nanoseconds since 1970, found other text`;
  if (isTimeField(field))
    return `expected ${field} to be a date in milliseconds since 1970, found ${value}; is it in nanoseconds?`;
  return `expected ${field} to be ${keyword === 'minimum' ? 'at least' : 'at most'} ${formatInteger(params.limit)}, found ${value}`;
}

export function formatLimitExceeded(
  field: string,
  { keyword, params, propertyName }: ErrorObject,
  value: unknown,
): string {
  const [what, found] =
    keyword === 'maxLength'
      ? ['UTF-16 units in a name', (propertyName ?? (value as string)).length]
      : keyword === 'maximum'
        ? ['nodes in a tool schema', value as number]
        : [`entries in ${field}`, Object.keys(value as object).length];
  return `expected at most ${formatInteger(params.limit)} ${what}, found ${formatInteger(found)}; drop the excess and count it in "omissions"`;
}

export const PROBLEM_ERROR_TEXT = {
  error: 'expected "error" to hold only "kind", found more (not shown); remove the rest',
  finish:
    'expected a normal finish, found a provider\'s failure (not shown); record it as "threw" with the kind "error"',
};
