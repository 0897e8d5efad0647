// Relates a date or time to the clock of the run that contains it.
import { DAY_MS } from '../../common/duration.js';
import { isEpochTime, MINUTE_MS, parseTimestamp } from './timestamps.js';

export interface ClockRange {
  start: number;
  end: number;
  /** The run's date in its own time zone, as midnight UTC, if the run states it. */
  localDate?: number;
}

export interface ClockRelation {
  /** Two timestamps follow their runs' clocks in the same way if they share one of these, such as `today-86400000`. */
  offsets: string[];
  /** It is a date or a scheduled time, which may be either a fixed value or relative to the run's date. */
  isCalendar: boolean;
}

/** The offset of the run's own date. */
export const TODAY = 'today+0';

/** Clocks of different machines disagree a little. */
const CLOCK_SKEW_MS = MINUTE_MS;
/** A time zone, or "an hour ago", moves a reading by a multiple of this. */
const SHIFT_STEP_MS = 5 * MINUTE_MS;
const MAX_SHIFT_MS = 400 * DAY_MS;
const ZONE_RANGE_MS = { min: -12 * 60 * MINUTE_MS, max: 14 * 60 * MINUTE_MS };

const toUtcMidnight = (time: number): number => Math.floor(time / DAY_MS) * DAY_MS;
const formatOffset = (origin: string, ms: number): string => `${origin}${ms < 0 ? '' : '+'}${ms}`;

/** Returns the shifts by which `time` is a reading of the clock during `run`, during `step` or at the run's start. */
function listClockShifts(time: number, run: ClockRange, step: ClockRange): number[] {
  const shifts = time >= run.start - CLOCK_SKEW_MS && time <= run.end + CLOCK_SKEW_MS ? [0] : [];
  // A reading without seconds is up to a minute early.
  const tolerance = time % MINUTE_MS === 0 ? MINUTE_MS : CLOCK_SKEW_MS / 2;
  for (const { start, end } of [step, { start: run.start, end: run.start }]) {
    const shift = Math.round((time - start) / SHIFT_STEP_MS) * SHIFT_STEP_MS;
    const reading = time - shift;
    if (Math.abs(shift) <= MAX_SHIFT_MS && reading >= start - tolerance && reading <= end + CLOCK_SKEW_MS / 2)
      shifts.push(shift);
  }
  return shifts;
}

/** Returns undefined if `word` is not a date or time. A run without times has no `step` range, and gives no offsets. */
export function relateToClock(word: string, run: ClockRange, step: ClockRange | undefined): ClockRelation | undefined {
  const timestamp = parseTimestamp(word);
  if (!timestamp) return undefined;
  if (!step) return isEpochTime(word) ? undefined : { offsets: [], isCalendar: true };
  const { dates, timeOfDay = 0, zoneOffsetMs } = timestamp;
  const time = timeOfDay - zoneOffsetMs;
  const midnights = dates.length > 0 ? dates : [Math.round((step.start - time) / DAY_MS) * DAY_MS];
  const shifts =
    timestamp.timeOfDay === undefined ? [] : midnights.flatMap((date) => listClockShifts(date + time, run, step));
  const offsets = shifts.map((shift) => formatOffset('now', shift));
  // A time on a whole minute is more often scheduled than read from the clock.
  const isWholeMinute = timeOfDay % MINUTE_MS === 0;
  if (shifts.includes(0) || (shifts.length > 0 && !isWholeMinute)) return { offsets, isCalendar: false };
  for (const today of new Set([run.start, run.end, run.localDate ?? run.start].map(toUtcMidnight)))
    for (const date of dates)
      if (Math.abs(date - today) <= MAX_SHIFT_MS) offsets.push(formatOffset('today', date - today + timeOfDay));
  // Any ten digits parse as an epoch time, so only a round one near the run counts.
  return isEpochTime(word) && (offsets.length === 0 || !isWholeMinute) ? undefined : { offsets, isCalendar: true };
}

/** Returns the date in `word`, as midnight UTC, if that is the date in some time zone when the run starts. */
export function findLocalDate(word: string, { start }: ClockRange): number | undefined {
  return parseTimestamp(word)?.dates.find(
    (date) => date >= toUtcMidnight(start + ZONE_RANGE_MS.min) && date <= start + ZONE_RANGE_MS.max,
  );
}

export const hasCommonOffset = (a: ClockRelation | undefined, b: ClockRelation | undefined): boolean =>
  a?.offsets.some((offset) => b?.offsets.includes(offset)) ?? false;
