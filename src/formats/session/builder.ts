import { HistoryTracker } from '../../model/link/history.js';
import { linkPreviousRequest, linkRequests } from '../../model/link/requests.js';
import type { LoadProfile } from '../../model/load-profile.js';
import {
  type AgentRun,
  computeElapsedMs,
  createRequestStep,
  createToolCallStep,
  type InstantStep,
  type Request,
  type Retrieval,
  type Step,
  type ToolCall,
} from '../../model/steps.js';
import { AgentAssigner, assignBySpans } from './agents.js';
import { AwaitedCalls } from './awaited-calls.js';
import type { EventSummary } from './event-summary.js';
import { getEventPlan } from './event-table.js';
import { OpenSteps, pickLaterStep } from './open-steps.js';
import { OpenRequests } from './request-pairing.js';
import { TOKEN_RANGE, TOKEN_RANGE_COLUMNS, type TokenBatch } from './token-batch.js';
import { formatSpanId, type TraceFacts } from './trace-facts.js';
import { setTraceUsage, setUsage } from './usage.js';

export interface BuildObserver {
  onOrphan(event: EventSummary): void;
  onAmbiguous(event: EventSummary, candidates: number): void;
  /** Called once for each request, when no more of its events can come. */
  requestEnded?(request: Request): void;
}

const WILDCARD_KEY = '*';
const getNameKey = (name: string | undefined): string => (name === undefined ? '?' : `=${name}`);
/** Of a call to an MCP server. Any other call goes by its id alone. */
const getMcpCallKey = (server: string, callId: string | undefined): string =>
  `${server.length} ${server}${getNameKey(callId)}`;

const getSpanKey = ({ spanId }: EventSummary): string => `span ${spanId}`;
/** An event that was converted from a trace finds its step by the span, since each step has its own. */
const listSpanKeys = (event: EventSummary): string[] => (event.facts ? [getSpanKey(event)] : []);

/** Pairs a session's events into steps, in one pass. */
export class SessionBuilder {
  readonly steps: Step[] = [];
  readonly requests: Request[] = [];
  /** Of the whole session, if it was converted from a trace. */
  facts: TraceFacts | undefined;
  attributes: EventSummary['attributes'];
  private readonly openRequests = new OpenRequests();
  private readonly awaitedCalls = new AwaitedCalls();
  private readonly openCalls = new OpenSteps<ToolCall>();
  private readonly openQueries = new OpenSteps<Retrieval>();
  private readonly openAgents = new OpenSteps<AgentRun>();
  private readonly history = new HistoryTracker();
  private readonly agents = new AgentAssigner();
  private readonly statedAgents = new Map<Step, Step | undefined>();
  private readonly spanOwners = new Map<string, Step>();
  /** How much of an open request's `receivedCharacters` is arguments, which the text of its response leaves out. */
  private readonly argumentCharacters = new Map<Request, number>();

  constructor(
    readonly profile: LoadProfile,
    private readonly observer: BuildObserver,
  ) {}

  add(event: EventSummary): void {
    const { step, part } = getEventPlan(event.type);
    const starts = part === 'start';
    if (event.type === 'session-started') [this.facts, this.attributes] = [event.facts, event.attributes];
    if (step === 'request') starts ? this.handlePrompt(event) : this.handleCompletion(event);
    else if (step === 'error') this.handleError(event);
    else if (step === 'tool') starts ? this.handleToolCall(event) : this.handleToolResult(event);
    else if (step === 'retrieval') starts ? this.handleRetrievalQuery(event) : this.handleRetrievalResult(event);
    else if (step === 'agent') starts ? this.handleAgentStarted(event) : this.handleAgentEnded(event);
    else if (step !== null) this.addInstantStep(step, event);
  }

