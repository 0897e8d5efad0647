import { isObject, type JsonObject } from '../../common/collections.js';
import { isVector } from '../../model/canonical.js';

export type PathKey = string | number;

/** Calls `visit` for each leaf of `value`, in sorted key order. A vector counts as one leaf. */
export function visitLeaves(
  value: unknown,
  visit: (leaf: unknown, keys: PathKey[]) => void,
  keys: PathKey[] = [],
): void {
  const members = Array.isArray(value)
    ? isVector(value)
      ? []
      : [...value.keys()]
    : isObject(value)
      ? Object.keys(value).sort()
      : [];
  if (members.length === 0) visit(value, keys);
  for (const key of members) {
    keys.push(key);
    visitLeaves((value as JsonObject)[key], visit, keys);
    keys.pop();
  }
}

/** A dotted path with `*` for each index, so that it stands for the same field of every row. */
export const replaceIndexesWithWildcard = (path: string): string => path.replace(/(?<=^|\.)\d+(?=\.|$)/g, '*');
