// Tempo, Jaeger's v3 API and older OTLP versions use other keys around the same spans.
import { isObject, type JsonObject } from '../../common/collections.js';
import { appendPointerKey, parsePointer } from '../../json/pointer.js';

/** For each OTLP key, the key paths that may replace it. */
const KEY_ALIASES: Record<string, string[][]> = {
  resourceSpans: [['batches'], ['trace', 'resourceSpans'], ['result', 'resourceSpans']],
  scopeSpans: [['instrumentationLibrarySpans']],
  scope: [['instrumentationLibrary']],
};

const buildKeyPattern = (key: string): string =>
  `/(?:${[[key], ...(KEY_ALIASES[key] ?? [])].map((keys) => keys.join('/')).join('|')})`;

/** Regular expression sources for the pointer of a list of resources, and for a list of scopes relative to a resource. */
export const RESOURCES_PATTERN = `(?:/\\d+)?${buildKeyPattern('resourceSpans')}`;
export const SCOPES_PATTERN = buildKeyPattern('scopeSpans');
/** A regular expression source for the pointer of an object that wraps a whole request. */
export const WRAPPER_PATTERN = '(?:/\\d+)?/(?:trace|result)';

const getNestedValue = (root: unknown, keys: string[]): unknown =>
  keys.reduce((value, key) => (value as JsonObject | null | undefined)?.[key], root);

/** Returns the key path at which `parent` holds the OTLP field `key`. */
function findSourceKeys(parent: unknown, key: string): string[] {
  if (!isObject(parent) || key in parent || !Object.hasOwn(KEY_ALIASES, key)) return [key];
  return KEY_ALIASES[key]?.find((keys) => typeof getNestedValue(parent, keys) === 'object') ?? [key];
}

/** Returns `parent` with the field `key` taken from its alias, and with `convertElement` applied if it is a list. */
function normalizeField(parent: unknown, key: string, convertElement = (element: unknown) => element): unknown {
  const value = getNestedValue(parent, findSourceKeys(parent, key));
  if (!isObject(parent) || value === undefined) return parent;
  return { ...parent, [key]: Array.isArray(value) ? value.map(convertElement) : value };
}

export const normalizeScopeSpans = (scopeSpans: unknown): unknown => normalizeField(scopeSpans, 'scope');
export const normalizeResource = (resource: unknown): unknown =>
  normalizeField(resource, 'scopeSpans', normalizeScopeSpans);
export const normalizeRequest = (request: unknown): unknown =>
  normalizeField(request, 'resourceSpans', normalizeResource);

/** Converts `pointer`, which is relative to the normalized form of `source`, to a pointer into `source`. */
export function toSourcePointer(source: unknown, pointer: string): string {
  const keys: string[] = [];
  for (const key of parsePointer(pointer)) keys.push(...findSourceKeys(getNestedValue(source, keys), key));
  return keys.reduce(appendPointerKey, '');
}
