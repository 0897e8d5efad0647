import type { RecorderHealth } from '../generated/types.js';
import {
  type Capabilities,
  type FormatName,
  hasManyRuns,
  iterateRuns,
  type OpenRecording,
} from '../model/recording.js';
import type { Problem } from '../problems/catalogue.js';
import type { Breakdowns } from './breakdowns.js';
import { type FailureGroup, FailureGroups } from './failure-groups.js';
import { type Failure, listFailedSteps } from './failures.js';
import type { Insight } from './insights/finding.js';
import { type InsightGroup, InsightGroups } from './insights/groups.js';
import { RequestMatcher } from './matches.js';
import { hasRequestCriteria, type RequestFilter, type RequestRow } from './requests.js';
import { applySessionFilter, type OmittedRuns, type RunRow } from './runs.js';
import { SummaryLists, SummaryTally } from './summary-parts.js';
import type { Latency, Totals } from './totals.js';

export interface Summary extends Breakdowns {
  file: string;
  kind: FormatName;
  offers: Pick<Capabilities, 'content' | 'toolCalls' | 'records' | 'producer'> & {
    lacks?: Capabilities['unsupportedStepKinds'];
  };
  /** The file has errors, so the metrics cover only its valid part. */
  partial: boolean;
  session: {
    id: string | null;
    label: string | null;
    tags: string[];
    status: string | null;
    startedAt: number | null;
    endedAt: number | null;
  } | null;
  /** The sessions that the requests come from, in the order of their first requests. */
  sessionIds: string[];
  /** Each run of a trace that holds several, unless one was chosen. */
  runs?: RunRow[];
  /** The runs that `shownRuns` left out. @internal */
  omittedRuns?: OmittedRuns;
  /** The run that was chosen, and how many the file holds. */
  run?: { number: number; of: number };
  /** How many spans of a trace file are no step of a run. */
  otherSpans?: number;
  startedAt: number | null;
  totals: Totals;
  latency: Latency;
  runCount: number;
  /** The number of runs with any failure, regardless of a request filter. */
  failedRuns: number;
  failures: Failure[];
  /** `failures` by cause. Empty if `detailedFailures` left out any message. */
  failureGroups: FailureGroup[];
  insightGroups: InsightGroup[];
  /** Sorted by descending `share`. With a filter, only insights that begin at a matching request. */
  insights: Insight[];
  requests: RequestRow[];
  /** The metrics of `requests`, if a filter excluded any request. */
  matching: { totals: Totals; latency: Latency } | null;
  health: RecorderHealth | null;
  problems: Problem[];
  problemCounts: { errors: number; warnings: number };
}

export interface SummaryOptions {
  filter?: RequestFilter;
  /** How many failures need their message. */
  detailedFailures?: number;
  /**
   * The maximum number of runs listed for a multi-run file. If set, `requests` is empty for such a file unless there is
   * a filter.
   */
  shownRuns?: number;
}

/** @internal */
export async function summarizeRecording(fullRecording: OpenRecording, options: SummaryOptions = {}): Promise<Summary> {
  const [recording, filter] = applySessionFilter(fullRecording, options.filter ?? {});
  const { partOf, session, problems, errors, warnings } = recording;
  const hasMultipleRuns = hasManyRuns(recording);
  const matches =
    hasRequestCriteria(filter) || filter.session !== undefined ? new RequestMatcher<OpenRecording>(filter) : undefined;
  const listsRequests = !hasMultipleRuns || matches !== undefined || options.shownRuns === undefined;
  const all = new SummaryTally(hasMultipleRuns, listsRequests, options.shownRuns);
  const lists = new SummaryLists(options.detailedFailures ?? Infinity, listsRequests);
  for (const run of iterateRuns(recording)) {
    const failed = listFailedSteps(run);
    all.add(run, failed.length);
    if (matches) for (const [, requests] of matches.add(run)) await lists.add(run, failed, requests);
    else await lists.add(run, failed);
  }
  for (const [run, requests] of matches?.finish() ?? []) await lists.add(run, listFailedSteps(run), requests);
  // A filter that keeps every request changes nothing, so failures outside any request then stay.
  const matching = matches?.hasExcludedRequests ? lists.matchingTally : undefined;
  const { failures, insights } = matching ? lists.matching : lists.all;
  const { capabilities = recording.capabilities, tally } = all;
  const { content, toolCalls, records, producer, unsupportedStepKinds } = capabilities;
  const { id = null, label = null, tags = [], status = null, startedAt = null, endedAt = null } = session ?? {};
  const failureList = await failures.readFailures(content ? recording.contents : undefined);
  const failureGroups = new FailureGroups();
  if (failureList.length <= (options.detailedFailures ?? Infinity))
    for (const failure of failureList) failureGroups.add(failure, (partOf ?? recording).file);
  const insightGroups = new InsightGroups();
  for (const insight of insights) insightGroups.add(insight);
  return {
    file: fullRecording.file,
    kind: recording.kind as FormatName,
    offers: { content, toolCalls, records, producer, lacks: unsupportedStepKinds },
    partial: errors > 0 || recording.leftOut > 0 || !recording.readToEnd,
    session: session ? { id, label, tags, status, startedAt, endedAt } : null,
    sessionIds: [...all.sessionIds],
    runs: hasMultipleRuns ? (matching ? all.runs : all.notable.listRows()) : undefined,
    omittedRuns: matching ? undefined : all.notable.omitted,
    run: partOf && { number: partOf.number, of: partOf.runs as number },
    otherSpans: (fullRecording.stream ?? fullRecording).otherSpans,
    startedAt: all.start,
    totals: tally.totals,
    latency: tally.computeLatency(),
    runCount: all.runCount,
    failedRuns: all.failedRuns,
    failures: failureList,
    failureGroups: failureGroups.listGroups(),
    insightGroups: insightGroups.listGroups(),
    insights: insights.sort((a, b) => b.share - a.share),
    requests: lists.requests,
    matching: matching ? { totals: matching.totals, latency: matching.computeLatency() } : null,
    ...all.breakdowns.getBreakdowns(unsupportedStepKinds),
    health: recording.health ?? null,
    problems,
    problemCounts: { errors, warnings },
  };
}
