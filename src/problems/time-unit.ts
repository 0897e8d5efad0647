import type { PendingProblem } from './log.js';

/**
 * Starts at September 2001 in seconds. In milliseconds that is 11 days after the epoch, so mock clocks stay below it.
 */
const SECONDS_RANGE = { from: 1e9, to: 1e10 };
/** From 1973 in microseconds. As milliseconds this is the year 5138. */
const MIN_MICROSECONDS = 1e14;

/**
 * Detects a `time` that is a plausible date only in a unit other than milliseconds. It is reported once for each file.
 */
export function checkTimeUnit(time: number, path: string): PendingProblem | undefined {
  if (time < SECONDS_RANGE.from || (time >= SECONDS_RANGE.to && time < MIN_MICROSECONDS)) return undefined;
  const fix = time < SECONDS_RANGE.to ? 'seconds; multiply' : 'microseconds; divide';
  const formatMessage = (): string => `expected milliseconds since 1970, found a time in ${fix} every time by 1,000`;
  return { code: 'wrong-time-unit', path, message: formatMessage, deduplicationKey: 'time unit' };
}
