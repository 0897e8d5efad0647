// Every span's summary must be kept until the file ends. As objects they would take more memory, and
// much of the time would go on passing them between threads and on collecting garbage, so they are packed.
import type { PayloadMetrics } from '../../model/payload-metrics.js';
import { createRequestStep, type Outcome, type Request } from '../../model/steps.js';
import { type PackedValues, ValueReader, ValueWriter } from './packed-values.js';
import type { RequestSummary, SpanSummary } from './summary.js';

/** Spans that follow one another in a batch, and have the same trace and scope. */
export interface SpanGroup {
  traceId: string;
  /** The library that made them. */
  scope: string | undefined;
  /** The earliest of their times. */
  start: number;
  count: number;
  /** Where they begin in the batch's values. */
  position: number;
}

export interface PackedSpans extends PackedValues {
  groups: SpanGroup[];
}

/** The numeric fields of a request span. Listed explicitly, since a loop over field names is several times slower. */
function listRequestMetrics(step: Request): (number | null | undefined)[] {
  return [
    step.temperature,
    step.maxTokens,
    step.firstChunkMs,
    step.inputTokens,
    step.outputTokens,
    step.totalTokens,
    step.reasoningTokens,
    step.cacheReadTokens,
    step.cacheWriteTokens,
    step.estimatedCost,
    step.sentCharacters,
    step.receivedCharacters,
    step.hash,
    step.flatHash,
    step.userMessageCount,
    step.endHash,
    step.systemHash,
    step.systemCharacters,
    step.toolsHash,
  ];
}

const MISSING_METRICS = [undefined];

export class SpanPacker {
  private readonly groups: SpanGroup[] = [];
  private readonly values = new ValueWriter();

  add(span: SpanSummary, traceId: string, scope: string | undefined): void {
    const { values } = this;
    const group = this.getOrCreateGroup(traceId, scope);
    group.start = Math.min(group.start, span.start);
    group.count++;
    values.addNumbers([
      span.start,
      span.index,
      span.position,
      span.id,
      span.parentId,
      span.end,
      span.chunks,
      span.failed,
      span.interrupted,
      values.addInternedString(span.role),
      values.addInternedString(span.conversation),
      values.addInternedString(span.name),
      values.addId(span.callId),
      values.addValue(span.own),
      span.request !== undefined,
    ]);
    if (span.request) this.addRequest(span.request);
    this.addMeasure(span.input);
    this.addMeasure(span.output);
  }

  finish(): PackedSpans {
    return { groups: this.groups, ...this.values.finish() };
  }

  private getOrCreateGroup(traceId: string, scope: string | undefined): SpanGroup {
    const last = this.groups.at(-1);
    if (last?.traceId === traceId && last.scope === scope) return last;
    const group = { traceId, scope, start: Infinity, count: 0, position: this.values.restart() };
    this.groups.push(group);
    return group;
  }

  private addMeasure(measure: PayloadMetrics | undefined): void {
    this.values.addNumbers(
      measure
        ? [measure.characters, measure.hash, measure.inputHash, measure.inputShape, measure.unstampedHash]
        : MISSING_METRICS,
    );
  }

  private addRequest(request: RequestSummary): void {
    const { step, responseId, streaming, prefixHashes, calls, results } = request;
    const { values } = this;
    values.addNumbers([
      values.addId(step.id),
      values.addValue(step.outline),
      values.addId(responseId),
      values.addInternedString(step.provider),
      values.addInternedString(step.model),
      values.addInternedString(step.responseModel),
      values.addInternedString(step.serviceTier),
      step.oneHourCacheWriteTokens,
      values.addInternedString(step.outcome),
      values.addInternedString(step.reason),
      values.addInternedString(streaming),
      prefixHashes?.length,
    ]);
    if (prefixHashes) values.addNumbers(prefixHashes);
    values.addNumbers(listRequestMetrics(step));
    values.addNumbers([request.responseIdHash, request.previousIdHash, request.answeredPromptHash, calls?.length]);
    calls?.forEach(({ id, name, input }) => {
      values.addNumbers([values.addId(id), values.addInternedString(name)]);
      this.addMeasure(input);
    });
    values.addNumbers([results.length]);
    results.forEach(({ id, failed, output }) => {
      values.addNumbers([values.addId(id), failed]);
      this.addMeasure(output);
    });
  }
}