  /**
   * Adds the batch's token ranges from range index `from` up to event index `until`, and returns the next range index.
   * `first` is the index of the batch's first event.
   */
  addTokens({ streams, ranges, texts, positions }: TokenBatch, from: number, until: number, first: number): number {
    for (let rangeIndex = from; ; rangeIndex++) {
      const row = rangeIndex * TOKEN_RANGE_COLUMNS;
      if (row === ranges.length || (ranges[row + TOKEN_RANGE.firstIndex] as number) >= until) return rangeIndex;
      const stream = streams[(ranges[row + TOKEN_RANGE.stream] as number) | 0] as EventSummary;
      stream.index = first + ((ranges[row + TOKEN_RANGE.firstIndex] as number) | 0);
      stream.timestamp = ranges[row + TOKEN_RANGE.firstTime] as number;
      const request = this.getStreamingRequest(stream);
      request.lastIndex = first + ((ranges[row + TOKEN_RANGE.lastIndex] as number) | 0);
      request.lastTime = ranges[row + TOKEN_RANGE.lastTime] as number;
      request.receivedCharacters =
        (request.receivedCharacters ?? 0) + ((ranges[row + TOKEN_RANGE.characters] as number) | 0);
      const { tokens, progress } = request;
      progress?.times.push(request.lastTime);
      progress?.characters.push((progress.characters.at(-1) ?? 0) + (ranges[row + TOKEN_RANGE.characters] as number));
      if (!tokens) continue;
      for (let index = stream.index; index <= request.lastIndex; index++) tokens.indexes.push(index);
      if (this.profile.tokens !== 'all') continue;
      tokens.times.push(stream.timestamp);
      tokens.texts.push(texts[rangeIndex] as string);
      tokens.positions.push(positions[rangeIndex] as number);
    }
  }

  finish(sessionId: string | undefined, stillRecording: boolean): void {
    for (const request of this.openRequests.all) {
      if (!stillRecording) request.outcome = 'incomplete';
      this.observer.requestEnded?.(request);
    }
    for (const request of this.requests) request.sessionId = sessionId ?? '';
    if (!this.profile.steps) return;
    if (this.facts) assignBySpans(this.steps, this.statedAgents);
    linkRequests(this.requests, this.facts ? undefined : this.agents.assign(this.steps));
  }

  private storeStep<T extends Step>(step: T, { spanId, parentSpanId, facts }: EventSummary): T {
    if (!this.profile.steps) return step;
    if (facts?.uncaptured) step.uncaptured = { start: true, end: step.kind === 'handoff' };
    if (facts?.agentSpan !== undefined)
      this.statedAgents.set(
        step,
        facts.agentSpan === null ? undefined : this.spanOwners.get(formatSpanId(facts.agentSpan)),
      );
    if (parentSpanId !== undefined) step.parent = this.spanOwners.get(parentSpanId);
    if (spanId !== undefined && !this.spanOwners.has(spanId)) this.spanOwners.set(spanId, step);
    this.steps.push(step);
    return step;
  }

  private beginStep<T extends Exclude<Step, Request>>(kind: T['kind'], event: EventSummary): T {
    const { index, timestamp: start, name, hash } = event;
    return this.storeStep(
      {
        kind,
        index,
        endIndex: undefined,
        endTime: undefined,
        agent: undefined,
        start,
        durationMs: null,
        parent: undefined,
        hash,
        name,
      } as T,
      event,
    );
  }

  /** Stands in for a step whose opening event is not in the file. */
  private beginOrphan<T extends ToolCall | Retrieval | AgentRun>(kind: T['kind'], event: EventSummary): T {
    const step = this.beginStep<T>(kind, event);
    step.orphan = true;
    step.hash = undefined;
    return step;
  }

  private endStep(step: Exclude<Step, InstantStep>, { index, timestamp, durationMs, hash, facts }: EventSummary): void {
    step.endIndex = index;
    step.endTime = timestamp;
    step.endHash = hash;
    step.durationMs =
      durationMs != null && durationMs >= 0 ? durationMs : step.orphan ? null : computeElapsedMs(step.start, timestamp);
    if (facts?.durationMs !== undefined) step.durationMs = facts.durationMs;
    if (facts?.uncaptured) step.uncaptured = { start: step.uncaptured?.start ?? false, end: true };
  }

  private addInstantStep(kind: InstantStep['kind'], event: EventSummary): void {
    const instant = this.beginStep<InstantStep>(kind, kind === 'unknown' ? { ...event, name: event.type } : event);
    instant.target = event.target;
    instant.tools = event.tools;
  }

  private openRequest(event: EventSummary): Request {
    const request = this.storeStep(createRequestStep(event.index, event.id ?? '', '', event.timestamp), event);
    if (this.profile.steps) request.number = this.requests.push(request);
    this.openRequests.open(request, event);
    this.awaitedCalls.onRequestStarted();
    return request;
  }

