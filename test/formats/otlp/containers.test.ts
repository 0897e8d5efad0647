import { basename } from 'node:path';
import { describe, expect, test } from 'vitest';
import { loadBytes } from '../../../src/io/load.js';
import { findFiles, TRACE_SUFFIX } from '../../../src/io/paths.js';
import { runCli, saveDirectory, saveFile } from '../../support/cli.js';
import { encodeTraceRequest } from '../../support/protobuf.js';
import { loadDocument } from '../../support/recordings.js';
import { buildJaegerDocument, buildTempoDocument } from '../../support/trace-containers.js';
import { buildExportRequest, buildSpans, CACHED, DIALECTS, FAILING, LOOP } from '../../support/traces.js';
import { createSpan, loadTraceRuns } from './support.js';

const CONTAINERS = Object.entries({
  'Jaeger JSON': buildJaegerDocument,
  'an array of Jaeger traces': (spans) => buildJaegerDocument(spans).data,
  "Tempo's download": buildTempoDocument,
  "Tempo's v1 API": (spans) => ({ batches: buildExportRequest(spans).resourceSpans }),
  "Tempo's v2 API": (spans) => ({ trace: buildExportRequest(spans), metrics: {} }),
  "Jaeger's v3 API": (spans) => ({ result: buildExportRequest(spans) }),
  'an array of export requests': (spans) => [
    { resourceMetrics: [] },
    ...spans.map((span) => buildExportRequest([span])),
  ],
});
const spans = buildSpans('ai7', FAILING);
const readTimeline = (content) => runCli('timeline', '--json', saveFile(content)).json.steps;

describe.each(CONTAINERS)('%s', (_, buildDocument) => {
  test('gives the same runs as OTLP in every dialect', () => {
    for (const dialect of DIALECTS)
      for (const run of [CACHED, FAILING]) {
        const runSpans = buildSpans(dialect, run);
        expect(loadTraceRuns(buildDocument(runSpans))).toEqual(loadTraceRuns(buildExportRequest(runSpans)));
      }
  });

  test('gives the same content as OTLP', () => {
    expect(readTimeline(buildDocument(spans))).toEqual(readTimeline(buildExportRequest(spans)));
  });

  test('keeps the scope of spans that are split across chunks', () => {
    const runSpans = buildSpans('traceloop', CACHED);
    const listInputTokens = (document) =>
      loadBytes(Buffer.from(JSON.stringify(document)), { profile: { steps: true } }, 200).requests.map(
        ({ inputTokens }) => inputTokens,
      );
    expect(listInputTokens(buildDocument(runSpans))).toEqual(listInputTokens(buildExportRequest(runSpans)));
  });
});

test.each([
  [buildJaegerDocument, '"spanID"', '/data/0/spans/0/spanID'],
  [buildTempoDocument, '"spanId"', '/batches/0/instrumentationLibrarySpans/0/spans/0/spanId'],
  [(all) => [buildTempoDocument(all)], '"spanId"', '/0/batches/0/instrumentationLibrarySpans/0/spans/0/spanId'],
])('a problem has its position in the original file (%#)', (buildDocument, key, pointer) => {
  const text = JSON.stringify(buildDocument(spans), null, 2).replace(new RegExp(`${key}: "\\w+"`), `${key}: 7`);
  const line = text.split('\n').findIndex((each) => each.includes(`${key}: 7`)) + 1;
  expect(loadDocument(text).problems).toMatchObject([{ code: 'wrong-type', pointer, line }]);
});

test("a credential in a Jaeger tag is masked in another span's content", () => {
  const secret = ['Zq8', 'vLm2', 'Xr5T', 'k9Wb', '3NpY', 'h7Gd'].join('');
  const document = buildJaegerDocument(buildSpans('ai7', { ...LOOP, user: `Use ${secret} please` }));
  const tags = [{ key: 'db.password', type: 'string', value: secret }];
  const otherSpans = Array.from({ length: 3 }, (_, second) => createSpan({}, { second }));
  document.data.push(...buildJaegerDocument(otherSpans, tags).data);
  const { stdout } = runCli('timeline', '--json', saveFile(document));
  expect(stdout).toContain('please');
  expect(stdout).not.toContain(secret);
});

