import { type ChildProcess, execFile } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { gzipSync } from 'node:zlib';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { BIN, getTempPath, removeTempDirectory, runCli, saveFile } from '../support/cli.js';
import { OPENAI_KEY } from '../support/credentials.js';
import { encodeTraceRequest } from '../support/protobuf.js';
import { buildExportRequest, buildSpans, DIALECTS, LOOP } from '../support/traces.js';

const USAGE = { prompt_tokens: 30, completion_tokens: 5, total_tokens: 35 };
let flightProcess: ChildProcess;
const provider = createServer((request, response) => {
  if (request.url === '/kill') return flightProcess.kill('SIGKILL');
  const choices = [{ message: { role: 'assistant', content: 'Hi' }, finish_reason: 'stop' }];
  response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify({ choices, usage: USAGE }));
});
beforeAll(() => once(provider.listen(0, '127.0.0.1'), 'listening'));
afterAll(() => provider.close());
afterAll(removeTempDirectory);

/** Exports each `[file, headers]` of its first argument. With a second, it also makes a request and exports its span. */
const PROGRAM = `
import { readFileSync } from 'node:fs';
const endpoint = process.env.OTEL_EXPORTER_OTLP_TRACES_ENDPOINT;
const post = async (body, headers) => endpoint && console.log((await fetch(endpoint, { method: 'POST', body, headers })).status);
for (const [file, headers] of JSON.parse(process.argv[2])) await post(readFileSync(file), headers);
if (process.argv[3]) {
  const start = Date.now();
  const body = JSON.stringify({ model: 'm', messages: [{ role: 'user', content: 'Hello' }] });
  await (await fetch(process.env.OPENAI_BASE_URL + '/chat/completions', { method: 'POST', body })).text();
  const attributes = [['gen_ai.operation.name', 'chat'], ['gen_ai.request.model', 'm']].map(([key, stringValue]) => ({ key, value: { stringValue } }));
  const span = { traceId: 'a'.repeat(32), spanId: 'b'.repeat(16), name: 'chat', startTimeUnixNano: start + '000000', endTimeUnixNano: Date.now() + '000000', attributes };
  await post(JSON.stringify({ resourceSpans: [{ scopeSpans: [{ spans: [span] }] }] }), { 'content-type': 'application/json' });
}
if (process.env.REQUEST_KILL) {
  // The provider kills flight while this request is in progress.
  await fetch(process.env.OPENAI_BASE_URL + '/kill', { method: 'POST' }).catch(() => {});
}`;

function runProgram(flightArgs, exports, makesRequest = false, otherEnv = {}) {
  const origin = `http://127.0.0.1:${provider.address().port}`;
  const env = { OPENAI_BASE_URL: origin, ANTHROPIC_BASE_URL: origin, GOOGLE_GEMINI_BASE_URL: origin };
  const command = [
    process.execPath,
    saveFile(PROGRAM, 'program.mjs'),
    JSON.stringify(exports),
    makesRequest ? 'yes' : '',
  ];
  return new Promise((resolve) => {
    flightProcess = execFile(
      process.execPath,
      [BIN, ...flightArgs, '--', ...command],
      { env: { ...env, ...otherEnv } },
      (error, stdout, stderr) => resolve({ signal: error?.signal, status: error?.code ?? 0, stdout, stderr }),
    );
  });
}

const JSON_TYPE = { 'content-type': 'application/json' };
const buildRequest = (seed) => buildExportRequest(buildSpans(DIALECTS[0], LOOP, { seed, start: Date.now() - 60_000 }));
const readTotals = (path) => runCli('inspect', path, '--json').json.totals;

it.each([
  ['JSON', (request) => JSON.stringify(request, null, 2), JSON_TYPE],
  [
    'gzipped protobuf',
    (request) => gzipSync(encodeTraceRequest(request)),
    { 'content-type': 'application/x-protobuf', 'content-encoding': 'gzip' },
  ],
])('records a trace that is sent as %s', async (_, encode, headers) => {
  const [request, output] = [buildRequest(1), getTempPath()];
  const result = await runProgram(
    ['record', '--otlp', '--label', 'books', '-o', output],
    [[saveFile(encode(request)), headers]],
  );
  expect(result).toMatchObject({ status: 0, stdout: '200\n' });
  expect(runCli('diff', saveFile(request), output).stdout).toContain('No changes');
  expect(runCli('inspect', output, '--json').json.session.label).toBe('books');
});

it.each(['merged.flight', 'merged.flight.gz'])(
  'counts a proxied request once beside those of two traces, in %s',
  async (name) => {
    const [requests, output] = [[1, 2].map(buildRequest), getTempPath(name)];
    const exports = requests.map((request) => [saveFile(request), JSON_TYPE]);
    expect(await runProgram(['record', '--otlp', '-o', output], exports, true)).toMatchObject({ status: 0 });
    const { requests: requestCount, toolCalls, totalTokens } = readTotals(exports[0][0]);
    expect(readTotals(output)).toMatchObject({
      requests: 2 * requestCount + 1,
      toolCalls: 2 * toolCalls,
      totalTokens: 2 * totalTokens + USAGE.total_tokens,
    });
    expect(runCli('validate', output, '--json').json.files[0].problems).toEqual([]);
    expect(await runProgram(['replay', output], [], true)).toMatchObject({ status: 0 });
  },
);

it('masks credentials, and rejects a malformed export', async () => {
  const [text, output] = [JSON.stringify(buildRequest(1)), getTempPath()];
  const exports = ['{', text.replaceAll('tides', `${OPENAI_KEY} tides`)].map((body) => [saveFile(body), JSON_TYPE]);
  const { stdout, stderr } = await runProgram(['record', '--otlp', '-o', output], exports);
  expect([stdout, stderr]).toEqual(['400\n200\n', expect.stringContaining('ignored an OTLP export')]);
  expect(readFileSync(output, 'utf8')).toContain('[masked:');
  expect(readFileSync(output, 'utf8')).not.toContain(OPENAI_KEY.slice(-20));
});

it('fails if neither a request nor a trace arrived', async () => {
  expect(await runProgram(['record', '--otlp', '-o', getTempPath()], [])).toMatchObject({ status: 1 });
});

it('leaves the finished requests, and no temporary file, after SIGKILL', async () => {
  const [output, tempDirectory] = [getTempPath(), getTempPath('temp')];
  mkdirSync(tempDirectory);
  const exports = [[saveFile(buildRequest(1)), JSON_TYPE]];
  const env = { REQUEST_KILL: '1', TMPDIR: tempDirectory };
  expect(await runProgram(['record', '--otlp', '-o', output], exports, true, env)).toMatchObject({ signal: 'SIGKILL' });
  expect(readdirSync(tempDirectory)).toEqual([]);
  expect(runCli('validate', output).status).toBe(0);
  expect(readTotals(output)).toMatchObject({ requests: 1, totalTokens: USAGE.total_tokens });
  expect(await runProgram(['replay', output], [], true)).toMatchObject({ status: 0 });
});
