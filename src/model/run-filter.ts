// Selects runs by their attributes.
import { getOwn } from '../common/collections.js';

export type AttributeValue = string | number | boolean;

/** Only a session's `tags` is a list. */
export type RunAttributes = Record<string, AttributeValue | string[]>;

interface AttributedRun {
  attributes?: RunAttributes;
  session: { label?: string } | null;
}

export interface RunFilter {
  /** Each key with its accepted values. A run must match every key. */
  conditions: Map<string, string[]>;
  /** The attributes to load: those of `conditions`, and any by which runs are grouped. */
  keys: string[];
  /** Collects the `keys` that some run has. A worker thread adds only to its own copy. */
  foundKeys: Set<string>;
}

/** Returns undefined if there is nothing to filter or group by. */
export function createRunFilter(
  where: [key: string, value: string][] = [],
  groupKeys: string[] = [],
): RunFilter | undefined {
  const conditions = new Map<string, string[]>();
  for (const [key, value] of where) conditions.set(key, [...(conditions.get(key) ?? []), value]);
  const keys = [...new Set([...conditions.keys(), ...groupKeys])];
  return keys.length > 0 ? { conditions, keys, foundKeys: new Set() } : undefined;
}

/** Returns the values of the attribute `key` as text. `label` is the run's label in every format. */
export function listAttributeValues({ attributes = {}, session }: AttributedRun, key: string): string[] {
  const value = (key === 'label' ? session?.label : undefined) ?? getOwn(attributes, key);
  return value === undefined ? [] : [value].flat().map(String);
}

/** Compares masked values, so that a filter cannot confirm a credential. */
export function matchesRunFilter(run: AttributedRun, filter: RunFilter | undefined): boolean {
  if (!filter) return true;
  for (const key of filter.keys) if (listAttributeValues(run, key).length > 0) filter.foundKeys.add(key);
  return [...filter.conditions].every(([key, accepted]) =>
    listAttributeValues(run, key).some((value) => accepted.includes(value)),
  );
}
