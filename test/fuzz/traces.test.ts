import { readFileSync } from 'node:fs';
import { Ajv2020 } from 'ajv/dist/2020.js';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { summarizeRecording } from '../../src/analysis/summary.js';
import { loadBytes, useRecording } from '../../src/io/load.js';
import { diffPaths } from '../../src/operations/diff.js';
import { saveFile } from '../support/cli.js';
import { mutateBytes, mutateStructure, structureMutations, tryParseJson } from '../support/mutations.js';
import { buildExportRequest, buildSpans, DIALECTS } from '../support/traces.js';

const usage = { input: 40, output: 3, cacheRead: 8 };
const buildRun = (...requests) => ({ agent: 'clerk', model: 'gpt-4o', system: 'Be brief.', user: 'Hé', requests });
const answer = { text: 'Yes.', usage };
const RUNS = [
  buildRun({ calls: [{ name: 'find', input: { id: 7 }, output: { copies: 2 } }], usage }, answer),
  buildRun({ error: '429' }, { calls: [{ name: 'ask', input: {}, error: 'Down', run: buildRun(answer) }], usage }),
];
const OPTIONS = [{}, { stream: true, conversation: 'c' }, { clientOnly: true }, { content: false }];
/** Each is a list of two export requests. */
const TRACES = DIALECTS.flatMap((dialect) =>
  RUNS.flatMap((run) => OPTIONS.map((options) => buildSpans(dialect, run, options))),
).map((spans) => [spans.slice(0, 1), spans.slice(1)].map(buildExportRequest));

const mergeRequests = (requests) => ({ resourceSpans: requests.flatMap(({ resourceSpans }) => resourceSpans) });
const toJsonLines = (requests) => requests.map((each) => `${JSON.stringify(each)}\n`).join('');
const LAYOUTS = [
  (document) => JSON.stringify(document),
  (document) => JSON.stringify(document, null, 1),
  (document) => toJsonLines([{ resourceSpans: [] }, document]),
];

const sizes = fc.record({
  windowBytes: fc.integer({ min: 1, max: 3000 }),
  chunkBytes: fc.noBias(fc.integer({ min: 3, max: 3000 })),
});
const meetsSchema = new Ajv2020({ allowUnionTypes: true }).compile(
  JSON.parse(readFileSync('schemas/trace.schema.json', 'utf8')),
);
const BYTE_FAULTS = ['empty-file', 'not-utf8', 'invalid-json', 'truncated-file', 'protobuf-file'];
const SCHEMA_FAULTS = ['missing-field', 'wrong-type', 'invalid-value'];
const hasProblemCode = ({ problems }, codes) => problems.some(({ code }) => codes.includes(code));

const loadTrace = (bytes, { windowBytes, chunkBytes } = {}) =>
  loadBytes(bytes, { profile: { steps: true }, windowBytes }, chunkBytes);

/** What a reading comes to, wherever in the file its parts stand. */
const summarizeOutcome = ({ kind, errors, durationMs, steps, requests }) => ({
  kind,
  errors,
  durationMs,
  steps: steps.map(({ kind, name, start, durationMs, success }) => [kind, name, start, durationMs, success]),
  requests: requests.map((each) => [
    each.model,
    each.outcome,
    each.inputTokens,
    each.outputTokens,
    each.cost,
    each.hash,
  ]),
});

function findInvalidMetrics(value, path = '') {
  if (typeof value === 'number') return Number.isFinite(value) && value >= 0 ? [] : [`${path} is ${value}`];
  if (typeof value !== 'object' || value === null) return [];
  return Object.entries(value).flatMap(([key, each]) => findInvalidMetrics(each, `${path}/${key}`));
}

/** Reads at two sizes, and does with the result what the commands do. */
async function runAnalyses(bytes, size) {
  const whole = loadTrace(bytes);
  const pieces = loadTrace(bytes, size);
  expect(pieces.problems).toEqual(whole.problems);
  expect(summarizeOutcome(pieces)).toEqual(summarizeOutcome(whole));
  if (whole.kind !== 'trace') return whole;
  const file = saveFile(bytes, 'trace.json');
  await useRecording(file, { profile: { steps: true } }, async (recording) => {
    const summary = await summarizeRecording(recording);
    expect(findInvalidMetrics(summary)).toEqual([]);
    expect(summary.requests.length).toBe(whole.requests.length);
    expect((await recording.contents.readContents(recording.steps)).size).toBe(whole.steps.length);
  });
  if (whole.errors === 0) {
    const { passed, changes = [] } = await diffPaths(file, file);
    expect({ passed, changes }).toEqual({ passed: true, changes: [] });
  }
  return whole;
}

/** Whether the bytes are one JSON value, or several that follow each other. */
function isJsonSequence(bytes) {
  let start = 0;
  for (const { index } of bytes.toString('latin1').matchAll(/\}(?=\s*\{)|\}\n/g))
    if (tryParseJson(bytes.subarray(start, index + 1))) start = index + 1;
  const rest = bytes.subarray(start);
  return tryParseJson(rest) !== undefined || (start > 0 && /^[ \t\r\n]*$/.test(rest));
}

test('a trace with damaged bytes is JSON just when JSON.parse says so', { timeout: 0 }, async () => {
  const samples = TRACES.flatMap((requests) => [
    toJsonLines(requests),
    ...LAYOUTS.slice(0, 2).map((layout) => layout(mergeRequests(requests))),
  ]).map((text) => Buffer.from(text));
  await fc.assert(
    fc.asyncProperty(fc.noBias(mutateBytes(samples)), sizes, async (bytes, size) => {
      const recording = await runAnalyses(bytes, size);
      // JSON.parse drops the first of two lists with one name, which the reader refuses to do.
      if (recording.problems.some(({ message }) => message.includes('found it twice'))) return;
      // In JSON Lines, a line that stops short before one that begins with a brace is damaged, even if the two fit together.
      if (recording.problems.some(({ message }) => message.includes('found the end of the line'))) {
        const lines = bytes.toString('latin1').trimEnd().split('\n');
        expect(lines.some((line) => tryParseJson(Buffer.from(line, 'latin1')) === undefined)).toBe(true);
      } else if (isJsonSequence(bytes)) expect(hasProblemCode(recording, BYTE_FAULTS)).toBe(false);
      else expect(recording.errors > 0).toBe(true);
    }),
  );
});

test('a trace of another shape is held to its schema, alike in every layout', { timeout: 0 }, async () => {
  const documents = fc.noBias(fc.constantFrom(...TRACES.map(mergeRequests)));
  await fc.assert(
    fc.asyncProperty(documents, structureMutations, fc.nat(2), sizes, async (original, edits, layout, size) => {
      const document = mutateStructure(original, edits);
      fc.pre('resourceSpans' in document);
      const recording = await runAnalyses(Buffer.from(LAYOUTS[layout](document)), size);
      expect(hasProblemCode(recording, SCHEMA_FAULTS)).toBe(!meetsSchema(document));
      const other = loadTrace(Buffer.from(LAYOUTS[(layout + 1) % LAYOUTS.length](document)));
      expect(summarizeOutcome(other)).toEqual(summarizeOutcome(recording));
    }),
  );
});
