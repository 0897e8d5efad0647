// The runs of a file that holds several: listing them, and choosing one.
import { FlightError } from '../common/errors.js';
import { iterateRuns, type Recording } from '../model/recording.js';
import type { AgentRun } from '../model/steps.js';
import { listFailedSteps } from './failures.js';
import { findIdByPrefix, findSession } from './requests.js';
import { Tally, type Totals } from './totals.js';

export interface RunRow {
  number: number;
  id: string | null;
  label: string | null;
  agent: string | null;
  startedAt: number | null;
  failures: number;
  totals: Totals;
}

/** The name of the outermost agent. */
export function findRootAgentName({ steps }: Recording): string | undefined {
  return steps.find((step): step is AgentRun => step.kind === 'agent' && !step.agent)?.name;
}

export function toRunRow(run: Recording, failures = listFailedSteps(run).length): RunRow {
  return {
    number: run.partOf?.number ?? 1,
    id: run.session?.id ?? null,
    label: run.session?.label ?? null,
    agent: findRootAgentName(run) ?? null,
    startedAt: run.start,
    failures,
    totals: Tally.fromRecording(run).totals,
  };
}

/** Sorts failed runs first, then by descending cost and tokens. */
export function sortRunsByPriority(runs: RunRow[]): RunRow[] {
  return runs.toSorted(compareRunPriority);
}

const compareRunPriority = (a: RunRow, b: RunRow): number =>
  Math.sign(b.failures) - Math.sign(a.failures) ||
  (b.totals.cost ?? 0) - (a.totals.cost ?? 0) ||
  (b.totals.totalTokens ?? 0) - (a.totals.totalTokens ?? 0);

export interface OmittedRuns {
  count: number;
  /** Of those, the ones whose number of tool calls is unknown. */
  withUnknownCalls: number;
}

/** Keeps the `maxRuns` highest-priority runs, and counts the others. */
export class RunList<Row extends RunRow = RunRow> {
  omitted: OmittedRuns | undefined;
  /** Sorted by priority once `maxRuns` is exceeded. */
  private readonly kept: Row[] = [];

  constructor(private readonly maxRuns: number) {}

  add(run: Row): void {
    const { kept, maxRuns } = this;
    if (kept.push(run) <= maxRuns) return;
    const { totals } = kept.sort(compareRunPriority).pop() as RunRow;
    this.omitted ??= { count: 0, withUnknownCalls: 0 };
    this.omitted.count++;
    if (totals.toolCalls === null) this.omitted.withUnknownCalls++;
  }

  listRows(): Row[] {
    return this.kept.toSorted((a, b) => a.number - b.number);
  }
}

/** Finds a run by its number, its conversation id, its id or the start of its id. */
export function chooseRun<T extends Recording>(recording: T, reference: string): T {
  const number = /^[1-9]\d*$/.test(reference) ? Number(reference) : undefined;
  if (recording.stream && !recording.runFilter) recording.stream.selectedNumber = number;
  const ids: string[] = [];
  let chosen: T | undefined;
  let firstPrefixMatch: T | undefined;
  let count = 0;
  for (const run of iterateRuns(recording)) {
    const id = run.session?.id;
    count = run.partOf?.number ?? 1;
    if (count === number || (!chosen && [id, run.conversationId].includes(reference))) chosen = run;
    if (!id?.startsWith(reference)) continue;
    ids.push(id);
    firstPrefixMatch ??= run;
  }
  // A short run of digits is a mistyped number far more often than the start of an id.
  if (!chosen && (number === undefined || reference.length >= 6) && findIdByPrefix(reference, ids, 'run'))
    chosen = firstPrefixMatch;
  if (!chosen)
    throw new FlightError(
      `${recording.file} has no run "${reference}"; give a number up to ${count}, a conversation id, or the start of an id`,
    );
  if (chosen.partOf) chosen.partOf.runs = count;
  return chosen;
}

/** Applies `--session`: selects one run or, in a file of records, one session's requests. */
export function selectSession<T extends Recording>(recording: T, reference: string | undefined): T {
  if (reference === undefined) return recording;
  if (!recording.capabilities.records) return chooseRun(recording, reference);
  const id = findSession(recording.requests, reference);
  const requests = recording.requests.filter(({ sessionId }) => sessionId === id);
  return { ...recording, requests, steps: requests };
}

/** A trace is narrowed to the chosen run. In other files, the session stays a filter of requests. */
export function applySessionFilter<T extends Recording, F extends { session?: string }>(
  recording: T,
  filter: F,
): [T, F] {
  return recording.runs && filter.session !== undefined
    ? [chooseRun(recording, filter.session), { ...filter, session: undefined }]
    : [recording, filter];
}
