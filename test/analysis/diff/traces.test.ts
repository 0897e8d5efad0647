import fc from 'fast-check';
import { expect, test } from 'vitest';
import { diffFiles } from '../../../src/library/index.js';
import { getTempPath, runCli, saveFile } from '../../support/cli.js';
import { buildTrace, DIALECTS, LOOP } from '../../support/traces.js';

const WITH_CONTENT = DIALECTS.filter((dialect) => dialect !== 'official');

async function listBreakingChanges(before, after) {
  const { changes } = await diffFiles(saveFile(before, 'a.json'), saveFile(after, 'b.json'));
  return changes.filter(({ severity }) => severity === 'breaking').map(({ kind }) => kind);
}

test.each(WITH_CONTENT)('%s breaks only where the run does, with or without tool spans', async (dialect) => {
  const [changed, failing] = [structuredClone(LOOP), structuredClone(LOOP)];
  changed.requests[1].calls[0].input.days = 28;
  failing.requests[1].calls[0].error = 'The catalogue is down';
  for (const clientOnly of [false, true]) {
    const diffAgainstBaseline = (run) =>
      listBreakingChanges(buildTrace('ai6'), buildTrace(dialect, run, { seed: 2, clientOnly }));
    expect(await diffAgainstBaseline(LOOP)).toEqual([]);
    expect(await diffAgainstBaseline(changed)).toEqual(['tool-input']);
    expect(await diffAgainstBaseline(failing)).toEqual(['tool-failed']);
  }
});

test('a trace without content or calls fails the gate for that alone', async () => {
  expect(await listBreakingChanges(buildTrace('ai6'), buildTrace('official'))).toEqual(['content-missing']);
});

const EDITS = {
  'tool-input': (run, at) => Object.assign(run.requests[at].calls[0].input, { urgent: true }),
  'tool-added': (run, at) => run.requests[at].calls.push({ name: 'pay_fine', input: { amount: 3 }, output: 'paid' }),
  'tool-removed': (run, at) => run.requests.splice(at, 1),
  'system-prompt': (run) => Object.assign(run, { system: 'You sell books.' }),
  model: (run) => Object.assign(run, { model: 'gpt-4o-mini' }),
};

test('an edit is named between any two dialects, and a rerun has none', async () => {
  const side = fc.record({
    dialect: fc.constantFrom(...WITH_CONTENT),
    seed: fc.integer({ min: 1, max: 99 }),
    clientOnly: fc.boolean(),
  });
  const property = fc.asyncProperty(
    side,
    side,
    fc.constantFrom(...Object.keys(EDITS)),
    fc.nat(1),
    async (a, b, kind, at) => {
      const edited = structuredClone(LOOP);
      EDITS[kind](edited, at);
      const listChangeKinds = async (run) => {
        const [before, after] = [
          saveFile(buildTrace(a.dialect, LOOP, a), 'a.json'),
          saveFile(buildTrace(b.dialect, run, b), 'b.json'),
        ];
        return (await diffFiles(before, after)).changes.map((change) => change.kind);
      };
      expect((await listChangeKinds(LOOP)).filter((each) => each in EDITS)).toEqual([]);
      expect(await listChangeKinds(edited)).toContain(kind);
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 120 });
});

test('a handoff is the same in a session and in its trace', () => {
  const types = [
    { type: 'agent-run-started', agentName: 'triage' },
    { type: 'prompt', model: 'gpt-4o', prompt: 'user: Hello' },
    { type: 'completion', response: 'One moment.', finishReason: 'stop' },
    { type: 'agent-handoff', fromAgent: 'triage', toAgent: 'billing', reason: 'a refund', input: { order: 7 } },
    { type: 'agent-run-ended', agentName: 'triage', outcome: 'handoff' },
  ];
  const startedAt = Date.UTC(2026, 9, 1);
  const events = types.map((event, k) => ({ ...event, id: `e${k}`, sessionId: 's', timestamp: startedAt + 10 * k }));
  const session = saveFile({
    version: '1',
    exportedAt: startedAt,
    session: { id: 's', status: 'ended', startedAt, events },
  });
  const trace = getTempPath('handoff.otlp.json');
  runCli('export', session, '--to', 'otlp', '--content', '-o', trace);
  expect(runCli('diff', session, trace, '--json').json.changes).toEqual([]);
});
