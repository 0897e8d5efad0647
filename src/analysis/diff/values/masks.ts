// For a comparison, each mask carries a number, so that a changed credential is a change. Reports leave it out.
import { isObject, type JsonObject, setOwn } from '../../../common/collections.js';
import { type Mask, parseMask } from '../../../secrets/masks.js';
import type { ValueProvenance } from '../../values/provenance.js';

export function stripMaskNumbers<T>(value: T): T {
  if (typeof value === 'string')
    return (value.includes('[masked:') ? value.replace(/(\[masked:[\w-]+)#\d+\]/g, '$1]') : value) as T;
  if (Array.isArray(value)) return value.map(stripMaskNumbers) as T;
  if (!isObject(value)) return value;
  const copy: JsonObject = {};
  for (const key in value) setOwn(copy, stripMaskNumbers(key), stripMaskNumbers(value[key]));
  return copy as T;
}

const formatMaskKinds = (masks: Mask[]): string => [...new Set(masks.map(({ kind }) => kind))].sort().join(', ');

/** Returns notes on the secrets of `runs` that were masked in their files, and so could not be compared in full. */
export function describeUncomparedMasks(runs: ValueProvenance[]): string[] {
  const masks = runs.flatMap(({ timesAndMasks }) => [...timesAndMasks].flatMap((word) => parseMask(word) ?? []));
  const stored = masks.filter(({ number }) => number === undefined);
  if (stored.length === 0) return [];
  const prefixedKinds = new Set(masks.filter(({ prefix }) => prefix).map(({ kind }) => kind));
  const withoutPrefix = stored.filter(({ kind, prefix }) => !prefix && prefixedKinds.has(kind));
  const notes = [`Masked values were compared only by their kind and public prefix: ${formatMaskKinds(stored)}.`];
  if (withoutPrefix.length > 0)
    notes.push(
      `No public prefix was stored for ${formatMaskKinds(withoutPrefix)}, so a test key equals a live key. To store it, delete the baseline and accept a new run.`,
    );
  return notes;
}
