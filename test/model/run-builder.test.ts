import { expect, test } from 'vitest';
import { buildRunSteps } from '../../src/model/link/run-builder.js';
import { measureArguments } from '../../src/model/payload-metrics.js';
import { measureFlatPrompt } from '../../src/model/prefix-hashes.js';
import { createRequestStep } from '../../src/model/steps.js';

function createUntimedRequest(prompt, { callIds = [], resultIds = [], outcome = 'finished' } = {}) {
  const { prefixHashes } = measureFlatPrompt(prompt);
  const step = Object.assign(createRequestStep(0, '', 's', null), { hash: prefixHashes.at(-1), outcome });
  const calls = callIds.map((id) => ({ id, name: 'look', input: measureArguments({ id }, 0) }));
  const results = resultIds.map((id) => ({ id, failed: id === 'b', output: { hash: 1, characters: 1 } }));
  return { step, hasEnded: true, location: undefined, messages: { prefixHashes, calls, results } };
}

test('links calls, retries and conversations from messages alone, without times', () => {
  const secondPrompt = 'user: a\nassistant: \ntool: x\ntool: y';
  const { steps, requests } = buildRunSteps(
    [
      createUntimedRequest('user: a', { callIds: ['a', 'b'] }),
      createUntimedRequest(secondPrompt, { resultIds: ['b', 'a'], outcome: 'threw' }),
      createUntimedRequest(secondPrompt, { resultIds: ['b', 'a'] }),
      createUntimedRequest('user: other'),
    ],
    { next: 0 },
  );
  expect(steps.map(({ index, endIndex }) => `${index}-${endIndex}`).join(' ')).toBe('0-1 2-3 4-5 6-7 8-9 10-11');
  expect(steps.every(({ start, durationMs }) => start === null && durationMs === null)).toBe(true);
  expect(requests[0].calls).toMatchObject([
    { callId: 'a', success: undefined, outputCharacters: 1 },
    { callId: 'b', success: false },
  ]);
  expect(requests).toMatchObject([
    { conversation: 1, turn: 1, step: 1, attempt: 1 },
    { conversation: 1, turn: 1, step: 2, attempt: 1, retriedAs: 3 },
    { conversation: 1, turn: 1, step: 2, attempt: 2 },
    { conversation: 2, turn: 2, step: 1, attempt: 1 },
  ]);
});
