// Infers what the values of an argument have in common where the baselines differ, and checks other calls against it.
import { getOrInsert, getOwn, groupBy, isObject } from '../../../common/collections.js';
import { hashJsonValue } from '../../../common/hash.js';
import { isPlaceholder } from '../../../model/placeholders.js';
import type { Step } from '../../../model/steps.js';
import type { PathKey } from '../../values/canonical.js';
import { findLeafName } from '../../values/provenance.js';
import { isIdName, isMask } from '../../values/words.js';
import type { ComparedRun } from '../run.js';
import {
  getValueKey,
  indexAllResults,
  indexCopiedResults,
  isCopyable,
  parseNumeric,
  type ResultSource,
} from './result-sources.js';

/** The arguments of a call, or a value within them. */
export interface ArgumentValue {
  value: unknown;
  step: Step;
  run: ComparedRun;
}

export interface SchemaViolation {
  path: string;
  value: unknown;
  /** What the baselines have at `path`, as a noun phrase. */
  expected: string;
  /** The source that `value` is not a copy of. */
  source?: ResultSource;
}

/** A number or a list length may exceed the baselines' range by this factor. */
const MAGNITUDE_FACTOR = 10;
/** Fewer baselines may copy from the same row by chance. */
const MIN_BASELINES_FOR_ROW = 3;
/** A shorter value may occur in a column or a text by chance. */
const MIN_DISTINCTIVE_LENGTH = 3;

function describeType(value: unknown): string {
  if (value === null) return 'null';
  if (typeof value === 'object') return Array.isArray(value) ? 'a list' : 'an object';
  return typeof value === 'bigint' ? 'a number' : `a ${typeof value}`;
}

function isEmpty(value: unknown): boolean {
  if (typeof value === 'string') return value.trim() === '';
  return value === null || (typeof value === 'object' && Object.keys(value).length === 0);
}

const isHidden = (value: unknown): boolean => isPlaceholder(value) || (typeof value === 'string' && isMask(value));
const measureMagnitude = (value: unknown): number | undefined =>
  Array.isArray(value) ? value.length : parseNumeric(value);

/** Returns the result of `convert` if it is the same for all `samples`. */
function findCommon<T>(samples: ArgumentValue[], convert: (value: unknown) => T): T | undefined {
  const results = new Set(samples.map(({ value }) => convert(value)));
  return results.size === 1 ? [...results][0] : undefined;
}

/** Whether two baselines have different values. */
function hasVariation(samples: ArgumentValue[]): boolean {
  const hashes = [...groupBy(samples, ({ run }) => run).values()].map((own) =>
    hashJsonValue(own.map(({ value }) => value)),
  );
  return new Set(hashes).size > 1;
}

/** Lists the most precise sources that returned every sample's value before its call. */
function findCommonSources(samples: ArgumentValue[]): ResultSource[] {
  const [first] = samples as [ArgumentValue];
  if (!samples.every(({ value }) => isCopyable(value))) return [];
  const valueKeys = new Set(samples.map(({ value }) => getValueKey(value)));
  if (valueKeys.size < 2) return [];
  const isDistinctive = [...valueKeys].every(({ length }) => length >= MIN_DISTINCTIVE_LENGTH);
  const hasEnoughBaselines = new Set(samples.map(({ run }) => run)).size >= MIN_BASELINES_FOR_ROW;
  // Testing each value once for each call keeps the work linear if many rows are equal.
  const distinct = [...groupBy(samples, ({ step, value }) => `${step.index} ${getValueKey(value)}`).values()].flatMap(
    (equal) => [...groupBy(equal, ({ run }) => run).values()].map(([sample]) => sample as ArgumentValue),
  );
  const sources = indexCopiedResults(first.run)
    .listSources(first.value)
    .filter(
      ({ kind, path }) => hasEnoughBaselines || (kind === 'path' ? !/(?:^|\.)\d+(?:\.|$)/.test(path) : isDistinctive),
    )
    .filter(({ key }) =>
      distinct.every(({ run, value, step }) => indexCopiedResults(run).hasReturned(key, value, step)),
    );
  const exact = sources.filter(({ kind }) => kind === 'path');
  return exact.length > 0 ? exact : sources;
}

/** The constraints at one path of a tool's arguments. All rows of a list share one schema. */
export class ArgumentSchema {
  private readonly varies: boolean;
  private readonly type: string | undefined;
  private readonly isNeverEmpty: boolean;
  private readonly range: { min: number; max: number } | undefined;
  private readonly sources: ResultSource[];
  private readonly members = new Map<string, { schema: ArgumentSchema; isRequired: boolean }>();
  private readonly items: ArgumentSchema | undefined;

