import { isObject, type JsonObject, setOwn } from '../common/collections.js';
import { hasBigInteger, parseJsonWithBigInts } from '../common/exact-json.js';
import { exceedsDepth } from '../json/parse.js';

/** JSON text that is nested deeper stays a string, so that recursion over a payload cannot overflow the stack. */
const MAX_TEXT_DEPTH = 100;

function parseEmbeddedJson(text: string, depth: number): unknown {
  if (depth > MAX_TEXT_DEPTH || !/^\s*[[{]/.test(text)) return text;
  try {
    const value = JSON.parse(text);
    if (exceedsDepth(value, MAX_TEXT_DEPTH)) return text;
    return canonicalizePayload(hasBigInteger(value) ? parseJsonWithBigInts(text) : value, '', depth + 1);
  } catch {
    return text;
  }
}

export function isVector(value: unknown): value is number[] {
  return Array.isArray(value) && value.length > 16 && value.every((item) => typeof item === 'number');
}

/** A payload in the form that is compared: text that is JSON is parsed, and a schema's `required` is sorted. */
export function canonicalizePayload(value: unknown, key = '', depth = 0): unknown {
  if (typeof value === 'string') return parseEmbeddedJson(value, depth);
  if (Array.isArray(value)) {
    if (key === 'required' && value.every((item) => typeof item === 'string')) return value.toSorted();
    return isVector(value) ? value : value.map((item) => canonicalizePayload(item, '', depth + 1));
  }
  if (!isObject(value)) return value;
  const copy: JsonObject = {};
  for (const field in value) {
    const member = canonicalizePayload(value[field], field, depth + 1);
    if (field === '__proto__') setOwn(copy, field, member);
    else copy[field] = member;
  }
  return copy;
}
