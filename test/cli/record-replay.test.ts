import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { BIN, getTempPath, runCli } from '../support/cli.js';

let upstreamRequestCount = 0;
const server = createServer((_request, response) => {
  const message = { role: 'assistant', content: `Answer ${++upstreamRequestCount}` };
  response.writeHead(200, { 'content-type': 'application/json' });
  response.end(JSON.stringify({ model: 'gpt-4o', choices: [{ index: 0, message, finish_reason: 'stop' }] }));
});
beforeAll(() => once(server.listen(0, '127.0.0.1'), 'listening'));
afterAll(() => server.close());

/** Returns a command that asks each of `questions`, prints the answers, and then runs `finalCode`. */
function buildCommand(questions, finalCode = '') {
  const code = `for (const content of ${JSON.stringify(questions)}) {
    const body = JSON.stringify({ model: 'gpt-4o', messages: [{ role: 'user', content }] });
    const response = await fetch(process.env.OPENAI_BASE_URL + '/chat/completions', { method: 'POST', body });
    console.log((await response.json()).choices?.[0].message.content ?? response.status);
  } ${finalCode}`;
  return ['--', process.execPath, '--input-type=module', '-e', code];
}

function spawnCli(args) {
  const origin = `http://127.0.0.1:${server.address().port}`;
  const env = { OPENAI_BASE_URL: `${origin}/v1`, ANTHROPIC_BASE_URL: origin, GOOGLE_GEMINI_BASE_URL: origin };
  return spawn(process.execPath, [BIN, ...args], { env });
}

async function runProxyCommand(args, input = '') {
  const child = spawnCli(args);
  child.stdin.end(input);
  const [stdout, stderr, [status]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'exit')]);
  return { status, stdout, stderr };
}

const countRequests = (path) => runCli('inspect', path, '--json').json.totals.requests;

describe('record', () => {
  test('passes standard input, standard output and the exit code through', async () => {
    const path = getTempPath();
    const command = buildCommand(['Hello'], 'process.stdin.pipe(process.stdout); process.exitCode = 7;');
    const { status, stdout } = await runProxyCommand(['record', '-o', path, ...command], 'input');
    expect([status, stdout, countRequests(path)]).toEqual([7, expect.stringMatching(/^Answer \d+\ninput$/), 1]);
  });

  test.each(['SIGINT', 'SIGTERM'])('forwards %s, and completes the recording', async (signal) => {
    const path = getTempPath();
    const child = spawnCli(['record', '-o', path, ...buildCommand(['Hello'], 'setTimeout(() => {}, 20_000);')]);
    await once(child.stdout, 'data');
    child.kill(signal);
    expect(await once(child, 'close')).toEqual([null, signal]);
    expect(countRequests(path)).toBe(1);
  });

  test('fails with advice if the command sends no request', async () => {
    const path = getTempPath();
    const { status, stderr } = await runProxyCommand(['record', '-o', path, ...buildCommand([])]);
    expect([status, stderr, existsSync(path)]).toEqual([1, expect.stringContaining('@ai-sdk/google'), false]);
  });

  test.each([
    [['record', '--', 'x'], 'requires -o'],
    [['record', '-o', getTempPath(), '--', getTempPath()], 'command not found'],
    [['replay', 'run.flight', 'x'], 'then -- and a command'],
  ])('%j is a usage error', async (args, message) => {
    expect(await runProxyCommand(args)).toEqual({ status: 2, stdout: '', stderr: expect.stringContaining(message) });
  });
});

describe('replay', () => {
  const path = getTempPath();
  let recorded = {};
  beforeAll(async () => {
    recorded = await runProxyCommand(['record', '-o', path, ...buildCommand(['Hello', 'Goodbye'])]);
  });

  test.each([
    ['the same requests', ['Hello', 'Goodbye'], 0],
    ['a changed request', ['Hello', 'Farewell'], 1],
    ['too few requests', ['Hello'], 1],
    ['no request', [], 1],
  ])('with %s, does not contact the provider', async (_name, questions, expectedStatus) => {
    const countBefore = upstreamRequestCount;
    const { status, stdout } = await runProxyCommand(['replay', path, ...buildCommand(questions)]);
    expect([status, stdout === recorded.stdout]).toEqual([expectedStatus, expectedStatus === 0]);
    expect(upstreamRequestCount).toBe(countBefore);
  });

  test('--on-mismatch live continues with the provider, and -o records the whole run', async () => {
    const [outputPath, countBefore] = [getTempPath(), upstreamRequestCount];
    const options = ['--on-mismatch', 'live', '-o', outputPath];
    const { status, stderr } = await runProxyCommand([
      'replay',
      path,
      ...options,
      ...buildCommand(['Hello', 'Farewell']),
    ]);
    expect([status, stderr]).toEqual([0, expect.stringContaining('Farewell')]);
    expect([upstreamRequestCount - countBefore, countRequests(outputPath)]).toEqual([1, 2]);
  });

  test('-o does not overwrite the recording', async () => {
    const { status, stderr } = await runProxyCommand(['replay', path, '-o', path, ...buildCommand([])]);
    expect([status, stderr]).toEqual([2, expect.stringContaining('is an input')]);
  });
});
