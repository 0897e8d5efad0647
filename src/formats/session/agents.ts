// The SDK's wrappers share no span with the application's agent events, so who made a request must be worked out.
import { addCount, findFirstIndex, getOrInsert } from '../../common/collections.js';
import { type AgentRun, findEnclosingAgent, type Request, type Step } from '../../model/steps.js';

/** Bounds the work where agents never end, or run by the hundred. */
const MAX_NEARBY_AGENTS = 32;

/** Requests that continue one another, and so belong to one agent. */
interface Conversation {
  requests: Request[];
  /** The agents that were running at each of them, oldest first. */
  candidates: AgentRun[];
  agent?: AgentRun;
}

const getEndIndex = ({ endIndex }: Step): number => endIndex ?? Infinity;
const containsStep = (outer: Step, inner: Step): boolean =>
  outer.index < inner.index && getEndIndex(outer) >= getEndIndex(inner);
const getFirstRequest = ({ requests }: Conversation): Request => requests[0] as Request;
const getLastRequest = ({ requests }: Conversation): Request => requests.at(-1) as Request;
const hasOverlap = (a: Conversation, b: Conversation): boolean =>
  getFirstRequest(a).index < getLastRequest(b).lastIndex && getFirstRequest(b).index < getLastRequest(a).lastIndex;
const getSoleItem = <T>(items: T[]): T | undefined => (items.length === 1 ? items[0] : undefined);

/** Calls `visit` for each step with the agents that were running when it began. */
function visitWithRunningAgents(steps: Step[], visit: (step: Step, running: AgentRun[]) => void): void {
  let running: AgentRun[] = [];
  for (const step of steps) {
    if (running.length > 0 && running.some((agent) => getEndIndex(agent) < step.index))
      running = running.filter((agent) => getEndIndex(agent) > step.index);
    visit(step, running);
    if (step.kind === 'agent' && !step.orphan) running = [...running.slice(1 - MAX_NEARBY_AGENTS), step];
  }
}

export class AgentAssigner {
  private readonly goals = new Map<AgentRun, string | undefined>();
  private readonly mentioned = new Map<Request, AgentRun[]>();
  private readonly owned = new Map<AgentRun, Conversation[]>();
  /** How many conversations each agent could have held. */
  private readonly candidateCounts = new Map<AgentRun, number>();
  /** For a running agent, the latest request of the conversation that opened with its goal. */
  private readonly latest = new Map<AgentRun, Request>();

  onAgentStarted(agent: AgentRun, goal: string | undefined): void {
    this.goals.set(agent, goal?.trim());
    if (this.goals.size > MAX_NEARBY_AGENTS) this.onAgentEnded(this.goals.keys().next().value as AgentRun);
  }

  onAgentEnded(agent: AgentRun): void {
    this.goals.delete(agent);
    this.latest.delete(agent);
  }

  /**
   * The end event has only the agent's `name`. Returns the run with that name that most recently gave a final response.
   */
  findFinishedRun(name: string | undefined): AgentRun | undefined {
    const done = [...this.latest].filter(
      ([agent, { endIndex, calls }]) => agent.name === name && endIndex !== undefined && !calls,
    );
    return done.sort(([, a], [, b]) => getEndIndex(b) - getEndIndex(a))[0]?.[0];
  }

  /** Notes the running agents whose goal is in the prompt, or else whose name is in the system prompt. */
  onRequestStarted(request: Request, prompt = '', systemPrompt = ''): void {
    if (this.goals.size === 0) return;
    for (const [agent, latest] of this.latest) if (latest === request.previous) this.latest.set(agent, request);
    if (request.previous?.systemHash === request.systemHash) return;
    const running = [...this.goals];
    const normalizeWords = (text: string): string => ` ${text.toLowerCase().replace(/[^\p{L}\p{N}]+/gu, ' ')} `;
    const [sent, system] = [normalizeWords(`${systemPrompt} ${prompt}`), normalizeWords(systemPrompt)];
    const scoreAgent = ([{ name }, goal]: (typeof running)[number]): number =>
      2 * Number(!!goal && sent.includes(normalizeWords(goal).replace(/ +/g, ' '))) +
      Number(!!name && system.includes(normalizeWords(name)));
    const best = Math.max(1, ...running.map(scoreAgent));
    const named = running.filter((each) => scoreAgent(each) === best).map(([agent]) => agent);
    this.mentioned.set(request, named);
    // Agents with the same name and goal are interchangeable, so the first without a conversation is used.
    const owner = named.find((agent) => !this.latest.has(agent));
    if (owner) this.latest.set(owner, request);
  }

