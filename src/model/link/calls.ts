// Joins the three records of a tool call: the response that requested it, its own step, and the result in a later prompt.
import { findFirstIndex, groupBy } from '../../common/collections.js';
import { combineHashPair } from '../../common/hash.js';
import { createToolCallStep, type ToolCall } from '../steps.js';
import type { ContentLocation, ItemLocation, RequestedCall, RequestNode, SentToolResult, ToolNode } from './node.js';

export interface LinkedCall {
  request?: RequestNode;
  /** Undefined if the response was not captured. */
  requested?: RequestedCall;
  requestedAt?: ItemLocation;
  /** Undefined if the call is known from messages alone. */
  tool?: ToolNode;
  result?: SentToolResult;
  resultAt?: ItemLocation;
}

type RequestedLink = LinkedCall & Required<Pick<LinkedCall, 'request' | 'requested'>>;

/** Bounds the search among requested calls with the same id or name. */
const MAX_CANDIDATES = 64;

const locatePart = ({ node: { location } }: RequestNode, part: number): ItemLocation | undefined =>
  location && { ...location, part };

/** Returns the latest `calls` whose request started by `time`, oldest first. */
function listCallsBefore(calls: RequestedLink[] = [], time: number): RequestedLink[] {
  const end = findFirstIndex(calls.length, (index) => (calls[index] as RequestedLink).request.start > time);
  return calls.slice(Math.max(0, end - MAX_CANDIDATES), end);
}

/**
 * For a call whose id no response has: prefers equal arguments, then the same agent, then the first call of the latest
 * request. A framework may assign its own ids, so only an id in `toolIds` reserves a requested call for another step.
 */
function matchCallByName(
  { node, step }: ToolNode,
  sameNameCalls: RequestedLink[],
  toolIds: Set<unknown>,
): RequestedLink | undefined {
  const mayMatch = ({ id, input }: RequestedCall): boolean =>
    !step.callId || !id || (!toolIds.has(id) && (!input || !node.input || input.hash === node.input.hash));
  const candidates = sameNameCalls.filter(({ tool, requested }) => !tool && mayMatch(requested));
  const rankCall = ({ requested, request }: RequestedLink): number =>
    2 * Number(requested.input?.hash === node.input?.hash) + Number(request.step.agent === step.agent);
  const bestRank = Math.max(...candidates.map(rankCall));
  const best = candidates.filter((call) => rankCall(call) === bestRank);
  return best.find(({ request }) => request === best.at(-1)?.request);
}

/**
 * A function that dispatches every call, such as `run_tool(name, arguments)`, is recorded under its own name. It ran the
 * call of the agent's latest request that has the same result, and supplies only that call's times and outcome.
 */
function attachDispatcher(tool: ToolNode, earlierCalls: RequestedLink[]): boolean {
  const { node, step } = tool;
  const { output } = node;
  const latest = earlierCalls.findLast(({ request }) => request.step.agent === step.agent)?.request;
  const hasSameResult = ({ result }: RequestedLink): boolean =>
    result?.output?.characters === output?.characters && result?.output?.hash === output?.hash;
  const call = output && earlierCalls.find((each) => each.request === latest && !each.tool && hasSameResult(each));
  if (!call) return false;
  step.name = node.location = node.input = node.output = undefined;
  call.tool = tool;
  return true;
}

