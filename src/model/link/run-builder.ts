// Builds a run from steps that a format has read: orders them, and links histories, tool calls, conversations and retries.
// A format whose events are already paired and ordered calls the linkers of this directory directly.
import { filterByKind, findEnclosingAgent, isWithin, type Request, type Step } from '../steps.js';
import { buildToolCallStep, type LinkedCall, linkToolCalls } from './calls.js';
import { HistoryTracker } from './history.js';
import type { ContentLocation, OrderedNode, RequestNode, StepNode, ToolNode } from './node.js';
import { linkRequests, linkRequestsWithoutPrompts } from './requests.js';

/** Some tracers round a start time to the millisecond but not the end time, so consecutive steps can seem to overlap. */
export const CLOCK_ROUNDING_MS = 2;
/** The duration of each step in the sort keys of a run without times. */
const UNTIMED_STEP_LENGTH = 2 * CLOCK_ROUNDING_MS;

/** The next step index of a file. Indexes increase from one run to the next. */
export interface IndexCounter {
  next: number;
}

/** Makes each step of a run without times end after the steps inside it, and after their tool calls. */
function extendParents(nodes: OrderedNode[]): void {
  const nodesByStep = new Map<Step | undefined, OrderedNode>(nodes.map((node) => [node.step, node]));
  for (const { step, start, end } of nodes.toReversed()) {
    const parent = nodesByStep.get(step.parent);
    if (parent) parent.end = Math.max(parent.end, end, start + 2 * UNTIMED_STEP_LENGTH);
  }
}

function orderNodes(nodes: StepNode[]): OrderedNode[] {
  const isTimed = nodes.every(({ step }) => step.start !== null);
  const ordered = nodes.map((node, position): OrderedNode => {
    const { step } = node;
    const start = isTimed ? (step.start as number) : 2 * position * UNTIMED_STEP_LENGTH;
    const endTime = (step.kind === 'request' ? step.lastTime : step.endTime) ?? start;
    return { node, step, start, end: isTimed ? endTime : start + UNTIMED_STEP_LENGTH };
  });
  if (!isTimed) extendParents(ordered);
  return ordered.sort((a, b) => a.start - b.start || Number(b.step.kind === 'agent') - Number(a.step.kind === 'agent'));
}

/** Returns the starts and ends of `nodes` in time order. */
function listBoundaries(nodes: OrderedNode[]): { node: StepNode; isEnd: boolean }[] {
  const boundaries: { node: StepNode; isEnd: boolean; time: number; order: number }[] = [];
  nodes.forEach(({ node, start, end }, order) => {
    boundaries.push({ node, isEnd: false, time: start, order });
    const time = Math.max(start, end - CLOCK_ROUNDING_MS);
    // At equal times, an end precedes the start of another step, and an inner step ends before an outer one.
    if (node.hasEnded) boundaries.push({ node, isEnd: true, time, order: time === start ? order + 0.5 : -1 - order });
  });
  return boundaries.sort((a, b) => a.time - b.time || a.order - b.order);
}

function linkHistories(requests: RequestNode[]): void {
  const history = new HistoryTracker();
  for (const { node, isEnd } of listBoundaries(requests)) {
    // Marks the request as ended for the tracker. `assignIndexes` sets the real index.
    if (isEnd) node.step.endIndex = 0;
    else if (node.messages?.prefixHashes) history.add(node.step as Request, node.messages.prefixHashes);
  }
}

function assignIndexes(nodes: OrderedNode[], counter: IndexCounter): void {
  for (const { node, isEnd } of listBoundaries(nodes)) {
    const { step } = node;
    const index = counter.next++;
    step[isEnd ? 'endIndex' : 'index'] = index;
    if (step.kind === 'request') step.lastIndex = index;
  }
}

function buildCallNode(call: LinkedCall): OrderedNode {
  const step = buildToolCallStep(call);
  const start = call.request?.end ?? 0;
  return call.tool ?? { node: { step, hasEnded: true, location: undefined }, step, start, end: start };
}

/** In a run without times, `nodes` must be in order of occurrence. Returns the steps and requests in order of start. */
export function buildRunSteps(nodes: StepNode[], counter: IndexCounter): { steps: Step[]; requests: Request[] } {
  const ordered = orderNodes(nodes);
  for (const { node, step } of ordered) {
    step.agent = findEnclosingAgent(step);
    step.source = { own: node.location, requested: undefined, result: undefined } satisfies ContentLocation;
  }
  const selectNodes = (...kinds: Step['kind'][]): OrderedNode[] =>
    ordered.filter(({ step }) => kinds.includes(step.kind));
  const requestNodes = selectNodes('request') as RequestNode[];
  linkHistories(requestNodes);
  const calls = linkToolCalls(requestNodes, selectNodes('tool') as ToolNode[]);
  const callsByNode = new Map(calls.map((call) => [buildCallNode(call), call]));

  // Steps that start at the same time keep their stated order. Without one, a call follows the request that made it.
  const hasStatedOrder = nodes.some(({ order }) => order !== undefined);
  const getTieRank = (each: OrderedNode): number => {
    if (hasStatedOrder) return each.node.order ?? Number.MAX_SAFE_INTEGER;
    const call = callsByNode.get(each);
    return call ? (call.request ?? each).start + 1e-3 : each.start;
  };
  const all = [
    ...selectNodes('agent', 'retrieval'),
    ...requestNodes,
    ...callsByNode.keys(),
    ...selectNodes('error', 'handoff'),
  ];
  all.sort((a, b) => a.start - b.start || getTieRank(a) - getTieRank(b));
  assignIndexes(all, counter);

  for (const each of all) {
    const { step } = each;
    const request = callsByNode.get(each)?.request?.step;
    if (!request || step.kind !== 'tool') continue;
    // With a wrong clock, a request inside a call can seem to have made that call.
    if (!isWithin(request, step)) step.parent = request;
    step.request = request;
    request.calls ??= [];
    request.calls.push(step);
  }
  const steps = all.map(({ step }) => step);
  const requests = filterByKind(steps, 'request');
  for (const [index, request] of requests.entries()) request.number = index + 1;
  linkRequestsWithoutPrompts(requests);
  linkRequests(requests);
  // The copy has no spare capacity, which would add up over thousands of runs.
  return { steps, requests: requests.slice() };
}
