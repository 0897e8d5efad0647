// Numbers the requests of a run, and links their conversations and retries.
import { type AgentRun, getFinishKind, type Request } from '../steps.js';

/** For requests whose prompts cannot link them. A request that follows an error retries it. */
export function linkPreviousRequest(request: Request, previous: Request): void {
  request.previous = previous;
  if (previous.outcome === 'threw') previous.retriedAs = request.number;
}

/** Without a prompt to compare, the consecutive requests of one agent to one model count as one conversation. */
export function linkRequestsWithoutPrompts(requests: Request[]): void {
  const latestByAgent = new Map<AgentRun | undefined, Request>();
  for (const request of requests) {
    const { hash, agent, index, model } = request;
    const latest = latestByAgent.get(agent);
    if (
      hash === undefined &&
      latest &&
      latest.lastIndex < index &&
      latest.model === model &&
      (agent || latest.reason !== 'stop')
    )
      linkPreviousRequest(request, latest);
    latestByAgent.set(agent, request);
  }
}

/** Calls `visit` with each request and the unfinished earlier request that has the same retry key, if there is one. */
function visitFailedAttempts(
  requests: Request[],
  getRetryKey: (request: Request) => string | undefined,
  visit: (request: Request, failed: Request | undefined, position: number) => void,
): void {
  const failures = new Map<string | undefined, Request>();
  requests.forEach((request, position) => {
    visit(request, failures.size > 0 ? failures.get(getRetryKey(request)) : undefined, position);
    const key = request.outcome === 'finished' ? undefined : getRetryKey(request);
    if (key !== undefined) failures.set(key, request);
  });
}

/** Other requests may lie between a failure and its retry only if they started before the one or ended after the other. */
function isRetry(request: Request, failed: Request, preceding: Request): boolean {
  if (failed.lastIndex > request.index) return false;
  return preceding === failed || preceding.index < failed.lastIndex || preceding.lastIndex > request.index;
}

/**
 * Sets the conversation, turn, step and attempt of each request, and links retries. A request continues the conversation
 * of its `previous` request, unless the agent differs or the request is in `conversationStarts`.
 */
export function linkRequests(requests: Request[], conversationStarts?: Set<Request>): void {
  const lastStepOfTurn: number[] = [];
  const retried = new Set<Request>();
  let conversationCount = 0;
  const getPromptKey = ({ model, hash, systemHash }: Request): string | undefined =>
    hash === undefined ? undefined : `${hash} ${systemHash} ${model}`;
  visitFailedAttempts(requests, getPromptKey, (request, failed, position) => {
    const { previous, agent } = request;
    // With `previous_response_id`, a prompt omits the user's earlier messages.
    if (previous?.userMessageCount && request.userMessageCount !== undefined && !request.repeats?.whole)
      request.userMessageCount += previous.userMessageCount;
    const continues = previous && previous.agent === agent && !conversationStarts?.has(request);
    request.conversation = continues ? previous.conversation : ++conversationCount;
    const preceding = requests[position - 1];
    if (failed && preceding && !retried.has(failed) && isRetry(request, failed, preceding)) {
      retried.add(failed);
      failed.retriedAs = request.number;
      request.turn = failed.turn;
      request.step = failed.step;
      request.attempt = failed.attempt + 1;
    } else if (preceding && (preceding.calls || getFinishKind(preceding) === 'tool-calls')) {
      request.turn = preceding.turn;
      request.step = (lastStepOfTurn[preceding.turn - 1] as number) + 1;
      lastStepOfTurn[preceding.turn - 1] = request.step;
    } else request.turn = lastStepOfTurn.push(1);
  });
}

/** Sorts and numbers requests whose turn, step and attempt were recorded, and links retries by those. */
export function linkNumberedRequests(requests: Request[]): void {
  requests.sort(
    (a, b) => (a.start ?? 0) - (b.start ?? 0) || a.turn - b.turn || a.step - b.step || a.attempt - b.attempt,
  );
  const getStepKey = ({ turn, step, sessionId }: Request): string => `${turn} ${step} ${sessionId}`;
  visitFailedAttempts(requests, getStepKey, (request, failed, position) => {
    request.number = position + 1;
    if (failed && failed.attempt < request.attempt) failed.retriedAs ??= request.number;
  });
}
