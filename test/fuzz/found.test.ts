// Inputs that the fuzz tests found, each with its right result.
import { expect, test } from 'vitest';
import { parseBudget } from '../../src/analysis/diff/budgets.js';
import { parseDuration } from '../../src/common/duration.js';
import { readConfig } from '../../src/config/config-file.js';
import { readPrices } from '../../src/config/price-file.js';
import { loadBytes } from '../../src/io/load.js';
import { Masker } from '../../src/secrets/masker.js';
import { runCli, saveFile } from '../support/cli.js';
import { OPENAI_KEY } from '../support/credentials.js';
import { buildExportRequest, buildSpans, serializeTraceLines } from '../support/traces.js';

const spans = buildSpans('openinference');
const lines = spans.map((each) => serializeTraceLines([[each]]));

/** A trace's problems and its number of requests, which must be the same at each chunk size. */
function expectAtAnyChunkSize(text, problems, requests) {
  for (const chunkBytes of [3, 700, 2 ** 20]) {
    const recording = loadBytes(Buffer.from(text), { profile: { steps: true } }, chunkBytes);
    expect(recording.problems).toMatchObject(problems);
    expect(recording.requests).toHaveLength(requests);
  }
}

test('a damaged line of a trace costs no other, even across the end of a chunk', () => {
  const text = lines.with(1, `${lines[1].slice(0, -50)}\n`).join('');
  expectAtAnyChunkSize(text, [{ code: 'invalid-json', line: 2 }], 3);
});

test('an empty export request is valid, also as a last line without a line break', () => {
  expectAtAnyChunkSize(`${lines.join('')}{}\n{}`, [], 3);
});

test('an unknown field does not make a resource pass for a span, or a span for an export request', () => {
  const document = buildExportRequest(
    spans.map(({ scope, span }) => ({ scope, span: { ...span, resourceSpans: [] } })),
  );
  const text = JSON.stringify({ resourceSpans: [{ ...document.resourceSpans[0], spanId: 'a' }, {}] });
  expectAtAnyChunkSize(text, [], 3);
  expect(runCli('inspect', '--json', saveFile(text)).json.totals).toMatchObject({ requests: 3, totalTokens: 1590 });
});

test('a trace whose list is of the wrong type is not also told to instrument its client', () => {
  expectAtAnyChunkSize('{"resourceSpans":"none"}', [{ code: 'wrong-type' }], 0);
});

test('a time in the wrong unit is reported at that time', () => {
  const text = lines.with(1, lines[1].replace(/(UnixNano":"\d+)000000"/g, '$1"')).join('');
  const pointer = '/1/resourceSpans/0/scopeSpans/0/spans/0/startTimeUnixNano';
  expectAtAnyChunkSize(text, [{ code: 'wrong-time-unit', pointer }], 3);
});

test('a request that lies inside the call which it asked for is not also the parent of that call', () => {
  const [request, call, ...rest] = structuredClone(spans);
  request.span.parentSpanId = call.span.spanId;
  const { requests } = loadBytes(Buffer.from(serializeTraceLines([[request, call, ...rest]])), {
    profile: { steps: true },
  });
  expect(requests[0].parent.name).toBe('search_books');
  expect(requests[0].parent.parent.name).toBe('librarian');
});

test('a limit too large to be a number is refused', () => {
  expect(parseDuration(`${'9'.repeat(400)}s`)).toBeUndefined();
  expect(() => parseBudget(`cost=${'9'.repeat(400)}`)).toThrow('is not a budget');
});

test.each([
  [Buffer.from('\ufeff{}', 'utf16le'), ':1:1: expected UTF-8, found UTF-16'],
  [Buffer.from('{"é":1}\n', 'latin1'), ':1:3: expected UTF-8, found bytes of another encoding'],
  ['{}\ndone\n', ':2:1: expected the end of the file, found "d"'],
  ['{\n"a":{},\n}', ':2:7: expected another item after the comma'],
  ['{"a":{},\n"a":{}}', ':2:1: "a" is set twice'],
])('a config or price list that cannot be read is told why, and where (%#)', (content, message) => {
  const file = saveFile(content);
  expect(() => readConfig(file)).toThrow(file + message);
  expect(() => readPrices(file)).toThrow(file + message);
});

const RANDOM = 'w8Kd3Vn6Ty'.repeat(2);
const MASK = '[masked:named-secret]';

test.each([
  [`token\nCookie: a=${RANDOM}; session=${RANDOM}`, `token\nCookie: a=${MASK}; session=${MASK}`],
  [`Cookie NPM_TOKEN="${RANDOM}"`, `Cookie NPM_TOKEN="${MASK}"`],
  [`mysql -p\\nmysql -p${RANDOM}`, `mysql -p\\nmysql -p${MASK}`],
  [`curl -u ${OPENAI_KEY}`, 'curl -u [masked:openai-key]'],
  [`${OPENAI_KEY} ${RANDOM}`, `[masked:openai-key] ${RANDOM}`],
  [`token ${RANDOM} ${RANDOM}`, `token ${MASK} ${RANDOM}`],
])('one name hides no other, and a mask is no name (%#)', (text, masked) => {
  expect(Masker.DEFAULT.maskText(text)).toBe(masked);
  expect(Masker.DEFAULT.maskText(masked)).toBe(masked);
});
