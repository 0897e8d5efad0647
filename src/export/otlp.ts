import { groupBy } from '../common/collections.js';
import { FlightError } from '../common/errors.js';
import { stringifyWithBigInts } from '../common/exact-json.js';
import type { Content, ContentSelector } from '../model/content.js';
import { iterateRuns, type OpenRecording } from '../model/recording.js';
import { computeRequestsDuration, hasFailed, type InstantStep, type Step } from '../model/steps.js';
import { OtlpBatchWriter } from './otlp-batches.js';
import { SpanContent } from './otlp-content.js';
import { getSpanConvention, OTHER_ERROR, SPAN_KIND, type SpanStep } from './otlp-conventions.js';
import {
  deriveHexId,
  type ExportedAttributes,
  encodeKeyValues,
  MAX_OTLP_TIME_MS,
  toNanoseconds,
} from './otlp-values.js';

const STATUS_ERROR = 2;
const SPANS_PER_CHUNK = 512;

interface ExportedTrace {
  traceId: string;
  sessionId: string;
  start: number;
  durationMs: number;
  steps: Step[];
}

const isSpan = (step: Step): step is SpanStep => ['request', 'tool', 'retrieval', 'agent'].includes(step.kind);

/** A session is one trace, and so is each session among records. */
function listExportTraces({ session, start, durationMs, steps, requests }: OpenRecording): ExportedTrace[] {
  if (session) {
    const sessionId = session.id ?? '';
    return [
      { traceId: deriveHexId(16, sessionId, start), sessionId, start: start ?? 0, durationMs: durationMs ?? 0, steps },
    ];
  }
  return [...groupBy(requests, ({ sessionId }) => sessionId)].map(([sessionId, sessionRequests]) => ({
    traceId: deriveHexId(16, sessionId),
    sessionId,
    start: sessionRequests[0]?.start ?? 0,
    durationMs: computeRequestsDuration(sessionRequests) ?? 0,
    steps: sessionRequests,
  }));
}

/** An unfinished step ends at its last recorded time. */
function getStepInterval(step: Step, trace: ExportedTrace): [start: number, durationMs: number] {
  const { start, durationMs } = step;
  // OTLP uses 0 for an unknown time.
  if (start === null) return [0, 0];
  // A result whose call is missing has only its own time.
  if (durationMs !== null) return ['orphan' in step && step.orphan ? start - durationMs : start, durationMs];
  const end =
    step.kind === 'request'
      ? (step.lastTime ?? start)
      : step.kind === 'agent' && step.endIndex === undefined
        ? trace.start + trace.durationMs
        : start;
  return [start, Math.max(0, end - start)];
}

function encodeSpanTimes([start, durationMs]: [number, number]): object {
  // If `durationMs` is a difference of two timestamps, `end` reproduces the second exactly, without its rounding error.
  const end = start + durationMs;
  const endNs = end - start === durationMs ? toNanoseconds(end) : toNanoseconds(start) + toNanoseconds(durationMs);
  return {
    startTimeUnixNano: String(toNanoseconds(start)),
    endTimeUnixNano: String(endNs),
  };
}

function deriveOtlpSpanId(step: Step | undefined, { traceId }: ExportedTrace): string {
  return deriveHexId(8, traceId, !step ? null : step.kind === 'request' ? step.id : step.index);
}

/** A tool runs after the request that asked for it has ended, so the two are siblings under their agent. */
function findParentSpanStep(step: Step): Step | undefined {
  let { parent } = step;
  while (parent && (!isSpan(parent) || (step.kind === 'tool' && parent === step.request))) parent = parent.parent;
  return parent;
}

export interface OtlpOptions {
  content: boolean;
  /** Applied to the JSON of each span before its size is counted. */
  escape(json: string): string;
}

function buildSpanEvent(name: string, time: number, attributes: ExportedAttributes): object {
  return { timeUnixNano: String(toNanoseconds(time)), name, attributes: encodeKeyValues(attributes) };
}

/** An exception event requires a type or a message, so `fallbackType` is used if there is no error code. */
function buildExceptionEvent(
  time: number,
  content: Content | undefined,
  fallbackType: ExportedAttributes[string],
): object {
  return buildSpanEvent('exception', time, {
    'exception.type': content?.notes.code || fallbackType,
    'exception.message': content?.message,
    'exception.stacktrace': content?.notes.stack,
  });
}

function buildHandoffEvent({ start, name, target }: InstantStep, content: Content | undefined): object {
  return buildSpanEvent('flight.handoff', start ?? 0, {
    'flight.from_agent': name,
    'flight.to_agent': target,
    'flight.handoff.reason': content?.reason as string | undefined,
    'flight.handoff.input': content?.input === undefined ? undefined : stringifyWithBigInts(content.input),
  });
}

