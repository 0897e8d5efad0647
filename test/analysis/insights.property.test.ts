import fc from 'fast-check';
import { expect, test } from 'vitest';
import { computeInsights, mayHaveInsights } from '../../src/analysis/insights/insights.js';
import { useRecording } from '../../src/io/load.js';
import { buildAgentRun } from '../support/agent-turns.js';
import { saveFile } from '../support/cli.js';

const pickWeighted = (usual, ...others) =>
  fc.noBias(fc.oneof({ arbitrary: fc.constant(usual), weight: 12 }, fc.constantFrom(...others)));
const turn = fc.tuple(
  fc.constantFrom('read', 'status'),
  fc.record({ page: fc.nat(3) }),
  pickWeighted('ok', 'a line of the log\n'.repeat(600)),
  fc.record({
    ms: pickWeighted(100, 4999, 5000, 30_000),
    success: pickWeighted(true, false),
    failures: pickWeighted([], [12_000]),
  }),
);
const round = fc.array(turn, { minLength: 1, maxLength: 4 });
const turns = fc.tuple(round, fc.constantFrom(1, 1, 2, 5)).map(([turns, count]) => Array(count).fill(turns).flat());

test('the quick tests never rule out a run in which something stands out', async () => {
  const outcomes = new Set();
  const checkInsights = async (run) => {
    const kinds = (await computeInsights(run)).map(({ kind }) => kind);
    outcomes.add(mayHaveInsights(run));
    if (!mayHaveInsights(run)) expect(kinds).toEqual([]);
  };
  await fc.assert(
    fc.asyncProperty(turns, (turns) =>
      useRecording(saveFile(buildAgentRun(turns)), { profile: { steps: true } }, checkInsights),
    ),
  );
  expect(outcomes).toEqual(new Set([true, false]));
});
