// Infers the JSON types that a schema is written for. A keyword such as `required` passes values of every other type.
import { isObject, type JsonObject, toArray } from '../../common/collections.js';

const KEYWORDS_BY_TYPE = {
  object: ['properties', 'required', 'additionalProperties', 'patternProperties', 'minProperties', 'maxProperties'],
  array: ['items', 'prefixItems', 'contains', 'minItems', 'maxItems', 'uniqueItems'],
  string: ['pattern', 'minLength', 'maxLength'],
  number: ['minimum', 'maximum', 'exclusiveMinimum', 'exclusiveMaximum', 'multipleOf'],
};
const APPLICATOR_KEYWORDS = ['allOf', 'anyOf', 'oneOf', 'not', 'if', 'then', 'else'];

export const getJsonType = (value: unknown): string =>
  value === null ? 'null' : Array.isArray(value) ? 'array' : typeof value === 'bigint' ? 'number' : typeof value;

/** Returns the types that the top-level keywords of `schema` constrain. */
export const listConstrainedTypes = (schema: JsonObject): string[] =>
  Object.entries(KEYWORDS_BY_TYPE).flatMap(([type, keywords]) => (keywords.some((each) => each in schema) ? type : []));

/** Whether `schema`, or a subschema that applies to the same value, may describe a value other than a string. */
export function describesNonString(schema: JsonObject): boolean {
  if (schema.type !== undefined) return toArray(schema.type).some((type) => type !== 'string');
  const literals = 'const' in schema ? [schema.const] : toArray(schema.enum);
  return (
    '$ref' in schema ||
    [...listConstrainedTypes(schema), ...literals.map(getJsonType)].some((type) => type !== 'string') ||
    APPLICATOR_KEYWORDS.some((keyword) => toArray(schema[keyword]).filter(isObject).some(describesNonString))
  );
}
