import { gzipSync } from 'node:zlib';
import { ROOT_CONTEXT, trace } from '@opentelemetry/api';
import { JsonTraceSerializer, ProtobufLogsSerializer, ProtobufTraceSerializer } from '@opentelemetry/otlp-transformer';
import { InMemorySpanExporter, NodeTracerProvider, SimpleSpanProcessor } from '@opentelemetry/sdk-trace-node';
import { describe, expect, test } from 'vitest';
import { decodeExportRequest } from '../../../src/formats/otlp/protobuf/decoder.js';
import { InputFile } from '../../../src/io/input-file.js';
import { runCli, saveFile } from '../../support/cli.js';
import { encodeField, encodeMessage, encodeTraceRequest, joinWithLengthPrefixes } from '../../support/protobuf.js';
import { buildExportRequest, buildSpans, FAILING, LOOP, serializeTraceLines } from '../../support/traces.js';
import { createSpan, runInspect } from './support.js';

const spans = buildSpans('ai6', FAILING);
const jsonLines = serializeTraceLines([spans]);
const singleRequest = encodeTraceRequest(buildExportRequest(spans));
const requests = spans.map((span) => encodeTraceRequest(buildExportRequest([span])));
const wrapRecord = (record) => encodeField(1, encodeField(2, encodeField(2, record)));
const metricsRequest = wrapRecord(
  Buffer.concat([encodeField(1, 'http.client.load'), encodeField(2, 'Requests'), encodeField(7, '')]),
);
const logsRequest = wrapRecord(encodeMessage('LogRecord', { body: { stringValue: 'started' } }));
const CHAT = { 'gen_ai.operation.name': 'chat', 'gen_ai.request.model': 'gpt-4o' };

const readTimeline = (content) => runCli('timeline', '--json', saveFile(content)).json.steps;

async function readDecodedLines(bytes) {
  const input = await InputFile.open(saveFile(bytes));
  const target = Buffer.alloc(2 ** 20);
  const text = target.toString('utf8', 0, await input.read(0, target));
  input.close();
  return text
    .trimEnd()
    .split('\n')
    .map((line) => JSON.parse(line));
}

test.each([
  ['one request', singleRequest],
  ['concatenated requests', Buffer.concat(requests)],
  ['a length-prefixed file', joinWithLengthPrefixes(requests)],
  ['gzip', gzipSync(joinWithLengthPrefixes(requests))],
  ['concatenated gzip bodies', Buffer.concat(requests.map((request) => gzipSync(request)))],
  [
    'logs, metrics and an empty request',
    joinWithLengthPrefixes([metricsRequest, logsRequest, Buffer.alloc(0), ...requests]),
  ],
  ['an unknown field', Buffer.concat([singleRequest, encodeField(9, 'future')])],
])('%s gives the same steps as JSON', (_, bytes) => {
  expect(readTimeline(bytes)).toEqual(readTimeline(jsonLines));
  expect(runInspect(bytes)).toMatchObject({ partial: false, totals: runInspect(jsonLines).totals });
});

test('JSON that starts with line feeds is not protobuf', () => {
  for (const prefix of ['\n\n\n', '\n \n', '    \n\n\n'])
    expect(runInspect(prefix + jsonLines).totals).toEqual(runInspect(jsonLines).totals);
});

test('a resource and a scope may follow their spans', async () => {
  const { span } = createSpan({ 'http.route': '/' });
  const resource = { attributes: [{ key: 'service.name', value: { stringValue: 'library' } }] };
  const scopeSpans = encodeField(
    2,
    encodeField(2, encodeMessage('Span', span)),
    encodeField(1, encodeField(1, 'router')),
  );
  const bytes = encodeField(1, scopeSpans, encodeField(1, encodeMessage('Resource', resource)));
  expect(await readDecodedLines(bytes)).toEqual([
    { resourceSpans: [{ resource, scopeSpans: [{ scope: { name: 'router' }, spans: [span] }] }] },
  ]);
});

test('a file whose JSON exceeds the in-memory limit is read completely', () => {
  const batches = Array.from({ length: 60 }, (_, index) =>
    buildSpans('ai7', { ...LOOP, system: `${index} ${'Be brief. '.repeat(5000)}` }, { seed: index + 1 }),
  );
  const bytes = Buffer.concat(batches.map((batch) => encodeTraceRequest(buildExportRequest(batch))));
  const text = serializeTraceLines(batches);
  expect(bytes.length).toBeGreaterThan(5 * 2 ** 20);
  expect(runInspect(bytes).totals).toEqual(runInspect(text).totals);
  const readLastRun = (content) => runCli('timeline', '--json', '--session', '60', saveFile(content)).json.steps;
  expect(readLastRun(bytes)).toEqual(readLastRun(text));
});

