// A run without times. OTLP, sessions and records all require times, and hold 0 for an unknown one.
import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { getTempPath, runCli, saveFile } from '../support/cli.js';
import { buildSpans, serializeTraceLines } from '../support/traces.js';

const spans = buildSpans('ai7').toSorted((a, b) => Number(a.span.startTimeUnixNano) - Number(b.span.startTimeUnixNano));
const saveTrace = (times) =>
  saveFile(serializeTraceLines([spans.map((each) => ({ ...each, span: { ...each.span, ...times } }))]));
const saveUntimedTrace = () => saveTrace({ startTimeUnixNano: '0', endTimeUnixNano: '0' });

function convertFile(path, format) {
  const output = getTempPath();
  expect(runCli('export', '--to', format, '-o', output, path).status).toBe(0);
  return output;
}

test.each([
  ['inspect'],
  ['inspect', '--request', '1'],
  ['timeline'],
  ['stats'],
  ['stats', '--by', 'day'],
  ['validate'],
  ['compat'],
  ['export', '--to', 'csv'],
])('%s %s shows no invented time', (...args) => {
  const { status, stdout } = runCli(...args, saveUntimedTrace());
  expect(status).toBe(0);
  expect(stdout).not.toMatch(/1970|NaN|null|\+0\.0|\b0 ?ms/);
});

test.each([undefined, 'flight', 'otlp', 'records'])('times are null in JSON after conversion to %s', (format) => {
  const path = format ? convertFile(saveUntimedTrace(), format) : saveUntimedTrace();
  const { startedAt, totals, requests } = runCli('inspect', '--json', path).json;
  expect([startedAt, totals.durationMs]).toEqual([null, null]);
  expect(new Set(requests.flatMap(({ startedAt, totalMs }) => [startedAt, totalMs]))).toEqual(new Set([null]));
  expect(new Set(runCli('timeline', '--json', path).json.steps.map(({ offsetMs }) => offsetMs))).toEqual(
    new Set([null]),
  );
});

test('an agent ends after the steps inside it', () => {
  const { steps } = runCli('timeline', '--json', saveUntimedTrace()).json;
  expect(steps.at(-1)).toMatchObject({ type: 'agent', status: 'ended: success' });
});

test('the run equals its timed original, and has a page', () => {
  const path = saveUntimedTrace();
  expect(runCli('diff', '--json', saveTrace({}), path).json.changes).toEqual([]);
  const page = getTempPath('untimed.html');
  expect(runCli('inspect', '--format', 'html', '-o', page, path).status).toBe(0);
  expect(readFileSync(page, 'utf8')).toContain('<html');
});
