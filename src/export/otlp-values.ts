// The parts of OTLP's JSON encoding that differ from plain JSON: ids are hex, and 64-bit integers are strings.
import { createHash } from 'node:crypto';

export type ExportedAttributes = Record<
  string,
  string | boolean | string[] | { int: number | null } | { double: number | null } | null | undefined
>;

export function deriveHexId(bytes: number, ...parts: (string | number | null)[]): string {
  return createHash('sha256')
    .update(JSON.stringify(parts))
    .digest('hex')
    .slice(0, 2 * bytes);
}

/** Converts via the decimal digits, because multiplying by 1e6 would round. `ms` must not be negative. */
export function toNanoseconds(ms: number): bigint {
  const [integerPart = '', fraction = ''] = (ms < 1e-6 ? '0' : String(ms)).split('.');
  return BigInt(integerPart + fraction.padEnd(6, '0').slice(0, 6));
}

/** The latest time that fits an unsigned 64-bit count of nanoseconds. */
export const MAX_OTLP_TIME_MS = 2 ** 64 / 1e6;

/** Protocol Buffers require valid UTF-8, which half a surrogate pair cannot become. */
const encodeStringValue = (text: string): object => ({ stringValue: text.toWellFormed() });

function encodeAnyValue(value: ExportedAttributes[string]): object | undefined {
  if (value == null || value === '') return undefined;
  if (typeof value === 'boolean') return { boolValue: value };
  if (typeof value === 'string') return encodeStringValue(value);
  if (Array.isArray(value)) return { arrayValue: { values: value.map(encodeStringValue) } };
  if ('double' in value) return value.double === null ? undefined : { doubleValue: value.double };
  return value.int !== null && Number.isSafeInteger(Math.round(value.int))
    ? { intValue: String(Math.round(value.int)) }
    : undefined;
}

/** Unknown values and empty texts are left out. */
export function encodeKeyValues(attributes: ExportedAttributes): object[] {
  return Object.entries(attributes).flatMap(([key, raw]) => {
    const value = encodeAnyValue(raw);
    return value ? [{ key, value }] : [];
  });
}
