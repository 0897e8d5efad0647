import { getOwn, isObject, type JsonObject } from '../../../common/collections.js';
import { hashJsonValue } from '../../../common/hash.js';
import { formatInteger } from '../../../common/text-format.js';
import { isVector } from '../../../model/canonical.js';
import { containsPlaceholder, isFullyRedacted, isPlaceholder } from '../../../model/placeholders.js';
import type { PathKey } from '../../values/canonical.js';
import { findLeafName } from '../../values/provenance.js';
import { isIdName } from '../../values/words.js';
import { type AlignmentItem, alignItems, type MatchLevel } from '../align/align.js';

export interface PathDifference {
  path: string;
  /** The name that the values are stored under. */
  name: string;
  before: unknown;
  after: unknown;
}

/** Up to this many changed numbers in a vector are listed one by one. */
const MAX_LISTED_NUMBERS = 3;
const MAX_TRAITS = 8;
const ROW_LEVELS: MatchLevel[] = [{ moves: 'undo-fewest' }, { moves: 'undo', unique: true }];

function formatVectorSummary(numbers: number[]): string {
  return `[${numbers.slice(0, 3).join(', ')}, … ${formatInteger(numbers.length)} numbers]`;
}

/** A member that a partly kept object lacks may be in its placeholder. */
const getMember = (object: JsonObject, key: string): unknown =>
  isPlaceholder(object) && !Object.hasOwn(object, key) ? object.redacted : getOwn(object, key);

/** The pairs of indexes to compare, with -1 for an item that only one list has. */
function alignRows(before: unknown[], after: unknown[]): [number, number][] {
  // Placeholders cannot identify rows, so pair by index.
  if (before.length === after.length && containsPlaceholder([before, after]))
    return before.map((_, index) => [index, index]);
  const [first] = before;
  const fields = isObject(first) ? Object.keys(first).sort().slice(0, MAX_TRAITS) : [];
  const idField = isObject(first) ? (Object.keys(first).find(isIdName) ?? 'name') : 'name';
  const toAlignmentItems = (list: unknown[]): AlignmentItem<number>[] =>
    list.map((row, index) => {
      const hashField = (key: string): number => (isObject(row) && key in row ? hashJsonValue(row[key]) : Number.NaN);
      return {
        step: index,
        phase: index,
        family: 0,
        keys: [hashJsonValue(row), hashField(idField) || undefined],
        traits: fields.map(hashField),
        partner: undefined,
      };
    });
  const [a, b] = [toAlignmentItems(before), toAlignmentItems(after)];
  const known = new Set(b.flatMap(({ keys }) => keys));
  const shifted = a.some(({ keys }, index) =>
    keys.some((key, level) => key !== undefined && known.has(key) && key !== b[index]?.keys[level]),
  );
  if (a.length === b.length && !shifted) return a.map((_, index) => [index, index]);
  alignItems(a, b, ROW_LEVELS);
  return [
    ...a.map(({ step, partner }): [number, number] => [step, partner?.step ?? -1]),
    ...b.filter(({ partner }) => !partner).map(({ step }): [number, number] => [-1, step]),
  ];
}

/** Lists the paths at which two JSON values differ. Ignores key order, aligns arrays, and skips placeholders. */
export function diffJsonPaths(before: unknown, after: unknown): PathDifference[] {
  const found: PathDifference[] = [];
  const keys: PathKey[] = [];
  const addDifference = (a: unknown, b: unknown): void => {
    found.push({ path: keys.join('.'), name: String(findLeafName(keys) ?? ''), before: a, after: b });
  };
  const visitMember = (key: PathKey, a: unknown, b: unknown): void => {
    keys.push(key);
    walkValues(a, b);
    keys.pop();
  };
  const walkValues = (a: unknown, b: unknown): void => {
    if (a === b || isFullyRedacted(a) || isFullyRedacted(b)) return;
    if (isObject(a) && isObject(b))
      for (const key of new Set([...Object.keys(a), ...Object.keys(b)]))
        visitMember(key, getMember(a, key), getMember(b, key));
    else if (!Array.isArray(a) || !Array.isArray(b)) addDifference(a, b);
    else if (isVector(a) && isVector(b) && countMissing(a, b) + countMissing(b, a) > 2 * MAX_LISTED_NUMBERS)
      addDifference(formatVectorSummary(a), formatVectorSummary(b));
    else for (const [i, j] of alignRows(a, b)) visitMember(j === -1 ? i : j, a[i], b[j]);
  };
  walkValues(before, after);
  return found;
}

/**
 * Counts the elements of `numbers` that differ from `others` at the same index, counted from both the start and the
 * end.
 */
function countMissing(numbers: number[], others: number[]): number {
  const shift = others.length - numbers.length;
  let count = 0;
  for (let index = 0; index < numbers.length; index++)
    if (numbers[index] !== others[index] && numbers[index] !== others[index + shift]) count++;
  return count;
}
