import { FlightError } from '../common/errors.js';
import { formatCount } from '../common/text-format.js';
import type { Omissions } from '../generated/types.js';
import type { Recording } from '../model/recording.js';
import {
  type CostSource,
  countUnattributedTokens,
  formatQualifiedName,
  getReportedReason,
  hasFailed,
  hasHitTokenLimit,
  type Outcome,
  type Request,
} from '../model/steps.js';

/** One request, flat and free of content. */
export interface RequestRow {
  number: number;
  id: string;
  sessionId: string;
  turn: number;
  step: number;
  attempt: number;
  /** Null where the file cannot say. */
  agent: string | null;
  provider: string | null;
  model: string | null;
  /** The model that answered, if it differs from `model`. */
  responseModel?: string;
  serviceTier?: string;
  outcome: Outcome;
  /** The finish reason, the error's code or kind, or why it is incomplete. */
  reason: string | null;
  retriedAs: number | null;
  startedAt: number | null;
  firstChunkMs: number | null;
  totalMs: number | null;
  inputTokens: number | null;
  outputTokens: number | null;
  cacheReadTokens: number | null;
  cacheWriteTokens: number | null;
  unattributedTokens?: number;
  totalTokens: number | null;
  estimatedCost: number | null;
  cost: number | null;
  costSource: CostSource | null;
  partialCost?: boolean;
  toolCalls: number | null;
  /** The tool of each call that it made. */
  tools: string[];
  omissions: Omissions | null;
}

export function toRequestRow(request: Request, { capabilities }: Pick<Recording, 'capabilities'>): RequestRow {
  return {
    number: request.number,
    id: request.id,
    sessionId: request.sessionId,
    turn: request.turn,
    step: request.step,
    attempt: request.attempt,
    agent: request.agent?.name ?? null,
    provider: request.provider,
    model: request.model,
    responseModel: request.responseModel,
    serviceTier: request.serviceTier,
    outcome: request.outcome,
    reason: getReportedReason(request),
    retriedAs: request.retriedAs ?? null,
    startedAt: request.start,
    firstChunkMs: request.firstChunkMs,
    totalMs: request.durationMs,
    inputTokens: request.inputTokens,
    outputTokens: request.outputTokens,
    cacheReadTokens: request.cacheReadTokens,
    cacheWriteTokens: request.cacheWriteTokens,
    unattributedTokens: countUnattributedTokens(request),
    totalTokens: request.totalTokens,
    estimatedCost: request.estimatedCost,
    cost: request.cost,
    costSource: request.costSource,
    partialCost: request.partialCost,
    toolCalls: capabilities.toolCalls ? (request.calls?.length ?? 0) : null,
    tools: request.calls?.map((call) => formatQualifiedName(call) ?? '?') ?? [],
    omissions: request.omissions ?? null,
  };
}

export const SLOW_FIRST_CHUNK_MS = 1000;
export const SLOW_TOTAL_MS = 2000;

/** A request must pass all that are given. */
export interface RequestFilter {
  failed?: boolean;
  slow?: boolean;
  /** Either threshold implies `slow`. */
  slowFirstChunk?: number;
  slowTotal?: number;
  /** The answer hit the token limit, or the record has omissions. */
  truncated?: boolean;
  model?: string;
  provider?: string;
  /** An id, or the start of one. */
  session?: string;
  turn?: number;
  /** Keep only this many of the latest. */
  limit?: number;
}

/** Whether `filter` has any criterion other than `session`. */
export function hasRequestCriteria(filter: RequestFilter): boolean {
  const { failed, slow, slowFirstChunk, slowTotal, truncated, model, provider, turn, limit } = filter;
  return [failed, slow, slowFirstChunk, slowTotal, truncated, model, provider, turn, limit].some(
    (each) => each !== undefined,
  );
}

