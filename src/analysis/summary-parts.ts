// Accumulators that build a summary incrementally, so that no run is retained.
import { type Capabilities, mergeCapabilities, type OpenRecording, type Recording } from '../model/recording.js';
import { findOwningRequest, type Request, type Step } from '../model/steps.js';
import { BreakdownTally } from './breakdowns.js';
import { FailureList } from './failures.js';
import type { Insight } from './insights/finding.js';
import { computeInsights, mayHaveInsights } from './insights/insights.js';
import { type RequestRow, toRequestRow } from './requests.js';
import { RunList, type RunRow, toRunRow } from './runs.js';
import { Tally } from './totals.js';

/** The metrics of the whole file. */
export class SummaryTally {
  readonly tally = new Tally();
  readonly breakdowns = new BreakdownTally();
  readonly sessionIds = new Set<string>();
  readonly notable: RunList;
  /** Only with `listsRequests`, whose table numbers each request by its run. */
  readonly runs: RunRow[] = [];
  capabilities: Capabilities | undefined;
  start: number | null = null;
  runCount = 0;
  failedRuns = 0;

  constructor(
    private readonly hasMultipleRuns: boolean,
    private readonly listsRequests: boolean,
    shownRuns = Infinity,
  ) {
    this.notable = new RunList(shownRuns);
  }

  add(run: Recording, failures: number): void {
    const { hasMultipleRuns } = this;
    this.tally.addRecording(run);
    this.breakdowns.add(run);
    this.capabilities = hasMultipleRuns ? mergeCapabilities(this.capabilities, run.capabilities) : run.capabilities;
    this.start ??= run.start;
    this.runCount++;
    if (failures > 0) this.failedRuns++;
    const row = hasMultipleRuns ? toRunRow(run, failures) : undefined;
    if (row) this.notable.add(row);
    if (!this.listsRequests) return;
    if (row) this.runs.push(row);
    for (const { sessionId } of run.requests) this.sessionIds.add(sessionId);
  }
}

interface SummaryFindings {
  failures: FailureList;
  insights: Insight[];
}

/** The lists of a summary, for the runs that are added. */
export class SummaryLists {
  readonly requests: RequestRow[] = [];
  readonly matchingTally = new Tally();
  readonly all: SummaryFindings;
  /** Only what belongs to a request that a filter keeps. */
  readonly matching: SummaryFindings;

  constructor(
    detailedFailures: number,
    private readonly listsRequests: boolean,
  ) {
    this.all = { failures: new FailureList(detailedFailures), insights: [] };
    this.matching = { failures: new FailureList(detailedFailures), insights: [] };
  }

  /** `matches` are the run's requests that a filter keeps, if there is a filter. */
  async add(run: OpenRecording, failed: Step[], matches?: Request[]): Promise<void> {
    const insights = mayHaveInsights(run) ? await computeInsights(run) : [];
    for (const step of failed) this.all.failures.add(step, run);
    for (const insight of insights) this.all.insights.push(insight);
    if (this.listsRequests)
      for (const request of matches ?? run.requests) this.requests.push(toRequestRow(request, run));
    if (!matches) return;
    const kept = new Set<unknown>(matches);
    const numbers = new Set<unknown>(matches.map(({ number }) => number));
    for (const request of matches) this.matchingTally.addRequest(request);
    for (const step of failed) if (kept.has(findOwningRequest(step))) this.matching.failures.add(step, run);
    for (const insight of insights) if (numbers.has(insight.request)) this.matching.insights.push(insight);
  }
}
