import { getOrInsert, groupBy, sumValues } from '../../common/collections.js';
import { computeRequestsDuration } from '../../model/steps.js';
import { type FileMetrics, listFileNames, type RequestSample } from './file-metrics.js';

/** An id this long was drawn at random. Shorter ones, such as "e1", recur in unrelated files. */
const MIN_UNIQUE_REQUEST_ID_LENGTH = 20;

const computeCompleteness = ({ outcome, totalTokens, estimatedCost }: RequestSample): number =>
  3 * Number(outcome === 'finished' || outcome === 'threw') +
  Number(totalTokens !== null) +
  Number(estimatedCost !== null);

/** Given two requests with the same ids and start, whether they are one. */
function isSameRequest(a: RequestSample, b: RequestSample): boolean {
  const isCompatible = (x: unknown, y: unknown): boolean => x == null || y == null || x === y;
  return (
    a.id.length >= MIN_UNIQUE_REQUEST_ID_LENGTH ||
    (isCompatible(a.hash, b.hash) && isCompatible(a.totalTokens, b.totalTokens))
  );
}

/** Sorts sessions before records, then by descending completeness, so that a partial copy is the duplicate. */
function sortByCompleteness(files: FileMetrics[]): FileMetrics[] {
  const measured = files.map((metrics) => ({
    metrics,
    completeness: sumValues(metrics.requests.map(computeCompleteness)),
  }));
  return measured
    .sort(
      ({ metrics: a, completeness: x }, { metrics: b, completeness: y }) =>
        (b.events ?? -1) - (a.events ?? -1) ||
        b.requests.length - a.requests.length ||
        y - x ||
        (b.durationMs ?? 0) - (a.durationMs ?? 0),
    )
    .map(({ metrics }) => metrics);
}

/** Returns every copy of a request but the most complete. One session is indexed at a time, which bounds the memory. */
function findDuplicateRequests(files: FileMetrics[]): Set<RequestSample> {
  const embedded = new Set(files.flatMap(({ embeddedRecords }) => embeddedRecords));
  const samples = files.flatMap(({ requests, embeddedRecords }) => requests.concat(embeddedRecords));
  const duplicates = new Set<RequestSample>();
  for (const session of groupBy(samples, ({ sessionId }) => sessionId).values()) {
    const copies = new Map<string, RequestSample[]>();
    for (const request of session) {
      const known = getOrInsert(copies, `${request.start}\n${request.id}`, () => []);
      // A session's events already count the requests that its records describe.
      const index = embedded.has(request) ? -1 : known.findIndex((other) => isSameRequest(request, other));
      const other = known[index];
      if (!other) known.push(request);
      else if (embedded.has(other) || computeCompleteness(request) <= computeCompleteness(other))
        duplicates.add(request);
      else {
        duplicates.add(other);
        known[index] = request;
      }
    }
  }
  return duplicates;
}

/** Keeps the most complete copy of each request. A file that adds nothing is a duplicate. */
export function deduplicateFiles(files: FileMetrics[]): { kept: FileMetrics[]; duplicates: string[] } {
  const ordered = sortByCompleteness(files);
  const duplicateRequests = findDuplicateRequests(ordered);
  const seen = new Set<string>();
  const isNew = (key: string): boolean => seen.size < seen.add(key).size;
  const remains = new Map<FileMetrics, FileMetrics>();
  for (const metrics of ordered) {
    const run = metrics.run ?? `${metrics.start}`;
    const requests = metrics.requests.filter((request) => !duplicateRequests.has(request));
    const looseCalls = metrics.standaloneCalls.filter(({ start, name }, index) =>
      isNew(`${run} ${index} ${start} ${name}`),
    );
    const newRun = metrics.sessionId === null ? metrics.requests.length === 0 : isNew(run);
    if (requests.length + looseCalls.length === 0 && (metrics.requests.length > 0 || !newRun)) continue;
    if (requests.length === metrics.requests.length && (requests.length > 0 || newRun)) remains.set(metrics, metrics);
    else {
      // Event and error counts cannot be split between overlapping files, so those of the more complete file are used.
      const events = metrics.events === null ? null : 0;
      remains.set(metrics, {
        ...metrics,
        requests,
        standaloneCalls: looseCalls,
        events,
        errorEvents: events,
        durationMs: computeRequestsDuration(requests),
      });
    }
  }
  const kept = files.flatMap((metrics) => remains.get(metrics) ?? []);
  const used = new Set(kept.filter(({ sharesFile }) => sharesFile).map(({ file }) => file));
  return {
    kept,
    duplicates: listFileNames(files.filter((metrics) => !remains.has(metrics) && !used.has(metrics.file))),
  };
}
