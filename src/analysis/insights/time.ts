// Detects slow steps and time spent on retries.

import { formatCount } from '../../common/text-format.js';
import { formatDuration } from '../../common/units.js';
import type { Recording } from '../../model/recording.js';
import { findOwningRequest, type Request, type Retrieval, type Step, type ToolCall } from '../../model/steps.js';
import { computePercentiles } from '../totals.js';
import { buildTimelineArguments, type Finding, formatInsightToolName } from './finding.js';

const SLOW_SHARE = 0.5;
/** Minimum durations by step kind. Requests have a higher threshold, since long responses are normally slow. */
const SLOW_MS = { request: 15_000, tool: 5000, retrieval: 5000 };
const MIN_DURATION_TO_MEDIAN_RATIO = 3;
const MAX_SLOW_STEP_CANDIDATES = 16;
const RETRY_SHARE = 0.25;
const ONE_RETRY_MS = 10_000;
const RETRIES_MS = 3000;
/** Retry time of at least this duration is reported regardless of its share of the run. */
const LONG_RETRIES_MS = 60_000;

type SlowStepCandidate = Request | ToolCall | Retrieval;
type TimeRange = [from: number, to: number];

const isSlowStepCandidate = (step: Step): step is SlowStepCandidate => step.kind in SLOW_MS;
const getStepDurationMs = (step: Step): number => step.durationMs ?? 0;

/** Returns the total length of the union of `intervals`. */
function computeUnionDuration(intervals: TimeRange[]): number {
  let [total, reached] = [0, -Infinity];
  for (const [from, to] of intervals.toSorted((a, b) => a[0] - b[0])) {
    total += Math.max(0, to - Math.max(from, reached));
    reached = Math.max(reached, to);
  }
  return total;
}

/** Whether nested steps cover at least half of the duration of `call`, as when it delegates to another agent. */
function isDelegatingCall(call: SlowStepCandidate, steps: Step[]): boolean {
  if (call.kind !== 'tool') return false;
  const inner = steps.filter(
    (step) =>
      step.index > call.index &&
      step.index < (call.endIndex ?? 0) &&
      (step.kind !== 'tool' || step.request !== call.request) &&
      (step.kind === 'agent' || !step.agent || step.agent === call.agent || step.agent.index > call.index),
  );
  return (
    computeUnionDuration(
      inner.flatMap(({ start, durationMs }) => (start === null ? [] : [[start, start + (durationMs ?? 0)]])),
    ) >=
    getStepDurationMs(call) / 2
  );
}

/** Whether any step is slow enough to matter, or may have been tried again. */
export function mayHaveTimeInsights({ steps }: Recording): boolean {
  return steps.some(
    (step) =>
      (isSlowStepCandidate(step) && getStepDurationMs(step) >= SLOW_MS[step.kind]) ||
      (step.kind === 'request' ? step.retriedAs !== undefined : step.kind === 'tool' && step.success === false),
  );
}

export function detectSlowStep({ steps, durationMs }: Recording, retried: Set<unknown>): Finding[] {
  const step = steps
    .filter((each) => getStepDurationMs(each) > SLOW_SHARE * (durationMs ?? Infinity))
    .filter(isSlowStepCandidate)
    .filter((each) => getStepDurationMs(each) >= SLOW_MS[each.kind])
    .sort((a, b) => getStepDurationMs(b) - getStepDurationMs(a))
    .slice(0, MAX_SLOW_STEP_CANDIDATES)
    .find((each) => !retried.has(each) && !isDelegatingCall(each, steps));
  if (!step) return [];
  const timed = steps.filter(isSlowStepCandidate).filter((each) => each.durationMs !== null);
  // A request is compared only with other requests.
  const others = timed.filter((each) => each !== step && (step.kind !== 'request' || each.kind === 'request'));
  if (
    getStepDurationMs(step) <
    MIN_DURATION_TO_MEDIAN_RATIO * (computePercentiles(others.map(getStepDurationMs)).median ?? Infinity)
  )
    return [];
  const totalMs = Math.max(durationMs ?? 0, getStepDurationMs(step));
  const number = findOwningRequest(step)?.number ?? null;
  const subject =
    step.kind === 'request'
      ? `request #${number}${step.model ? ` to ${step.model}` : ''}`
      : step.kind === 'tool'
        ? `${formatInsightToolName(step)}${number ? ` at #${number}` : ''}`
        : `a search${step.name ? ` in ${step.name}` : ''}`;
  return [
    {
      kind: 'slow-step',
      tool: step.kind === 'request' ? null : (step.name ?? null),
      request: number,
      message: `${subject} took ${formatDuration(getStepDurationMs(step))} of the run's ${formatDuration(totalMs)}`,
      share: getStepDurationMs(step) / totalMs,
      timeMs: getStepDurationMs(step),
      show: number
        ? ['inspect', '--request', String(number)]
        : step.kind === 'tool'
          ? buildTimelineArguments([step])
          : ['timeline', '--type', 'retrieval'],
    },
  ];
}

export interface Retry {
  failed: Request | ToolCall;
  /** From the start of the failed attempt to that of the next. Empty in a run without times. */
  lost: TimeRange;
}

export function findRetries({ requests }: Recording, sequences: ToolCall[][], looping: Set<unknown>): Retry[] {
  const retries: Retry[] = [];
  for (const failed of requests) {
    const next = failed.retriedAs === undefined ? undefined : requests[failed.retriedAs - 1];
    if (next) retries.push({ failed, lost: [failed.start ?? 0, next.start ?? 0] });
  }
  for (const sequence of sequences)
    for (const [at, failed] of sequence.entries()) {
      const next = sequence[at + 1];
      if (failed.success !== false || looping.has(failed) || !next || next.index < (failed.endIndex ?? 0)) continue;
      if (next.name === failed.name && next.inputShape === failed.inputShape)
        retries.push({ failed, lost: [failed.start ?? 0, next.start ?? 0] });
    }
  return retries;
}

export function detectRetryOverhead({ durationMs }: Recording, retries: Retry[]): Finding[] {
  const lost = computeUnionDuration(retries.map((retry) => retry.lost));
  const totalMs = Math.max(durationMs ?? 0, lost);
  if (lost < (retries.length > 1 ? RETRIES_MS : ONE_RETRY_MS)) return [];
  if (lost < RETRY_SHARE * totalMs && lost < LONG_RETRIES_MS) return [];
  const calls = retries.filter(({ failed }) => failed.kind === 'tool');
  const dominantRetries = computeUnionDuration(calls.map((retry) => retry.lost)) > lost / 2 ? calls : retries;
  const { failed } = dominantRetries[0] as Retry;
  const number = findOwningRequest(failed)?.number ?? null;
  const subject =
    failed.kind === 'tool' ? `${formatInsightToolName(failed)}${number ? ` at #${number}` : ''}` : `#${number}`;
  return [
    {
      kind: 'retries',
      tool: failed.kind === 'tool' ? (failed.name ?? null) : null,
      request: number,
      message: `${formatCount(retries.length, 'retry', 'retries')} took ${formatDuration(lost)} of the run's ${formatDuration(totalMs)}, waits included, starting with ${subject}`,
      share: lost / totalMs,
      timeMs: lost,
      show: ['timeline', '--failed'],
    },
  ];
}