  /** Sets each step's `agent`, where the file determines it. Returns the requests that start a conversation. */
  assign(steps: Step[]): Set<Request> {
    const conversations = groupConversations(steps);
    const conversationStarts = new Set(conversations.map(getFirstRequest));
    if (!steps.some(({ kind }) => kind === 'agent')) return conversationStarts;
    for (const { candidates } of conversations) for (const agent of candidates) addCount(this.candidateCounts, agent);
    for (const each of conversations) this.assignConversation(each, each.agent ?? getSoleItem(each.candidates));
    for (const each of conversations) if (!each.agent) this.assignConversation(each, this.findByMention(each));
    const open = [...conversations.entries()].filter(([, each]) => !each.agent && each.candidates.length > 0);
    for (const [index, each] of open.sort(([, a], [, b]) => a.candidates.length - b.candidates.length))
      this.assignConversation(
        each,
        this.findByElimination(
          each,
          conversations.slice(Math.max(0, index - MAX_NEARBY_AGENTS), index + MAX_NEARBY_AGENTS),
        ),
      );
    this.assignOthers(steps);
    return conversationStarts;
  }

  private assignConversation(conversation: Conversation, agent: AgentRun | undefined): void {
    if (!agent) return;
    conversation.agent = agent;
    for (const request of conversation.requests) request.agent = agent;
    getOrInsert(this.owned, agent, () => []).push(conversation);
  }

  private listConversations(agent: AgentRun): Conversation[] {
    return this.owned.get(agent)?.slice(-MAX_NEARBY_AGENTS) ?? [];
  }

  private isFree(agent: AgentRun, conversation: Conversation): boolean {
    return !this.listConversations(agent).some((other) => hasOverlap(other, conversation));
  }

  private findByMention(conversation: Conversation): AgentRun | undefined {
    const named = (this.mentioned.get(getFirstRequest(conversation)) ?? []).filter((agent) =>
      conversation.candidates.includes(agent),
    );
    // A sub-agent is often told the goal of the agent above it.
    const isWaiting = (agent: AgentRun): boolean => this.isBlockedDuring(agent, getFirstRequest(conversation));
    return getSoleItem(named.filter((agent) => this.isFree(agent, conversation) && !isWaiting(agent)));
  }

  private findByElimination(conversation: Conversation, near: Conversation[]): AgentRun | undefined {
    const first = getFirstRequest(conversation);
    const free = conversation.candidates.filter((agent) => this.isFree(agent, conversation));
    const left =
      free.length > 0 ? free : conversation.candidates.filter((agent) => !this.isBlockedDuring(agent, first));
    const samePrompt = left.filter((agent) =>
      this.listConversations(agent).some((other) => getFirstRequest(other).systemHash === first.systemHash),
    );
    const innermost = left.at(-1);
    if (!innermost || left.length === 1) return innermost;
    const peers = left.filter((agent) => !containsStep(agent, innermost));
    // Peers often share a system prompt, so it proves nothing against one whose own is not known.
    if (peers.length > 1) return peers.every((agent) => this.owned.has(agent)) ? getSoleItem(samePrompt) : undefined;
    const competingConversations = near.filter(
      (other) => other !== conversation && other.candidates.at(-1) === innermost,
    );
    if (competingConversations.some((other) => !other.agent && hasOverlap(other, conversation))) return undefined;
    // An outer agent that is never seen at work without the inner one may run beside it, and not above it.
    const beside = left.filter(
      (agent) => agent !== innermost && this.candidateCounts.get(agent) === this.candidateCounts.get(innermost),
    );
    const mayBelongToPeer = (other: Conversation): boolean =>
      getFirstRequest(other).systemHash !== first.systemHash || beside.some(({ name }) => name === innermost.name);
    return beside.some((agent) => !this.owned.has(agent)) && competingConversations.some(mayBelongToPeer)
      ? undefined
      : innermost;
  }

  /** The latest request of an agent before an event. */
  private findLatestRequest(agent: AgentRun, before: number): Request | undefined {
    const started = this.listConversations(agent).findLast((each) => getFirstRequest(each).index < before);
    return started?.requests[
      findFirstIndex(started.requests.length, (k) => (started.requests[k] as Request).index >= before) - 1
    ];
  }

