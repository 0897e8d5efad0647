// The model that sessions and records share. It holds no recorded text: a step names the events that have it.
import type { AgentRunEndedEvent, Omissions, RecordOutcome } from '../generated/types.js';
import type { PromptOutline, ToolOutline } from './outline.js';

export type Outcome = RecordOutcome['kind'];

export type CostSource = 'user' | 'built-in' | 'recorded';

interface StepBase {
  /** The index in its list of the event that opens the step, or of its record. */
  index: number;
  /** The index of the event that closes it, if one does. */
  endIndex?: number;
  endTime?: number;
  /** A trace did not capture what the step began with, or ended with, so having none says nothing. */
  uncaptured?: { start: boolean; end: boolean };
  /** In milliseconds since 1970. Null if the recording has no times. */
  start: number | null;
  /** Null if it never ended, its start is not in the file, or the clock went backwards during it. */
  durationMs: number | null;
  /** The step that it ran within. */
  parent?: Step;
  /** The agent that made it. Undefined where the file cannot say. */
  agent?: AgentRun;
  /** Hashes of the content of the opening and the closing event, where they were asked for. */
  hash?: number;
  endHash?: number;
  /** Where its format finds its content, if the indexes do not say. Only that format knows what this holds. */
  source?: unknown;
}

/** A request's token events, as parallel lists. All but `indexes` are filled only on request. */
export interface TokenEvents {
  indexes: number[];
  times: number[];
  texts: string[];
  /** Each token's own `index`, or -1. */
  positions: number[];
}

export interface Request extends StepBase {
  kind: 'request';
  /** From 1, oldest first. */
  number: number;
  id: string;
  sessionId: string;
  provider: string | null;
  model: string | null;
  /** The model that answered, if it is recorded and differs from `model`. */
  responseModel?: string;
  /** Such as `priority` or `flex`. Undefined for the standard tier. */
  serviceTier?: string;
  temperature: number | null;
  maxTokens: number | null;
  turn: number;
  step: number;
  attempt: number;
  /** The number of the request that tried this one again. */
  retriedAs?: number;
  outcome: Outcome;
  /** The finish reason, the error's code or kind, or why it is incomplete, as recorded. */
  reason: string | null;
  firstChunkMs: number | null;
  inputTokens: number | null;
  /** Reasoning tokens included. */
  outputTokens: number | null;
  reasoningTokens: number | null;
  cacheReadTokens: number | null;
  cacheWriteTokens: number | null;
  /** The part of `cacheWriteTokens` that is cached for an hour, at a higher rate. */
  oneHourCacheWriteTokens?: number;
  totalTokens: number | null;
  /** As recorded. */
  estimatedCost: number | null;
  /** In US dollars, from the first source that knows it. */
  cost: number | null;
  costSource: CostSource | null;
  /** The part of `cost` that input and cache tokens make up. Null for a recorded cost, which has no parts. */
  inputCost: number | null;
  /** How much more `cost` would be without the prompt cache. Negative if writes cost more than reads saved. */
  cacheSavings?: number;
  /** It has token counts, but no list has a price for them. */
  unpriced?: boolean;
  /** `cost` omits unattributed tokens, or lacks the rate of the service tier or of one-hour cache writes. */
  partialCost?: boolean;
  /** The length of its system prompt and prompt, and of its response. */
  sentCharacters: number | null;
  systemCharacters?: number;
  receivedCharacters: number | null;
  /** Requests that continue one history for one agent share this number. It is 0 where there is no text to go by. */
  conversation: number;
  /** The request whose history it continues or retries. */
  previous?: Request;
  /** The prefix of its prompt that an earlier request sent, as a count of complete messages and of lines of the flat
   * projection. `whole` is true if the prefix is the whole earlier prompt. */
  repeats?: { request: Request; messages: number; lines: number; whole: boolean };
  /** The hash of the prompt's flat projection. Unlike `hash`, it is equal in a session and a trace of the same request. */
  flatHash?: number;
  /** The number of user messages with text or media in its prompt. Undefined if the prompt is missing or redacted. */
  userMessageCount?: number;
  /** The index and time of its latest event. */
  lastIndex: number;
  lastTime: number | null;
  /** Its prompt is not in the file. */
  orphan?: true;
  /** Some event could as well have belonged to another request. */
  ambiguous?: true;
  /** A completion gave its whole response. */
  hasResponse: boolean;
  streamed: boolean;
  calls?: ToolCall[];
  tokens?: TokenEvents;
  /** Parallel lists: by each of `times`, that many `characters` of the response had been streamed. */
  progress?: { times: number[]; characters: number[] };
  systemHash?: number;
  /** Of the tool definitions that it offered, if a trace has them. */
  toolsHash?: number;
  outline?: PromptOutline;
  /** The names of the tools in a record, where text is searched. */
  offeredTools?: string[];
  /** Only a record has these, and only if one of them is positive. */
  omissions?: Omissions;
}

