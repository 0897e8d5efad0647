export type JsonObject = Record<string, unknown>;

export function isObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** Sets an own property, as JSON.parse does, even one named `__proto__`. */
export function setOwn(target: JsonObject, key: string, value: unknown): void {
  if (key !== '__proto__') target[key] = value;
  else Object.defineProperty(target, key, { value, enumerable: true, writable: true, configurable: true });
}

export function getOwn<T>(source: Record<string, T>, key: string): T | undefined {
  return Object.hasOwn(source, key) ? source[key] : undefined;
}

export function pickFields<T>(source: JsonObject, keys: (keyof T & string)[]): Partial<T> {
  const picked: JsonObject = {};
  for (const key of keys) picked[key] = source[key];
  return picked as Partial<T>;
}

export function dropUndefinedFields<T extends object>(fields: T): T {
  const defined: JsonObject = {};
  for (const key in fields) if (fields[key] !== undefined) setOwn(defined, key, fields[key]);
  return defined as T;
}

export function getOrInsert<K, V>(
  map: { get(key: K): V | undefined; set(key: K, value: V): unknown },
  key: K,
  create: () => V,
): V {
  let value = map.get(key);
  if (value === undefined) {
    value = create();
    map.set(key, value);
  }
  return value;
}

export function groupBy<T, K>(items: Iterable<T>, getKey: (item: T) => K): Map<K, T[]> {
  const groups = new Map<K, T[]>();
  for (const item of items) {
    const key = getKey(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

export function addCount<K>(counts: Map<K, number>, key: K, amount = 1): void {
  counts.set(key, (counts.get(key) ?? 0) + amount);
}

export function sumValues(values: Iterable<number>): number {
  let total = 0;
  for (const value of values) total += value;
  return total;
}

/** Adds `a` and `b`, treating a missing value as 0. Returns null if both are missing. */
export function addNullable(a: number | null | undefined, b: number | null | undefined): number | null {
  return a == null ? (b ?? null) : a + (b ?? 0);
}

/**
 * Binary search for the first index below `length` that satisfies the monotonic `predicate`. Returns `length` if none
 * does.
 */
export function findFirstIndex(length: number, predicate: (index: number) => boolean): number {
  let low = 0;
  let high = length;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (predicate(middle)) high = middle;
    else low = middle + 1;
  }
  return low;
}

/** Orders strings the same way on every machine, whatever its locale. */
export function compareText(a: string, b: string): number {
  return a < b ? -1 : Number(a > b);
}

/** Caches the most recent result, for a function that is usually called with the previous argument. */
export function memoizeLast<T, R>(compute: (argument: T) => R): (argument: T) => R {
  let last: { argument: T; result: R } | undefined;
  return (argument) => {
    if (!last || last.argument !== argument) last = { argument, result: compute(argument) };
    return last.result;
  };
}

type KeyNode = Map<unknown, KeyNode>;

/**
 * Returns a function that interns `parts` as a composite key: equal parts give the same object. Much faster than
 * joining them into a string.
 */
export function createKeyInterner(): (...parts: unknown[]) => object {
  const root: KeyNode = new Map();
  return (...parts) => {
    let node = root;
    for (const part of parts) node = node.get(part) ?? getOrInsert(node, part, (): KeyNode => new Map());
    return node;
  };
}

/** Wraps a single value in an array. Null and undefined become an empty array. */
export const toArray = (value: unknown): unknown[] => (Array.isArray(value) ? value : value == null ? [] : [value]);

/** Caches the result for each argument until that object is garbage-collected. */
export function memoizeByObject<K extends object, V>(compute: (key: K) => V): (key: K) => V {
  const results = new WeakMap<K, V>();
  return (key) => results.get(key) ?? (results.set(key, compute(key)).get(key) as V);
}