test('lines of other signals are skipped, also at the start of a file', () => {
  const request = JSON.stringify(buildExportRequest(spans));
  const profiles = '{"resourceProfiles":[{}],"dictionary":{}}';
  expect(loadTraceRuns(`${profiles}\n${request}\n${profiles}\n`)).toEqual(loadTraceRuns(request));
});

test('null is the same as an absent field', () => {
  const { scope, span } = createSpan({ 'gen_ai.operation.name': 'chat', 'gen_ai.usage.input_tokens': 5, note: 'x' });
  const nullValues = { stringValue: null, intValue: null, doubleValue: null, boolValue: null, arrayValue: null };
  const withNulls = {
    ...span,
    name: null,
    endTimeUnixNano: null,
    status: { code: null, message: null },
    events: [{ name: null, timeUnixNano: null, attributes: null }],
    attributes: span.attributes.map(({ key, value }) => ({ key, value: { ...nullValues, ...value } })),
  };
  const withoutNulls = JSON.parse(JSON.stringify(withNulls, (_, value) => value ?? undefined));
  expect(readTimeline(buildExportRequest([{ scope: null, span: withNulls }]))).toEqual(
    readTimeline(buildExportRequest([{ scope, span: withoutNulls }])),
  );
  expect(loadTraceRuns(buildExportRequest([{ scope: null, span: withNulls }]))[0].usage[0][0]).toBe(5);
});

describe('files of other tools', () => {
  const observation = { id: 'o1', traceId: 't1', type: 'GENERATION', startTime: '2026-10-01T00:00:00Z' };
  const context = { trace_id: '0xab', span_id: '0xcd' };
  const consoleSpan = JSON.stringify({ name: 'chat', context, kind: 'SpanKind.CLIENT', start_time: '2026' }, null, 4);
  const phoenixRow = JSON.stringify({ name: 'llm', span_kind: 'LLM', 'context.span_id': 'cd' });

  test.each([
    ['a Langfuse export', { trace: { id: 't1' }, observations: [observation] }],
    ['a Langfuse export', { data: [observation], meta: { page: 1 } }],
    ['a Langfuse export', [observation]],
    ['a Phoenix export', `${phoenixRow}\n${phoenixRow}\n`],
    ['a Phoenix export', { data: [{ context, span_kind: 'LLM', start_time: '2026' }], next_cursor: null }],
    ['ConsoleSpanExporter', `${consoleSpan}\n${consoleSpan}\n`],
    ['a LangSmith export', [{ run_type: 'llm', inputs: {} }]],
    ['Zipkin', [{ traceId: 'ab', id: 'cd', localEndpoint: {} }]],
    ['snake_case', { resource_spans: [] }],
    ['zstd', Buffer.of(0x28, 0xb5, 0x2f, 0xfd, 0, 0)],
    ['zstd', Buffer.of(0, 0, 0, 6, 0x28, 0xb5, 0x2f, 0xfd, 0, 0)],
    ['an object of another kind', { data: [{ id: 1 }] }],
  ])('%s (%#)', (description, content) => {
    const { status, stdout } = runCli('validate', saveFile(content));
    expect(status).toBe(1);
    expect(stdout).toMatch(new RegExp(`unknown-document .*${description}`));
    expect(stdout).toContain('1 error');
  });
});

describe('directory searches', () => {
  test('find protobuf files and rotated files', async () => {
    const expected = [
      'a.binpb',
      'b.otlp.pb.gz',
      'c.otlp-2026-10-01T05-02-14.173.jsonl',
      'd.otlp-2026-10-01T05-02-14.173-size.json',
      'e.pb',
    ];
    const directory = saveDirectory(
      Object.fromEntries([...expected, 'notes.json', 'a.otlp-copy.txt'].map((name) => [name, ''])),
    );
    expect((await findFiles([directory])).files.map((path) => basename(path))).toEqual(expected);
  });

  test('rotated files keep distinct names without their suffix', () => {
    expect('c.otlp-2026-10-01T05-02-14.173.jsonl'.replace(TRACE_SUFFIX, '.flight')).toBe(
      'c.otlp-2026-10-01T05-02-14.173.flight',
    );
  });

  test('diff pairs a protobuf file with the JSON trace of the same name', () => {
    const request = buildExportRequest(buildSpans('ai7', LOOP));
    const directories = [{ 'a.otlp.json': request }, { 'a.otlp.pb': encodeTraceRequest(request) }].map(saveDirectory);
    expect(runCli('diff', ...directories).status).toBe(0);
  });
});
