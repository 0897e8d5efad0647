import { addNullable } from '../common/collections.js';
import type { Recording } from '../model/recording.js';
import { type CostSource, countUnattributedTokens, type Outcome, type Request, type ToolCall } from '../model/steps.js';

type SummedField =
  'inputTokens' | 'outputTokens' | 'cacheReadTokens' | 'cacheWriteTokens' | 'totalTokens' | 'estimatedCost' | 'cost';

export type RequestMetrics = Pick<
  Request,
  | SummedField
  | 'costSource'
  | 'model'
  | 'responseModel'
  | 'unpriced'
  | 'partialCost'
  | 'outcome'
  | 'firstChunkMs'
  | 'durationMs'
  | 'sentCharacters'
  | 'receivedCharacters'
>;
export type CallMetrics = Pick<ToolCall, 'success' | 'orphan' | 'durationMs'>;
export type RunMetrics = Pick<Recording, 'events' | 'errorEvents' | 'durationMs' | 'capabilities'>;

/** A metric that was not recorded is null, never 0. */
export interface Totals extends Record<SummedField, number | null> {
  events: number | null;
  durationMs: number | null;
  requests: number;
  outcomes: Record<Outcome, number>;
  toolCalls: number | null;
  failedToolCalls: number | null;
  errors: number | null;
  /** The part of `totalTokens` that is neither input, cache nor output. Null if there is none. */
  unattributedTokens: number | null;
  requestsWithUsage: number;
  requestsWithInputTokens: number;
  requestsWithOutputTokens: number;
  requestsWithCost: number;
  /** Of the requests with a cost, those with unattributed tokens or without a rate for their tier or cache writes. */
  requestsWithPartialCost: number;
  requestsWithEstimatedCost: number;
  /** How many requests have their cost from each source. */
  costSources: Record<CostSource, number>;
  /** The models that have token counts but no price, in the order of their first requests. */
  unpricedModels: string[];
  /** Finished requests over all that are not running. */
  successRatio: number | null;
}

/** Counts of requests that the totals exclude, for budget checks. */
export interface Gaps {
  /** Sent and received by the requests that a provider would bill. */
  characters: number | null;
  /** Billed requests that lack a count of input or of output tokens. */
  requestsLackingUsage: number;
  requestsLackingCost: number;
  /** Of those that lack a cost, the ones that do have usage. */
  requestsLackingPrice: number;
  requestsLackingText: number;
}

export interface Percentiles {
  median: number | null;
  p95: number | null;
}

export interface Latency {
  firstChunkMs: Percentiles;
  totalMs: Percentiles;
}

/** Matches the recorder: p95 by nearest rank, and the median of an even count as the mean of the middle two. */
export function computePercentiles(values: number[]): Percentiles {
  if (values.length === 0) return { median: null, p95: null };
  const sorted = new Float64Array(values).sort();
  const getValueAt = (index: number): number => sorted[index] as number;
  const middle = (sorted.length - 1) / 2;
  return {
    median: (getValueAt(Math.floor(middle)) + getValueAt(Math.ceil(middle))) / 2,
    p95: getValueAt(Math.ceil((sorted.length * 95) / 100) - 1),
  };
}

export class Tally {
  readonly totals: Totals = {
    events: null,
    durationMs: null,
    requests: 0,
    outcomes: { finished: 0, threw: 0, incomplete: 0, running: 0 },
    toolCalls: null,
    failedToolCalls: null,
    errors: null,
    inputTokens: null,
    outputTokens: null,
    cacheReadTokens: null,
    cacheWriteTokens: null,
    unattributedTokens: null,
    totalTokens: null,
    estimatedCost: null,
    cost: null,
    requestsWithUsage: 0,
    requestsWithInputTokens: 0,
    requestsWithOutputTokens: 0,
    requestsWithCost: 0,
    requestsWithPartialCost: 0,
    requestsWithEstimatedCost: 0,
    costSources: { user: 0, 'built-in': 0, recorded: 0 },
    unpricedModels: [],
    successRatio: null,
  };
  readonly gaps: Gaps = {
    characters: null,
    requestsLackingUsage: 0,
    requestsLackingCost: 0,
    requestsLackingPrice: 0,
    requestsLackingText: 0,
  };
  readonly callTimes: number[] = [];
  private readonly unpriced = new Set<string>();
  private readonly firstChunks: number[] = [];
  private readonly durations: number[] = [];