export interface ToolCall extends StepBase {
  kind: 'tool';
  name?: string;
  server?: string;
  callId?: string;
  success?: boolean;
  request?: Request;
  /** About the length of its result as JSON. Undefined if that is missing or redacted. */
  outputCharacters?: number;
  /** Equal for equal arguments. */
  inputHash?: number;
  /** Equal for arguments that may differ only in times and ids. */
  inputShape?: number;
  /** As `inputHash`, without the arguments that only stamp the call with a time or an id, if it has any. */
  unstampedHash?: number;
  /** Only of a short result. */
  outputHash?: number;
  /** A result whose call is not in the file. */
  orphan?: true;
}

export interface Retrieval extends StepBase {
  kind: 'retrieval';
  name?: string;
  chunks?: number;
  /** About the length of its chunks as JSON. */
  outputCharacters?: number;
  orphan?: true;
}

export interface AgentRun extends StepBase {
  kind: 'agent';
  name?: string;
  outcome?: AgentRunEndedEvent['outcome'];
  /** It has its own span id. Its parent is then taken from the spans alone, and never inferred. */
  hasSpan?: boolean;
  orphan?: true;
}

/** A step that is one event. `name` is its agent, its server, its error code or its unknown type. */
export interface InstantStep extends StepBase {
  kind: 'agent-step' | 'handoff' | 'error' | 'mcp-connected' | 'mcp-disconnected' | 'mcp-listed' | 'unknown';
  name?: string;
  /** The agent that takes over, or the transport. */
  target?: string;
  tools?: ToolOutline[];
}

export type Step = Request | ToolCall | Retrieval | AgentRun | InstantStep;

export function filterByKind<K extends Step['kind']>(steps: Step[], kind: K): (Step & { kind: K })[] {
  return steps.filter((step): step is Step & { kind: K } => step.kind === kind);
}

export function computeElapsedMs(from: number | null, to: number | null): number | null {
  return from !== null && to !== null && to >= from ? to - from : null;
}

/** Every field that most steps get is set here, since V8 is much faster on objects that all have the same shape. */
/** Maps the other spellings of a finish reason to the one in reports. */
const FINISH_KINDS = new Map<string | null, string>([
  ['length', 'max-tokens'],
  ['max_tokens', 'max-tokens'],
  ['tool-call', 'tool-calls'],
  ['tool_calls', 'tool-calls'],
  ['content-filter', 'content_filter'],
]);

export function createRequestStep(index: number, id: string, sessionId: string, start: number | null): Request {
  return {
    kind: 'request',
    index,
    endIndex: undefined,
    start,
    durationMs: null,
    parent: undefined,
    hash: undefined,
    number: 0,
    id,
    sessionId,
    provider: null,
    model: null,
    temperature: null,
    maxTokens: null,
    turn: 1,
    step: 1,
    attempt: 1,
    outcome: 'running',
    reason: null,
    firstChunkMs: null,
    inputTokens: null,
    outputTokens: null,
    reasoningTokens: null,
    cacheReadTokens: null,
    cacheWriteTokens: null,
    totalTokens: null,
    estimatedCost: null,
    cost: null,
    costSource: null,
    inputCost: null,
    lastIndex: index,
    conversation: 0,
    previous: undefined,
    repeats: undefined,
    flatHash: undefined,
    userMessageCount: undefined,
    agent: undefined,
    endTime: undefined,
    sentCharacters: null,
    receivedCharacters: null,
    lastTime: start,
    hasResponse: false,
    streamed: false,
    endHash: undefined,
    systemHash: undefined,
    systemCharacters: undefined,
    calls: undefined,
    retriedAs: undefined,
    unpriced: undefined,
    source: undefined,
  };
}