test('a long list of log records is split into lines', async () => {
  const records = Array.from({ length: 5 }, (_, index) => ({ body: { stringValue: String(index).repeat(70_000) } }));
  const bytes = encodeMessage('ExportLogsServiceRequest', { resourceLogs: [{ scopeLogs: [{ logRecords: records }] }] });
  const lines = (await readDecodedLines(bytes)).map(({ resourceLogs }) => resourceLogs[0].scopeLogs[0].logRecords);
  expect(lines).toEqual([records.slice(0, 2), records.slice(2, 4), records.slice(4)]);
});

test('an attribute cut inside a UTF-8 sequence does not invalidate the request', async () => {
  const bytes = encodeTraceRequest(buildExportRequest([createSpan({ note: 'cafX' })]));
  bytes[bytes.indexOf('cafX') + 3] = 0xc3;
  expect(JSON.stringify(await readDecodedLines(bytes))).toContain('"caf\ufffd"');
});

describe('problems', () => {
  const { startTimeUnixNano, endTimeUnixNano, ...spanWithoutTimes } = createSpan(CHAT).span;

  test.each([
    ['truncated-file', singleRequest.subarray(0, -9), 'expected more protobuf data'],
    ['truncated-file', gzipSync(singleRequest).subarray(0, -9), 'expected more gzip data'],
    ['protobuf-file', Buffer.concat([singleRequest, Buffer.alloc(20)]), 'field number 0'],
    ['protobuf-file', Buffer.concat([singleRequest, Buffer.of(0x0a, 0x02, 0x12, 0x05)]), 'longer than its message'],
    [
      'missing-field',
      Buffer.concat([singleRequest, wrapRecord(encodeMessage('Span', spanWithoutTimes))]),
      'startTimeUnixNano',
    ],
    ['truncated-file', singleRequest.subarray(0, 100), 'expected more protobuf data'],
    ['no-model-call', metricsRequest, 'expected a span'],
  ])('%s (%#)', (code, bytes, message) => {
    const { status, stdout } = runCli('validate', saveFile(bytes));
    expect(status).toBe(1);
    expect(stdout).toContain(code);
    expect(stdout).toContain(message);
    expect(stdout).toContain('(1 error');
  });

  test('the spans before a truncation are still shown', () => {
    expect(runInspect(singleRequest.subarray(0, -9))).toMatchObject({
      partial: true,
      totals: { requests: 3, totalTokens: 900 },
    });
  });
});

describe("the output of OpenTelemetry's own serializers", () => {
  const exporter = new InMemorySpanExporter();
  const tracer = new NodeTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] }).getTracer(
    'library',
    '1.0',
  );
  const parent = tracer.startSpan('agent');
  const attributes = { text: 'é', empty: '', zero: 0, negative: -3, ratio: 0.5, flag: false, list: ['a', 'b'] };
  const links = [{ context: parent.spanContext(), attributes: { kind: 'retry' } }];
  tracer
    .startSpan('chat', { attributes, links, kind: 2 }, trace.setSpan(ROOT_CONTEXT, parent))
    .addEvent('exception', { 'exception.message': 'Down' })
    .setStatus({ code: 2, message: 'Down' })
    .end();
  const finishedSpans = exporter.getFinishedSpans();

  test('spans decode to their JSON form', async () => {
    const expected = JSON.parse(
      Buffer.from(JsonTraceSerializer.serializeRequest(finishedSpans)).toString(),
      (key, value) => (/^(flags|dropped\w+)$/.test(key) ? undefined : key === 'intValue' ? String(value) : value),
    );
    const bytes = Buffer.from(ProtobufTraceSerializer.serializeRequest(finishedSpans));
    const request = await decodeExportRequest(bytes);
    expect(request).toMatchObject(expected);
    expect(await readDecodedLines(bytes)).toEqual([request]);
  });

  test('log records decode to their JSON form', async () => {
    const [{ resource, instrumentationScope }] = finishedSpans;
    const { traceId, spanId } = parent.spanContext();
    const record = {
      resource,
      instrumentationScope,
      hrTime: [1_790_000_000, 1],
      hrTimeObserved: [1_790_000_000, 2],
      spanContext: parent.spanContext(),
      eventName: 'gen_ai.choice',
      body: { index: 0 },
      attributes: { flag: true },
    };
    const bytes = Buffer.from(ProtobufLogsSerializer.serializeRequest([record]));
    const request = await decodeExportRequest(bytes, 'logs');
    expect(request.resourceLogs[0].scopeLogs[0].logRecords).toMatchObject([
      {
        traceId,
        spanId,
        timeUnixNano: '1790000000000000001',
        observedTimeUnixNano: '1790000000000000002',
        eventName: 'gen_ai.choice',
        body: { kvlistValue: { values: [{ key: 'index', value: { intValue: '0' } }] } },
        attributes: [{ key: 'flag', value: { boolValue: true } }],
      },
    ]);
    expect(await readDecodedLines(bytes)).toEqual([request]);
  });

  test('decodeExportRequest accepts an empty body and rejects a malformed one', async () => {
    expect(await decodeExportRequest(Buffer.alloc(0))).toEqual({ resourceSpans: [] });
    await expect(decodeExportRequest(singleRequest.subarray(0, -9))).rejects.toThrow('found malformed protobuf');
  });
});
