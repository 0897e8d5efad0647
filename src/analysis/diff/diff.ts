import type { OpenRecording } from '../../model/recording.js';
import type { Request, ToolCall } from '../../model/steps.js';
import { applyPricesAt } from '../../prices/costs.js';
import { findRequest } from '../requests.js';
import { type Gaps, type Latency, Tally, type Totals } from '../totals.js';
import { type BudgetResult, checkBudgetAgainstHighest, parseBudget } from './budgets.js';
import { explainChanges } from './causes/causes.js';
import { ChangeCollector, type ChangeLocation } from './changes.js';
import type { Expectations } from './expectations/expectations.js';
import type { SuiteVariation } from './expectations/variation.js';
import type { Change } from './kinds.js';
import { type DiffSettingsInput, type Gate, resolveGate } from './options.js';
import { diffRecords } from './records/records.js';
import { ComparedRun } from './run.js';
import { compareRuns } from './runs.js';
import { getToolAccess, type ToolAccess } from './tool-access.js';
import { Unknowns } from './unknowns.js';
import { describeUncomparedMasks } from './values/masks.js';

export type { DiffSettingsInput as DiffOptions };

export interface DiffMetrics {
  totals: Totals;
  latency: Latency;
  gaps: Gaps;
  /** How many recordings the totals cover. */
  recordings: number;
}

export interface Diff {
  before: string;
  after: string;
  changed: boolean;
  /** No change fails the gate, and every budget holds. */
  passed: boolean;
  failOn: Gate['failOn'];
  /** How many baselines the severities were learnt from. */
  baselines: number;
  /**
   * Omissions, redaction or uncaptured trace content excluded part of the runs, so an empty `changes` does not prove
   * equality.
   */
  partial: boolean;
  /** In the order of the run, except that a loop comes before the calls that it displaced. */
  changes: Change[];
  ignored: number;
  notes: string[];
  /** What might help, if the gate failed. */
  hint?: string;
  metrics: { before: DiffMetrics; after: DiffMetrics };
  budgets: BudgetResult[];
}

/** The aligned steps of one comparison, with their changes. */
export interface AlignedRuns {
  locations: ChangeLocation[];
  before: OpenRecording;
  after: OpenRecording;
  /** Classifies a call of either run as the gate does. */
  getAccess(call: ToolCall): ToolAccess;
}

export interface CompareOptions extends DiffSettingsInput {
  /** The variation of all baselines of the suite, if only some of them are compared in this call. */
  variation?: SuiteVariation;
  /** Called with each comparison's aligned steps and their changes, while both recordings are still open. */
  onAligned?(diff: Diff, aligned: AlignedRuns): Promise<void>;
}

const MORE_BASELINES_HINT =
  'With one baseline, flight cannot tell whether this is a regression or only how the model varies. More baselines of this scenario would tell; see flight accept --help.';

/** Nondeterminism seldom changes a numeric argument, but often changes wording or adds a call. */
function mayBeNoise({ severity, kind, before, after }: Change): boolean {
  if (severity !== 'breaking') return false;
  return kind === 'tool-input'
    ? typeof before !== 'number' || typeof after !== 'number'
    : ['tool-added', 'tool-removed', 'tool-order'].includes(kind);
}

/** With `priceTime`, every request is priced as if it had been made then. */
export function computeDiffMetrics(recording: OpenRecording, request?: Request, priceTime?: number): DiffMetrics {
  const singleRequestRun = request && {
    ...recording,
    events: recording.events && 0,
    durationMs: request.durationMs,
    requests: [request],
    steps: request.calls ?? [],
  };
  const run = singleRequestRun ?? recording;
  const requests = priceTime === undefined ? run.requests : run.requests.map((each) => applyPricesAt(each, priceTime));
  const tally = Tally.fromRecording({ ...run, requests });
  return {
    totals: singleRequestRun ? { ...tally.totals, events: null, errors: null } : tally.totals,
    latency: tally.computeLatency(),
    gaps: tally.gaps,
    recordings: 1,
  };
}

