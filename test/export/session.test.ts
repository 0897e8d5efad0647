import { deserializeSession as sdkDeserialize } from '@ai-flight-recorder/sdk';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Tally } from '../../src/analysis/totals.js';
import { streamOtlpText } from '../../src/export/otlp.js';
import { streamSessionText } from '../../src/export/session-text.js';
import { useRecording } from '../../src/io/load.js';
import { ContentRedactor } from '../../src/redact/content.js';
import { ConvertedRedactor } from '../../src/redact/converted.js';
import { Masker } from '../../src/secrets/masker.js';
import { BUG_FIXTURE, normalizeWhitespace, runCli, saveFile } from '../support/cli.js';
import { OPENAI_KEY } from '../support/credentials.js';
import { MARKER, markedSessions } from '../support/marked.js';
import { createRecord, loadDocument, START } from '../support/recordings.js';

const encodeAttributes = (fields) =>
  Object.entries(fields)
    .filter(([, value]) => value !== undefined)
    .map(([key, value]) => ({
      key,
      value: typeof value === 'number' ? { doubleValue: value } : { stringValue: value },
    }));

const formatSpanId = (number) => number.toString(16).padStart(16, '0');
const toNanoseconds = (ms) => String(BigInt(START) * 1_000_000n + BigInt(Math.round(ms * 1e6)));

function createSpan(id, parent, [from, to], fields, { failed = false, trace = 'a' } = {}) {
  return {
    traceId: trace.repeat(32),
    spanId: formatSpanId(id),
    parentSpanId: parent ? formatSpanId(parent) : undefined,
    name: `${MARKER} span`,
    startTimeUnixNano: toNanoseconds(from),
    endTimeUnixNano: toNanoseconds(to),
    attributes: encodeAttributes(fields),
    status: failed ? { code: 2, message: `${MARKER} failure` } : {},
  };
}

const createTrace = (spans, resource = { 'host.name': MARKER }) => ({
  resourceSpans: [{ resource: { attributes: encodeAttributes(resource) }, scopeSpans: [{ spans }] }],
});
const serializeMessages = (role, content, more = []) =>
  JSON.stringify([{ role, parts: [{ type: 'text', content }, ...more] }]);
const createChatAttributes = (text) => ({
  'gen_ai.operation.name': 'chat',
  'gen_ai.provider.name': 'openai',
  'gen_ai.request.model': 'gpt-4o',
  'gen_ai.input.messages': text && serializeMessages('user', text),
});

const toOptional = (arbitrary) => fc.option(arbitrary, { nil: undefined });
const turns = fc.record({
  start: fc.nat(400_000).map((each) => each / 1000),
  took: fc.nat(90_000).map((each) => each / 1000),
  agent: fc.nat(2),
  failed: fc.boolean(),
  text: toOptional(fc.constantFrom('a', 'b', 'c')),
  input: toOptional(fc.integer({ min: 100, max: 9000 })),
  cached: toOptional(fc.nat(100)),
  firstChunk: toOptional(fc.constantFrom(0, 0.0123)),
  finish: toOptional(fc.constantFrom('stop', 'length', 'tool_call', 'content_filter')),
  tool: toOptional(fc.record({ id: toOptional(fc.constantFrom('c1', 'c2')), ran: fc.boolean(), failed: fc.boolean() })),
});

/** Overlapping requests of two agents and of none, with and without content, usage and spans for their tools. */
const traces = fc.array(turns, { minLength: 1, maxLength: 8 }).map((all) =>
  createTrace([
    ...all.flatMap(({ start, took, agent, failed, text, input, cached, firstChunk, finish, tool }, index) => {
      const calls = tool ? [{ type: 'tool_call', id: tool.id, name: 'find', arguments: { q: MARKER } }] : [];
      const request = {
        ...createChatAttributes(text && `${MARKER} ${text}`),
        'gen_ai.output.messages': text && !failed ? serializeMessages('assistant', MARKER, calls) : undefined,
        'gen_ai.usage.input_tokens': input,
        'gen_ai.usage.output_tokens': input && 7,
        'gen_ai.usage.cache_read.input_tokens': input && cached,
        'gen_ai.response.time_to_first_chunk': firstChunk,
        'gen_ai.response.finish_reasons': finish,
      };
      const ran = {
        'gen_ai.operation.name': 'execute_tool',
        'gen_ai.tool.name': 'find',
        'gen_ai.tool.call.id': tool?.id,
        'gen_ai.tool.call.result': text && MARKER,
      };
      const end = start + took;
      return [
        createSpan(10 + index, agent || 3, [start, end], request, { failed }),
        ...(tool?.ran ? [createSpan(50 + index, agent || 3, [end + 1, end + 30], ran, tool)] : []),
      ];
    }),
    ...[1, 2].map((id) =>
      createSpan(id, 3, [0, 600], { 'gen_ai.operation.name': 'invoke_agent', 'gen_ai.agent.name': `agent${id}` }),
    ),
    createSpan(3, 0, [0, 601], { 'url.full': MARKER }),
  ]),
);

function convertDocument(document, convert) {
  return useRecording(saveFile(document, 'input.json'), { profile: { steps: true } }, async (recording) => {
    let text = '';
    for await (const piece of convert(recording)) text += piece;
    return text;
  });
}