function isSlow({ firstChunkMs, durationMs }: Request, filter: RequestFilter): boolean {
  const {
    slow,
    slowFirstChunk = slow ? SLOW_FIRST_CHUNK_MS : Infinity,
    slowTotal = slow ? SLOW_TOTAL_MS : Infinity,
  } = filter;
  return (firstChunkMs ?? -1) >= slowFirstChunk || (durationMs ?? -1) >= slowTotal;
}

const MAX_LISTED_IDS = 10;

/** The one id that equals or begins with `prefix`, if any does. */
export function findIdByPrefix(
  prefix: string,
  ids: Iterable<string>,
  noun: string,
  describe = (id: string): string => id,
): string | undefined {
  const candidates = [...new Set(ids)].filter((id) => id.startsWith(prefix));
  if (candidates.includes(prefix)) return prefix;
  if (candidates.length < 2) return candidates[0];
  const listed = candidates.slice(0, MAX_LISTED_IDS).map((id) => `\n  ${describe(id)}`);
  const more = candidates.length > MAX_LISTED_IDS ? `\n  and ${candidates.length - MAX_LISTED_IDS} more` : '';
  throw new FlightError(
    `"${prefix}" begins the ids of ${formatCount(candidates.length, noun)}; give more of it:${listed.join('')}${more}`,
  );
}

function listSessionIds(requests: Request[]): string[] {
  return [...new Set(requests.map(({ sessionId }) => sessionId))];
}

/** Sessions are numbered from 1 in the order of their first requests, as the table shows them. */
export function findSession(requests: Request[], reference: string): string {
  const ids = listSessionIds(requests);
  const numbered = /^\d{1,3}$/.test(reference) && !ids.includes(reference) ? ids[Number(reference) - 1] : undefined;
  return numbered ?? findIdByPrefix(reference, ids, 'session') ?? reference;
}

export function filterRequests(requests: Request[], filter: RequestFilter): Request[] {
  const { failed, truncated, model, provider, turn, limit = Infinity } = filter;
  const slow = filter.slow || filter.slowFirstChunk !== undefined || filter.slowTotal !== undefined;
  const session = filter.session && findSession(requests, filter.session);
  const matching = requests.filter(
    (request) =>
      (!failed || hasFailed(request)) &&
      (!slow || isSlow(request, filter)) &&
      (!truncated || hasHitTokenLimit(request) || request.omissions !== undefined) &&
      (model === undefined || request.model === model) &&
      (provider === undefined || (request.provider ?? 'unknown') === provider) &&
      (session === undefined || request.sessionId === session) &&
      (turn === undefined || request.turn === turn),
  );
  return matching.slice(Math.max(0, matching.length - limit));
}

/** Finds a request by its number, its id, the start of its id, or "latest". */
export function findRequest(requests: Request[], reference: string, file: string): Request {
  if (requests.length === 0) throw new FlightError(`${file} has no request to show`);
  if (reference === 'latest') return requests.at(-1) as Request;
  const number = /^#?[1-9]\d*$/.test(reference) ? Number(reference.replace('#', '')) : undefined;
  const [numbered, duplicate] = requests.filter((request) => request.number === number);
  if (duplicate)
    throw new FlightError(
      `several runs in ${file} have a request ${number}; choose one by its address, such as ${file}#1, or with --session`,
    );
  if (numbered) return numbered;
  const findById = (id: string | undefined): Request | undefined => requests.find((request) => request.id === id);
  // A short run of digits is a mistyped number far more often than the start of an id.
  const ids = requests
    .map(({ id }) => id)
    .filter((id) => number === undefined || reference.length >= 4 || id === reference);
  const found = findById(findIdByPrefix(reference, ids, 'request', (id) => `#${findById(id)?.number}  ${id}`));
  if (found) return found;
  throw new FlightError(
    `${file} has no request "${reference}"; give a number${requests.at(-1)?.number === requests.length ? ` up to ${requests.length}` : ''}, the start of an id, or "latest"`,
  );
}
