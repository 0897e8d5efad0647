// The library. It must import nothing from cli/.

import { type Summary, summarizeRecording } from '../analysis/summary.js';
import { compileGrepPattern } from '../analysis/timeline/matcher.js';
import { type ShownEntry, streamTimeline, type TimelineOptions } from '../analysis/timeline/timeline.js';
import { getOrInsert, type JsonObject } from '../common/collections.js';
import { FlightError } from '../common/errors.js';
import { hasBigInteger, parseJsonWithBigInts, stringifyWithBigInts } from '../common/exact-json.js';
import { readPrices } from '../config/price-file.js';
import { FORMAT_VERSION } from '../generated/facts.js';
import type { FlightEvent, FlightRecord, Session, Snapshot } from '../generated/types.js';
import { requireAttributeKeys } from '../io/attribute-keys.js';
import { loadBytes, loadRecording, useRecording } from '../io/load.js';
import { parsePointer } from '../json/pointer.js';
import { buildSnapshotFields, iterateDerivedRecords } from '../model/derived-records.js';
import { PROFILES } from '../model/load-profile.js';
import { createRunFilter } from '../model/run-filter.js';
import { InvalidRecordingError, requireValid } from '../model/validity.js';
import type { Problem, Rules } from '../problems/catalogue.js';
import { LOAD_OPTIONS, SUMMARY_OPTIONS, TIMELINE_OPTIONS, validateOptions } from './options.js';
import type { PriceOptions } from './prices.js';

export type { BudgetResult } from '../analysis/diff/budgets.js';
export type { Change, ChangeKind } from '../analysis/diff/kinds.js';
export type { Insight, InsightKind } from '../analysis/insights/finding.js';
export type { Latency, Totals } from '../analysis/totals.js';
export { FLIGHT_LIMITS, FLIGHT_RECORD_SCHEMA_VERSION, FLIGHT_RECORDER_PROTOCOL_VERSION } from '../generated/facts.js';
export type { FlightFile, Omissions, Prices } from '../generated/types.js';
export type { ProblemCode } from '../problems/catalogue.js';
export { type Check, type CheckedFile, type CheckFailure, type CheckOptions, checkFiles } from './check.js';
export {
  assertNoRegression,
  type Diff,
  type DiffOptions,
  diffFiles,
  diffFolders,
  type FolderDiff,
  RegressionError,
} from './diff.js';
export { type BaseUrls, type RecordingContext, type RecordingOptions, withRecording } from './recording.js';
export { type SearchMatch, type SearchOptions, type SearchResult, searchFiles } from './search.js';
export type { FlightEvent, FlightRecord, Problem, Rules, Session, Snapshot, Summary };
export { FlightError, InvalidRecordingError };

export interface Options {
  /** Changes the severity of problems, as `--rule` does. */
  rules?: Rules;
}

export type Loaded =
  | { kind: 'session'; session: Session; problems: Problem[] }
  | { kind: 'records'; snapshot: Snapshot; problems: Problem[] };

export interface Validation {
  valid: boolean;
  errors: number;
  warnings: number;
  /** At most 100. */
  problems: Problem[];
}

const CONVERT_TRACE_HINT = 'convert it with flight export --to flight';

/** Puts the streamed items back into a document, and gives the session or the snapshot that it holds. */
function mergeStreamedItems(head: unknown, lists: Map<string, unknown[]>): JsonObject {
  if (lists.has('')) return { records: lists.get('') };
  let body = head as JsonObject;
  for (const [pointer, items] of lists) {
    const keys = parsePointer(pointer);
    const field = keys.pop() as string;
    const parent = keys.reduce((value, key) => value[key] as JsonObject, head as JsonObject);
    parent[field] = items;
    if (field === 'events') body = parent;
  }
  return body;
}

/** Parses and checks the text of a .flight file. Throws InvalidRecordingError if it has errors. */
export function deserializeSession(text: string, options: Options = {}): Session {
  const { rules } = validateOptions(options, LOAD_OPTIONS);
  if (typeof text !== 'string')
    throw new FlightError('deserializeSession takes the text of a file; for a path, use loadFile');
  // UTF-8 cannot hold half a surrogate pair, but an escape can.
  const escaped = text.isWellFormed() ? text : text.replace(/\p{Cs}/gu, (half) => JSON.stringify(half).slice(1, -1));
  const lists = new Map<string, unknown[]>();
  let rounded = false;
  const onItems = (list: string, items: unknown[]): void => {
    rounded ||= hasBigInteger(items);
    getOrInsert(lists, list, () => []).push(...items);
  };
  const { kind, convertsToSession, formatDescription, versions, head, readToEnd } = requireValid(
    loadBytes(Buffer.from(escaped), { rules, onItems }),
  );
  if (kind === 'session') {
    const getSession = (root: unknown): Session =>
      (versions.format === null ? root : (root as JsonObject).session) as Session;
    if (readToEnd && (rounded || hasBigInteger(head)))
      return getSession(parseJsonWithBigInts(text.replace(/^\ufeff/, '')));
    mergeStreamedItems(head, lists);
    return getSession(head);
  }
  const message = `expected a session file, found ${formatDescription}${convertsToSession ? `; ${CONVERT_TRACE_HINT}` : ''}`;
  throw new InvalidRecordingError(message, [
    { code: 'unknown-document', severity: 'error', message, pointer: '', line: 1, column: 1 },
  ]);
}

