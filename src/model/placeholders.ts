// The placeholders that redaction writes, which analyses must not treat as content.
import { isObject, type JsonObject } from '../common/collections.js';

export interface Placeholder {
  sort: 'text' | 'value';
  number: number;
  /** The HTTP status of the error that it replaced. */
  status?: number;
}

const NUMBERED_PLACEHOLDER = /^\[(text|value) (\d+)(?:, HTTP ([45]\d\d))?\]$/;
const TOKEN_PLACEHOLDERS = /^(?:\[token\])+$/;

export function formatPlaceholder({ sort, number, status }: Placeholder): string {
  return `[${sort} ${number}${status ? `, HTTP ${status}` : ''}]`;
}

export function parsePlaceholder(value: unknown): Placeholder | undefined {
  const text = isObject(value) && !isPartlyRedacted(value) ? value.redacted : value;
  const [, sort, number, status] = (typeof text === 'string' && NUMBERED_PLACEHOLDER.exec(text)) || [];
  if (sort !== 'text' && sort !== 'value') return undefined;
  return { sort, number: Number(number), status: status ? Number(status) : undefined };
}

/**
 * Also true for a response joined from redacted tokens, and for an object whose `redacted` member replaces some or all
 * members.
 */
export function isPlaceholder(value: unknown): boolean {
  if (isObject(value)) return typeof value.redacted === 'string' && isPlaceholder(value.redacted);
  return (
    typeof value === 'string' &&
    value[0] === '[' &&
    (NUMBERED_PLACEHOLDER.test(value) || TOKEN_PLACEHOLDERS.test(value))
  );
}

/** Whether `value` is a redacted object that kept some members. A missing member may have been redacted. */
export function isPartlyRedacted(value: unknown): boolean {
  return isObject(value) && isPlaceholder(value) && Object.keys(value).length > 1;
}

/** Whether `value` is a placeholder with no kept members. */
export const isFullyRedacted = (value: unknown): boolean => isPlaceholder(value) && !isPartlyRedacted(value);

/** Whether redaction replaced any part of a value. */
export function containsPlaceholder(value: unknown): boolean {
  if (typeof value !== 'object' || value === null) return isPlaceholder(value);
  if (Array.isArray(value)) return value.some(containsPlaceholder);
  for (const key in value) if (containsPlaceholder((value as JsonObject)[key])) return true;
  return false;
}