/** Reports content that could not be compared, and returns true if there is any. */
function reportCoverageGaps(before: ComparedRun, after: ComparedRun, changes: ChangeCollector): boolean {
  const notes = changes.notes.size;
  for (const { file, leftOut, readToEnd, unknownTypes } of [before.recording, after.recording])
    if (leftOut > 0 || !readToEnd || unknownTypes.length > 0)
      changes.notes.add(`Part of ${file} could not be read or is of an unknown type, and was not compared.`);
  for (const note of describeUncomparedMasks([before.content.provenance, after.content.provenance]))
    changes.notes.add(note);
  const runsWithoutContent = [before, after].filter(({ hasContent }) => !hasContent);
  if (runsWithoutContent.length === 0 || before.recording.capabilities.records || after.recording.capabilities.records)
    return changes.notes.size > notes;
  const [beforeSide, afterSide] = [before, after].map(({ hasContent }) => (hasContent ? 'has content' : 'no content'));
  changes.compare(
    { order: -2, request: { before: null, after: null } },
    { kind: 'content-missing', before: beforeSide, after: afterSide },
  );
  const lack = runsWithoutContent.every(({ redacted }) => redacted) ? 'redacted' : 'without content';
  changes.notes.add(
    `${runsWithoutContent.length > 1 ? 'Both runs are' : `${runsWithoutContent[0]?.recording.file} is`} ${lack}, so ${[before, after].every((run) => run.hasContent || run.partlyKept) ? 'only the text and values that were kept were' : 'text and payloads were not'} compared.`,
  );
  return true;
}

/** Compares two runs that have been read. With `expectations`, `before` is one of their baselines. */
export async function diffRuns(
  before: ComparedRun,
  after: ComparedRun,
  options: CompareOptions,
  expectations?: Expectations,
): Promise<Diff> {
  const gate = resolveGate(options, after.recording.session?.label ?? before.recording.session?.label);
  const changes = new ChangeCollector(gate);
  const recordings: [OpenRecording, OpenRecording] = [before.recording, after.recording];
  const hasRecords = recordings.some(({ capabilities }) => capabilities.records);
  const unknowns = new Unknowns();
  const { locations, omitted } = hasRecords
    ? await diffRecords(recordings, before.chosen && after.chosen && [before.chosen, after.chosen], changes)
    : {
        locations: await compareRuns([before, after], changes, unknowns, expectations, options.variation),
        omitted: false,
      };
  const partial = [
    reportCoverageGaps(before, after, changes),
    unknowns.report(changes, before, after),
    omitted,
  ].includes(true);
  if (recordings.every(({ steps }) => steps.length === 0))
    changes.notes.add('Neither file holds a request or any other step.');
  // One date for both sides, so that a provider's change of prices is not taken for a change in the run.
  const priceTime = Math.max(
    ...[before, after].map(({ chosen, recording }) => (chosen ?? recording.requests[0])?.start ?? 0),
  );
  const metrics = {
    before: computeDiffMetrics(before.recording, before.chosen, priceTime),
    after: computeDiffMetrics(after.recording, after.chosen, priceTime),
  };
  const budgets = gate.budgets.map(parseBudget).map((budget) => {
    const baselineMetrics =
      budget.percent && expectations
        ? expectations.baselines.map(({ run }) => computeDiffMetrics(run.recording, undefined, priceTime))
        : [metrics.before];
    return checkBudgetAgainstHighest(budget, baselineMetrics, metrics.after);
  });
  const list = explainChanges(changes.listChanges(), locations, before, after);
  const baselines = expectations?.baselines.length ?? 1;
  const diff: Diff = {
    before: before.recording.file,
    after: after.recording.file,
    changed: list.length > 0,
    passed: !list.some(({ fails }) => fails) && budgets.every(({ passed }) => passed),
    failOn: gate.failOn,
    baselines,
    partial,
    changes: list,
    ignored: changes.ignored,
    notes: [...changes.notes],
    metrics,
    budgets,
  };
  if (baselines === 1 && gate.failOn === 'breaking' && list.some(mayBeNoise)) diff.hint = MORE_BASELINES_HINT;
  if (options.onAligned) {
    for (const run of [before, after]) await run.readToolHints();
    const runs = [...(expectations?.baselines.map(({ run }) => run) ?? [before]), after];
    const getAccess = (call: ToolCall): ToolAccess => getToolAccess(call, gate.tools, runs);
    await options.onAligned(diff, { locations, before: before.recording, after: after.recording, getAccess });
  }
  return diff;
}

/** `before` and `after` must be loaded with `PROFILES.diff`, and be distinct objects even for the same file. */
export async function diffRecordings(
  before: OpenRecording,
  after: OpenRecording,
  options: CompareOptions,
): Promise<Diff> {
  const [a, b] = [before, after].map((recording, side) => {
    const reference = options.requests?.[side];
    return new ComparedRun(
      recording,
      reference === undefined ? undefined : findRequest(recording.requests, reference, recording.file),
    );
  }) as [ComparedRun, ComparedRun];
  if (!before.capabilities.records && !after.capabilities.records) await ComparedRun.readPair(a, b);
  return diffRuns(a, b, options);
}
