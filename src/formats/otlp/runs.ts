// Joins traces into runs. Each user turn, or even each request, of a conversation may be a trace of its own.
import { PromptIndex } from '../../model/link/history.js';
import { CLOCK_ROUNDING_MS } from '../../model/link/run-builder.js';
import type { RunStream } from '../../model/recording.js';
import { mergeRunFields, type RunFields } from './run-fields.js';
import { type Trace, unpackTraceSpans } from './traces.js';
import { isRequest, type RequestSpanNode, type SpanNode } from './tree.js';

interface JoinedRun {
  traces: Trace[];
  fields: RunFields | undefined;
  conversation: string | undefined;
  requestCount: number;
  /** The prompt hash of the first request that did not fail. */
  openingHash: number | undefined;
}

/** A request that no later one has continued yet. */
interface OpenRequest {
  run: JoinedRun;
  end: number;
  failed: boolean;
  callIds: string[];
  /** It is indexed by its prompt alone, although it has an answer, so only a longer last message continues it. */
  requiresExtension: boolean;
}

export interface RunSpans {
  spans: SpanNode[];
  fields: RunFields | undefined;
}

const MAX_CANDIDATES_PER_PROMPT = 256;
/** After this delay, the same prompt is another run and not a retry. */
const MAX_RETRY_DELAY_MS = 120_000;

const isConflicting = (a: string | undefined, b: string | undefined): boolean =>
  a !== undefined && b !== undefined && a !== b;

/** Splits the requests of one trace into those that continue no other in it, and those that no other continues. */
function findChainEnds(requests: RequestSpanNode[]): { heads: RequestSpanNode[]; tails: Set<RequestSpanNode> } {
  const byHash = new Map<number | undefined, RequestSpanNode>();
  const tails = new Set(requests);
  const heads = requests.filter((node) => {
    const { prefixHashes = [], previousIdHash, responseIdHash, step } = node.request;
    const earlier = byHash.get(previousIdHash ?? prefixHashes.findLast((hash) => byHash.has(hash)));
    if (earlier) tails.delete(earlier);
    for (const hash of [step.hash, responseIdHash]) if (hash !== undefined) byHash.set(hash, node);
    return !earlier;
  });
  return { heads, tails };
}

/** Traces must be added oldest first. It retains a few numbers for each run, and no spans. */
class RunJoiner {
  readonly runs: JoinedRun[] = [];
  private readonly byConversation = new Map<string | undefined, JoinedRun>();
  private readonly byResponseId = new Map<number | undefined, JoinedRun>();
  private readonly prompts = new PromptIndex<OpenRequest>(MAX_CANDIDATES_PER_PROMPT);

  add(trace: Trace, spans: SpanNode[], fields: RunFields | undefined): void {
    const requests = spans.filter(isRequest).sort((a, b) => a.start - b.start);
    const [first] = requests;
    const added: JoinedRun = {
      traces: [trace],
      fields,
      conversation: fields?.conversation ?? [first, ...spans].find((span) => span?.conversation)?.conversation,
      requestCount: requests.length,
      openingHash: requests.find(({ failed }) => !failed)?.request.step.hash,
    };
    // A trace that flight exported is a whole session.
    if (spans.some(({ own }) => own)) return void this.runs.push(added);
    const { heads, tails } = findChainEnds(requests);
    let run: JoinedRun | undefined;
    for (const head of heads) run ??= this.takeByResponseId(head, added) ?? this.takeByHistory(head, added);
    if (spans.some(({ role }) => role)) run ??= this.findByConversation(added);
    if (run) {
      run.traces.push(trace);
      run.fields = mergeRunFields(run.fields, fields);
      run.conversation ??= added.conversation;
      run.requestCount += requests.length;
    } else if (first) {
      run = added;
      this.runs.push(run);
    } else return;
    if (added.conversation !== undefined) this.byConversation.set(added.conversation, run);
    for (const tail of tails) this.addOpenRequest(tail, run);
  }

