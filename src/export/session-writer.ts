// Writes the events of one session from steps and their content.
import { addNullable, dropUndefinedFields, type JsonObject } from '../common/collections.js';
import { buildTraceMetadata, formatSpanId } from '../formats/session/trace-facts.js';
import type { Content, ContentSelector } from '../model/content.js';
import type { Model, OpenRecording } from '../model/recording.js';
import type { Step } from '../model/steps.js';
import { ContentEncoder } from './content-encoder.js';
import { buildEventFields, dropNullFields, type EventBoundary, isOrphan } from './session-events.js';

/** Each method returns the next event. The caller passes times in ascending order, and content that is already masked. */
export class SessionWriter {
  private readonly encoder = new ContentEncoder();
  private readonly totals = { totalTokens: null as number | null, estimatedCost: null as number | null };
  private readonly requestIds = new Set<string>();
  private eventCount = 0;

  constructor(private readonly sessionId: string | undefined) {}

  /** Without `durationMs`, a reader computes the duration from the session's times. */
  writeStart(
    time: number,
    run: Pick<Model, 'capabilities'> & Partial<Pick<Model, 'durationMs' | 'session' | 'attributes'>>,
  ): JsonObject {
    const { content, toolCalls, unsupportedStepKinds: lacks, producer, structuredMessages } = run.capabilities;
    const facts = { content, toolCalls, lacks, producer, structuredMessages, durationMs: run.durationMs };
    const metadata = { ...run.attributes, ...buildTraceMetadata(facts) };
    return this.buildEvent(time, { type: 'session-started', label: run.session?.label, metadata });
  }

  /** At the start of a request, `content.tools` holds the definitions that it offered. */
  writeStep(boundary: EventBoundary, content: Content): JsonObject {
    const { step, time } = boundary;
    const fields = buildEventFields(boundary, content, this.encoder);
    if (fields.type === 'completion')
      for (const field of ['totalTokens', 'estimatedCost'] as const)
        this.totals[field] = addNullable(this.totals[field], fields[field] as number | undefined);
    // A request's id is that of its first event. Event ids are unique, but span ids may repeat across traces.
    if (step.kind === 'request' && !this.requestIds.has(step.id)) {
      this.requestIds.add(step.id);
      fields.id = step.id;
    }
    return this.buildEvent(time, fields);
  }

  writeToken(time: number, request: Step, token: string, index: number): JsonObject {
    return this.buildEvent(time, { type: 'token', spanId: formatSpanId(request.index), token, index });
  }

  writeEnd(time: number, durationMs: number): JsonObject {
    const totalEvents = this.eventCount + 1;
    return this.buildEvent(time, { type: 'session-ended', durationMs, totalEvents, ...dropNullFields(this.totals) });
  }

  private buildEvent(timestamp: number, fields: JsonObject): JsonObject {
    const { sessionId } = this;
    const event = { id: `${sessionId}-${++this.eventCount}`, sessionId, type: fields.type, timestamp, ...fields };
    return dropUndefinedFields(event);
  }
}

function listStepBoundaries(steps: Step[]): EventBoundary[] {
  const boundaries: (EventBoundary & { index: number })[] = [];
  for (const step of steps) {
    const { index, start, endIndex, endTime = start } = step;
    if (!isOrphan(step)) boundaries.push({ step, part: 'start', index, time: start ?? 0 });
    if (endIndex !== undefined) boundaries.push({ step, part: 'end', index: endIndex, time: endTime ?? 0 });
  }
  boundaries.sort((a, b) => a.index - b.index);
  // With rounded clocks, a span may end just after the next one starts, but a session's timestamps must not decrease.
  let nextTime = Infinity;
  for (const boundary of boundaries.toReversed()) nextTime = boundary.time = Math.min(boundary.time, nextTime);
  return boundaries;
}

/** Yields the events of `run` in batches. Their content is masked. */
export async function* iterateSessionEvents(run: OpenRecording): AsyncGenerator<JsonObject[]> {
  const { id, status, startedAt, endedAt } = run.session ?? {};
  const writer = new SessionWriter(id);
  const boundaries = listStepBoundaries(run.steps);
  yield [writer.writeStart(Math.min(startedAt ?? 0, boundaries[0]?.time ?? Infinity), run)];
  const selectors = boundaries.flatMap((boundary): (EventBoundary | (ContentSelector & { part: 'tools' }))[] =>
    boundary.step.kind === 'request' && boundary.part === 'start'
      ? [{ step: boundary.step, part: 'tools' }, boundary]
      : [boundary],
  );
  let offeredTools: Content['tools'];
  for await (const batch of run.contents.streamContents(selectors))
    yield batch.flatMap(([selector, content]) => {
      const tools = offeredTools;
      offeredTools = content.tools;
      return selector.part === 'tools' ? [] : [writer.writeStep(selector, { ...content, tools })];
    });
  if (status !== 'recording')
    yield [writer.writeEnd(Math.max(endedAt ?? 0, boundaries.at(-1)?.time ?? 0), run.durationMs ?? 0)];
}