  private handlePrompt(event: EventSummary): void {
    const request = this.openRequest(event);
    request.model = event.name ?? null;
    request.temperature = event.temperature ?? null;
    request.maxTokens = event.maxTokens ?? null;
    request.hash = event.hash;
    request.flatHash = event.flatHash;
    request.userMessageCount = event.userMessageCount;
    request.systemHash = event.systemHash;
    request.systemCharacters = event.systemCharacters;
    request.sentCharacters = event.characters ?? null;
    if (event.prefixHashes) this.history.add(request, event.prefixHashes);
    if (this.profile.steps) this.agents.onRequestStarted(request, event.excerpt, event.systemExcerpt);
    if (event.outline) request.outline = event.outline;
    request.source = event.source;
    if (event.source?.tools) request.toolsHash = event.source.tools.hash;
    if (event.facts) this.addTraceFacts(request, event.facts);
  }

  private addTraceFacts(request: Request, { provider, firstChunkMs, continues = 0 }: TraceFacts): void {
    request.provider = provider ?? null;
    request.firstChunkMs = firstChunkMs ?? null;
    request.streamed = firstChunkMs !== undefined;
    const previous = this.requests[continues - 1];
    if (previous && previous !== request) linkPreviousRequest(request, previous);
  }

  private findOpenRequest(event: EventSummary): Request | undefined {
    const request = this.openRequests.findMatch(event.facts ? { ...event, parentSpanId: undefined } : event);
    if (!request) return undefined;
    if (this.openRequests.candidates > 1 && !request.ambiguous) {
      request.ambiguous = true;
      this.observer.onAmbiguous(event, this.openRequests.candidates);
    }
    request.lastIndex = event.index;
    request.lastTime = event.timestamp;
    return request;
  }

  private findOrCreateRequest(event: EventSummary): Request {
    let request = this.findOpenRequest(event);
    if (request) return request;
    this.observer.onOrphan(event);
    request = this.openRequest(event);
    request.orphan = true;
    return request;
  }

  private getStreamingRequest(token: EventSummary): Request {
    const request = this.findOrCreateRequest(token);
    if (request.streamed) return request;
    request.streamed = true;
    if (!request.orphan) request.firstChunkMs = computeElapsedMs(request.start, token.timestamp);
    if (this.profile.tokens) request.tokens = { indexes: [], times: [], texts: [], positions: [] };
    if (this.profile.streamProgress) request.progress = { times: [], characters: [] };
    return request;
  }

  private handleCompletion(event: EventSummary): void {
    const request = this.findOrCreateRequest(event);
    request.outcome = event.outcome === 'error' ? 'threw' : 'finished';
    request.reason = event.outcome ?? event.facts?.finishReason ?? null;
    request.estimatedCost = event.estimatedCost ?? null;
    request.hasResponse = event.characters !== undefined && !(event.garbled && request.streamed);
    if (request.hasResponse) {
      const whole = (event.characters ?? 0) + (this.argumentCharacters.get(request) ?? 0);
      request.receivedCharacters = Math.max(whole, request.receivedCharacters ?? 0);
    }
    if (!event.facts) setUsage(request, event);
    if (this.profile.steps) this.awaitedCalls.onRequestCompleted(request, event);
    this.closeRequest(request, event);
  }

  private handleError(event: EventSummary): void {
    const request = this.findOpenRequest(event);
    if (!request) return void this.beginStep<InstantStep>('error', event);
    request.outcome = 'threw';
    request.reason = event.name ?? null;
    // Only a converted error event has a response.
    request.hasResponse = event.characters !== undefined;
    request.receivedCharacters = event.characters ?? request.receivedCharacters;
    this.closeRequest(request, event);
  }

  private closeRequest(request: Request, event: EventSummary): void {
    if (event.facts) setTraceUsage(request, event, event.facts);
    this.endStep(request, event);
    this.openRequests.close(request);
    this.argumentCharacters.delete(request);
    this.observer.requestEnded?.(request);
    if (request.tokens && request.hasResponse && this.profile.tokens === 'needed') request.tokens = undefined;
  }

