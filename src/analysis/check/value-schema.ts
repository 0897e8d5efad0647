// Validates a call's arguments, its result or the final answer against a rule's JSON Schema.
import type { ErrorObject, ValidateFunction } from 'ajv';
import { isObject, type JsonObject } from '../../common/collections.js';
import { describeErrorCause, FlightError } from '../../common/errors.js';
import { hasBigInteger } from '../../common/exact-json.js';
import { formatSuggestion } from '../../common/suggestions.js';
import { parsePointer } from '../../json/pointer.js';
import { formatPayload } from '../../model/payload-text.js';
import { isFullyRedacted, isPartlyRedacted } from '../../model/placeholders.js';
import type { Masker } from '../../secrets/masker.js';
import { describesNonString, getJsonType, listConstrainedTypes } from './schema-types.js';

const MAX_SHOWN_VALUE_LENGTH = 60;

/** How messages refer to the value that each rule field validates. */
const SUBJECTS = {
  input: { noun: 'the arguments', is: 'its arguments are', was: 'its arguments were', part: 'an argument' },
  output: { noun: 'the result', is: 'its result is', was: 'its result was', part: 'a part of its result' },
  answer: { noun: 'the answer', is: 'the answer is', was: 'the answer was', part: 'a part of the answer' },
};

export type SchemaField = keyof typeof SUBJECTS;
export const SCHEMA_FIELDS = Object.keys(SUBJECTS) as SchemaField[];

type SchemaError = Pick<ErrorObject, 'instancePath' | 'keyword' | 'message' | 'params'>;

function parseJsonText(value: unknown): unknown {
  try {
    return typeof value === 'string' ? JSON.parse(value) : value;
  } catch {
    return value;
  }
}

/** Never truncates a value, because a partial secret might escape masking. */
function describeViolation(
  { instancePath, keyword, message, params }: SchemaError,
  masked: unknown,
  noun: string,
): string {
  const keys = parsePointer(instancePath);
  const value = keys.reduce((parent, key) => (parent as JsonObject | undefined)?.[key], masked);
  const text = typeof value === 'string' ? JSON.stringify(value) : formatPayload(value);
  const allowedValues =
    keyword === 'const' ? [params.allowedValue] : keyword === 'enum' ? params.allowedValues : undefined;
  const constraint = allowedValues
    ? `must be ${allowedValues.map((each: unknown) => JSON.stringify(each)).join(' or ')}`
    : message;
  const extra = params.additionalProperty ?? params.unevaluatedProperty;
  const isShown = (keys.length > 0 || typeof value !== 'object') && text.length <= MAX_SHOWN_VALUE_LENGTH;
  const found = extra ? JSON.stringify(extra) : isShown ? text : '';
  return `${keys.join('.') || noun} ${constraint}${found && `, found ${found}`}`;
}

export class ValueSchema {
  /** Ajv is loaded only here, and refuses keywords that it does not know, so a typo cannot turn a rule off. */
  static async compile(field: SchemaField, { $schema: _draft, ...schema }: JsonObject): Promise<ValueSchema> {
    const { Ajv2020 } = (await import('ajv/dist/2020.js')).default;
    const ajv = new Ajv2020({ strictTypes: false, strictTuples: false, logger: false });
    try {
      return new ValueSchema(field, schema, ajv.compile({ ...schema, $async: false }));
    } catch (error) {
      const cause = describeErrorCause(error).replace(/^(strict mode|schema is invalid): (data\/)?/, '');
      const keyword = /^unknown keyword: "(.*)"/.exec(cause)?.[1];
      const suggestion = keyword
        ? formatSuggestion(keyword, Object.keys(ajv.RULES.keywords)) || '; name fields inside "properties"'
        : '';
      const problem = cause.startsWith('unknown format')
        ? '"format" is not checked; use "pattern"'
        : cause + suggestion;
      throw new FlightError(`"${field}" is not a usable JSON Schema: ${problem}`);
    }
  }

