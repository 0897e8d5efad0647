// Parses JSON that is embedded in a string, such as a span attribute or a tool call's arguments.
import { hasBigInteger, parseJsonWithBigInts } from '../common/exact-json.js';
import { exceedsDepth } from './parse.js';

/** The depth limit of the file does not apply inside its strings. */
const MAX_EMBEDDED_JSON_DEPTH = 500;
/** V8 matches 16 repeated classes faster than a quantifier, and faster than a traversal of the parsed value. */
const LONG_NUMBER = new RegExp('\\d'.repeat(16));

/** Parses `value` if it is the JSON text of an object, an array or a string. Otherwise returns it unchanged. */
export function parseIfJson(value: unknown): unknown {
  if (typeof value !== 'string' || !/^\s*[[{"]/.test(value)) return value;
  try {
    const result = JSON.parse(value);
    if (value.length > 2 * MAX_EMBEDDED_JSON_DEPTH && exceedsDepth([result], MAX_EMBEDDED_JSON_DEPTH)) return value;
    return LONG_NUMBER.test(value) && hasBigInteger(result) ? parseJsonWithBigInts(value) : result;
  } catch {
    return value;
  }
}