/** Both lists must be in order of start, and each step must have its `agent` and each request its `previous`. */
export function linkToolCalls(requests: RequestNode[], tools: ToolNode[]): LinkedCall[] {
  const calls: RequestedLink[] = [];
  for (const request of requests)
    for (const [part, requested] of (request.node.messages?.calls ?? []).entries())
      calls.push({ request, requested, requestedAt: locatePart(request, part) });
  const callsById = groupBy(calls, ({ requested }) => requested.id);
  callsById.delete(undefined);
  const callsByName = groupBy(calls, ({ requested }) => requested.name);
  const callsByRequest = groupBy(calls, ({ request }) => request.step);
  const requestsByAgent = groupBy(requests, ({ step }) => step.agent);
  const toolIds = new Set(tools.map(({ step }) => step.callId));
  const requestNodes = new Map(requests.map((request) => [request.step, request]));

  // Some providers reuse call ids in each response, so an id matches its latest call.
  function findRequestedCall(tool: ToolNode): RequestedLink | undefined {
    const { node, step, start } = tool;
    if (node.caller === undefined)
      return (
        listCallsBefore(callsById.get(step.callId), start).findLast((call) => !call.tool) ??
        matchCallByName(tool, listCallsBefore(callsByName.get(step.name), start), toolIds)
      );
    return (node.caller ? callsByRequest.get(node.caller) : undefined)?.find(
      (call) => !call.tool && call.requested.name === (step.name ?? 'unknown') && call.requested.id === step.callId,
    );
  }

  /** The agent's latest request may have made the call, unless its calls were captured or it ended the turn. */
  function inferCaller({ node, step, start }: ToolNode): RequestNode | undefined {
    if (node.caller !== undefined) return node.caller ? requestNodes.get(node.caller) : undefined;
    const candidates = requestsByAgent.get(step.agent) ?? [];
    const latest =
      candidates[findFirstIndex(candidates.length, (k) => (candidates[k] as RequestNode).start > start) - 1];
    const requestedCalls = latest?.node.messages?.calls;
    // Claude Code records the text of a response without its calls.
    const mayHaveCalled = requestedCalls
      ? requestedCalls.length === 0 && latest.step.reason === 'tool-call'
      : latest?.step.reason !== 'stop';
    return mayHaveCalled ? latest : undefined;
  }

  const unrequestedCalls: LinkedCall[] = [];
  for (const tool of tools) {
    const call = findRequestedCall(tool);
    if (call) call.tool = tool;
    else unrequestedCalls.push({ request: inferCaller(tool), tool });
  }
  const unrequestedById = groupBy(unrequestedCalls, ({ tool }) => tool?.step.callId);
  unrequestedById.delete(undefined);
  for (const request of requests)
    for (const [part, result] of (request.node.messages?.results ?? []).entries()) {
      const { previous } = request.step;
      // A result without a known id belongs to the next call of the previous request.
      const call =
        listCallsBefore(callsById.get(result.id), request.start).findLast((each) => each.request !== request) ??
        unrequestedById.get(result.id)?.shift() ??
        (previous && callsByRequest.get(previous)?.shift());
      if (!call || call.result) continue;
      call.result = result;
      call.resultAt = locatePart(request, part);
    }
  const otherCalls = unrequestedCalls.filter(({ tool }) => {
    const isGenericName = tool && tool.node.caller === undefined && !callsByName.has(tool.step.name);
    return !(isGenericName && attachDispatcher(tool, listCallsBefore(calls, tool.start)));
  });
  return [...calls, ...otherCalls];
}

/** Returns the call's step, completed from the messages. A call without its own step starts when its request ends. */
export function buildToolCallStep({ request, requested, requestedAt, tool, result, resultAt }: LinkedCall): ToolCall {
  const step = tool?.step ?? createToolCallStep(0, request?.step.lastTime ?? null);
  const own = tool?.node;
  if (!tool) {
    step.endTime = step.start ?? undefined;
    step.agent = request?.step.agent;
    step.parent = request?.step.parent;
  }
  const input = requested?.input ?? own?.input;
  // The output at `outputAt` may be only the error summary of a child span, so the result that the model got comes first.
  const ownOutput = own?.outputAt && result?.output ? undefined : own?.output;
  const output = ownOutput ?? result?.output;
  step.name ??= requested?.name;
  step.callId ??= requested?.id;
  // A result that reports no failure does not prove success, since many APIs have no field for it.
  if (result?.failed) step.success = false;
  // Equal arguments have equal hashes, whether the call, the response or both recorded them.
  step.hash = combineHashPair((own?.input ?? input)?.hash ?? 0, input?.hash ?? 0);
  step.endHash = step.outputHash = output?.hash;
  step.outputCharacters = output?.characters;
  step.inputHash = input?.inputHash;
  step.inputShape = input?.inputShape;
  step.unstampedHash = input?.unstampedHash;
  if (!input || !output) step.uncaptured = { start: !input, end: !output };
  step.source = {
    own: own?.location,
    requested: requested?.input && requestedAt,
    result: ownOutput ? own?.outputAt : resultAt,
  } satisfies ContentLocation;
  return step;
}
