// Days, weeks and spans of time, all in UTC.
import { DAY_MS } from '../../common/duration.js';

const ISO_TIME_PATTERN = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?)(Z|[+-]\d\d:?\d\d)?)?$/;

export function formatIsoDay(ms: number): string {
  return new Date(ms).toISOString().split('T')[0] as string;
}

/** As in ISO 8601, a week begins on Monday and belongs to the year of its Thursday. */
export function formatIsoWeek(ms: number): string {
  const weekday = (new Date(ms).getUTCDay() + 6) % 7;
  const thursday = new Date(ms + (3 - weekday) * DAY_MS);
  const daysIntoYear = (thursday.getTime() - new Date(thursday).setUTCMonth(0, 1)) / DAY_MS;
  return `${thursday.getUTCFullYear()}-W${String(Math.floor(daysIntoYear / 7) + 1).padStart(2, '0')}`;
}

/** The first and last millisecond of a date, which are the same for a time. Undefined if the text is neither. */
export function parseTime(text: string): { first: number; last: number } | undefined {
  const [, date, time, zone = 'Z'] = ISO_TIME_PATTERN.exec(text) ?? [];
  const first = Date.parse(`${date}T${time ?? '00:00'}${zone}`);
  // Date.parse takes 30 February for a day in March.
  if (date === undefined || Number.isNaN(first) || formatIsoDay(Date.parse(date)) !== date) return undefined;
  return { first, last: time === undefined ? first + DAY_MS - 1 : first };
}
