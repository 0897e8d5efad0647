// Links spans that describe one step but lie in different traces, as they do when no enclosing span shares a context.
import { getOrInsert } from '../../common/collections.js';
import { getStreamKey, isStreamLog, RequestSpanIndex } from './duplicate-requests.js';
import { isRequest, type RequestSpanNode, type SpanNode } from './span-node.js';

const MAX_PENDING_KEYS = 1024;
const MAX_PENDING_TRACES_PER_KEY = 64;

function addPendingTrace<T>(pending: Map<string, T[]>, key: string, trace: T): void {
  const traces = getOrInsert(pending, key, () => []);
  if (traces.push(trace) > MAX_PENDING_TRACES_PER_KEY) traces.shift();
  if (pending.size > MAX_PENDING_KEYS) pending.delete(pending.keys().next().value as string);
}

/** The traces of a file, of type `T`, must be added oldest first. */
export class CrossTraceLinker<T> {
  private readonly requests = new RequestSpanIndex();
  /** The traces that requested a call but have no tool span, by the call's name and its arguments or id. */
  private readonly pendingCalls = new Map<string, T[]>();
  /** The traces whose only span opened a stream, by `getStreamKey`. */
  private readonly pendingStreams = new Map<string, T[]>();

  /** Returns the ids of the spans whose request an earlier trace has recorded too. */
  addRequests(trace: T, start: number, spans: SpanNode[]): number[] {
    this.requests.evictBefore(start);
    const hasToolSpans = spans.some(({ role }) => role === 'tool');
    const duplicateIds: number[] = [];
    for (const span of spans.filter(isRequest)) {
      if (this.requests.findOriginal(span)) {
        duplicateIds.push(span.id);
        continue;
      }
      this.requests.add(span);
      if (!hasToolSpans && !span.own) this.addPendingCalls(span, trace);
      const streamKey = spans.length === 1 && !isStreamLog(span) ? getStreamKey(span) : undefined;
      if (streamKey !== undefined) addPendingTrace(this.pendingStreams, streamKey, trace);
    }
    return duplicateIds;
  }

  /** If `spans` hold a tool call but no request, returns the latest trace that requested that call. */
  takeRequestingTrace(spans: SpanNode[]): T | undefined {
    const tool = spans.some(isRequest) ? undefined : spans.find(({ role }) => role === 'tool');
    if (!tool) return undefined;
    const { name, callId, input } = tool;
    return this.pendingCalls.get(callId === undefined ? `${name} ${input?.hash}` : `${name} #${callId}`)?.pop();
  }

  /** If `spans` are only the log of a stream, returns the latest trace that opened that stream. */
  takeOpeningTrace(spans: SpanNode[]): T | undefined {
    const [log] = spans;
    if (!log || spans.length > 1 || !isRequest(log) || !isStreamLog(log)) return undefined;
    const trace = this.pendingStreams.get(getStreamKey(log) ?? '')?.pop();
    if (trace) this.addPendingCalls(log, trace);
    return trace;
  }

  private addPendingCalls({ request }: RequestSpanNode, trace: T): void {
    for (const { id, name, input } of request.calls ?? [])
      for (const key of [`${name} ${input?.hash}`, `${name} #${id}`]) addPendingTrace(this.pendingCalls, key, trace);
  }
}