  private addOpenRequest({ request, start, end = start, failed }: RequestSpanNode, run: JoinedRun): void {
    const { step, answeredPromptHash, responseIdHash, previousIdHash } = request;
    // A retry of a failed request has the same `previous_response_id`.
    const idHash = failed ? previousIdHash : responseIdHash;
    if (idHash !== undefined) this.byResponseId.set(idHash, run);
    if (step.hash === undefined || previousIdHash !== undefined) return;
    const callIds = request.calls?.flatMap(({ id }) => id ?? []) ?? [];
    const open = { run, end, failed, callIds, requiresExtension: false };
    this.prompts.add([answeredPromptHash ?? step.hash], open);
    if (answeredPromptHash !== undefined && run.requestCount === run.traces.length)
      this.prompts.add([step.hash], { ...open, requiresExtension: true });
  }

  private takeByResponseId({ request: { previousIdHash } }: RequestSpanNode, added: JoinedRun): JoinedRun | undefined {
    const run = this.byResponseId.get(previousIdHash);
    if (!run || isConflicting(run.fields?.label, added.fields?.label)) return undefined;
    this.byResponseId.delete(previousIdHash);
    return run;
  }

  /** Finds the run of an earlier request whose prompt and response this prompt repeats, or which this request retries. */
  private takeByHistory({ request, start }: RequestSpanNode, added: JoinedRun): JoinedRun | undefined {
    const { prefixHashes = [], results } = request;
    const resultIds = results.flatMap(({ id }) => id ?? []);
    const match = this.prompts.findLongestPrefix(prefixHashes, (earlier, isSamePrompt, lineCount) => {
      const { run, end, failed, callIds, requiresExtension } = earlier;
      if (end > start + CLOCK_ROUNDING_MS) return -1;
      if (isConflicting(run.conversation, added.conversation) || isConflicting(run.fields?.label, added.fields?.label))
        return -1;
      if (isSamePrompt) {
        // A whole trace that only opens like a failed one is another run.
        const isRetry =
          failed && start - end <= MAX_RETRY_DELAY_MS && (added.requestCount === 1 || run.traces.length > 1);
        return isRetry ? 0 : -1;
      }
      // The hash of a message's first line is negative.
      if (requiresExtension) return added.requestCount === 1 && (prefixHashes[lineCount] as number) > 0 ? 0 : -1;
      if (callIds.length === 0 || resultIds.length === 0) return 0;
      return resultIds.some((id) => callIds.includes(id)) ? 1 : -1;
    });
    if (match) this.prompts.remove(prefixHashes[match.lines - 1], match.item);
    return match?.item.run;
  }

  /** A trace that repeats a run's opening prompt is a rerun with a constant conversation id. */
  private findByConversation({ conversation, fields, openingHash }: JoinedRun): JoinedRun | undefined {
    const run = this.byConversation.get(conversation);
    const isRerun = openingHash !== undefined && openingHash === run?.openingHash;
    return isRerun || isConflicting(run?.fields?.label, fields?.label) ? undefined : run;
  }
}

function joinTraces(
  traces: Trace[],
  fieldsByTrace: Map<string, RunFields | undefined>,
  counts: { otherSpans: number },
): JoinedRun[] {
  const joiner = new RunJoiner();
  for (const trace of traces.splice(0)) {
    const spans = unpackTraceSpans(trace);
    for (const { role } of spans) if (!role) counts.otherSpans++;
    joiner.add(trace, spans, fieldsByTrace.get(spans[0]?.traceId as string));
  }
  fieldsByTrace.clear();
  return joiner.runs;
}

/**
 * Yields the spans of each run, oldest first. Any run may be continued later, so its traces are unpacked a second time,
 * which takes less memory than keeping them. Empties `traces`, so that a batch is freed after its last run, and counts
 * the spans that are not steps. Yields undefined for a run that `stream.selectedNumber` excludes.
 */
export function* iterateRunSpans(
  traces: Trace[],
  fieldsByTrace: Map<string, RunFields | undefined>,
  stream: RunStream,
): Generator<RunSpans | undefined> {
  const runs = joinTraces(traces, fieldsByTrace, stream).reverse();
  const runCount = runs.length;
  for (let run = runs.pop(); run; run = runs.pop()) {
    const { selectedNumber = Infinity } = stream;
    const isExcluded = selectedNumber <= runCount && selectedNumber !== runCount - runs.length;
    yield isExcluded ? undefined : { spans: run.traces.flatMap(unpackTraceSpans), fields: run.fields };
  }
}
