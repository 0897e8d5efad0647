import type { Request } from '../../model/steps.js';
import type { EventSummary } from './event-summary.js';
import { OpenSteps, pickLaterStep } from './open-steps.js';

const NO_SPAN = '';

/** Decides which open request an event belongs to. */
export class OpenRequests {
  /** The number of open requests that matched the last event equally well. */
  candidates = 0;
  private readonly byOwnSpan = new OpenSteps<Request>();
  private readonly byParentSpan = new OpenSteps<Request>();
  private readonly withoutSpan = new OpenSteps<Request>();
  readonly all = new Set<Request>();

  open(request: Request, { spanId, parentSpanId }: EventSummary): void {
    this.all.add(request);
    if (spanId !== undefined) this.byOwnSpan.add(request, [spanId]);
    if (parentSpanId !== undefined) this.byParentSpan.add(request, [parentSpanId]);
    else if (spanId === undefined) this.withoutSpan.add(request, [NO_SPAN]);
  }

  close(request: Request): void {
    this.all.delete(request);
    this.byOwnSpan.close(request);
    this.byParentSpan.close(request);
    this.withoutSpan.close(request);
  }

  findMatch({ spanId, parentSpanId }: EventSummary): Request | undefined {
    this.candidates = 0;
    if (this.all.size === 0) return undefined;
    const other = parentSpanId === spanId ? undefined : parentSpanId;
    return (
      pickLaterStep(this.findLatestByKey(this.byOwnSpan, spanId), this.findLatestByKey(this.byOwnSpan, other)) ??
      pickLaterStep(this.findLatestByKey(this.byParentSpan, spanId), this.findLatestByKey(this.byParentSpan, other)) ??
      this.findLatestByKey(this.withoutSpan, NO_SPAN)
    );
  }

  private findLatestByKey(index: OpenSteps<Request>, key: string | undefined): Request | undefined {
    const count = key === undefined ? 0 : index.count(key);
    this.candidates += count;
    return count > 0 ? index.findLatest(key as string) : undefined;
  }
}
