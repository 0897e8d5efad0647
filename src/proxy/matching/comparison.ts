// Compares a recorded request with a replayed one, allowing only for the values that each run generates.
import { classifyTexts } from '../../analysis/diff/values/generated.js';
import {
  type ClockRange,
  type ClockRelation,
  hasCommonOffset,
  relateToClock,
  TODAY,
} from '../../analysis/values/clock.js';
import { MINUTE_MS } from '../../analysis/values/timestamps.js';
import { isRandomIdPair } from '../../analysis/values/words.js';
import { getOrInsert, isObject, type JsonObject } from '../../common/collections.js';
import { listDistinctiveWords } from '../../secrets/known-values.js';
import { isSameKeyType, MASK_PATTERN, parseMask } from '../../secrets/masks.js';
import { MIN_TIME_NUMBER } from './template.js';

/** These fields name something at the provider, so even a value that looks random must be equal. */
const EXACT_FIELDS = new Set(['path', 'model', 'previous_response_id', 'cachedContent']);
/** The depth of the fields of a request's body. */
const MAX_EXACT_FIELD_DEPTH = 2;
const MASK = new RegExp(MASK_PATTERN);
const WRITTEN_ZONE = /(?:Z|GMT|UTC|:\d\d(?:\.\d+)? ?[+-]\d\d:?\d\d)|^[\d.]+$/;
const MAX_ZONE_OFFSET_MS = 14 * 60 * MINUTE_MS;

/** Relates the times in a run's requests to its clock. A time keeps the relation of its first occurrence. */
export class RunClock {
  private readonly relations = new Map<string, ClockRelation | undefined>();

  constructor(readonly period: ClockRange) {}

  relateWord(word: string, time: number): ClockRelation | undefined {
    return getOrInsert(this.relations, word, () => relateToClock(word, this.period, { start: time, end: time }));
  }

  /** Whether `word` is a reading of the clock or the run's date. */
  isCurrent(word: string, time: number): boolean {
    const relation = this.relateWord(word, time);
    return relation !== undefined && (!relation.isCalendar || relation.offsets.includes(TODAY));
  }
}

export interface TimedValue {
  value: unknown;
  clock: RunClock;
  /** When the request started. */
  time: number;
}

/** A one-to-one mapping between recorded ids and those of the replayed run. An unchanged id maps to itself. */
export class IdMapping {
  readonly newByRecorded = new Map<string, string>();
  readonly recordedByNew = new Map<string, string>();

  add(recordedId: string, newId: string): void {
    this.newByRecorded.set(recordedId, newId);
    this.recordedByNew.set(newId, recordedId);
  }
}

/** What the requests that were already served have established. */
export interface MatchContext {
  ids: IdMapping;
  /** Whether any recorded request has `word`, which the replayed run therefore did not generate. */
  isRecordedWord(word: string): boolean;
}

/** A recording is often replayed in another time zone, where a local time without a zone has another offset. */
function isSameLocalTime(
  recorded: ClockRelation | undefined,
  replayed: ClockRelation | undefined,
  time: number,
): boolean {
  const listShifts = (relation: ClockRelation | undefined): number[] =>
    relation?.offsets.flatMap((offset) => (offset.startsWith('now') ? Number(offset.slice(3)) : [])) ?? [];
  const localShift = -new Date(time).getTimezoneOffset() * MINUTE_MS;
  return (
    listShifts(replayed).includes(localShift) &&
    listShifts(recorded).some((shift) => Math.abs(shift) <= MAX_ZONE_OFFSET_MS && shift % (30 * MINUTE_MS) === 0)
  );
}

/**
 * A recording masks a secret in all requests, even if only a later one shows that it is a secret. Returns `replayed`
 * with the mask of `recorded` for each distinctive word at the position of one.
 */
