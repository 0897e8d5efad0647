// The exchange between a run and its user: the user's messages before each call, and the final answer.
import { memoizeByObject } from '../common/collections.js';
import type { Content } from './content.js';
import type { Model } from './recording.js';
import { type AgentRun, findOwningRequest, getFinishKind, type Request, type Step } from './steps.js';

/** Returns the request that made a tool call within which `request` ran. */
function findCallingRequest(request: Request): Request | undefined {
  for (let step = request.parent; step; step = step.parent)
    if (step.kind === 'tool' && step.request && step.request.index < request.index) return step.request;
  return undefined;
}

/** Maps each request of a sub-agent to the earlier request that it works for. */
const mapDelegatingRequests = memoizeByObject((requests: Request[]) => {
  const delegatingRequests = new Map<Request, Request>();
  const latestByAgent = new Map<AgentRun | undefined, Request>();
  for (const request of requests) {
    let outer = findCallingRequest(request);
    for (let agent = request.agent?.agent; agent && !outer; agent = agent.agent) outer = latestByAgent.get(agent);
    if (outer) delegatingRequests.set(request, outer);
    latestByAgent.set(request.agent, request);
  }
  return delegatingRequests;
});

/**
 * Returns the number of user messages that precede `step`, a request or a tool call. A sub-agent's steps also follow
 * the messages that preceded the delegation. Undefined if the request's prompt is missing or redacted.
 */
export function countPrecedingUserMessages(step: Step, { requests }: Pick<Model, 'requests'>): number | undefined {
  let count: number | undefined;
  for (let request = findOwningRequest(step); request; request = mapDelegatingRequests(requests).get(request)) {
    if (request.userMessageCount === undefined) return undefined;
    count = Math.max(count ?? 0, request.userMessageCount);
  }
  return count;
}

/** A framework may record a whole tool loop as one request, whose calls then return before it ends. */
const endsInToolCall = (request: Request): boolean =>
  getFinishKind(request) === 'tool-calls' ||
  !!request.calls?.some(({ endIndex = Infinity }) => endIndex > request.lastIndex);

/**
 * Returns the request whose response is the final answer: the last one to end outside any tool call. Concurrent
 * requests end in arbitrary order, so among those that overlap it, the last one that answered with text is preferred.
 */
export function findFinalRequest({ requests }: Pick<Model, 'requests'>): Request | undefined {
  const candidates = requests
    .filter((request) => !findCallingRequest(request))
    .sort((a, b) => a.lastIndex - b.lastIndex);
  const last = candidates.at(-1);
  const isConcurrentAnswer = (request: Request): boolean =>
    request.lastIndex >= (last as Request).index &&
    request.outcome === 'finished' &&
    request.receivedCharacters !== 0 &&
    !endsInToolCall(request);
  return candidates.findLast(isConcurrentAnswer) ?? last;
}

export type FinalAnswer = { state: 'present'; text: string } | { state: 'missing' | 'unknown'; reason: string };

/** `request` is the result of `findFinalRequest`, and `content` is its content. Redacted text counts as present. */
export function getFinalAnswer(request: Request | undefined, content: Content | undefined): FinalAnswer {
  if (!request) return { state: 'missing', reason: 'the run made no request' };
  if (request.outcome !== 'finished')
    return {
      state: 'missing',
      reason: `the last request ${request.outcome === 'threw' ? 'failed' : 'did not finish'}`,
    };
  if (endsInToolCall(request)) return { state: 'missing', reason: 'the last response is a tool call' };
  const text = content?.response;
  if (text === undefined) return { state: 'unknown', reason: 'the last response was not recorded' };
  return text.trim() === '' ? { state: 'missing', reason: 'the last response is blank' } : { state: 'present', text };
}
