import { expect, test } from 'vitest';
import { runCli, saveDirectory, saveFile } from '../support/cli.js';
import {
  createCompletionEvent,
  createErrorEvent,
  createPrompt,
  createSessionFile,
  createToolTurn,
} from '../support/recordings.js';
import { buildSpans, FAILING, LOOP, serializeTraceLines } from '../support/traces.js';

const createLookup = (order) => createToolTurn(`user: ${order}`, ['lookup', {}, { error: `order ${order} not found` }]);
const saveRuns = () =>
  saveDirectory({
    'a.flight': createSessionFile([...createLookup(17), ...createLookup(18)], { id: 'a' }),
    'b.flight': createSessionFile(createLookup(4021), { id: 'b' }),
    'c.flight': createSessionFile([createPrompt(), createCompletionEvent(), createErrorEvent('disk full')], {
      id: 'c',
    }),
    'd.flight': createSessionFile([createPrompt(), createCompletionEvent()], { id: 'd' }),
  });

test('every format counts the runs with a failure, although every request finished', () => {
  const runs = saveRuns();
  expect(runCli('stats', runs, '--json').json.totals).toMatchObject({ runs: 4, failedRuns: 3, outcomes: { threw: 0 } });
  expect(runCli('stats', runs).stdout).toMatch(/^Failed runs +3 of 4 \(75%\)/);
  expect(runCli('stats', runs, '--format', 'markdown').stdout).toMatch(/^- \*\*Failed runs:\*\* 3 of 4/);
  expect(runCli('stats', runs, '--by', 'label', '--format', 'csv').stdout).toMatch(/,failedRuns\r?\n.*,3\r?\n$/);
});

test('--by error groups messages that differ only in numbers, commonest first', () => {
  expect(runCli('stats', saveRuns(), '--by', 'error', '--json').json.groups).toMatchObject([
    { key: 'lookup tool-failed: order 17 not found', failureCount: 3, runs: 2 },
    { key: 'error: disk full', failureCount: 1, runs: 1 },
  ]);
});

test('--by run names each run of a file by its address', () => {
  const traces = [LOOP, FAILING].map((run, index) =>
    buildSpans('ai7', run).map((each) => ({ ...each, span: { ...each.span, traceId: String(index + 1).repeat(32) } })),
  );
  const path = saveFile(serializeTraceLines(traces));
  const { groups } = runCli('stats', path, '--by', 'run', '--sort', 'key', '--json').json;
  expect(groups.map(({ key }) => key)).toEqual([`${path}#1`, `${path}#2`]);
  expect(groups.map(({ failedRuns }) => failedRuns).sort()).toEqual([0, 1]);
});
