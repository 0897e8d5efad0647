import { groupBy } from '../../../common/collections.js';
import { formatCount } from '../../../common/text-format.js';
import type { FlightRecord } from '../../../generated/types.js';
import { iterateDerivedRecords } from '../../../model/derived-records.js';
import { OMISSION_COUNTERS } from '../../../model/omissions.js';
import type { OpenRecording } from '../../../model/recording.js';
import { getFinishKind, hasFailed, type Request } from '../../../model/steps.js';
import type { ChangeCollector, ChangeLocation } from '../changes.js';
import { createOutcomeDifference, describeRequestFailure } from '../outcomes.js';
import { compareRecordFields, compareSharedFields } from './fields.js';

type RequestPair = [Request | undefined, Request | undefined];

function matchRequestsByKey(before: Request[], after: Request[], getKey: (request: Request) => string): RequestPair[] {
  const unmatchedRequests = groupBy(before.toReversed(), getKey);
  const pairs = after.map((request): RequestPair => [unmatchedRequests.get(getKey(request))?.pop(), request]);
  return [...pairs, ...[...unmatchedRequests.values()].flat().map((request): RequestPair => [request, undefined])];
}

/** Maps each finished request to its preceding failed attempts. */
function groupFailedAttempts(requests: Request[]): Map<Request, Request[]> {
  const earlier = new Map<number | undefined, Request[]>();
  for (const request of requests)
    if (request.retriedAs) earlier.set(request.retriedAs, [...(earlier.get(request.number) ?? []), request]);
  return new Map(
    requests.flatMap((request) =>
      request.outcome === 'finished' && earlier.has(request.number)
        ? [[request, earlier.get(request.number) as Request[]]]
        : [],
    ),
  );
}

/** By id if the files share any; else session by session, by turn and step, and then in order. */
function matchRecords(before: Request[], after: Request[]): RequestPair[] {
  const ids = new Set(before.map(({ id }) => id));
  if (after.some(({ id }) => ids.has(id))) return matchRequestsByKey(before, after, ({ id }) => id);
  const [beforeSide, afterSide] = [
    groupBy(before, ({ sessionId }) => sessionId),
    groupBy(after, ({ sessionId }) => sessionId),
  ];
  const unclaimed = [...beforeSide]
    .filter(([id]) => !afterSide.has(id))
    .map(([, records]) => records)
    .reverse();
  const formatPosition = ({ turn, step }: Request): string => `${turn} ${step}`;
  const pairs = [...afterSide].flatMap(([id, records]) =>
    matchRequestsByKey(beforeSide.get(id) ?? unclaimed.pop() ?? [], records, formatPosition),
  );
  return [...pairs, ...matchRequestsByKey(unclaimed.flat(), [], formatPosition)];
}

/** Maps each request's `index` to its record. */
async function readRecordsByIndex(
  recording: OpenRecording,
  selectedRequests: Request[],
): Promise<Map<number, FlightRecord>> {
  if (recording.capabilities.records) {
    const contents = await recording.contents.readContents(selectedRequests);
    return new Map([...contents].map(([{ index }, { notes }]) => [index, notes.record as FlightRecord]));
  }
  return new Map(
    [...iterateDerivedRecords(recording)].map((record, index) => [recording.requests[index]?.index as number, record]),
  );
}

function reportOmissions(pairs: [Request, Request][], changes: ChangeCollector): void {
  const truncated = pairs.filter((pair) => pair.some(({ omissions }) => omissions));
  if (truncated.length === 0) return;
  const counters = OMISSION_COUNTERS.filter((name) => truncated.flat().some(({ omissions }) => omissions?.[name]));
  changes.notes.add(
    `The limits hid part of ${formatCount(truncated.length, 'pair')} of records (${counters.join(', ')}). What was dropped may differ, and a name that looks added or removed may only have been dropped.`,
  );
}

/** Compares two files of records, or one with a session. `omitted` says that omissions hid part of what was compared. */
export async function diffRecords(
  recordings: [OpenRecording, OpenRecording],
  chosen: [Request, Request] | undefined,
  changes: ChangeCollector,
): Promise<{ locations: ChangeLocation[]; omitted: boolean }> {
  const [before, after] = recordings;
  const mixed = before.capabilities.records !== after.capabilities.records;
  const [failedBefore, failedAfter] = [groupFailedAttempts(before.requests), groupFailedAttempts(after.requests)];
  const dropFailedAttempts = (requests: Request[], attempts: Map<Request, Request[]>): Request[] => {
    const failed = new Set([...attempts.values()].flat());
    return requests.filter((request) => !failed.has(request));
  };
  const pairs: RequestPair[] = chosen
    ? [chosen]
    : matchRecords(dropFailedAttempts(before.requests, failedBefore), dropFailedAttempts(after.requests, failedAfter));
  const matched = pairs.filter((pair): pair is [Request, Request] => pair[0] !== undefined && pair[1] !== undefined);
  const differing = matched.filter(([a, b]) => mixed || a.hash !== b.hash);
  const beforeSide = await readRecordsByIndex(
    before,
    differing.map(([a]) => a),
  );
  const afterSide = await readRecordsByIndex(
    after,
    differing.map(([, b]) => b),
  );
  // A session names no kind of error, and cannot say why a stream stopped.
  const getEnding = (request: Request): [string, string | null] => [
    request.outcome,
    request.outcome === 'finished' ? getFinishKind(request) : mixed ? null : request.reason,
  ];
  const locations: ChangeLocation[] = [];
  for (const [a, b] of pairs) {
    const { model: subject, number, turn, step, attempt } = (b ?? a) as Request;
    const request = { before: a?.number ?? null, after: b?.number ?? null };
    const location: ChangeLocation = { order: number, request, before: a, after: b, found: [] };
    locations.push(location);
    const [attemptsBefore, attemptsAfter] = [
      (a && failedBefore.get(a)?.length) ?? 0,
      (b && failedAfter.get(b)?.length) ?? 0,
    ];
    if (!chosen) changes.compare(location, { kind: 'retry', subject, before: attemptsBefore, after: attemptsAfter });
    if (!a || !b) {
      const unpairedRequest = (b ?? a) as Request;
      const side = b ? 'after' : 'before';
      const position = `turn ${turn}, step ${step}, attempt ${attempt}`;
      changes.add(location, { kind: b ? 'request-added' : 'request-removed', subject, [side]: position });
      if (hasFailed(unpairedRequest))
        changes.add(location, {
          kind: b ? 'error-added' : 'error-removed',
          subject,
          [side]: describeRequestFailure(unpairedRequest),
        });
      continue;
    }
    const [recordA, recordB] = [beforeSide.get(a.index), afterSide.get(b.index)];
    if (recordA && recordB) (mixed ? compareSharedFields : compareRecordFields)(recordA, recordB, location, changes);
    changes.compare(location, createOutcomeDifference(subject, getEnding(a), getEnding(b)));
  }
  locations.sort((a, b) => a.order - b.order);
  if (mixed) {
    changes.notes.add(
      'A session was compared with records, on what both have: requests, models, temperature, token limits, system prompt length and outcomes.',
    );
    return { locations, omitted: false };
  }
  reportOmissions(matched, changes);
  return { locations, omitted: matched.flat().some(({ omissions }) => omissions) };
}