  /** Whether a tool call of the agent lasts through the whole step, as one that delegates does. */
  private isBlockedDuring(agent: AgentRun, step: Step): boolean {
    return this.findLatestRequest(agent, step.index)?.calls?.some((call) => containsStep(call, step)) ?? false;
  }

  private inferParent(run: AgentRun, running: AgentRun[]): AgentRun | undefined {
    const outer = running.filter((agent) => containsStep(agent, run));
    // An agent that goes on making requests meanwhile runs beside this one, not above it.
    const isIdle = (agent: AgentRun): boolean =>
      (this.findLatestRequest(agent, getEndIndex(run))?.lastIndex ?? -1) < run.index;
    const idle = outer.filter((agent) => isIdle(agent) && !this.contested.has(agent));
    // One whose first request is still to come was more likely started along with this one.
    const hasStarted = (agent: AgentRun): boolean =>
      !this.owned.has(agent) || !!this.findLatestRequest(agent, run.index);
    return outer.findLast((agent) => this.isBlockedDuring(agent, run)) ?? idle.findLast(hasStarted) ?? idle.at(-1);
  }

  /** Agents that were running during a request that has no assigned agent. */
  private readonly contested = new Set<AgentRun>();

  private assignOthers(steps: Step[]): void {
    visitWithRunningAgents(steps, (step, running) => {
      if (step.kind === 'request' && !step.agent)
        for (const agent of running) if (!this.owned.has(agent)) this.contested.add(agent);
    });
    visitWithRunningAgents(steps, (step, running) => {
      if (step.kind === 'tool' && step.request) step.agent = step.request.agent;
      else if (step.kind === 'agent')
        step.agent = findEnclosingAgent(step) ?? (step.hasSpan ? undefined : this.inferParent(step, running));
      else if (step.kind !== 'request') {
        const named =
          step.kind === 'agent-step' || step.kind === 'handoff'
            ? running.findLast(({ name }) => name === step.name)
            : undefined;
        step.agent =
          findEnclosingAgent(step) ??
          named ??
          getSoleItem(running.filter((agent) => !running.some((other) => other.agent === agent)));
      }
      step.parent ??= step.agent;
    });
  }
}

/** For a session that was converted from a trace, whose spans say all that is known. */
export function assignBySpans(steps: Step[], stated: Map<Step, Step | undefined>): void {
  for (const step of steps) {
    const above = stated.has(step) ? stated.get(step) : step.parent;
    step.agent = above?.kind === 'agent' ? above : above?.agent;
  }
}

/** A history goes to another agent in a handoff or a fork, and to another run of the same agent at each turn of a chat. */
function hasAgentChanged(
  request: Request,
  previous: Request,
  { candidates }: Conversation,
  running: AgentRun[],
): boolean {
  const started = running.filter(({ index }) => index > previous.index);
  return (
    (started.length > 0 && previous.systemHash !== request.systemHash) ||
    started.some(({ name }) => candidates.some((agent) => agent.name === name && !running.includes(agent))) ||
    (candidates.length + running.length > 0 && !candidates.some((agent) => running.includes(agent)))
  );
}

function groupConversations(steps: Step[]): Conversation[] {
  const all: Conversation[] = [];
  const byRequest = new Map<Request | undefined, Conversation>();
  // An agent that has handed off opens no conversation while its successor runs.
  const successors = new Map<string | undefined, string | undefined>();
  const filterActiveAgents = (running: AgentRun[]): AgentRun[] =>
    running.filter(({ name }) => !successors.has(name) || !running.some((each) => each.name === successors.get(name)));
  visitWithRunningAgents(steps, (step, running) => {
    if (step.kind === 'agent') successors.delete(step.name);
    if (step.kind === 'handoff') successors.set(step.name, step.target).delete(step.target);
    if (step.kind !== 'request') return;
    const agent = findEnclosingAgent(step);
    const { previous } = step;
    const earlier = byRequest.get(previous);
    if (previous && earlier && earlier.agent === agent && !hasAgentChanged(step, previous, earlier, running)) {
      byRequest.set(step, earlier);
      earlier.requests.push(step);
      if (earlier.candidates !== running)
        earlier.candidates = earlier.candidates.filter((each) => running.includes(each));
    } else {
      const conversation = { requests: [step], candidates: filterActiveAgents(running), agent };
      all.push(conversation);
      byRequest.set(step, conversation);
    }
  });
  return all;
}
