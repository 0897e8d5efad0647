// Computes the input that each request added to its conversation, its sources, and the cost of resending it.
import { addNullable, createKeyInterner, getOrInsert, sumValues } from '../common/collections.js';
import type { Recording } from '../model/recording.js';
import type { AgentRun, Request, Retrieval, Step, ToolCall } from '../model/steps.js';

export type InputSizeUnit = 'tokens' | 'characters';

export interface GrowthSource {
  step: ToolCall | Retrieval;
  /** This source's share of the growth (`amount`, in the growth's unit) and of the growth's `cost`. */
  amount: number;
  cost: number | null;
}

export interface Growth {
  request: Request;
  /** The preceding request. If undefined, `request` starts a conversation and all its input is new. */
  from: Request | undefined;
  unit: InputSizeUnit;
  amount: number;
  /** How many requests sent it: this one, and the later ones of its conversation. */
  sent: number;
  /** Its share of the input cost of those requests. Null if none of them has one. */
  cost: number | null;
  /** Sorted by descending amount. The remainder of `amount` is model output and user text. */
  sources: GrowthSource[];
}

/** The size of a request's input, cache tokens included. */
export function getInputSize(request: Request, unit: InputSizeUnit): number | null {
  if (unit === 'characters') return request.sentCharacters;
  return addNullable(request.inputTokens, addNullable(request.cacheReadTokens, request.cacheWriteTokens));
}

/** False for a request that failed before using any tokens, so that the growth is attributed to its retry. */
function isRequestSent(request: Request): boolean {
  return Boolean(getInputSize(request, 'tokens') || (request.outcome !== 'threw' && request.sentCharacters));
}

function chooseSizeUnit(request: Request, from: Request | undefined): InputSizeUnit | undefined {
  if (getInputSize(request, 'tokens') && (!from || getInputSize(from, 'tokens'))) return 'tokens';
  return request.sentCharacters && (!from || from.sentCharacters) ? 'characters' : undefined;
}

/** Where prompts are missing or edited, a request continues its agent's last one unless its input shrank. */
function mayContinue(request: Request, last: Request): boolean {
  const unit = chooseSizeUnit(request, last);
  if (!unit || (getInputSize(request, unit) ?? 0) <= (getInputSize(last, unit) ?? 0)) return false;
  if (last.endIndex !== undefined && last.endIndex > request.index) return false;
  return request.sentCharacters === null || last.calls !== undefined;
}

/** A request that was sent, and the one that it continues. */
interface RequestLink {
  request: Request;
  from: RequestLink | undefined;
  /** Results not linked to a request, for which this is their agent's next request. */
  unrequestedResults: (ToolCall | Retrieval)[] | undefined;
  /**
   * Sums over this request and its continuations: the request count (`sent`), and the cost per input token and per
   * character.
   */
  sent: number;
  tokens: number | null;
  characters: number | null;
}

function computeInputRate(request: Request, unit: InputSizeUnit): number | null {
  const size = getInputSize(request, unit);
  return size && request.inputCost !== null ? request.inputCost / size : null;
}

/** Maps each request to its link, oldest first. An unsent request maps to its predecessor's link, if any. */
function buildRequestLinks(requests: Request[]): Map<Request | undefined, RequestLink | undefined> {
  const links = new Map<Request | undefined, RequestLink | undefined>();
  const latest = new Map<object, RequestLink>();
  const getLaneKey = createKeyInterner();
  for (const request of requests) {
    const { previous, sessionId, agent, model } = request;
    let from = previous && links.get(previous);
    if (!isRequestSent(request)) {
      links.set(request, from);
      continue;
    }
    const lane = getLaneKey(agent, model, sessionId);
    const last = from ? undefined : latest.get(lane);
    if (last && mayContinue(request, last.request)) from = last;
    const link = {
      request,
      from,
      unrequestedResults: undefined,
      sent: 1,
      tokens: computeInputRate(request, 'tokens'),
      characters: computeInputRate(request, 'characters'),
    };
    links.set(request, link);
    latest.set(lane, link);
  }
  return links;
}

function addUnrequestedResults(steps: Step[], links: Map<Request | undefined, RequestLink | undefined>): void {
  const pendingResults = new Map<AgentRun | undefined, (ToolCall | Retrieval)[]>();
  for (const step of steps) {
    if (step.kind === 'retrieval' || (step.kind === 'tool' && !step.request))
      getOrInsert(pendingResults, step.agent, () => []).push(step);
    const link = step.kind === 'request' && pendingResults.size > 0 ? links.get(step) : undefined;
    if (link?.request !== step) continue;
    const agent = pendingResults.has(step.agent) ? step.agent : undefined;
    link.unrequestedResults = pendingResults.get(agent);
    pendingResults.delete(agent);
  }
}

/** Apportions a growth by size among `results` and other added input. Results of unknown size get equal shares. */
function computeGrowthSources(
  { request, from, amount, cost }: Growth,
  results: (ToolCall | Retrieval)[],
): GrowthSource[] {
  const ready = results.filter(({ endIndex = Infinity }) => endIndex < request.index);
  if (amount === 0 || ready.length === 0) return [];
  // A search that runs inside a tool reaches the prompt as that tool's result.
  const calls = ready.filter(({ kind }) => kind === 'tool');
  const [first] = calls;
  const lastEnd = calls.reduce((most, { endIndex = 0 }) => Math.max(most, endIndex), 0);
  const steps = ready.filter(({ kind, index }) => kind === 'tool' || !first || index < first.index || index > lastEnd);
  const known = sumValues(steps.map(({ outputCharacters = 0 }) => outputCharacters));
  const added = (request.sentCharacters ?? 0) - (from?.sentCharacters ?? 0);
  const whole = Math.max(added, known + (from?.receivedCharacters ?? 0));
  return steps
    .map((step) => {
      const size = step.outputCharacters ?? 0;
      // A token is at least a character, so a small result cannot explain a large growth.
      const share = known > 0 ? Math.min(size / whole, size / amount) : from ? 1 / steps.length : 0;
      return { step, amount: amount * share, cost: cost === null ? null : cost * share };
    })
    .filter((source) => source.amount > 0)
    .sort((a, b) => b.amount - a.amount);
}

/**
 * Returns the growth of each request of known size, oldest first, in linear time and without reading content. Computes
 * `sources` only if `needsSources` returns true.
 */
export function computeContextGrowth(
  { requests, steps }: Pick<Recording, 'requests' | 'steps'>,
  needsSources: (growth: Growth) => boolean = () => true,
): Growth[] {
  const links = buildRequestLinks(requests);
  addUnrequestedResults(steps, links);
  const growths: Growth[] = [];
  for (const request of requests.toReversed()) {
    const link = links.get(request);
    if (link?.request !== request) continue;
    const { from: earlier, sent, unrequestedResults = [] } = link;
    if (earlier) {
      earlier.sent += sent;
      earlier.tokens = addNullable(earlier.tokens, link.tokens);
      earlier.characters = addNullable(earlier.characters, link.characters);
    }
    const from = earlier?.request;
    const unit = chooseSizeUnit(request, from);
    if (!unit) continue;
    const amount = Math.max(0, (getInputSize(request, unit) ?? 0) - ((from && getInputSize(from, unit)) ?? 0));
    const rate = link[unit];
    const growth: Growth = {
      request,
      from,
      unit,
      amount,
      sent,
      cost: rate === null ? null : rate * amount,
      sources: [],
    };
    if (needsSources(growth))
      growth.sources = computeGrowthSources(growth, [...(from?.calls ?? []), ...unrequestedResults]);
    growths.push(growth);
  }
  return growths.reverse();
}
