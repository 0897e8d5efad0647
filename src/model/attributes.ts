// A run's attributes: the named values, such as a user id or a release, by which runs are labelled, filtered and grouped.
import { getOwn, isObject, setOwn } from '../common/collections.js';
import type { LoadProfile } from './load-profile.js';
import { isPlaceholder } from './placeholders.js';
import type { AttributeValue, RunAttributes } from './recording.js';

/** A longer text is content, not an attribute. */
const MAX_ATTRIBUTE_LENGTH = 256;
const MAX_METADATA_DEPTH = 4;

/** Returns undefined unless `value` is a number, a boolean or a short text that was not redacted. */
export function parseAttributeValue(value: unknown): AttributeValue | undefined {
  if (typeof value === 'bigint') return String(value);
  if (typeof value === 'string')
    return value.length <= MAX_ATTRIBUTE_LENGTH && !isPlaceholder(value) ? value : undefined;
  return typeof value === 'boolean' || Number.isFinite(value) ? (value as AttributeValue) : undefined;
}

export function parseLabel(value: unknown): string | undefined {
  const label = typeof value === 'string' ? value : parseAttributeValue(value);
  return label === undefined || label === '' ? undefined : String(label);
}

/** Returns the scalars in `fields`. Those in nested objects have dotted keys. */
export function flattenAttributes(fields: unknown): RunAttributes {
  const attributes: RunAttributes = {};
  const addFields = (object: unknown, prefix: string, depth: number): void => {
    if (!isObject(object) || depth > MAX_METADATA_DEPTH) return;
    for (const [key, value] of Object.entries(object)) {
      const scalar = parseAttributeValue(value);
      if (scalar !== undefined) setOwn(attributes, prefix + key, scalar);
      else addFields(value, `${prefix}${key}.`, depth + 1);
    }
  };
  addFields(fields, '', 1);
  return attributes;
}

export const isAttributeSelected = ({ attributes }: LoadProfile, key: string): boolean =>
  attributes === 'all' || attributes?.includes(key) === true;

/** Returns the attributes that `profile` selects. If `profile.labelFrom` names one of `attributes`, it replaces `label`. */
export function selectRunFields(
  label: string | undefined,
  attributes: RunAttributes,
  profile: LoadProfile,
): { label: string | undefined; attributes: RunAttributes | undefined } {
  const namedLabel = profile.labelFrom === undefined ? undefined : parseLabel(getOwn(attributes, profile.labelFrom));
  const selected = Object.entries(attributes).filter(([key]) => isAttributeSelected(profile, key));
  return { label: namedLabel ?? label, attributes: profile.attributes && Object.fromEntries(selected) };
}

/** Lists the distinct labels and attribute values, which must be searched for credentials. */
export function listFieldTexts(
  allFields: Iterable<{ label?: string; attributes?: RunAttributes } | undefined>,
): string[] {
  const texts = new Set<string>();
  for (const fields of allFields)
    for (const value of [fields?.label, ...Object.values(fields?.attributes ?? {})])
      if (value !== undefined) texts.add(String(value));
  return [...texts];
}