export function createToolCallStep(index: number, start: number | null): ToolCall {
  return {
    kind: 'tool',
    index,
    endIndex: undefined,
    start,
    durationMs: null,
    parent: undefined,
    hash: undefined,
    endTime: undefined,
    endHash: undefined,
    agent: undefined,
    name: undefined,
    server: undefined,
    callId: undefined,
    success: undefined,
    request: undefined,
    outputCharacters: undefined,
    outputHash: undefined,
    inputHash: undefined,
    inputShape: undefined,
    unstampedHash: undefined,
    source: undefined,
  };
}

/** The finish reason in the words that records use. */
export function getFinishKind({ reason }: Request): string {
  return FINISH_KINDS.get(reason) ?? reason ?? 'unknown';
}

/** The `reason` of `request` as reports show it: a finish reason has the same spelling whatever format recorded it. */
export const getReportedReason = (request: Request): string | null =>
  request.outcome === 'finished' && request.reason !== null ? getFinishKind(request) : request.reason;

/** A tool's name, after that of its MCP server if it has one. */
export function formatQualifiedName({ server, name }: { server?: string | null; name?: string | null }): string | null {
  return server == null ? (name ?? null) : `${server}/${name ?? '?'}`;
}

/** Returns the number of tokens in the total that no part accounts for, or undefined if there are none. */
export function countUnattributedTokens(
  usage: Pick<Request, 'inputTokens' | 'outputTokens' | 'cacheReadTokens' | 'cacheWriteTokens' | 'totalTokens'>,
): number | undefined {
  const { inputTokens, outputTokens, cacheReadTokens, cacheWriteTokens, totalTokens } = usage;
  if (inputTokens === null || outputTokens === null || totalTokens === null) return undefined;
  const remainder = totalTokens - inputTokens - outputTokens - (cacheReadTokens ?? 0) - (cacheWriteTokens ?? 0);
  return remainder >= 1 ? remainder : undefined;
}

export function hasHitTokenLimit(request: Request): boolean {
  return request.outcome === 'finished' && getFinishKind(request) === 'max-tokens';
}

export function hasFailed(step: Step): boolean {
  switch (step.kind) {
    case 'request':
      return step.outcome === 'threw' || step.outcome === 'incomplete';
    case 'tool':
      return step.success === false;
    case 'agent':
      return step.outcome === 'failure' || step.outcome === 'max-iterations';
    default:
      return step.kind === 'error';
  }
}

export function isUnanswered(step: Step): boolean {
  return (step.kind === 'tool' || step.kind === 'retrieval' || step.kind === 'agent') && step.endIndex === undefined;
}

export function isUnsuccessful(step: Step): boolean {
  return hasFailed(step) || isUnanswered(step) || (step.kind === 'request' && hasHitTokenLimit(step));
}

/** From the start of the oldest request, which comes first, to the latest end. */
export function computeRequestsDuration(requests: Pick<Request, 'start' | 'durationMs'>[]): number | null {
  const first = requests.find(({ start }) => start !== null)?.start ?? 0;
  return requests.reduce<number | null>(
    (span, { start, durationMs }) =>
      start === null || durationMs === null ? span : Math.max(span ?? 0, start - first + durationMs),
    null,
  );
}

/** For a step whose times are placeholders. A duration that was recorded separately is kept. */
export function clearStepTimes(step: Step): void {
  step.start = null;
  step.endTime = undefined;
  step.durationMs ||= null;
  if (step.kind !== 'request') return;
  step.lastTime = null;
  step.firstChunkMs ||= null;
}

export function findEnclosingAgent({ parent }: Step): AgentRun | undefined {
  let step = parent;
  while (step && step.kind !== 'agent') step = step.parent;
  return step;
}

/** The request that a step is, or that made it. */
export function findOwningRequest(step: Step): Request | undefined {
  return step.kind === 'request' ? step : step.kind === 'tool' ? step.request : undefined;
}

/** Whether a step is `outer`, or lies anywhere inside it. */
export function isWithin(step: Step | undefined, outer: Step): boolean {
  for (let each = step; each; each = each.parent) if (each === outer) return true;
  return false;
}
