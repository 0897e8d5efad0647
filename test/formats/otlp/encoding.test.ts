import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { runCli, saveFile } from '../../support/cli.js';
import { loadDocument } from '../../support/recordings.js';
import {
  buildExportRequest,
  buildSpans,
  CACHED,
  DELEGATING,
  DIALECTS,
  FAILING,
  LOOP,
  serializeTraceLines,
} from '../../support/traces.js';
import { createSpan, loadTraceRuns, runInspect } from './support.js';

const spans = buildSpans('ai6', FAILING);
const text = serializeTraceLines(spans.map((each) => [each]));
const lines = text.trimEnd().split('\n');
const transformIds = (change) =>
  text.replace(/("(?:trace|span|parentSpan)Id":")(\w+)/g, (_, key, id) => key + change(id, key));

test('order, lines and repeats of spans change no figure', () => {
  const cases = fc
    .tuple(
      fc.constantFrom(...DIALECTS),
      fc.constantFrom(LOOP, CACHED, FAILING, DELEGATING),
      fc.record({
        seed: fc.integer({ min: 1, max: 999 }),
        content: fc.boolean(),
        stream: fc.boolean(),
        clientOnly: fc.boolean(),
      }),
    )
    .map((args) => buildSpans(...args))
    .chain((all) =>
      fc.tuple(
        fc.constant(all),
        fc.shuffledSubarray(all, { minLength: all.length }),
        fc.subarray(all),
        fc.array(fc.nat(5)),
      ),
    );
  fc.assert(
    fc.property(cases, ([all, shuffled, repeated, sizes]) => {
      const rest = [...shuffled, ...repeated];
      const batches = [...sizes.map((size) => rest.splice(0, size)), rest];
      expect(loadTraceRuns(serializeTraceLines(batches))).toEqual(loadTraceRuns(serializeTraceLines([all])));
    }),
  );
});

test('gzip changes no figure', () => {
  expect(runInspect(gzipSync(text)).totals).toEqual(runInspect(text).totals);
});

test.each([
  ['an indented document', JSON.stringify(buildExportRequest(spans), null, 2)],
  ['a byte-order mark, CRLF and blank lines', `\ufeff${text.replaceAll('\n', '\r\n\r\n')}`],
  [
    'names for status codes',
    text.replaceAll('"code":2', '"code":"STATUS_CODE_ERROR"').replaceAll('"code":0', '"code":"STATUS_CODE_UNSET"'),
  ],
  ['status codes as strings', text.replaceAll('"code":2', '"code":"2"')],
  ['ids in either case', transformIds((id, key) => (key.includes('parent') ? id.toUpperCase() : id))],
  ['base64 ids', transformIds((id) => Buffer.from(id, 'hex').toString('base64'))],
  ['times as numbers', text.replace(/(UnixNano":)"(\d+)"/g, '$1$2')],
  ['integers as strings', text.replace(/("intValue":)(\d+)/g, '$1"$2"')],
  ['null for what is empty', text.replaceAll('"events":[]', '"events":null').replaceAll('{"code":0}', 'null')],
  ['empty and missing lists', `{"resourceSpans":[]}\n${text}{"resourceSpans":[{},{"scopeSpans":[{}]}]}\n`],
  ['a request with nothing in it', `${text}{}\n`],
  ['logs and metrics between the traces', `{"resourceLogs":[]}\n${text}{"resourceMetrics":[]}\n`],
])('reads %s', (_, variant) => {
  expect(loadTraceRuns(variant)).toEqual(loadTraceRuns(text));
});

describe('problems', () => {
  const replaceThirdLine = (line) => lines.with(2, line).join('\n');
  const wrong = lines[2].replace(/"spanId":"\w+"/, '"spanId":7');

  test.each([
    ['no-model-call', serializeTraceLines([[createSpan({ 'http.route': '/health' })]]), { line: 1, column: 1 }],
    ['no-model-call', '{"resourceSpans":[]}', { line: 1, column: 1 }],
    ['wrong-type', replaceThirdLine(wrong), { line: 3, pointer: '/2/resourceSpans/0/scopeSpans/0/spans/0/spanId' }],
    ['missing-field', replaceThirdLine(lines[2].replace('"traceId"', '"trace"')), { line: 3 }],
    ['unknown-document', replaceThirdLine('{"level":"info"}'), { line: 3, column: 1 }],
    ['invalid-json', replaceThirdLine(lines[2].replace(':', ' ')), { line: 3 }],
    ['truncated-file', text.slice(0, -40), { line: lines.length }],
    ['unknown-document', '{"resource_spans":[]}', { line: 1 }],
  ])('%s reports its position (%#)', (code, content, position) => {
    expect(loadDocument(content).problems).toMatchObject([{ code, ...position }]);
    expect(runCli('validate', saveFile(content))).toMatchObject({ status: 1, stdout: expect.stringContaining(code) });
  });

  test('the spans before a cut are still shown', () => {
    expect(runInspect(text.slice(0, -40))).toMatchObject({ partial: true, totals: { requests: 3, totalTokens: 900 } });
  });
});
