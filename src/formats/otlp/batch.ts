import { addCount, memoizeLast } from '../../common/collections.js';
import type { LoadProfile } from '../../model/load-profile.js';
import type { PendingProblem } from '../../problems/log.js';
import { isFatalProblem, listSchemaProblems } from '../../problems/schema.js';
import type { BatchBuilder, Collector, ProblemReporter } from '../format.js';
import { toSourcePointer } from './envelope.js';
import { getItemShape, listItemProblems, listItemSpans } from './items.js';
import { getRecordKey } from './log-content.js';
import { type PackedSpans, SpanPacker } from './packed.js';
import { RunFieldCollector, type TraceFields } from './run-fields.js';
import { listContentRecords } from './sources/log-records.js';
import type { RawSpan } from './span.js';
import { type SpanSummary, summarizeSpan } from './summary.js';

/**
 * Detects a recent date in milliseconds or microseconds instead of nanoseconds. Other small values come from mock
 * clocks.
 */
function checkSpanTimeUnit(start: number, item: unknown, spanPath: string): PendingProblem | undefined {
  const unit =
    start >= 1.4e6 && start < 2.2e6 ? 'milliseconds' : start >= 1.4e9 && start < 2.2e9 ? 'microseconds' : undefined;
  return (
    unit && {
      code: 'wrong-time-unit',
      path: toSourcePointer(item, `${spanPath}/startTimeUnixNano`),
      message: `expected nanoseconds since 1970, found a time in ${unit}`,
      deduplicationKey: 'time unit',
    }
  );
}

/** Consecutive spans usually have the same trace id. */
const normalizeTraceId = memoizeLast((id: string) => id.toLowerCase());

export interface SpanBatch extends PackedSpans {
  /** Whether any span is a request, or was exported by flight. */
  holdsRun: boolean;
  runFields: Map<string, TraceFields>;
  /** The span key of each log record that holds content. */
  recordKeys: string[];
}

export function createSpanBatchBuilder(
  profile: LoadProfile,
  report: ProblemReporter,
  listPointer: string,
): BatchBuilder<SpanBatch> {
  const packer = new SpanPacker();
  let holdsRun = false;
  const runFields = new RunFieldCollector(profile);
  const recordKeys: string[] = [];
  const addSpan = (
    span: RawSpan,
    index: number,
    position: number,
    scope: string | undefined,
    resource: unknown,
  ): SpanSummary => {
    const summary = summarizeSpan(span, index, position, profile);
    holdsRun ||= summary.role === 'request' || summary.own !== undefined;
    if (profile.steps) runFields.add(normalizeTraceId(span.traceId), span, summary.role !== undefined, resource);
    if (profile.steps) packer.add(summary, normalizeTraceId(span.traceId), scope);
    return summary;
  };
  return {
    add(item, index) {
      if (profile.steps) for (const record of listContentRecords(item)) recordKeys.push(getRecordKey(record));
      // Logs are not validated, so that an unrelated record cannot make the trace invalid.
      if (listPointer.endsWith('/logRecords')) return '';
      const itemShape = getItemShape(item, listPointer);
      const problems = listItemProblems(item, itemShape);
      for (const problem of problems) report(problem, index);
      const damaged = problems.some((problem) => isFatalProblem(problem) || problem.code === 'unknown-document');
      for (const [position, { span, scope, resource, path, shape }] of listItemSpans(item).entries()) {
        if (shape !== itemShape || (damaged && listSchemaProblems('span', span).some(isFatalProblem))) continue;
        const { start } = addSpan(span, index, position, scope, resource);
        const unitProblem = shape !== 'jaeger' && checkSpanTimeUnit(start, item, path);
        if (unitProblem) report(unitProblem, index);
      }
      // A duplicate span is not an error, so ids are not checked for uniqueness.
      return damaged ? undefined : '';
    },
    finish: () => ({ ...packer.finish(), holdsRun, runFields: runFields.byTrace, recordKeys }),
  };
}

export interface LocatedBatch {
  batch: SpanBatch;
  firstIndex: number;
  /** The pointer of the array that contains the spans. Their scope may follow them in the file. */
  pointer: string;
}

export class SpanCollector implements Collector<SpanBatch> {
  readonly batches: LocatedBatch[] = [];
  readonly recordCounts = new Map<string, number>();

  constructor(readonly profile: LoadProfile) {}

  append(batch: SpanBatch, firstIndex: number, pointer: string): void {
    for (const key of batch.recordKeys.splice(0)) addCount(this.recordCounts, key);
    this.batches.push({ batch, firstIndex, pointer });
  }
}
