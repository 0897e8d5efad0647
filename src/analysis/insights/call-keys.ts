// Computes equality keys for tool calls, excluding generated values, from a bounded amount of content.
import { findFirstIndex, groupBy } from '../../common/collections.js';
import { combineHashes, hashJsonValue, hashText } from '../../common/hash.js';
import { isCallIdName } from '../../model/call-id-arguments.js';
import { isPlaceholder } from '../../model/placeholders.js';
import type { OpenRecording, Recording } from '../../model/recording.js';
import { filterByKind, formatQualifiedName, type Request, type ToolCall } from '../../model/steps.js';
import { visitLeaves } from '../values/canonical.js';
import { findLeafName } from '../values/provenance.js';
import { RunContent } from '../values/run-content.js';

const MAX_CALLS_READ = 2000;
const MAX_CHARACTERS_READ = 2_000_000;
const MAX_CONTENT_READS = 24;
/** How many preceding calls are also read, since they may have returned ids that the selected calls use. */
const EARLIER_CALLS = 8;

/** Each agent's calls, or each conversation's where no agent is known, in order. */
export function groupCallSequences({ steps, requests }: Recording): ToolCall[][] {
  const openers = new Map<Request | undefined, Request>();
  for (const request of requests) {
    const opener = openers.get(request.previous);
    if (opener && request.previous) openers.set(request.previous, opener).set(request, opener);
    else if (request.previous) openers.set(request.previous, request.previous).set(request, request.previous);
  }
  const calls = filterByKind(steps, 'tool').filter(({ orphan }) => !orphan);
  // Where no prompt continues another, as in a redacted file, the system prompt is all that tells agents apart.
  const getSequenceKey = ({ agent, request }: ToolCall): unknown =>
    agent ?? openers.get(request) ?? (request?.sentCharacters && openers.size > 0 ? request : request?.systemHash);
  return [...groupBy(calls, getSequenceKey).values()];
}

/** Combines the tool name with the argument `hash`. If `hash` is undefined, the key is unique to `call`. */
export function computeCallKey(call: ToolCall, hash: number | undefined): number {
  // Each term has 52 bits, so that the sum stays exact.
  return (
    Math.floor(hashText(formatQualifiedName(call) ?? '') / 2) + (hash === undefined ? -2 - call.index : hash % 2 ** 52)
  );
}

/** False if fewer than `count` of the calls can have the same shape. A call without a shape is like no other. */
export function mayShareShape(
  calls: ToolCall[],
  count: number,
  getShape: (call: ToolCall) => number | undefined,
): boolean {
  if (calls.length < count) return false;
  const shapes = new Set<number | undefined>();
  let repeats = 0;
  for (const call of calls) {
    const shape = getShape(call);
    if (shapes.has(shape)) repeats++;
    else if (shape !== undefined) shapes.add(shape);
  }
  return repeats >= count - 1;
}

export interface CallKeys {
  input: number;
  /** Undefined for a long result that was not read. */
  output: number | undefined;
}

/** Computes keys without reading content. Does not normalize ids and timestamps that are nested or inside strings. */
function computeHashOnlyKeys(call: ToolCall): CallKeys {
  return {
    input: computeCallKey(call, call.unstampedHash ?? call.inputHash),
    output: call.outputHash ?? (call.outputCharacters === undefined ? -call.index : undefined),
  };
}

export class CallReader {
  private calls = MAX_CALLS_READ;
  private characters = MAX_CHARACTERS_READ;
  private reads = MAX_CONTENT_READS;

  constructor(private readonly recording: OpenRecording) {}

  /** Splits groups of calls by their results, which are read for that alone. */
  async splitByResult(groups: ToolCall[][]): Promise<ToolCall[][]> {
    const hashes = await this.recording.contents.readOutputHashes(groups.flat());
    return groups.flatMap((calls) => [...groupBy(calls, (call) => hashes.get(call)).values()]);
  }

  /**
   * Returns keys for the longest prefix of `selectedCalls` that fits the read budget. All must belong to `sequence`.
   */
  async readCallKeys(selectedCalls: ToolCall[], sequence: ToolCall[], minCalls: number): Promise<CallKeys[]> {
    const [first] = selectedCalls;
    if (!first || this.reads <= 0 || this.characters <= 0) return selectedCalls.map(computeHashOnlyKeys);
    this.reads--;
    // Half of what is left is kept for other candidates.
    const [maxCalls, reserve] = [this.calls / 2, this.characters / 2];
    const calls: ToolCall[] = [];
    for (const call of selectedCalls) {
      if (calls.length >= minCalls && (calls.length >= maxCalls || this.characters < reserve)) break;
      calls.push(call);
      this.calls--;
      this.characters -= call.outputCharacters ?? 0;
    }
    const position = findFirstIndex(sequence.length, (at) => (sequence[at] as ToolCall).index >= first.index);
    const earlier = sequence
      .slice(Math.max(0, position - EARLIER_CALLS), position)
      .filter(({ outputCharacters = 0 }) => outputCharacters < MAX_CHARACTERS_READ / MAX_CONTENT_READS);
    const content = new RunContent(this.recording, { unmasked: true });
    await content.read([...earlier, ...calls]);
    content.computeProvenance();
    const { request } = first;
    const requestContent =
      request &&
      (await this.recording.contents.readContents([request], { part: 'start', unmasked: true })).get(request);
    const prompt = `${requestContent?.systemPrompt ?? ''}\n${requestContent?.prompt ?? ''}`;
    const callSet = new Set(calls);
    return calls.map((call) => ({
      input: computeInputKey(content, call, callSet, prompt),
      output: computeOutputKey(content, call),
    }));
  }
}

function computeOutputKey(content: RunContent, call: ToolCall): number {
  const { output } = content.getContent(call);
  if (call.endIndex === undefined) return call.index;
  return isPlaceholder(output) ? hashJsonValue(output) : content.hashPart({ step: call, end: true });
}

/** Keeps ids that the agent received, so that fetching twenty orders by their UUIDs is not a loop. */
function computeInputKey(content: RunContent, call: ToolCall, callSet: Set<unknown>, prompt: string): number {
  const { input } = content.getContent(call);
  if (isPlaceholder(input)) return computeCallKey(call, hashJsonValue(input));
  const hashes: number[] = [];
  visitLeaves(input, (leaf, keys) => {
    const name = findLeafName(keys);
    const general = content.provenance.replaceGeneratedValues(leaf, name, call, (word, isId) => {
      if (!isId) return word.startsWith('[') || content.provenance.dates.has(word) ? word : '';
      const origin = content.provenance.occurrences.get(word)?.[0];
      if (!origin || prompt.includes(word) || !callSet.has(origin.step)) return word;
      const source = origin.step as ToolCall;
      // A cursor comes from the same tool; a job's id comes from the one that started it.
      if (origin.end)
        return source.name === call.name ? word : `${origin.location} ${computeOutputKey(content, source)}`;
      return isCallIdName(String(name)) ? '' : String(computeOutputKey(content, call));
    });
    hashes.push(hashText(keys.join('.')), hashJsonValue(general));
  });
  return computeCallKey(call, combineHashes(hashes));
}
