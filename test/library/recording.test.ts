import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname } from 'node:path';
import OpenAI from 'openai';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { loadFile, withRecording } from '../../src/library/index.js';
import { redirectUrl } from '../../src/library/redirection.js';
import { buildRoutes, PROVIDERS } from '../../src/proxy/routes.js';
import { getTempPath } from '../support/cli.js';
import { buildAnswer, startMockProvider, stubProviderEnv } from '../support/mock-provider.js';

let mock: Awaited<ReturnType<typeof startMockProvider>>;
let path: string;
let testCount = 0;
beforeEach(async () => {
  mock = await startMockProvider();
  stubProviderEnv(vi.stubEnv, mock);
  path = getTempPath(`test-${++testCount}/refund.flight`);
});
afterEach(() => {
  mock.close();
  vi.unstubAllEnvs();
});

async function askQuestion(number, clientOptions) {
  const body = { model: 'gpt-4o', messages: [{ role: 'user', content: `Question ${number}` }] };
  const { choices } = await new OpenAI({ apiKey: 'test', ...clientOptions }).chat.completions.create(body);
  return choices[0].message.content;
}
const askAndGetMode = async ({ mode }) => (await askQuestion(1)) && mode;

test('records a missing file, replays it, and records again on request', async () => {
  expect(await withRecording(path, askAndGetMode)).toBe('record');
  expect(await withRecording(path, askAndGetMode)).toBe('replay');
  vi.stubEnv('FLIGHT_RECORD', '1');
  expect(await withRecording(path, askAndGetMode)).toBe('record');
  expect(await withRecording(path, askAndGetMode, { record: false })).toBe('replay');
  expect(mock.requestCount).toBe(2);
  expect((await loadFile(path)).session.label).toBe('refund');
});

test('a missing recording fails in CI', async () => {
  vi.stubEnv('CI', 'true');
  await expect(withRecording(path, askAndGetMode)).rejects.toThrow(/no recording at .*FLIGHT_RECORD=1/);
  expect(mock.requestCount).toBe(0);
});

test('a failed test leaves the previous recording', async () => {
  await withRecording(path, askAndGetMode);
  const text = readFileSync(path, 'utf8');
  const failTest = async () => expect(await askQuestion(2)).toBe('other');
  await expect(withRecording(path, failTest, { record: true })).rejects.toThrow(/other/);
  expect(readFileSync(path, 'utf8')).toBe(text);
  expect(readdirSync(dirname(path))).toEqual(['refund.flight']);
});

test('a replay fails if the test catches a mismatch, stops early or makes no request', async () => {
  await withRecording(path, async () => [await askQuestion(1), await askQuestion(2)]);
  await expect(withRecording(path, () => askQuestion(3).catch(() => {}))).rejects.toThrow(/no match/);
  await expect(withRecording(path, () => askQuestion(1))).rejects.toThrow(/refund\.flight/);
  await expect(withRecording(path, () => {})).rejects.toThrow(/no request reached/);
});

test('a test without requests writes no file', async () => {
  await expect(withRecording(path, () => {})).rejects.toThrow(/no request reached/);
  expect(existsSync(path)).toBe(false);
});

test('a replay has placeholder keys, and restores the environment', async () => {
  vi.stubEnv('OPENAI_API_KEY', 'original');
  const environment = { ...process.env };
  const getKey = async () => (await askQuestion(1)) && process.env.OPENAI_API_KEY;
  expect(await withRecording(path, getKey)).toBe('original');
  expect(await withRecording(path, getKey)).toMatch(/placeholder/);
  expect({ ...process.env }).toEqual(environment);
});

test('concurrent tests that use their own fetch get their own recordings', async () => {
  const environment = { ...process.env };
  const runTests = () =>
    Promise.all(
      [1, 2, 3].map((number) =>
        withRecording(path.replace('refund', number), async ({ fetch }) => [
          await askQuestion(number, { fetch }),
          await askQuestion(number + 3, { fetch }),
        ]),
      ),
    );
  const answers = await runTests();
  expect(answers[1]).toEqual([buildAnswer('Question 2'), buildAnswer('Question 5')]);
  expect(await runTests()).toEqual(answers);
  expect(mock.requestCount).toBe(6);
  expect({ ...process.env }).toEqual(environment);
});

test('fetch redirects a Request for the upstream, and rejects another server', async () => {
  const otherServer = await startMockProvider();
  const runTest = async ({ fetch }) => {
    await expect(fetch(`${otherServer.upstreams.openai}/models`)).rejects.toThrow(/"upstreams"/);
    const body = JSON.stringify({ model: 'gpt-4o', messages: [{ role: 'user', content: 'Question 1' }] });
    return (await fetch(new Request(`${mock.upstreams.openai}/chat/completions`, { method: 'POST', body }))).text();
  };
  expect(await withRecording(path, runTest)).toBe(await withRecording(path, runTest));
  expect([mock.requestCount, otherServer.requestCount]).toEqual([1, 0]);
  otherServer.close();
});

test("redirectUrl maps a provider's default base URL to the proxy", () => {
  const url = `${PROVIDERS.gemini.defaultBaseUrl}/v1beta/models`;
  expect(redirectUrl(url, 'http://127.0.0.1:1', buildRoutes({}, {}))).toBe('http://127.0.0.1:1/gemini/v1beta/models');
});

test.each([
  [{ recrod: true }, /did you mean "record"/],
  [{ record: 'yes' }, /"record"/],
  [{ upstreams: { opneai: 'x' } }, /opneai/],
])('rejects the options %j', async (options, message) => {
  await expect(withRecording(path, askAndGetMode, options)).rejects.toThrow(message);
});

test.each(['key', 'sig', 'signature', 'auth_token'])(
  'replays a request whose query parameter %s has another value, and does not store it',
  async (name) => {
    const createTest = (value) => () => askQuestion(1, { defaultQuery: { [name]: value, version: '1' } });
    const answer = await withRecording(path, createTest('recorded-value'));
    expect(readFileSync(path, 'utf8')).not.toContain('recorded-value');
    expect(await withRecording(path, createTest('replayed-value'))).toBe(answer);
    expect(mock.requestCount).toBe(1);
  },
);

test('a page token identifies a request', async () => {
  const createTest = (pageToken) => () => askQuestion(1, { defaultQuery: { pageToken } });
  const answer = await withRecording(path, createTest('first'));
  expect(await withRecording(path, createTest('first'))).toBe(answer);
  await expect(withRecording(path, createTest('second'))).rejects.toThrow(/no match/);
});
