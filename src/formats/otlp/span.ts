// Wraps an OTLP/JSON span, and looks up its attributes by name.
import { isObject, type JsonObject, setOwn } from '../../common/collections.js';
import { parseJsonWithBigInts } from '../../common/exact-json.js';
import { classifyException, type SpanError, STATUS_KEYS } from './failures.js';
import { AttributeLayout, type AttributeTemplate } from './layout.js';

type Attributes = { key: string; value?: JsonObject | null }[] | null;

export interface RawSpan {
  traceId: string;
  spanId: string;
  parentSpanId?: string | null;
  name?: string | null;
  startTimeUnixNano: string | number | bigint;
  endTimeUnixNano?: string | number | bigint | null;
  attributes?: Attributes;
  events?: { name?: string | null; timeUnixNano?: string | number | bigint | null; attributes?: Attributes }[] | null;
  status?: { code?: number | string | null; message?: string | null } | null;
}

const ERROR_STATUS_CODES: unknown[] = [2, '2', 'STATUS_CODE_ERROR'];

/** OpenInference's placeholder for content that it is configured to hide. */
const OPENINFERENCE_REDACTED = '__REDACTED__';

function decodeAnyValue(value: unknown): unknown {
  if (!isObject(value)) return undefined;
  const { stringValue } = value;
  if (stringValue != null) return stringValue === OPENINFERENCE_REDACTED ? undefined : stringValue;
  const { intValue, doubleValue, boolValue, arrayValue, kvlistValue } = value;
  if (typeof intValue === 'string' && /^-?\d{16,}$/.test(intValue))
    return parseJsonWithBigInts(intValue.replace(/^(-?)0+(?=\d)/, '$1'));
  if (intValue != null || doubleValue != null) return Number(intValue ?? doubleValue);
  if (isObject(arrayValue))
    return Array.isArray(arrayValue.values) ? arrayValue.values.map((each) => decodeAnyValue(each) ?? null) : [];
  if (!isObject(kvlistValue)) return boolValue ?? undefined;
  const object: JsonObject = {};
  for (const entry of Array.isArray(kvlistValue.values) ? kvlistValue.values : [])
    if (isObject(entry)) setOwn(object, String(entry.key), decodeAnyValue(entry.value) ?? null);
  return object;
}

/** Whether a result of `parseIfJson` is a JSON list that an attribute length limit truncated. */
export const isTruncatedJsonList = (value: unknown): boolean => typeof value === 'string' && /^\[\s*\{\s*"/.test(value);

const EXACT_DIGITS = 15;
const ZERO = 0x30;

function parseDigitRange(digits: string, start: number, end: number): number {
  let number = 0;
  for (let index = start; index < end; index++) number = number * 10 + (digits.charCodeAt(index) - ZERO);
  return number;
}

/** Operates on the decimal digits, because `nanoseconds` exceeds 2^53. */
export function convertNanosToMs(nanoseconds: string | number | bigint): number {
  if (typeof nanoseconds === 'number') return nanoseconds / 1e6;
  const digits = String(nanoseconds);
  if (digits.length <= EXACT_DIGITS) return Number(digits) / 1e6;
  const point = digits.length - 6;
  return parseDigitRange(digits, 0, point) + parseDigitRange(digits, point, digits.length) / 1e6;
}

/** Returns undefined unless `value` is a number, or a numeric string, from 0 to `Number.MAX_SAFE_INTEGER`. */
export function parseNonNegativeNumber(value: unknown): number | undefined {
  const number = typeof value === 'string' && value !== '' ? Number(value) : value;
  return typeof number === 'number' && number >= 0 && number <= Number.MAX_SAFE_INTEGER ? number : undefined;
}

/** An attribute name, or alternative names in order of precedence. */
type Keys = string | readonly string[];

export class Span {
  /** A null `name` is replaced by undefined. */
  readonly raw: RawSpan & { name?: string };
  private readonly attributes: NonNullable<Attributes>;
  private readonly layout: AttributeLayout;

  constructor(raw: RawSpan, attributes = raw.attributes) {
    this.raw = (raw.name === null ? { ...raw, name: undefined } : raw) as Span['raw'];
    this.attributes = attributes ?? [];
    this.layout = AttributeLayout.getForAttributes(this.attributes);
  }

  get error(): SpanError {
    const { code, message } = this.raw.status ?? {};
    if (!ERROR_STATUS_CODES.includes(code) && this.getText(STATUS_KEYS)?.toLowerCase() !== 'error') return undefined;
    const exception = this.listEvents('exception').at(-1)?.event;
    return classifyException(exception?.getText('exception.type') ?? this.getText('error.type') ?? message ?? '');
  }

  /** The attribute names. Spans with the same names usually share one array. */
  get keys(): readonly string[] {
    return this.layout.keys;
  }

  get failed(): boolean {
    return this.error === 'failure';
  }

  /** Returns the value of the first of `keys` that the span has. */
  get(keys: Keys | undefined): unknown {
    if (typeof keys === 'string') {
      const position = this.layout.positions.get(keys);
      return position === undefined ? undefined : decodeAnyValue(this.attributes[position]?.value);
    }
    for (let index = 0; keys && index < keys.length; index++) {
      const value = this.get(keys[index]);
      if (value !== undefined) return value;
    }
    return undefined;
  }

  getText(keys: Keys): string | undefined {
    const value = this.get(keys);
    return typeof value === 'string' && value !== '' ? value : undefined;
  }

  getNumber(keys: Keys): number | undefined {
    return parseNonNegativeNumber(this.get(keys));
  }

  /** Decodes all attributes. */
  toObject(): JsonObject {
    const object: JsonObject = {};
    for (const { key, value } of this.attributes) setOwn(object, key, decodeAnyValue(value));
    return object;
  }

  /** Lists the events called `name`, each wrapped in a `Span` with the event's attributes. */
  listEvents(name: string): { time: number | undefined; event: Span }[] {
    return (this.raw.events ?? [])
      .filter((event) => event.name === name)
      .map(({ timeUnixNano, attributes }) => ({
        time: timeUnixNano == null ? undefined : convertNanosToMs(timeUnixNano),
        event: new Span(this.raw, attributes ?? []),
      }));
  }

  /** Whether the text of a message among the attributes `prefix.*` was hidden. */
  hasRedactedText(prefix: string): boolean {
    return this.attributes.some(
      ({ key, value }) =>
        value?.stringValue === OPENINFERENCE_REDACTED && key.startsWith(prefix) && /\.(?:content|text)$/.test(key),
    );
  }

  hasFlattenedList(prefix: string): boolean {
    return this.layout.getTemplate(prefix) !== null;
  }

  /** Rebuilds a list from flattened attributes such as `prefix.0.a.b`. Returns undefined if there are none. */
  readFlattenedList(prefix: string): unknown[] | undefined {
    const template = this.layout.getTemplate(prefix);
    const list = template === null ? undefined : this.fillTemplate(template);
    return Array.isArray(list) ? list : undefined;
  }

  /** Omits attributes without a value, and containers that are empty as a result. */
  private fillTemplate(template: AttributeTemplate): unknown {
    if (typeof template === 'number') return decodeAnyValue(this.attributes[template]?.value);
    let filled: unknown[] | JsonObject | undefined;
    for (const { key, member } of template.members) {
      const value = this.fillTemplate(member);
      if (value === undefined) continue;
      filled ??= template.isList ? [] : {};
      if (Array.isArray(filled)) filled.push(value);
      else setOwn(filled, key, value);
    }
    return filled;
  }
}