  constructor(allSamples: ArgumentValue[]) {
    const samples = allSamples.filter(({ value }) => value !== undefined && !isHidden(value));
    // A constant is compared by value elsewhere.
    this.varies = hasVariation(samples);
    this.type = findCommon(samples, describeType);
    this.isNeverEmpty = findCommon(samples, isEmpty) === false;
    this.sources = this.varies ? findCommonSources(samples) : [];
    if (!this.varies) return;
    const magnitudes = samples.map(({ value }) => measureMagnitude(value) ?? Number.NaN);
    const [min, max] = [Math.min, Math.max].map((pick) => magnitudes.reduce((a, b) => pick(a, b))) as [number, number];
    if (this.type && !Number.isNaN(min)) this.range = { min, max };

    const items: ArgumentValue[] = [];
    const members = new Map<string, ArgumentValue[]>();
    for (const { value: parent, step, run } of samples)
      if (Array.isArray(parent)) for (const value of parent) items.push({ value, step, run });
      else if (isObject(parent))
        for (const [key, value] of Object.entries(parent))
          getOrInsert(members, key, () => []).push({ value, step, run });
    if (items.length > 0) this.items = new ArgumentSchema(items);
    const objectCount = samples.filter(({ value }) => isObject(value)).length;
    for (const [key, own] of members)
      this.members.set(key, { schema: new ArgumentSchema(own), isRequired: own.length === objectCount });
  }

  listViolations(call: ArgumentValue): SchemaViolation[] {
    const violations: SchemaViolation[] = [];
    if (call.value !== undefined) this.addViolations(call, [], violations);
    return violations;
  }

  private addViolations(argument: ArgumentValue, keys: PathKey[], violations: SchemaViolation[]): void {
    const { value, step, run } = argument;
    if (!this.varies || isHidden(value)) return;
    // The arguments as a whole are checked only by their members.
    const violation = keys.length === 0 && isObject(value) ? undefined : this.checkValue(argument, findLeafName(keys));
    if (violation) violations.push({ ...violation, path: keys.join('.'), value });
    else if (Array.isArray(value))
      for (const [index, item] of value.entries())
        this.items?.addViolations({ value: item, step, run }, [...keys, index], violations);
    else if (isObject(value))
      for (const [key, { schema, isRequired }] of this.members) {
        const member = getOwn(value, key);
        if (isRequired || member !== undefined)
          schema.addViolations({ value: member, step, run }, [...keys, key], violations);
      }
  }

  private checkValue(
    { value, step, run }: ArgumentValue,
    name: PathKey | undefined,
  ): Pick<SchemaViolation, 'expected' | 'source'> | undefined {
    if (value === undefined) return { expected: this.type ?? 'a value' };
    if (this.type && describeType(value) !== this.type) return { expected: this.type };
    if (this.sources.some(({ key }) => indexCopiedResults(run).hasReturned(key, value, step))) return undefined;
    if (this.isNeverEmpty && isEmpty(value)) return { expected: 'a non-empty value' };
    // If the run has no such result, the value may have another valid origin.
    const source = this.sources.map(({ key }) => indexAllResults(run).findSource(key, step)).find(Boolean);
    if (source) return { expected: `a copy of ${source.path || 'the result'} from ${source.tool}`, source };
    if (!this.range || isIdName(name) || isNearRange(measureMagnitude(value), this.range)) return undefined;
    return {
      expected: `${Array.isArray(value) ? 'a length' : 'a number'} from ${this.range.min} to ${this.range.max}`,
    };
  }
}

/** Whether `number` has a sign that occurs in the range, and a like magnitude. */
function isNearRange(number: number | undefined, { min, max }: { min: number; max: number }): boolean {
  if (number === undefined) return false;
  const [smallest, largest] = [Math.min(Math.abs(min), Math.abs(max)), Math.max(-min, max)];
  if (Math.abs(number) > MAGNITUDE_FACTOR * (largest || 1)) return false;
  if (min <= 0 && max >= 0) return true;
  // A few samples say little about how close to zero a widely spread value can be.
  const lowest = smallest / (MAGNITUDE_FACTOR * (largest / smallest));
  return number === 0
    ? Number.isInteger(smallest) && lowest < 1
    : Math.sign(number) === Math.sign(min) && Math.abs(number) >= lowest;
}