async function buildRootSpan(
  trace: ExportedTrace,
  recording: OpenRecording,
  { content }: OtlpOptions,
): Promise<object> {
  const instants = trace.steps.filter((step): step is InstantStep => step.kind === 'error' || step.kind === 'handoff');
  const contents = await recording.contents.readContents(content ? instants : []);
  return {
    traceId: trace.traceId,
    spanId: deriveOtlpSpanId(undefined, trace),
    name: 'session',
    kind: SPAN_KIND.internal,
    ...encodeSpanTimes([trace.start, trace.durationMs]),
    attributes: encodeKeyValues({
      'gen_ai.conversation.id': trace.sessionId,
      'flight.source': recording.kind,
      'flight.status': recording.session?.status,
      'flight.duration_unknown': (recording.session && recording.durationMs === null) || undefined,
      'flight.label': content ? recording.session?.label : undefined,
    }),
    events: instants.map((step) =>
      step.kind === 'error'
        ? buildExceptionEvent(step.start ?? 0, contents.get(step), OTHER_ERROR)
        : buildHandoffEvent(step, contents.get(step)),
    ),
  };
}

function buildStepSpan(
  step: SpanStep,
  trace: ExportedTrace,
  fromRecord: boolean,
  content?: Content,
  contentAttributes?: ExportedAttributes,
): object {
  const { operation, target, kind, attributes } = getSpanConvention(step, fromRecord);
  const all: ExportedAttributes = {
    'gen_ai.operation.name': operation,
    'gen_ai.conversation.id': trace.sessionId,
    ...attributes,
    // OTLP requires a start and an end, so these attributes mark the times that were not recorded.
    'flight.orphan': step.orphan,
    'flight.duration_unknown': step.durationMs === null || undefined,
  };
  const [start, durationMs] = getStepInterval(step, trace);
  const threw = step.kind === 'request' && step.outcome === 'threw';
  return {
    traceId: trace.traceId,
    spanId: deriveOtlpSpanId(step, trace),
    parentSpanId: deriveOtlpSpanId(findParentSpanStep(step), trace),
    name: target ? `${operation} ${target.toWellFormed()}` : operation,
    kind,
    ...encodeSpanTimes([start, durationMs]),
    attributes: encodeKeyValues({ ...all, ...contentAttributes }),
    events: threw ? [buildExceptionEvent(start + durationMs, content, all['error.type'])] : undefined,
    status: hasFailed(step) ? { code: STATUS_ERROR, message: content?.message?.toWellFormed() } : {},
  };
}

/** Yields batches of spans, each as the UTF-8 chunks of its JSON. */
async function* iterateSpansWithContent(
  steps: SpanStep[],
  trace: ExportedTrace,
  { contents }: OpenRecording,
  options: OtlpOptions,
): AsyncGenerator<Buffer[][]> {
  // A request's output names the tools that it called, so their arguments are read just before it.
  const selectors = steps.flatMap((step): (ContentSelector & { step: SpanStep })[] => [
    ...((step.kind === 'request' && step.calls) || []).map((call) => ({ step: call, part: 'start' as const })),
    ...(step.kind === 'request' ? [{ step, part: 'tools' as const }] : []),
    { step },
  ]);
  const spanContent = new SpanContent(options.escape);
  const inputs: unknown[] = [];
  let tools: Content['tools'];
  for await (const batch of contents.streamContents(selectors)) {
    const spans: Buffer[][] = [];
    for (const [{ step, part }, content] of batch) {
      if (part === 'tools') tools = content.tools;
      else if (part) inputs.push(content.input);
      else {
        const attributes = spanContent.buildAttributes(step, { ...content, tools }, inputs.splice(0));
        const json = options.escape(JSON.stringify(buildStepSpan(step, trace, false, content, attributes)));
        spans.push(spanContent.insertInputMessages(json, content.messages));
      }
    }
    yield spans;
  }
}

/** Streams ExportTraceServiceRequests, one per line. By default, writes a single request of unlimited size. */
export async function* streamOtlpText(
  recording: OpenRecording,
  options: OtlpOptions,
  batches = new OtlpBatchWriter(),
): AsyncGenerator<Buffer> {
  const traces = [...iterateRuns(recording)].flatMap((run) =>
    listExportTraces(run).map((trace) => ({ ...trace, run })),
  );
  const isInOtlpRange = ([start, durationMs]: [number, number]): boolean =>
    start >= 0 && start + durationMs < MAX_OTLP_TIME_MS;
  if (
    !traces.every(
      (trace) =>
        isInOtlpRange([trace.start, trace.durationMs]) &&
        trace.steps.every((step) => isInOtlpRange(getStepInterval(step, trace))),
    )
  ) {
    throw new FlightError(`${recording.file} has a time before 1970 or after 2554, which OTLP cannot hold`);
  }
  const fromRecord = recording.capabilities.records;
  const withContent = options.content && recording.capabilities.content;
  const addSpan = (span: object): void => batches.addSpan([Buffer.from(options.escape(JSON.stringify(span)))]);
  for (const trace of traces) {
    addSpan(await buildRootSpan(trace, trace.run, options));
    const steps = trace.steps.filter(isSpan);
    if (withContent) {
      for await (const spans of iterateSpansWithContent(steps, trace, recording, options)) {
        for (const chunks of spans) batches.addSpan(chunks);
        yield batches.takeOutput();
      }
      continue;
    }
    for (const [index, step] of steps.entries()) {
      addSpan(buildStepSpan(step, trace, fromRecord));
      if (index % SPANS_PER_CHUNK === 0) yield batches.takeOutput();
    }
  }
  yield batches.finish();
}
