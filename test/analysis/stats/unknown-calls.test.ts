import { expect, test } from 'vitest';
import { GOLDEN_FIXTURE, runCli, saveFile } from '../../support/cli.js';
import { buildTrace, LOOP } from '../../support/traces.js';

const RECORDS = 'fixtures/recorder/healthy-snapshot.json';
const createTrace = () =>
  saveFile(buildTrace('official', LOOP, { content: false, clientOnly: true, conversation: 'c' }), 'a.otlp.json');

test('a sum of tool calls says how many runs do not show theirs', () => {
  const paths = [GOLDEN_FIXTURE, createTrace()];
  const note = 'Tool calls are unknown for 1 of 2 runs';
  expect(runCli('stats', ...paths, '--json').json).toMatchObject({
    runsWithUnknownToolCalls: 1,
    totals: { toolCalls: 3 },
  });
  expect(runCli('stats', ...paths).stdout).toContain(note);
  expect(runCli('stats', ...paths, '--format', 'markdown').stdout).toContain(note);
  expect(runCli('stats', ...paths, '--format', 'csv').stderr).toContain(note);
  expect(runCli('stats', GOLDEN_FIXTURE, RECORDS).stdout).toContain(note);
  expect(runCli('stats', createTrace()).stdout).toContain('No run shows its tool calls');
});

test.each([GOLDEN_FIXTURE, RECORDS])('%s alone needs no such note', (path) => {
  expect(runCli('stats', path, '--json').json).not.toHaveProperty('runsWithUnknownToolCalls');
});