  private readonly hasRoundedNumbers: boolean;
  /** False if a result or an answer is validated as text, even if that text is JSON. */
  private readonly parsesJson: boolean;
  private readonly redactedReason: string;

  private constructor(
    readonly field: SchemaField,
    private readonly schema: JsonObject,
    private readonly validate: ValidateFunction,
  ) {
    this.hasRoundedNumbers = hasBigInteger(schema);
    this.parsesJson = field === 'input' || describesNonString(schema);
    this.redactedReason = `${SUBJECTS[field].is} redacted`;
  }

  /** Returns undefined if `recorded` meets the schema. */
  validateValue(recorded: unknown): { unknown: string } | { describeViolation(masker: Masker): string } | undefined {
    const { noun, was } = SUBJECTS[this.field];
    if (recorded === undefined) return { unknown: `${was} not recorded` };
    const value = this.parsesJson ? parseJsonText(recorded) : recorded;
    let unknown = this.findUnknownReason(value);
    const valid = this.validate(this.trackUnknownReads(value, (reason) => (unknown ??= reason)));
    if (unknown) return { unknown };
    // "properties" does not constrain strings, so truncated JSON arguments would otherwise pass.
    if (valid && this.field === 'input' && !isObject(value) && this.schema.type === undefined)
      return { unknown: 'its arguments are not a JSON object' };
    const error = this.validate.errors?.at(-1) ?? this.findTypeError(value);
    return error && { describeViolation: (masker) => describeViolation(error, masker.maskValue(value), noun) };
  }

  /** Without `type`, requires a type that the keywords constrain, so that an error text cannot pass `required`. */
  private findTypeError(value: unknown): SchemaError | undefined {
    const types = this.schema.type === undefined ? listConstrainedTypes(this.schema) : [];
    if (types.length === 0 || types.includes(getJsonType(value))) return undefined;
    return { instancePath: '', keyword: 'type', message: `must be ${types.join(' or ')}`, params: {} };
  }

  private findUnknownReason(value: unknown): string | undefined {
    if (isFullyRedacted(value)) return this.redactedReason;
    const texts = isObject(value) ? Object.keys(value) : typeof value === 'string' ? [value] : [];
    if (texts.some((text) => text.includes('[masked:')))
      return `${SUBJECTS[this.field].part} that the rule needs is masked in the file`;
    const long = typeof value === 'bigint' || (typeof value === 'number' && hasBigInteger(value));
    return long && this.hasRoundedNumbers ? 'a number is too long to compare exactly' : undefined;
  }

  /**
   * Returns a copy of `value` that calls `onUnknown` when an unknown value is read, so that values the schema never
   * reads do not affect the result.
   */
  private trackUnknownReads(value: unknown, onUnknown: (reason: string) => void): unknown {
    // Ajv does not treat a bigint as a number, and would skip numeric limits for it.
    if (typeof value === 'bigint') return Number(value);
    if (typeof value !== 'object' || value === null) return value;
    const copy = Array.isArray(value) ? [] : {};
    for (const [key, item] of Object.entries(value)) {
      const [reason, inner] = [this.findUnknownReason(item), this.trackUnknownReads(item, onUnknown)];
      const getProperty = (): unknown => {
        if (reason) onUnknown(reason);
        return inner;
      };
      Object.defineProperty(copy, key, { enumerable: true, get: getProperty });
    }
    if (!isPartlyRedacted(value)) return copy;
    // The object is partly redacted, so its other keys are unknown.
    const { redactedReason } = this;
    return new Proxy(copy, {
      get(target, key) {
        if (!Object.hasOwn(target, key)) onUnknown(redactedReason);
        return Reflect.get(target, key);
      },
      ownKeys(target) {
        onUnknown(redactedReason);
        return Reflect.ownKeys(target);
      },
    });
  }
}
