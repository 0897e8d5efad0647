import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, describe, expect, it } from 'vitest';
import { diffPaths } from '../../../src/operations/diff.js';
import {
  BASELINE_COUNT,
  generateAppStyle,
  generateLiveRun,
  REGRESSIONS,
  type Regression,
} from '../../support/live-agent.js';

/** Set LIVE_AGENT_SEEDS for a longer search. */
const SEEDS = Array.from({ length: Number(process.env.LIVE_AGENT_SEEDS ?? 6) }, (_, seed) => seed);
const INNOCENT_RUNS = 6;
const MAX_BREAKING_CHANGES = 3;

const root = mkdtempSync(join(tmpdir(), 'live-agent-'));
afterAll(() => rmSync(root, { recursive: true }));

function writeRunDirectory(name: string, runs): string {
  const directory = join(root, name);
  mkdirSync(directory, { recursive: true });
  for (const [index, run] of runs.entries())
    writeFileSync(join(directory, `${name}-${index}.flight`), JSON.stringify(run));
  return directory;
}

const formatChange = ({ severity, kind, subject, path, before, after }) =>
  `${severity} ${kind} ${subject} ${path}: ${JSON.stringify([before, after])}`;
const isBreaking = ({ severity }) => severity === 'breaking';

/** Every false alarm, and every regression that is missed or buried. */
async function listWrongVerdicts(seed: number, steady: boolean, isFalse): Promise<string[]> {
  const samples = Array.from({ length: steady ? 1 : BASELINE_COUNT }, (_, run) =>
    generateLiveRun(seed, run, { steady }),
  );
  const golden = writeRunDirectory(`golden-${samples.length}`, samples);
  let run = BASELINE_COUNT;
  const computeChanges = async (regression?: Regression) =>
    (await diffPaths(golden, writeRunDirectory('current', [generateLiveRun(seed, run++, { steady, regression })])))
      .changes;

  const wrong = [];
  while (run < BASELINE_COUNT + INNOCENT_RUNS)
    for (const change of (await computeChanges()).filter(isFalse))
      wrong.push(`innocent ${run - 1}: ${formatChange(change)}`);
  for (const [regression, tools] of Object.entries(REGRESSIONS)) {
    // One baseline cannot tell a constant UUID from a fresh one.
    if (steady && regression === 'changed-constant') continue;
    const breaking = (await computeChanges(regression as Regression)).filter(isBreaking);
    if (!breaking.some(({ subject }) => tools.includes(subject))) wrong.push(`${regression}: missed`);
    if (breaking.length > MAX_BREAKING_CHANGES)
      wrong.push(`${regression}: buried in ${breaking.map(formatChange).join('; ')}`);
  }
  return wrong;
}

describe.each(SEEDS)('a live agent, seed %i', (seed) => {
  const style = JSON.stringify(generateAppStyle(seed));

  it('breaks on each regression and on no noise, given five baselines', async () => {
    expect(await listWrongVerdicts(seed, false, isBreaking), style).toEqual([]);
  });

  it('sees only generated values and retries in a steady rerun, given one baseline', async () => {
    // A counter does not look random, so the result that first has it has changed, though its copies have not.
    const counts = generateAppStyle(seed).returnedIds.startsWith('number');
    const expected = ['generated-value', 'retry', ...(counts ? ['tool-output'] : [])];
    const isFalse = ({ kind }) => !expected.includes(kind);
    expect(await listWrongVerdicts(seed, true, isFalse), style).toEqual([]);
  });
});

it('ids that differ among the baselines too are noise, and not listed one by one', async () => {
  const { changes } = await diffPaths('fixtures/noisy/golden', 'fixtures/noisy/rerun.flight.gz', {});
  const results = changes.filter(({ kind }) => kind === 'tool-output');
  expect(results.length).toBeGreaterThan(0);
  expect(results.filter(({ varies }) => !varies)).toEqual([]);
});