/** Reads the spans of a group, with their fields in the order in which `SpanPacker` wrote them. */
export class SpanUnpacker {
  private readonly values: ValueReader;

  constructor(packed: PackedSpans, { position }: SpanGroup) {
    this.values = new ValueReader(packed, position);
  }

  readSpan(): SpanSummary {
    const { values } = this;
    const start = values.readNumber() as number;
    return {
      index: values.readNumber() as number,
      position: values.readNumber() as number,
      id: values.readNumber() as number,
      parentId: values.readNumber(),
      start,
      end: values.readNumber(),
      chunks: values.readNumber(),
      failed: values.readFlag(),
      interrupted: values.readFlag(),
      role: values.readValue(),
      conversation: values.readValue(),
      name: values.readValue(),
      callId: values.readId(),
      own: values.readValue(),
      request: values.readFlag() ? this.readRequest(start) : undefined,
      input: this.readPayloadMetrics(),
      output: this.readPayloadMetrics(),
    };
  }

  private readPayloadMetrics(): PayloadMetrics | undefined {
    const { values } = this;
    const characters = values.readNumber();
    if (characters === undefined) return undefined;
    return {
      characters,
      hash: values.readNumber(),
      inputHash: values.readNumber(),
      inputShape: values.readNumber(),
      unstampedHash: values.readNumber(),
    };
  }

  private readRequestMetrics(step: Request): void {
    const { values } = this;
    step.temperature = values.readNumber() ?? null;
    step.maxTokens = values.readNumber() ?? null;
    step.firstChunkMs = values.readNumber() ?? null;
    step.inputTokens = values.readNumber() ?? null;
    step.outputTokens = values.readNumber() ?? null;
    step.totalTokens = values.readNumber() ?? null;
    step.reasoningTokens = values.readNumber() ?? null;
    step.cacheReadTokens = values.readNumber() ?? null;
    step.cacheWriteTokens = values.readNumber() ?? null;
    step.estimatedCost = values.readNumber() ?? null;
    step.sentCharacters = values.readNumber() ?? null;
    step.receivedCharacters = values.readNumber() ?? null;
    step.hash = values.readNumber();
    step.flatHash = values.readNumber();
    step.userMessageCount = values.readNumber();
    step.endHash = values.readNumber();
    step.systemHash = values.readNumber();
    step.systemCharacters = values.readNumber();
    const toolsHash = values.readNumber();
    if (toolsHash !== undefined) step.toolsHash = toolsHash;
  }

  private readRequest(start: number): RequestSummary {
    const { values } = this;
    const step = createRequestStep(0, values.readId() as string, '', start);
    const outline = values.readValue<typeof step.outline>();
    if (outline) step.outline = outline;
    const responseId = values.readId();
    step.provider = values.readValue<string>() ?? null;
    step.model = values.readValue<string>() ?? null;
    step.responseModel = values.readValue();
    step.serviceTier = values.readValue();
    step.oneHourCacheWriteTokens = values.readNumber();
    step.outcome = values.readValue() as Outcome;
    step.reason = values.readValue<string>() ?? null;
    const streaming = values.readValue<RequestSummary['streaming']>();
    const prefixHashes = values.readList(() => values.readNumber() as number);
    this.readRequestMetrics(step);
    const request: RequestSummary = {
      step,
      responseId,
      streaming,
      prefixHashes,
      responseIdHash: values.readNumber(),
      previousIdHash: values.readNumber(),
      answeredPromptHash: values.readNumber(),
      calls: values.readList(() => ({
        id: values.readId(),
        name: values.readValue(),
        input: this.readPayloadMetrics(),
      })),
      results:
        values.readList(() => ({
          id: values.readId(),
          failed: values.readFlag(),
          output: this.readPayloadMetrics(),
        })) ?? [],
    };
    step.hasResponse = request.calls !== undefined;
    return request;
  }
}
