// Links spans to their parents, and merges the spans that duplicate a step.

import { mergeDuplicateSteps } from './duplicate-steps.js';
import { ESTIMATING_SCOPE } from './estimates.js';
import { isRequest, type RequestSpanNode, type SpanNode } from './span-node.js';
import { reconcileSpanUsage, USAGE_FIELDS } from './usage.js';

export * from './span-node.js';

/**
 * Clears estimated usage, which can be 1/60 of the real count. After one streamed request, later requests with the same
 * parent and model are assumed to be streamed.
 */
function dropEstimates(requests: RequestSpanNode[]): void {
  const streamingLoops = new Set<string>();
  for (const { scope, parentId, request } of requests) {
    if (scope !== ESTIMATING_SCOPE || !request.streaming) continue;
    const loop = `${parentId} ${request.step.model}`;
    if (request.streaming === 'certain') streamingLoops.add(loop);
    if (streamingLoops.has(loop)) for (const name of USAGE_FIELDS) request.step[name] = null;
  }
}

function linkParents(nodes: SpanNode[], byId: Map<number | undefined, SpanNode>): void {
  const path: SpanNode[] = [];
  for (const node of nodes) {
    // Iterates over the ancestors and stops at a visited span, so that cyclic parent ids terminate.
    let ancestor: SpanNode | undefined = node;
    for (; ancestor && ancestor.linked === undefined; ancestor = byId.get(ancestor.parentId)) {
      ancestor.linked = false;
      path.push(ancestor);
    }
    for (let each = path.pop(); each; ancestor = each, each = path.pop()) {
      if (ancestor?.linked) each.parent = ancestor.role ? ancestor : ancestor.parent;
      each.linked = true;
    }
  }
}

/** Links the spans of one trace. Clears the role of each span that only duplicates a step. */
export function buildSpanTree(spans: SpanNode[]): SpanNode[] {
  const byId = new Map<number | undefined, SpanNode>();
  for (const span of spans) if (!byId.has(span.id)) byId.set(span.id, span);
  const nodes = byId.size === spans.length ? spans : [...byId.values()];
  for (const node of nodes) if (node.role === 'agent' && node.name === undefined && !node.own) node.role = undefined;
  linkParents(nodes, byId);
  const requests = nodes.filter(isRequest).sort((a, b) => a.start - b.start);
  if (requests.some(({ scope }) => scope === ESTIMATING_SCOPE)) dropEstimates(requests);
  for (const { request, scope } of requests) reconcileSpanUsage(request.step, scope);
  return mergeDuplicateSteps(nodes);
}
