import { stringifyWithBigInts } from '../common/exact-json.js';

/** A payload as text: a string as it is, anything else as JSON. */
export function formatPayload(value: unknown, indent?: number): string {
  return typeof value === 'string' ? value : (stringifyWithBigInts(value, indent) ?? '');
}
