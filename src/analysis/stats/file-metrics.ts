import { getOrInsert } from '../../common/collections.js';
import type { Recording } from '../../model/recording.js';
import { filterByKind, findOwningRequest, type Request, type Step, type ToolCall } from '../../model/steps.js';
import { type Failure, listFailedSteps } from '../failures.js';
import type { CallMetrics, RequestMetrics, RunMetrics } from '../totals.js';

export interface ToolResultMetrics {
  cost: number | null;
  tokens: number | null;
  characters: number | null;
}

export interface CallSample extends CallMetrics {
  name: string | null;
  agent: string | null;
  start: number | null;
  /** The size and cost of its result in later prompts. Set only by `computeMetricsWithResults`. */
  results?: ToolResultMetrics;
}

export interface FailureSample {
  /** Undefined unless a tool call failed. */
  tool: string | null | undefined;
  /** Set only by `readMetricsWithFailures`. */
  failure?: Failure;
}

export interface RequestSample extends RequestMetrics {
  id: string;
  sessionId: string;
  model: string | null;
  agent: string | null;
  start: number | null;
  /** The hash of its prompt, which a record lacks. */
  hash: number | undefined;
  cacheSavings: number | undefined;
  calls: CallSample[];
  /** Its own failure, and those of its calls. */
  failures?: FailureSample[];
}

/** The metrics of one run, or of one file of records. Small enough to send between threads. */
export interface FileMetrics extends RunMetrics {
  file: string;
  /** The file holds other runs too. */
  sharesFile: boolean;
  /** The file, with the run's number if it has several. */
  address: string;
  /** The failures that belong to no request. */
  standaloneFailures: FailureSample[];
  /** The same in every file that holds the run. Null for records, where each session id is a run. */
  run: string | null;
  label: string | null;
  tags: string[];
  attributes: Recording['attributes'];
  start: number | null;
  /** Null for a file of records. */
  sessionId: string | null;
  requests: RequestSample[];
  /** Calls made outside any request. */
  standaloneCalls: CallSample[];
  /** The records that a session carries, which describe the same requests as its events. */
  embeddedRecords: RequestSample[];
}

type ResultMetricsByStep = Map<Step, ToolResultMetrics>;

function toCallSample(call: ToolCall, results?: ResultMetricsByStep): CallSample {
  const { name, agent, start, success, orphan, durationMs } = call;
  return {
    name: name ?? null,
    agent: agent?.name ?? null,
    start,
    success,
    orphan,
    durationMs,
    results: results?.get(call),
  };
}

const NO_CALLS: CallSample[] = [];

function toRequestSample(request: Request, results?: ResultMetricsByStep, failures?: FailureSample[]): RequestSample {
  const { id, sessionId, model, start, outcome, firstChunkMs, durationMs, inputTokens, outputTokens } = request;
  const { cacheReadTokens, cacheWriteTokens, totalTokens, estimatedCost, sentCharacters, receivedCharacters } = request;
  return {
    id,
    sessionId,
    model,
    agent: request.agent?.name ?? null,
    start,
    outcome,
    firstChunkMs,
    durationMs,
    inputTokens,
    outputTokens,
    cacheReadTokens,
    cacheWriteTokens,
    totalTokens,
    estimatedCost,
    cost: request.cost,
    costSource: request.costSource,
    responseModel: request.responseModel,
    unpriced: request.unpriced,
    partialCost: request.partialCost,
    cacheSavings: request.cacheSavings,
    sentCharacters,
    receivedCharacters,
    hash: request.flatHash ?? request.hash,
    calls: request.calls?.map((call) => toCallSample(call, results)) ?? NO_CALLS,
    failures,
  };
}

/** The names of the files that these come from, with a file of many runs named once. */
export function listFileNames(all: FileMetrics[]): string[] {
  return [...new Map(all.map((metrics) => [metrics.sharesFile ? metrics.file : metrics, metrics.file])).values()];
}

export type FailureObserver = (step: Step, sample: FailureSample) => void;

export function computeMetrics(
  recording: Recording,
  results?: ResultMetricsByStep,
  onFailure?: FailureObserver,
): FileMetrics {
  const { file, session, start, events, errorEvents, durationMs, capabilities, partOf } = recording;
  const failures = new Map<Request | undefined, FailureSample[]>();
  for (const step of listFailedSteps(recording)) {
    const sample = { tool: step.kind === 'tool' ? (step.name ?? null) : undefined };
    getOrInsert(failures, findOwningRequest(step), () => []).push(sample);
    onFailure?.(step, sample);
  }
  return {
    address: file,
    standaloneFailures: failures.get(undefined) ?? [],
    file: partOf?.file ?? file,
    sharesFile: partOf !== undefined,
    capabilities,
    start,
    events,
    errorEvents,
    durationMs,
    run: session ? `${start} ${session.id ?? ''}` : null,
    label: session?.label ?? null,
    attributes: recording.attributes,
    tags: [...new Set(session?.tags)],
    sessionId: session ? (session.id ?? '') : null,
    requests: recording.requests.map((request) => toRequestSample(request, results, failures.get(request))),
    standaloneCalls: filterByKind(recording.steps, 'tool')
      .filter(({ request }) => !request)
      .map((call) => toCallSample(call, results)),
    embeddedRecords: (!capabilities.records && recording.records?.map((record) => toRequestSample(record))) || [],
  };
}