/** The text of a .flight file. Throws if the session has not ended. */
export function serializeSession(session: Session): string {
  if (session.status !== 'ended')
    throw new FlightError('cannot serialize a session that has not ended; call endSession() first');
  return stringifyWithBigInts({ version: FORMAT_VERSION, exportedAt: Date.now(), session }, 2);
}

/** Reads a whole session or file of records into memory. Throws InvalidRecordingError if it has errors. */
export async function loadFile(path: string, options: Options = {}): Promise<Loaded> {
  const { rules } = validateOptions(options, LOAD_OPTIONS);
  return useRecording(path, { rules }, async (recording) => {
    const { items, session, problems } = requireValid(recording);
    if (recording.convertsToSession)
      throw new FlightError(
        `${recording.file} is ${recording.formatDescription}, which holds no session or records; read it with summarizeFile or timelineFile, or ${CONVERT_TRACE_HINT}`,
      );
    const lists = new Map<string, unknown[]>();
    for (const list of items.lists.keys()) lists.set(list, await items.collect(list, (item) => item));
    const body: unknown = mergeStreamedItems(items.head, lists);
    return session
      ? { kind: 'session', session: body as Session, problems }
      : { kind: 'records', snapshot: body as Snapshot, problems };
  });
}

/** Checks a file of any size. Throws only if it cannot be read. */
export async function validateFile(path: string, options: Options = {}): Promise<Validation> {
  const { rules } = validateOptions(options, LOAD_OPTIONS);
  const { errors, warnings, problems } = await loadRecording(path, { rules });
  return { valid: errors === 0, errors, warnings, problems };
}

/** What `flight inspect --json` prints. Throws InvalidRecordingError only if nothing in the file is valid. */
export async function summarizeFile(
  path: string,
  options: Options &
    PriceOptions & { showSecrets?: boolean; session?: string; labelFrom?: string; where?: Record<string, string> } = {},
): Promise<Summary> {
  const { rules, showSecrets, prices, session, labelFrom, where = {} } = validateOptions(options, SUMMARY_OPTIONS);
  const loadOptions = {
    rules,
    labelFrom,
    runFilter: createRunFilter(Object.entries(where)),
    prices: readPrices(prices),
    secrets: { show: showSecrets },
    profile: PROFILES.summary,
  };
  const summary = await useRecording(path, loadOptions, (recording) =>
    summarizeRecording(recording.kind === null ? requireValid(recording) : recording, { filter: { session } }),
  );
  await requireAttributeKeys([path], loadOptions);
  return summary;
}

export type TimelineEntry = ShownEntry;
export type TimelineFilter = Partial<Omit<TimelineOptions, 'grep'>> & { grep?: string };

/** The steps that `flight timeline --json` prints. Throws InvalidRecordingError only if nothing in the file is valid. */
export async function timelineFile(
  path: string,
  options: Options & TimelineFilter & { showSecrets?: boolean } = {},
): Promise<TimelineEntry[]> {
  const {
    rules,
    showSecrets,
    grep,
    context = 0,
    unfoldTokens = false,
    ...filter
  } = validateOptions(options, TIMELINE_OPTIONS);
  return useRecording(
    path,
    { rules, secrets: { show: showSecrets }, profile: unfoldTokens ? PROFILES.tokenTimeline : PROFILES.timeline },
    async (recording) => {
      if (recording.kind === null) requireValid(recording);
      const batches: TimelineEntry[][] = [];
      for await (const batch of streamTimeline(recording, {
        ...filter,
        context,
        unfoldTokens,
        grep: grep ? compileGrepPattern(grep) : undefined,
      }))
        batches.push(batch);
      return batches.flat();
    },
  );
}

/** A replacer for a session that is still in memory, whose payloads may hold what JSON cannot. */
function createAcyclicReplacer(): (this: unknown, key: string, value: unknown) => unknown {
  const ancestors: unknown[] = [];
  return function (_, value) {
    ancestors.length = ancestors.indexOf(this) + 1;
    if (typeof value !== 'object') return typeof value === 'bigint' ? Number(value) : value;
    if (ancestors.includes(value)) return undefined;
    ancestors.push(value);
    return value;
  };
}

/** A content-free snapshot, with one record for each request of the session. */
export function deriveRecords(session: Session, options: Options = {}): Snapshot {
  const { rules } = validateOptions(options, LOAD_OPTIONS);
  const text = JSON.stringify({ version: FORMAT_VERSION, exportedAt: 0, session }, createAcyclicReplacer());
  const records = [
    ...iterateDerivedRecords(requireValid(loadBytes(Buffer.from(text), { rules, profile: PROFILES.records }))),
  ];
  return { ...buildSnapshotFields(records), records };
}