function copyRecordedMasks(recorded: string, replayed: string): string {
  if (!recorded.includes('[masked:')) return replayed;
  const recordedWords = recorded.split(/(\s+)/);
  const copyMask = (word: string, index: number): string => {
    const recordedWord = recordedWords[index] ?? '';
    const [prefix = '', suffix, ...others] = recordedWord.split(MASK);
    if (suffix === undefined || others.length > 0 || !word.startsWith(prefix) || !word.endsWith(suffix)) return word;
    const value = word.slice(prefix.length, word.length - suffix.length);
    return !MASK.test(value) && listDistinctiveWords(value)[0] === value ? recordedWord : word;
  };
  return replayed.split(/(\s+)/).map(copyMask).join('');
}

export class RequestComparison {
  /** The ids that this comparison has paired. They take effect only if the request is served. */
  readonly addedIds = new IdMapping();

  constructor(
    private readonly recorded: TimedValue,
    private readonly replayed: TimedValue,
    private readonly context: MatchContext,
  ) {}

  isMatch(): boolean {
    return this.areValuesEquivalent(this.recorded.value, this.replayed.value);
  }

  /** `depth` is that of the values within the request. Pairs the new ids as a side effect. */
  areValuesEquivalent(before: unknown, after: unknown, depth = 0): boolean {
    if (before === after) return true;
    if (typeof before === 'string' && typeof after === 'string')
      return (
        classifyTexts(before, copyRecordedMasks(before, after), (x, y) =>
          this.areWordsEquivalent(x, y) ? 'generated' : 'different',
        ) !== 'different'
      );
    if (typeof before === 'number' && typeof after === 'number')
      return before > MIN_TIME_NUMBER && this.areTimesEquivalent(String(before), String(after));
    if (Array.isArray(before) && Array.isArray(after))
      return (
        before.length === after.length &&
        before.every((item, index) => this.areValuesEquivalent(item, after[index], depth + 1))
      );
    return isObject(before) && isObject(after) && this.areObjectsEquivalent(before, after, depth + 1);
  }

  /** The keys that only one side has may be ids, and are paired in order. */
  private areObjectsEquivalent(before: JsonObject, after: JsonObject, depth: number): boolean {
    const [keys, afterKeys] = [Object.keys(before), Object.keys(after)];
    if (keys.length !== afterKeys.length) return false;
    const newKeys = afterKeys.filter((key) => !Object.hasOwn(before, key)).values();
    return keys.every((key) => {
      const afterKey = Object.hasOwn(after, key) ? key : (newKeys.next().value as string);
      if (isExactField(key, depth)) return before[key] === after[key];
      return this.areValuesEquivalent(key, afterKey) && this.areValuesEquivalent(before[key], after[afterKey], depth);
    });
  }

  private areWordsEquivalent(before: string, after: string): boolean {
    const [beforeMask, afterMask] = [parseMask(before), parseMask(after)];
    if (beforeMask && afterMask) return isSameKeyType(beforeMask, afterMask);
    if (this.areTimesEquivalent(before, after)) return true;
    const { addedIds, context } = this;
    const pairedId = context.ids.newByRecorded.get(before) ?? addedIds.newByRecorded.get(before);
    if (pairedId !== undefined) return pairedId === after;
    const isNew =
      !context.isRecordedWord(after) && !context.ids.recordedByNew.has(after) && !addedIds.recordedByNew.has(after);
    if (!isNew || !isRandomIdPair(before, after)) return false;
    addedIds.add(before, after);
    return true;
  }

  private areTimesEquivalent(before: string, after: string): boolean {
    const recorded = this.recorded.clock.relateWord(before, this.recorded.time);
    const replayed = this.replayed.clock.relateWord(after, this.replayed.time);
    return (
      hasCommonOffset(recorded, replayed) ||
      (!WRITTEN_ZONE.test(before) &&
        !WRITTEN_ZONE.test(after) &&
        isSameLocalTime(recorded, replayed, this.replayed.time))
    );
  }
}

export const isExactField = (key: string, depth: number): boolean =>
  depth <= MAX_EXACT_FIELD_DEPTH && EXACT_FIELDS.has(key);