const computeTotals = (recording) => ({ ...Tally.fromRecording(recording).totals, events: undefined });
const STEP_FIELDS = ['kind', 'name', 'start', 'durationMs', 'success', 'callId', 'outcome', 'uncaptured', 'provider'];
const OF_REQUESTS = ['id', 'model', 'firstChunkMs', 'inputTokens', 'cacheReadTokens', 'totalTokens', 'cost', 'attempt'];
const getMetrics = (recording) => ({
  totals: computeTotals(recording),
  // Redaction removes the messages.
  capabilities: { ...recording.capabilities, structuredMessages: undefined },
  steps: recording.steps.map((step) => ({
    ...Object.fromEntries([...STEP_FIELDS, ...OF_REQUESTS, 'retriedAs'].map((field) => [field, step[field]])),
    reason: step.outcome === 'finished' && step.reason,
    agent: step.agent?.name,
    request: step.request?.number,
  })),
});

test('a converted trace is a valid session with the same figures, and redacted it has no content', async () => {
  await fc.assert(
    fc.asyncProperty(traces, fc.boolean(), async (trace, redacts) => {
      const redactor = redacts ? new ContentRedactor(Masker.DEFAULT, false) : new ConvertedRedactor(Masker.DEFAULT);
      const text = await convertDocument(trace, (recording) => streamSessionText(recording, redactor));
      expect(loadDocument(text).problems).toEqual([]);
      expect(sdkDeserialize(text).events).toHaveLength(loadDocument(text).events);
      expect(getMetrics(loadDocument(text))).toEqual(getMetrics(loadDocument(trace)));
      expect(text).not.toContain(redacts ? MARKER : `${MARKER} span`);
    }),
    { numRuns: 40 },
  );
});

test('a session that is exported as a trace is read back with the same totals', async () => {
  await fc.assert(
    fc.asyncProperty(markedSessions, fc.boolean(), async (document, content) => {
      const text = await convertDocument(document, (recording) =>
        streamOtlpText(recording, { content, escape: String }),
      );
      expect(computeTotals(loadDocument(text))).toEqual(computeTotals(loadDocument(document)));
    }),
  );
});

test('a session has no breaking change after a trip through a trace', () => {
  const trace = saveFile(runCli('export', BUG_FIXTURE, '--to', 'otlp', '--content').stdout);
  const back = saveFile(runCli('export', trace, '--to', 'flight').stdout);
  for (const pair of [
    [BUG_FIXTURE, trace],
    [trace, back],
    [BUG_FIXTURE, back],
  ])
    expect(runCli('diff', ...pair, '--fail-on', 'breaking').status).toBe(0);
});

test('credentials are found in the whole trace, and are in no copy', () => {
  const password = ['Tr0ub4', 'dor9x', 'Qz'].join('');
  const spans = [createSpan(1, 0, [0, 5], createChatAttributes(`Use ${OPENAI_KEY} and ${password}.`))];
  const trace = saveFile(createTrace(spans, { 'db.password': password }));
  const checked = runCli('redact', '--check', trace, '--json');
  expect([checked.status, checked.json.files[0].count]).toEqual([1, 3]);
  const masked = runCli('redact', trace, '--secrets-only');
  expect(masked.stderr).toContain('Masked 3 credentials');
  expect(masked.stdout).toContain('Use [masked:openai-key] and');
  for (const { stdout } of [masked, runCli('redact', trace), runCli('export', trace, '--to', 'flight')]) {
    expect(loadDocument(stdout).requests).toHaveLength(1);
    for (const secret of [OPENAI_KEY, password, MARKER]) expect(stdout).not.toContain(secret);
  }
});

test('the check reads the resource of a later, long line', () => {
  const formatTraceLine = (text, resource) =>
    JSON.stringify(createTrace([createSpan(1, 0, [0, 5], createChatAttributes(text))], resource));
  const trace = saveFile(
    `${formatTraceLine('hi')}\n${formatTraceLine('word '.repeat(500_000), { note: OPENAI_KEY })}\n`,
  );
  expect(runCli('redact', '--check', trace, '--json').json.files[0].secrets).toMatchObject([{ line: 2 }]);
});

test.each([['redact'], ['export', '--to', 'flight']])('%s needs --session for a file of many runs', (...command) => {
  const trace = saveFile(
    createTrace(['a', 'b'].map((id, k) => createSpan(1, 0, [k, k + 1], createChatAttributes(id), { trace: id }))),
  );
  const refused = runCli(...command, trace);
  expect([refused.status, refused.stdout]).toEqual([2, '']);
  expect(normalizeWhitespace(refused.stderr)).toContain('holds 2 runs');
  for (const selectors of ['2', 'bb'])
    expect(runCli(...command, trace, '--session', selectors).json.session.id).toBe('b'.repeat(32));
  expect(runCli(...command, trace, '--session', 'f').status).toBe(2);
});

test('--to flight copies a session, and refuses records', () => {
  expect(computeTotals(loadDocument(runCli('export', BUG_FIXTURE, '--to', 'flight').stdout))).toEqual(
    computeTotals(loadDocument(runCli('redact', BUG_FIXTURE).stdout)),
  );
  const refused = runCli('export', saveFile([createRecord()]), '--to', 'flight');
  expect([refused.status, normalizeWhitespace(refused.stderr)]).toEqual([2, expect.stringContaining('holds records')]);
});