  static fromRecording(recording: Recording): Tally {
    const tally = new Tally();
    tally.addRecording(recording);
    return tally;
  }

  addRecording(recording: Recording): void {
    for (const request of recording.requests) this.addRequest(request);
    this.addRun(recording);
    for (const step of recording.steps) if (step.kind === 'tool') this.addCall(step);
  }

  addRun({ events, errorEvents, durationMs, capabilities }: RunMetrics): void {
    const { totals } = this;
    totals.events = addNullable(totals.events, events);
    totals.errors = addNullable(totals.errors, errorEvents);
    totals.durationMs = addNullable(totals.durationMs, durationMs);
    if (capabilities.toolCalls) this.countCalls();
  }

  /** Where a format records tool calls, having none means 0. Where it does not, the count is unknown. */
  countCalls(): void {
    this.totals.toolCalls ??= 0;
    this.totals.failedToolCalls ??= 0;
  }

  addRequest(request: RequestMetrics): void {
    const { totals } = this;
    totals.requests++;
    totals.outcomes[request.outcome]++;
    // Unrolled, since a loop over the field names is several times slower.
    totals.inputTokens = addNullable(totals.inputTokens, request.inputTokens);
    totals.outputTokens = addNullable(totals.outputTokens, request.outputTokens);
    totals.cacheReadTokens = addNullable(totals.cacheReadTokens, request.cacheReadTokens);
    totals.cacheWriteTokens = addNullable(totals.cacheWriteTokens, request.cacheWriteTokens);
    totals.unattributedTokens = addNullable(totals.unattributedTokens, countUnattributedTokens(request));
    totals.totalTokens = addNullable(totals.totalTokens, request.totalTokens);
    totals.estimatedCost = addNullable(totals.estimatedCost, request.estimatedCost);
    totals.cost = addNullable(totals.cost, request.cost);
    if (request.totalTokens !== null) totals.requestsWithUsage++;
    if (request.inputTokens !== null) totals.requestsWithInputTokens++;
    if (request.outputTokens !== null) totals.requestsWithOutputTokens++;
    if (request.cost !== null) totals.requestsWithCost++;
    if (request.partialCost) totals.requestsWithPartialCost++;
    if (request.estimatedCost !== null) totals.requestsWithEstimatedCost++;
    if (request.costSource !== null) totals.costSources[request.costSource]++;
    if (request.unpriced) this.addUnpriced(request.model ?? '(unknown)');
    this.countGaps(request);
    const ended = totals.requests - totals.outcomes.running;
    totals.successRatio = ended > 0 ? totals.outcomes.finished / ended : null;
    if (request.firstChunkMs !== null) this.firstChunks.push(request.firstChunkMs);
    if (request.durationMs !== null) this.durations.push(request.durationMs);
  }

  addUnpriced(model: string): void {
    if (this.unpriced.has(model)) return;
    this.unpriced.add(model);
    this.totals.unpricedModels.push(model);
  }

  /** A request that threw without usage, or that never got an answer, leaves no gap in a sum. */
  private countGaps(request: RequestMetrics): void {
    const { gaps } = this;
    const { outcome, inputTokens, outputTokens, totalTokens, sentCharacters, receivedCharacters } = request;
    const billed = outcome === 'finished' || totalTokens || (outcome !== 'threw' && receivedCharacters);
    if (!billed) return;
    const hasUsage = totalTokens !== null && (inputTokens === null) === (outputTokens === null);
    const hasCost = request.cost !== null;
    if (!hasUsage) gaps.requestsLackingUsage++;
    if (!hasCost || request.partialCost) gaps.requestsLackingCost++;
    if (!hasCost && hasUsage) gaps.requestsLackingPrice++;
    if (sentCharacters) gaps.characters = (gaps.characters ?? 0) + sentCharacters + (receivedCharacters ?? 0);
    else gaps.requestsLackingText++;
  }

  addCall({ success, orphan, durationMs }: CallMetrics): void {
    // An orphan's call is counted in the file that has it.
    this.totals.toolCalls = addNullable(this.totals.toolCalls, orphan ? 0 : 1);
    this.totals.failedToolCalls = addNullable(this.totals.failedToolCalls, Number(success === false));
    if (durationMs !== null) this.callTimes.push(durationMs);
  }

  computeLatency(): Latency {
    return { firstChunkMs: computePercentiles(this.firstChunks), totalMs: computePercentiles(this.durations) };
  }
}
