// Summarizes the runs of several files. Each file is reduced to digests, which may be computed on any thread.
import { compareText, groupBy } from '../common/collections.js';
import { hashJsonValue } from '../common/hash.js';
import { iterateRuns, type OpenRecording } from '../model/recording.js';
import { computeRequestsDuration } from '../model/steps.js';
import { type FailureGroup, FailureGroups } from './failure-groups.js';
import { type Failure, FailureList, listFailedSteps } from './failures.js';
import type { Insight } from './insights/finding.js';
import { type InsightGroup, InsightGroups } from './insights/groups.js';
import { computeInsights, mayHaveInsights } from './insights/insights.js';
import { type OmittedRuns, RunList, type RunRow, toRunRow } from './runs.js';
import { computeMetrics, type FileMetrics } from './stats/file-metrics.js';
import { type Latency, Tally, type Totals } from './totals.js';

export interface RunDigest {
  row: RunRow;
  metrics: FileMetrics;
  failures: Failure[];
  insights: Insight[];
  /** Equal for copies of one run. */
  identity: number;
}

export interface FileRunRow extends RunRow {
  file: string;
  /** The file holds other runs too. */
  sharesFile: boolean;
}

export interface FilesSummary {
  /** The number of files that were read. Those in `invalidFiles` are not counted, and their runs are left out. */
  fileCount: number;
  invalidFiles: string[];
  runCount: number;
  failedRuns: number;
  /** The number of runs that were left out as copies of another. */
  duplicateRuns: number;
  startedAt: number | null;
  totals: Totals;
  latency: Latency;
  failureGroups: FailureGroup[];
  insightGroups: InsightGroup[];
  runs: FileRunRow[];
  /** The runs that `shownRuns` left out. */
  omittedRuns?: OmittedRuns;
}

/** In a file of records, each session id is a run, as in `stats`. */
function iterateRunsBySession(recording: OpenRecording): Iterable<OpenRecording> {
  if (!recording.capabilities.records) return iterateRuns(recording);
  return Array.from(
    groupBy(recording.requests, ({ sessionId }) => sessionId),
    ([id, requests]) => ({
      ...recording,
      session: { id },
      start: requests[0]?.start ?? null,
      durationMs: computeRequestsDuration(requests),
      requests,
      steps: requests,
    }),
  );
}

export async function computeRunDigests(recording: OpenRecording): Promise<RunDigest[]> {
  const failureList = new FailureList(Infinity);
  const digests: RunDigest[] = [];
  for (const run of iterateRunsBySession(recording)) {
    const failures = listFailedSteps(run).map((step) => failureList.add(step, run));
    const requestFacts = run.requests.map(({ start, flatHash, totalTokens }) => [start, flatHash ?? null, totalTokens]);
    digests.push({
      row: toRunRow(run, failures.length),
      metrics: computeMetrics(run),
      failures,
      insights: mayHaveInsights(run) ? await computeInsights(run) : [],
      identity: hashJsonValue([run.session?.id ?? null, run.start, run.steps.length, failures.length, requestFacts]),
    });
  }
  if (digests.some(({ failures, metrics }) => failures.length > 0 && metrics.capabilities.content))
    await failureList.readFailures(recording.contents);
  return digests;
}

/** `invalidFiles` is complete once `files` has ended. `shownRuns` limits the length of `runs`. */
export async function summarizeFiles(
  files: AsyncIterable<RunDigest[]>,
  invalidFiles: string[],
  shownRuns = Infinity,
): Promise<FilesSummary> {
  const tally = new Tally();
  const failureGroups = new FailureGroups();
  const insightGroups = new InsightGroups();
  const runs = new RunList<FileRunRow>(shownRuns);
  const identities = new Set<number>();
  const counts = { fileCount: 0, runCount: 0, failedRuns: 0, duplicateRuns: 0 };
  let startedAt: number | null = null;
  for await (const digests of files) {
    counts.fileCount++;
    for (const { row, metrics, failures, insights, identity } of digests) {
      if (identities.has(identity)) {
        counts.duplicateRuns++;
        continue;
      }
      identities.add(identity);
      const runKey = String(++counts.runCount);
      if (failures.length > 0) counts.failedRuns++;
      if (metrics.start !== null) startedAt = Math.min(startedAt ?? Infinity, metrics.start);
      tally.addRun(metrics);
      for (const request of metrics.requests) tally.addRequest(request);
      for (const call of metrics.standaloneCalls.concat(metrics.requests.flatMap(({ calls }) => calls)))
        tally.addCall(call);
      for (const failure of failures) failureGroups.add(failure, metrics.file, runKey);
      for (const insight of insights) insightGroups.add(insight, runKey);
      runs.add({ file: metrics.file, sharesFile: metrics.sharesFile, ...row });
    }
  }
  return {
    ...counts,
    invalidFiles,
    startedAt,
    totals: tally.totals,
    latency: tally.computeLatency(),
    failureGroups: failureGroups.listGroups(),
    insightGroups: insightGroups.listGroups(),
    runs: runs.listRows().sort((a, b) => compareText(a.file, b.file)),
    omittedRuns: runs.omitted,
  };
}
