// Computes the match keys and similarity traits of steps.
import { combineHashes, combineHashPair, hashJsonValue, hashText } from '../../../common/hash.js';
import { getFinishKind, hasFailed, type Request, type Step, type ToolCall } from '../../../model/steps.js';
import { type ComparedRun, findFirstSender } from '../run.js';
import type { AlignmentItem, MatchLevel } from './align.js';

export type StepMatchKeys = Pick<AlignmentItem<Step>, 'keys' | 'family' | 'traits'>;

/** Hashes of a step's content, excluding generated values. */
export interface ContentHasher {
  start(step: Step, byOrigin?: boolean): number;
  end(step: Step): number;
  system(request: Request): number;
  /** Hashes of the whole recorded prompt and of its last line. */
  prompt(request: Request): [whole: number, lastLine: number];
}

/** Hashes only the content of `run` that `other` records too. If one of them has no content, every hash is 0. */
export function createContentHasher(run: ComparedRun, other: ComparedRun): ContentHasher {
  if (run.hasContent !== other.hasContent)
    return { start: () => 0, end: () => 0, system: () => 0, prompt: () => [0, 0] };
  const isStructured = [run, other].every(({ recording }) => recording.capabilities.structuredMessages);
  return {
    start: (step, byOrigin) => run.getContentKey(step, false, byOrigin),
    end: (step) => run.getContentKey(step, true),
    system: (request) => run.getSystemPromptKey(request),
    prompt(request) {
      if (run.redacted) return [0, 0];
      const { prompt } = run.content.getContent(findFirstSender(request));
      const hash = (isStructured ? request.hash : request.flatHash) ?? request.hash ?? 0;
      return [hash, prompt ? hashText(prompt.slice(prompt.lastIndexOf('\n') + 1)) : hash];
    },
  };
}

const REQUEST_LEVELS: MatchLevel[] = [
  { moves: 'undo-fewest' },
  { moves: 'undo-fewest' },
  { moves: 'undo', unique: true },
  { moves: 'undo', unique: true },
  { moves: 'undo' },
  { moves: 'undo', unique: true },
];

/** A response may name its tool call, so with `anyOrder` the levels that match by response alone are omitted. */
export const getRequestLevels = (anyOrder: boolean): MatchLevel[] =>
  anyOrder ? REQUEST_LEVELS.slice(0, 2) : REQUEST_LEVELS;
export const CALL_LEVELS: MatchLevel[] = [
  { moves: 'undo' },
  { moves: 'undo' },
  { moves: 'keep' },
  { moves: 'keep' },
  { moves: 'keep' },
];
export const OTHER_LEVELS: MatchLevel[] = [{ moves: 'undo' }, { moves: 'keep' }];

const hashUnordered = (hashes: number[]): number => combineHashes(hashes.sort((a, b) => a - b));
const hashCallFamily = ({ server, name }: ToolCall): number =>
  combineHashPair(hashJsonValue(server), hashJsonValue(name));
const hashCallResult = (call: ToolCall, keys: ContentHasher): number =>
  combineHashPair(keys.end(call), call.success === undefined ? 2 : Number(call.success));

/** Order-independent hashes of `calls`: tools only, tools with inputs, and tools with inputs and results. */
function describeCalls(calls: ToolCall[], keys: ContentHasher): { tools: number; inputs: number; results: number } {
  const tools: number[] = [];
  const inputs: number[] = [];
  const results: number[] = [];
  for (const call of calls) {
    const family = hashCallFamily(call);
    const input = combineHashPair(family, keys.start(call));
    tools.push(family);
    inputs.push(input);
    results.push(combineHashPair(input, hashCallResult(call, keys)));
  }
  return { tools: hashUnordered(tools), inputs: hashUnordered(inputs), results: hashUnordered(results) };
}

export function describeRequest(
  request: Request,
  keys: ContentHasher,
  anyOrder: boolean,
  chosen: boolean,
): StepMatchKeys {
  const { calls = [], model, temperature, maxTokens, outcome } = request;
  const [whole, lastLine] = keys.prompt(request);
  const appended = keys.start(request);
  const response = keys.end(request);
  const callHashes = describeCalls(calls, keys);
  // With `anyOrder`, calls cannot identify a request.
  const callsIdentifyRequest = !anyOrder && calls.length > 0;
  const inputs = callsIdentifyRequest ? callHashes.inputs : 0;
  const tools = callsIdentifyRequest ? callHashes.tools : 0;
  const ending = combineHashPair(hashText(outcome), outcome === 'finished' ? hashText(getFinishKind(request)) : 0);
  const behaviour = combineHashes([response, inputs, ending]);
  const settings = hashJsonValue([model, temperature, maxTokens, keys.system(request)]);
  // A retried attempt has its own family, so it is never paired with a successful request.
  const family = Number(request.retriedAs !== undefined && hasFailed(request) && !chosen);
  const hasUnorderedCalls = anyOrder && calls.length > 0;
  return {
    family,
    keys: [
      combineHashes([whole, behaviour, settings, callHashes.results]),
      combineHashPair(whole, behaviour),
      behaviour,
      combineHashes([callsIdentifyRequest ? inputs : response, tools, ending]),
      combineHashPair(whole, family),
      combineHashPair(appended, family),
    ],
    traits: [
      whole,
      appended,
      lastLine,
      hasUnorderedCalls ? Number.NaN : response,
      callsIdentifyRequest ? inputs : Number.NaN,
      tools,
      hasUnorderedCalls ? Number.NaN : behaviour,
      ending,
      settings,
    ],
  };
}

/** `owner` identifies the pair of requests that made the call. */
export function describeCall(call: ToolCall, keys: ContentHasher, owner: number, anyOrder: boolean): StepMatchKeys {
  const family = hashCallFamily(call);
  const input = combineHashPair(family, keys.start(call));
  const result = hashCallResult(call, keys);
  const traced = combineHashPair(family, keys.start(call, true));
  const answered = combineHashPair(traced, result);
  return {
    family,
    keys: [combineHashPair(answered, owner), answered, traced, input, anyOrder ? family : undefined],
    traits: [input, input, input, traced, result, owner],
  };
}

export function describeOther(step: Step, keys: ContentHasher): StepMatchKeys {
  const { kind } = step;
  const name = kind === 'request' || kind === 'error' || kind === 'retrieval' ? null : step.name;
  const start = keys.start(step);
  const ending = hashJsonValue([
    keys.end(step),
    'outcome' in step ? step.outcome : null,
    'target' in step ? step.target : null,
  ]);
  const opening = hashJsonValue([kind, name, start]);
  // Two errors with different text are different errors, while a query may go to another store.
  const family = kind === 'error' ? opening : hashJsonValue([kind, name]);
  return { family, keys: [combineHashes([opening, ending]), opening], traits: [opening, start, ending] };
}
