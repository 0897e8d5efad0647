import { setImmediate } from 'node:timers/promises';
import { afterEach, beforeEach, describe, expect, test, vi } from 'vitest';
import { summarizeFile, withRecording } from '../../dist/index.js';
import { getTempPath } from '../support/cli.js';
import { buildAnswer, startMockProvider, stubProviderEnv } from '../support/mock-provider.js';
import { CLIENT_LOOPS } from '../support/provider-clients.js';

let mock: Awaited<ReturnType<typeof startMockProvider>>;
beforeEach(async () => {
  mock = await startMockProvider();
  stubProviderEnv(vi.stubEnv, mock);
});
afterEach(() => {
  mock.close();
  vi.unstubAllEnvs();
});

/** Records and replays `runTest`, and checks that the replay gives the same result without contacting the provider. */
async function recordAndReplay(runTest) {
  const path = getTempPath();
  const result = await withRecording(path, runTest, { record: true });
  const { requestCount } = mock;
  expect(await withRecording(path, runTest)).toEqual(result);
  expect(mock.requestCount).toBe(requestCount);
  const { totals, problems } = await summarizeFile(path);
  expect(problems).toEqual([]);
  return { result, totals };
}

describe.each(Object.entries(CLIENT_LOOPS))('%s', (clientName, runLoop) => {
  /** Returns the text deltas, and the answer or whether the loop threw. */
  async function collectStream(options, recording, onText) {
    const deltas = [];
    const addDelta = (text) => {
      deltas.push(text);
      return onText?.();
    };
    const answer = await runLoop({ ...options, onText: addDelta }, recording).catch(() => 'threw');
    return { deltas, answer };
  }

  test.each([false, true])('a tool loop, streamed: %s', async (isStreamed) => {
    const options = { question: 'Question 1', order: { total: 42.5 } };
    const { result, totals } = await recordAndReplay(async (recording) =>
      isStreamed ? collectStream(options, recording) : { answer: await runLoop(options, recording) },
    );
    expect(result.answer).toBe(buildAnswer('Question 1'));
    expect(totals).toMatchObject({ requests: 2, toolCalls: 1, failedToolCalls: 0, inputTokens: 60, outputTokens: 10 });
  });

  test('a changed tool result fails the replay with the difference', async () => {
    const path = getTempPath();
    const createTest = (total) => (recording) => runLoop({ question: 'Question 1', order: { total } }, recording);
    await withRecording(path, createTest(42.5));
    await expect(withRecording(path, createTest(4250))).rejects.toThrow(/lookup_order.*42\.5.*4250/s);
    expect(mock.requestCount).toBe(2);
  });

  test('a cut stream fails in the same way when replayed', async () => {
    const { result, totals } = await recordAndReplay((recording) =>
      collectStream({ question: 'Question hold' }, recording, mock.cutStreams),
    );
    expect(result).toEqual({ deltas: ['Answe'], answer: 'threw' });
    expect(totals.outcomes.finished).toBe(0);
  });

  test('an abort reaches the provider', async () => {
    const { result } = await recordAndReplay(async (recording) => {
      const controller = new AbortController();
      const options = { question: 'Question hold', signal: controller.signal };
      const { deltas } = await collectStream(options, recording, () => controller.abort());
      await mock.heldStreamClosed;
      return deltas;
    });
    expect(result).toEqual(['Answe']);
  });

  test('a slow consumer receives all of a long stream', async () => {
    const { result } = await recordAndReplay((recording) =>
      collectStream({ question: 'Question long' }, recording, setImmediate),
    );
    expect(result.deltas.join('') === buildAnswer('Question long')).toBe(true);
  });

  // That client does not retry by default.
  test.skipIf(clientName === 'gemini')('a retry that the client hides is recorded', async () => {
    const { totals } = await recordAndReplay((recording) => runLoop({ question: 'Question retry' }, recording));
    expect(totals.outcomes).toMatchObject({ threw: 1, finished: 1 });
  });
});

test('200 concurrent requests of all clients get their own answers, in any order', async () => {
  const loops = Object.values(CLIENT_LOOPS);
  const questions = Array.from({ length: 200 }, (_, index) => `Question ${index}`);
  const { result, totals } = await recordAndReplay(async (recording) => {
    const indexes = recording.mode === 'record' ? [...questions.keys()] : [...questions.keys()].reverse();
    const answers = [];
    await Promise.all(
      indexes.map(async (index) => {
        const options = { question: questions[index], onText: index % 2 ? () => {} : undefined };
        answers[index] = await loops[index % loops.length](options, recording);
      }),
    );
    return answers;
  });
  expect(result).toEqual(questions.map(buildAnswer));
  expect(totals).toMatchObject({ requests: 200, outputTokens: 1000 });
});
