// Groups the spans of a file by trace.
import type { LocatedBatch } from './batch.js';
import { CrossTraceLinker } from './cross-trace.js';
import { removeSteps } from './duplicate-steps.js';
import { findAncestor, type Heads } from './heads.js';
import { getScopeName } from './items.js';
import type { LogContent } from './log-content.js';
import { type SpanGroup, SpanUnpacker } from './packed.js';
import { buildSpanTree, type SpanNode, toSpanNode } from './tree.js';

interface TracePart {
  group: SpanGroup;
  within: LocatedBatch;
}

/** Spans that were streamed individually were parsed without their enclosing scope. */
function addScope({ batch, pointer }: LocatedBatch, heads: Heads): void {
  if (!pointer.endsWith('/spans')) return;
  const scope = getScopeName(findAncestor(heads, pointer, 1));
  for (const group of batch.groups) group.scope = scope;
}

export interface Trace {
  parts: TracePart[];
  start: number;
  logs: LogContent;
  /** Shared by the traces of a file. Undefined once this trace has been added to it. */
  linker: CrossTraceLinker<Trace> | undefined;
  /** The ids of the spans whose request an earlier trace has recorded too. */
  duplicateIds?: Set<number>;
}

/** Removes duplicate requests. The trace of a lone tool call is moved into the trace that requested it, and becomes empty. */
function linkToEarlierTraces(trace: Trace, spans: SpanNode[]): SpanNode[] {
  const { linker } = trace;
  trace.linker = undefined;
  const requestingTrace = linker?.takeRequestingTrace(spans) ?? linker?.takeOpeningTrace(spans);
  if (requestingTrace) {
    for (const part of trace.parts.splice(0)) requestingTrace.parts.push(part);
    return [];
  }
  const duplicateIds = linker?.addRequests(trace, trace.start, spans) ?? [];
  if (duplicateIds.length > 0) trace.duplicateIds = new Set(duplicateIds);
  const duplicates = trace.duplicateIds ? spans.filter(({ id }) => trace.duplicateIds?.has(id)) : [];
  return removeSteps(spans, duplicates);
}

/** Unpacks and links a trace's spans. The first calls for the traces of a file must be in order of their start. */
export function unpackTraceSpans(trace: Trace): SpanNode[] {
  const { parts, logs } = trace;
  const nodes: SpanNode[] = [];
  for (const { group, within } of parts) {
    const unpacker = new SpanUnpacker(within.batch, group);
    for (let count = 0; count < group.count; count++)
      nodes.push(toSpanNode(unpacker.readSpan(), group, within.firstIndex));
  }
  for (const node of nodes) logs.addToNode(node);
  return linkToEarlierTraces(trace, buildSpanTree(nodes));
}

/** Returns the traces oldest first, with their spans still packed. */
export function groupTraces(batches: LocatedBatch[], heads: Heads, logs: LogContent): Trace[] {
  // These arrays are long-lived. If `groupBy` allocated them, V8 would pretenure all its arrays and be slow to free the
  // per-run ones, which costs 40 MB on a large file.
  const traces = new Map<string, Trace>();
  const linker = new CrossTraceLinker<Trace>();
  for (const within of batches.splice(0)) {
    addScope(within, heads);
    for (const group of within.batch.groups) {
      const trace = traces.get(group.traceId);
      if (!trace) traces.set(group.traceId, { parts: [{ group, within }], start: group.start, logs, linker });
      else {
        trace.parts.push({ group, within });
        trace.start = Math.min(trace.start, group.start);
      }
    }
  }
  return [...traces.values()].sort((a, b) => a.start - b.start);
}
