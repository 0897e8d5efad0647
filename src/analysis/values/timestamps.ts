// Finds and parses dates and times in machine and local formats. Month and weekday names are English.

import { DAY_MS } from '../../common/duration.js';
import { splitAtMatches } from '../../common/split-matches.js';
import { memoizeByText } from '../../common/text-cache.js';

const MONTH_NAMES = 'Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec'.split(' ');
const MONTH = String.raw`(?:${MONTH_NAMES.join('|')})(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?\.?`;
const WEEKDAY = '(?:Mon|Tues?|Wed(?:nes)?|Thu(?:rs)?|Fri|Sat(?:ur)?|Sun)(?:day)?';
const DAY_OF_MONTH = String.raw`\d\d?(?:st|nd|rd|th)?`;
const COMPACT_DATE = String.raw`20\d\d(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01])`;
const DATE = [
  String.raw`\d{4}-\d\d-\d\d|\d{4}(?:[/_]|\. ?|年)\d\d?(?:[/_]|\. ?|月)\d\d?日?`,
  String.raw`\d\d?[/.-]\d\d?[/.-]\d{4}|\d\d?/\d\d?/\d\d`,
  String.raw`${MONTH} {1,2}${DAY_OF_MONTH},? \d{4}|${DAY_OF_MONTH}[ /-]${MONTH},?[ /-]\d{4}`,
  COMPACT_DATE,
].join('|');
const ZONE = String.raw`(?: ?(?:GMT|UTC)(?:[+-]\d\d?(?::?\d\d)?)?(?: \([A-Za-z ]{3,40} Time\))?|Z| ?[+-]\d\d:?\d\d| [A-Z][SD]T| CES?T)`;
const TIME = String.raw`\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?:\s?(?:[AP]M|[ap]m))?`;
/** A time as it is written in a file name. */
const COMPACT_TIME = String.raw`(?:[01]\d|2[0-3])(?:[0-5]\d){2}|\d\d-\d\d-\d\d(?:-\d{3})?`;
/** The output of the `date` command has the year last. */
const YEAR_LAST = String.raw`${MONTH} {1,2}\d\d? ${TIME}${ZONE}? \d{4}`;
const DATE_AND_TIME = `(?:${DATE})(?:(?:[T_:]|,? (?:at )?)${TIME}${ZONE}?|[T_-]?(?:${COMPACT_TIME})Z?)?`;
/** Seconds or milliseconds, unless the digits only end a longer id. */
const EPOCH = String.raw`(?=\d{10})(?<!\d[A-Za-z]{1,32})\d{10}(?:\d{3})?(?:\.\d+)?`;

/** A pattern without capture groups. */
export const TIMESTAMP = String.raw`(?=\d|[A-W][a-u][a-y])(?<!\d)(?:(?:${WEEKDAY},? )?(?:${YEAR_LAST}|${DATE_AND_TIME})(?: \(${WEEKDAY}\)|,? ${WEEKDAY})?|${TIME}|${EPOCH})(?![\dA-Za-z])`;
/** Compiling this takes several milliseconds, so it is used sparingly. */
export const TIMESTAMPS = new RegExp(TIMESTAMP, 'g');
/** Every timestamp matches this much faster pattern. */
export const TIMESTAMP_PREFILTER = new RegExp(
  String.raw`\d(?::\d\d|\d{7}|\d{3}[-/_.年] ?\d|[/.-]\d\d?[/.-]\d\d)|(?:${MONTH_NAMES.join('|')})[a-z.,]{0,8}[ /-]{1,2}\d`,
);

export const MINUTE_MS = 60_000;

export interface Timestamp {
  /** The written date, as midnight UTC. Has two elements if day and month could be swapped, and none without a date. */
  dates: number[];
  /** The written time, in milliseconds since midnight. Undefined for a date alone. */
  timeOfDay: number | undefined;
  /** The written offset from UTC, or 0. */
  zoneOffsetMs: number;
}

const LEADING_DATE = new RegExp(`^(?:${WEEKDAY},? )?(${DATE})`);
const TIME_FIELDS = /(\d\d?)[:-]?(\d\d)(?:[:-]?(\d\d)(?:[.,](\d+)|-\d{3}(?!\d))?)?\s?([ap]m)?(.*)/i;

export const isEpochTime = (word: string): boolean => /^\d{10}(?:\d{3})?(?:\.\d+)?$/.test(word);

function toUtcDate(year: number, month: number, day: number): number[] {
  const date = Date.UTC(year < 100 ? year + 2000 : year, month - 1, day);
  return month >= 1 && month <= 12 && new Date(date).getUTCDate() === day ? [date] : [];
}

function parseDate(text: string): number[] {
  const fields: string[] = /^(\d{4})(\d\d)(\d\d)$/.exec(text)?.slice(1) ?? text.match(/\d+/g) ?? [];
  const [first = 0, second = 0, third = 0] = fields.map(Number);
  const namedMonth = MONTH_NAMES.findIndex((name) => text.includes(name)) + 1;
  if (namedMonth > 0) return toUtcDate(second, namedMonth, first);
  if (first > 31) return toUtcDate(first, second, third);
  const dayFirst = toUtcDate(third, second, first);
  return text.includes('.') ? dayFirst : [...toUtcDate(third, first, second), ...dayFirst];
}

/** Returns undefined unless all of `word` is a valid date or time. */
export const parseTimestamp = (word: string): Timestamp | undefined => parseWithCache(word).timestamp;

const parseWithCache = memoizeByText((word) => ({ timestamp: parseTimestampText(word) }));

/** A longer word is a blob, which would take long to search. */
const MAX_TIMESTAMP_LENGTH = 4095;

function parseTimestampText(word: string): Timestamp | undefined {
  if (word.length > MAX_TIMESTAMP_LENGTH) return undefined;
  if (!TIMESTAMP_PREFILTER.test(word) || splitAtMatches(word, [TIMESTAMPS])[1] !== word) return undefined;
  if (isEpochTime(word)) {
    const time = Number(word) * (/^\d{13}/.test(word) ? 1 : 1000);
    return { dates: [time - (time % DAY_MS)], timeOfDay: time % DAY_MS, zoneOffsetMs: 0 };
  }
  const text = /^\d/.test(word) ? word : word.replace(/^([A-Za-z,. ]+ \d\d?) (\d\d?:.*) (\d{4})$/, '$1 $3 $2');
  const [datePrefix = '', date] = LEADING_DATE.exec(text) ?? [];
  const dates = date ? parseDate(date) : [];
  if (date && dates.length === 0) return undefined;
  const time = TIME_FIELDS.exec(text.slice(datePrefix.length));
  if (!time) return { dates, timeOfDay: undefined, zoneOffsetMs: 0 };
  const [, hour, minute, second = 0, fraction = 0, meridiem, zone = ''] = time;
  const hours = meridiem ? (Number(hour) % 12) + (/p/i.test(meridiem) ? 12 : 0) : Number(hour);
  const [, sign = '', zoneHours = 0, zoneMinutes = 0] = /([+-])(\d\d?):?(\d\d)?/.exec(zone) ?? [];
  return {
    dates,
    timeOfDay: (60 * hours + Number(minute)) * MINUTE_MS + 1000 * Number(`${second}.${fraction}`),
    zoneOffsetMs: Number(`${sign}1`) * (60 * Number(zoneHours) + Number(zoneMinutes)) * MINUTE_MS,
  };
}
