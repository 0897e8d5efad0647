import type { Content } from '../../model/content.js';
import { createRunLookup, listRuns, type OpenRecording } from '../../model/recording.js';
import { formatQualifiedName, type Step } from '../../model/steps.js';
import { selectSession } from '../runs.js';
import { markConcurrentEntries } from './concurrency.js';
import { buildTimelineEntry, type Entry } from './entries.js';
import { findEntryMatch } from './matcher.js';
import { type PlannedEntry, planTimeline } from './plan.js';
import type { EntryType } from './types.js';

export interface TimelineOptions {
  /** One run or session: its number, or the start of its id. */
  session?: string;
  types?: EntryType[];
  tools?: string[];
  failed?: boolean;
  /** Offsets from the start, in milliseconds. */
  since?: number;
  until?: number;
  grep?: RegExp;
  context: number;
  unfoldTokens: boolean;
}

export type EntryFilter = Pick<TimelineOptions, 'types' | 'tools' | 'failed' | 'since' | 'until'>;

export interface ShownEntry extends Entry {
  /** The number of its run, in a file of several. Offsets and request numbers start again with each run. */
  run?: number;
  /** False for a line that is only context. */
  matched: boolean;
  /** Lines were left out before this one. */
  afterGap: boolean;
}

function isOfType({ type, step, failed }: PlannedEntry, selector: EntryType): boolean {
  if (step.kind !== 'request' || type === selector) return type === selector;
  if (selector === 'error') return failed && step.outcome === 'threw';
  return selector === 'request' || (type === 'request' && (selector === 'prompt' || selector === 'response'));
}

function isOffsetInRange(offset: number, { since = -Infinity, until = Infinity }: EntryFilter): boolean {
  return offset >= since && offset <= until;
}

/** The filters that need no content. */
export function mayMatch(planned: PlannedEntry, start: number, options: EntryFilter): boolean {
  const { step, time } = planned;
  return (
    (options.types?.some((type) => isOfType(planned, type)) ?? true) &&
    (options.tools?.some(
      (name) => step.kind === 'tool' && (name === step.name || name === formatQualifiedName(step)),
    ) ??
      true) &&
    (!options.failed || planned.failed) &&
    (time === null ? (options.since ?? options.until) === undefined : isOffsetInRange(time - start, options))
  );
}

/** The entries that may match, and those near enough to be their context. */
function listCandidateIndexes(plan: PlannedEntry[], possible: boolean[], context: number): number[] {
  const indexes: number[] = [];
  possible.forEach((isCandidate, index) => {
    if (!isCandidate) return;
    const last = Math.min(plan.length - 1, index + context);
    for (let near = Math.max(index - context, (indexes.at(-1) ?? -1) + 1); near <= last; near++) indexes.push(near);
  });
  return indexes;
}

/** Yields the lines in batches, as their content is read. */
export function streamTimeline(recording: OpenRecording, options: TimelineOptions): AsyncGenerator<ShownEntry[]> {
  return streamEntries(selectSession(recording, options.session), options);
}

async function* streamEntries(recording: OpenRecording, options: TimelineOptions): AsyncGenerator<ShownEntry[]> {
  const plan = listRuns(recording).flatMap((run) => planTimeline(run, options.unfoldTokens));
  markConcurrentEntries(plan);
  const getRun = createRunLookup(recording);
  const getRunAt = (index: number): OpenRecording => getRun((plan[index] as PlannedEntry).step);
  const possible = plan.map((planned, index) => mayMatch(planned, getRunAt(index).start ?? 0, options));
  const batch: ShownEntry[] = [];
  const before: [number, Entry][] = [];
  let lastMatch = -Infinity;
  let lastShown: number | undefined;
  const emitEntry = (index: number, entry: Entry, matched: boolean): void => {
    batch.push({
      run: getRunAt(index).partOf?.number,
      ...entry,
      matched,
      afterGap: lastShown !== undefined && index > lastShown + 1,
    });
    lastShown = index;
  };
  const processEntry = (index: number, content: Content): void => {
    const entry = buildTimelineEntry(plan[index] as PlannedEntry, content, getRunAt(index).start ?? 0);
    if (possible[index] && (!options.grep || findEntryMatch(entry, options.grep))) {
      for (const [near, earlier] of before.splice(0))
        if (near >= index - options.context) emitEntry(near, earlier, false);
      emitEntry(index, entry, true);
      lastMatch = index;
    } else if (index <= lastMatch + options.context) emitEntry(index, entry, false);
    else if (before.push([index, entry]) > options.context) before.shift();
  };
  const indexes = listCandidateIndexes(plan, possible, options.context);
  if (!recording.capabilities.content) {
    for (const index of indexes) processEntry(index, { notes: {} });
    return yield batch;
  }
  const selectors = indexes.map((index) => ({ index, step: plan[index]?.step as Step, part: plan[index]?.part }));
  for await (const read of recording.contents.streamContents(selectors, { prompt: 'new' })) {
    for (const [{ index }, content] of read) processEntry(index, content);
    yield batch.splice(0);
  }
}