  private handleToolCall(event: EventSummary): void {
    const call = this.storeStep(createToolCallStep(event.index, event.timestamp), event);
    call.hash = event.hash;
    call.name = event.name;
    call.server = event.server;
    call.callId = event.callId;
    call.inputHash = event.inputHash;
    call.inputShape = event.inputShape;
    call.unstampedHash = event.unstampedHash;
    if (!event.facts) call.request = this.findOpenRequest(event) ?? this.awaitedCalls.findCaller(event);
    else if (call.parent?.kind === 'request') call.request = call.parent;
    if (call.request && this.profile.steps) {
      call.parent = call.request;
      call.request.calls ??= [];
      call.request.calls.push(call);
      this.countArguments(call.request, event.characters ?? 0);
    }
    const { server, callId } = event;
    const keys =
      server === undefined
        ? [getNameKey(callId)]
        : [getMcpCallKey(getNameKey(server), callId), getMcpCallKey(WILDCARD_KEY, callId)];
    this.openCalls.add(call, keys.concat(listSpanKeys(event)));
  }

  private countArguments(request: Request, characters: number): void {
    request.receivedCharacters = (request.receivedCharacters ?? 0) + characters;
    if (request.endIndex === undefined)
      this.argumentCharacters.set(request, (this.argumentCharacters.get(request) ?? 0) + characters);
  }

  private handleToolResult(event: EventSummary): void {
    const { server, callId } = event;
    const open = this.openCalls;
    let call =
      (event.facts && open.findOldest(getSpanKey(event))) ??
      (server === undefined
        ? (open.findOldest(getNameKey(callId)) ?? open.findOldest(getMcpCallKey(WILDCARD_KEY, callId)))
        : (open.findOldest(getMcpCallKey(getNameKey(server), callId)) ?? open.findOldest(getNameKey(callId))));
    if (call) open.close(call);
    else {
      // A missing id has its own warning, and explains why the two did not meet.
      if (
        callId !== undefined &&
        open.count(getNameKey(undefined)) + open.count(getMcpCallKey(WILDCARD_KEY, undefined)) === 0
      )
        this.observer.onOrphan(event);
      call = Object.assign(this.beginOrphan<ToolCall>('tool', event), { server, callId });
    }
    call.success = event.success;
    call.outputHash = event.outputHash;
    call.outputCharacters = event.characters;
    this.endStep(call, event);
  }

  private handleRetrievalQuery(event: EventSummary): void {
    this.openQueries.add(this.beginStep<Retrieval>('retrieval', event), [
      WILDCARD_KEY,
      getNameKey(event.name),
      ...listSpanKeys(event),
    ]);
  }

  private handleRetrievalResult(event: EventSummary): void {
    const open = this.openQueries;
    const query = event.facts
      ? open.findLatest(getSpanKey(event))
      : event.name === undefined
        ? open.findLatest(WILDCARD_KEY)
        : pickLaterStep(open.findLatest(getNameKey(event.name)), open.findLatest(getNameKey(undefined)));
    if (query) open.close(query);
    const retrieval = query ?? this.beginOrphan<Retrieval>('retrieval', event);
    retrieval.name ??= event.name;
    retrieval.chunks = event.count ?? event.facts?.chunks;
    retrieval.outputCharacters = event.characters;
    this.endStep(retrieval, event);
  }

  private handleAgentStarted(event: EventSummary): void {
    const run = this.beginStep<AgentRun>('agent', event);
    run.hasSpan = event.spanId !== undefined;
    this.agents.onAgentStarted(run, event.excerpt);
    this.openAgents.add(run, [WILDCARD_KEY, getNameKey(event.name), `span ${event.spanId}`]);
  }

  private handleAgentEnded(event: EventSummary): void {
    const open = this.openAgents;
    const bySpan = event.spanId === undefined ? undefined : open.findLatest(`span ${event.spanId}`);
    const key = event.name === undefined ? WILDCARD_KEY : getNameKey(event.name);
    const started =
      bySpan ?? (open.count(key) > 1 ? this.agents.findFinishedRun(event.name) : undefined) ?? open.findLatest(key);
    if (started) open.close(started);
    const run = started ?? this.beginOrphan<AgentRun>('agent', event);
    this.agents.onAgentEnded(run);
    run.outcome = event.outcome as AgentRun['outcome'];
    this.endStep(run, event);
  }
}
