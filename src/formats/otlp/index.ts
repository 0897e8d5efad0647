// OpenTelemetry traces as OTLP/JSON export requests, or in the JSON of Tempo or Jaeger.

import { listFieldTexts } from '../../model/attributes.js';
import { createFileModel } from '../../model/file-model.js';
import type { LoadProfile } from '../../model/load-profile.js';
import { createEmptyModel, type Model, type RunStream } from '../../model/recording.js';
import type { PendingProblem } from '../../problems/log.js';
import type { Format, ParsedDocument } from '../format.js';
import { createSpanBatchBuilder, type SpanBatch, SpanCollector } from './batch.js';
import { buildRun } from './build.js';
import { createTraceContentSource } from './content.js';
import { RESOURCES_PATTERN, SCOPES_PATTERN, WRAPPER_PATTERN } from './envelope.js';
import { isExportRequest, JAEGER_LIST, listItemProblems } from './items.js';
import { isJaegerTrace } from './jaeger.js';
import { LogContent } from './log-content.js';
import { mergeTraceFields } from './run-fields.js';
import { iterateRunSpans, type RunSpans } from './runs.js';
import { LOG_CONTAINER_PATTERN, LOG_LIST_PATTERN } from './sources/log-records.js';
import { groupTraces } from './traces.js';

const SPANS = 'spans';

const toTraceProfile = (profile: LoadProfile): LoadProfile =>
  profile.conversionSteps ? { ...profile, steps: true } : profile;

function listEnvelopeProblems({ head, laterHeads }: ParsedDocument<SpanCollector>): PendingProblem[] {
  // A list of requests or of Jaeger traces has only items.
  if (!isExportRequest(head)) return [];
  return [['', head] as const, ...laterHeads].flatMap(([path, each]) =>
    listItemProblems(each, 'trace').map((problem) => ({ ...problem, path: path + problem.path })),
  );
}

/** Step indexes continue from one run to the next. */
function* buildRunModels(runs: Iterable<RunSpans | undefined>): Generator<Model> {
  const counter = { next: 0 };
  for (const run of runs) yield run ? buildRun(run.spans, run.fields, counter) : createEmptyModel();
}

function buildTraceModel(
  { batches, profile }: SpanCollector,
  document: ParsedDocument<SpanCollector>,
  logs: LogContent,
): Model {
  const fieldsByTrace = mergeTraceFields(batches, document, profile);
  const stream: RunStream = { runs: [], labels: listFieldTexts(fieldsByTrace.values()), otherSpans: 0 };
  stream.runs = buildRunModels(iterateRunSpans(groupTraces(batches, document, logs), fieldsByTrace, stream));
  return createFileModel(stream, profile);
}

export const traceFormat: Format<SpanBatch, SpanCollector> = {
  name: 'trace',
  description: 'an OpenTelemetry trace',
  convertsToSession: true,
  hasContent: true,
  lists: [SPANS],
  containers: [],
  nesting: {
    list: new RegExp(`^(?:${RESOURCES_PATTERN}/\\d+${SCOPES_PATTERN}/\\d+/spans|${JAEGER_LIST}|${LOG_LIST_PATTERN})$`),
    containers: new RegExp(
      `^(?:${WRAPPER_PATTERN}|${LOG_CONTAINER_PATTERN}|${RESOURCES_PATTERN}(?:/\\d+(?:${SCOPES_PATTERN}(?:/\\d+)?)?)?)$`,
    ),
    groups: new RegExp(`^${RESOURCES_PATTERN}$`),
    groupMarker: 'resource',
  },
  marker: 'traceId',
  createBatchBuilder: (profile, report, _depth, pointer) =>
    createSpanBatchBuilder(toTraceProfile(profile), report, pointer),
  createCollector: ({ profile }) => new SpanCollector(profile),
  startsSequence: isExportRequest,
  matchesRootItem: (item) => isExportRequest(item) || isJaegerTrace(item),
  matchesDocument: ({ head, has, firstItem }) =>
    isExportRequest(head) || (has(JAEGER_LIST) && isJaegerTrace(firstItem)),

  *build(document) {
    const { problems } = document;
    for (const problem of listEnvelopeProblems(document)) problems.report(problem);
    const list = document.use(SPANS);
    const { collector, count, validCount } = list;
    const holdsRun = collector.batches.some(({ batch }) => batch.holdsRun);
    if (!holdsRun && document.complete && count === validCount && problems.data.kept.length === 0) {
      const message =
        'expected a span of a request to a model, found none; instrument the model client (GenAI conventions, AI SDK, OpenInference or OpenLLMetry), and export its spans as OTLP';
      problems.report({ code: 'no-model-call', path: '', message });
    }
    const logs = new LogContent();
    yield* logs.summarizeRecords(list, collector.recordCounts, toTraceProfile(collector.profile));
    return { model: buildTraceModel(collector, document, logs), content: createTraceContentSource(SPANS) };
  },
};
