// A span summary as a node of its trace.
import type { ItemPosition } from '../../model/link/node.js';
import type { Step } from '../../model/steps.js';
import type { SpanGroup } from './packed.js';
import type { RequestSummary, SpanSummary } from './summary.js';

export interface SpanNode extends SpanSummary, Pick<SpanGroup, 'traceId' | 'scope'> {
  /** The nearest enclosing span that is a step. */
  parent: SpanNode | undefined;
  /** False while its parent is being resolved. */
  linked: boolean | undefined;
  /** The step that is built from this span. It is set when the run is built. */
  step: Step | undefined;
  /** The log records that hold its content. */
  attachments?: ItemPosition[];
  /** The span that holds a tool call's result, if it was merged into this one. */
  outputSpan?: SpanNode;
}

/** `firstIndex` is the index of the first item in the span's batch. */
export function toSpanNode(span: SpanSummary, { traceId, scope }: SpanGroup, firstIndex: number): SpanNode {
  const node = span as SpanNode;
  node.index += firstIndex;
  node.traceId = traceId;
  node.scope = scope;
  node.parent = node.linked = node.step = undefined;
  return node;
}

export type RequestSpanNode = SpanNode & { request: RequestSummary };

export const isRequest = (node: SpanNode): node is RequestSpanNode => node.request !== undefined;
