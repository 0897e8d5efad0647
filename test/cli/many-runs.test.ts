import { readdirSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { describe, expect, it } from 'vitest';
import { deserializeSession, diffFolders, loadFile, summarizeFile, timelineFile } from '../../src/library/index.js';
import { getTempPath, runCli, saveDirectory, saveFile } from '../support/cli.js';
import { createCompletionEvent, createPrompt, createSessionFile } from '../support/recordings.js';
import { buildSpans, buildTrace, DIALECTS, FAILING, LOOP, serializeTraceLines } from '../support/traces.js';

const CHAT = { ...LOOP, user: 'When do you close?', requests: [{ text: 'At six.', usage: { input: 90, output: 5 } }] };
const BROKEN = { ...FAILING, user: 'Reserve B-17.' };
const LAZY = { ...LOOP, requests: [LOOP.requests[0], LOOP.requests[2]] };
const STUCK = { ...LOOP, user: 'Find it.', requests: [...Array(8).fill(LOOP.requests[0]), LOOP.requests[2]] };

let seed = 0;
const buildSuiteText = (runs, dialect = 'ai6') =>
  serializeTraceLines(runs.map((run) => buildSpans(dialect, run, { seed: ++seed })));
const saveSuite = (runs, dialect?) => saveFile(buildSuiteText(runs, dialect), `suite${seed}.otlp.jsonl`);
const saveThreeRuns = () => saveSuite([LOOP, CHAT, BROKEN]);

describe('inspect and timeline', () => {
  it('total the file, list its runs, and place failures in theirs', () => {
    const file = saveThreeRuns();
    const { json } = runCli('inspect', file, '--json');
    expect(json.totals).toMatchObject({ requests: 7, toolCalls: 3, failedToolCalls: 1, events: null });
    expect(json.runs.map(({ totals }) => totals.requests)).toEqual([3, 1, 3]);
    expect(json.failures.map(({ run, request }) => [run, request])).toEqual([
      [3, 1],
      [3, 2],
    ]);
    const { stdout } = runCli('inspect', file);
    expect(stdout).toMatch(/1 of 3 runs failed.*#3 --request 1/s);
    expect(stdout).not.toMatch(/\bevents?\b|\brecords?\b/);
  });

  it('say how many runs the count of tool calls leaves out', () => {
    const file = saveFile(buildSuiteText([LOOP]) + buildSuiteText([LOOP], 'official'));
    expect(runCli('inspect', file).stdout).toContain('leaves out 1 run');
    expect(runCli('inspect', file, '--json').json.runs.map(({ totals }) => totals.toolCalls)).toEqual([2, null]);
  });

  it('cap the list, keeping the runs that failed', () => {
    const { stdout } = runCli('inspect', saveSuite([...Array(30).fill(CHAT), BROKEN]));
    expect(stdout).toContain('11 more runs');
    expect(stdout).toMatch(/^ 31 /m);
  });

  it('cap the list under a filter that keeps every request, and number every run under one that does not', () => {
    const file = saveSuite([...Array(30).fill(CHAT), BROKEN]);
    expect(runCli('inspect', file, '--limit', '1000').stdout).toBe(runCli('inspect', file).stdout);
    const { stdout } = runCli('inspect', file, '--limit', '4');
    expect(stdout).toContain('31 runs');
    expect([...stdout.matchAll(/^ *\d +(\d+) /gm)].map(([, run]) => run)).toEqual(['30', '31', '31', '31']);
  });

  it('count the runs that the list leaves out', () => {
    const file = saveFile(buildSuiteText(Array(25).fill(BROKEN)) + buildSuiteText([LOOP, LOOP], 'official'));
    expect(runCli('inspect', file).stdout).toMatch(/27 runs.*7 more runs.*leaves out 2 runs/s);
    expect(runCli('inspect', file, '--all').stdout).not.toContain('more runs');
    expect(runCli('inspect', file, '--json').json.runs).toHaveLength(27);
  });

  it.each(DIALECTS)('give the same summary under a filter that keeps every request: %s', (dialect) => {
    const joined = [LOOP, CHAT, BROKEN].map((run) => buildSpans(dialect, run, { seed: ++seed, clientOnly: true }));
    const file = saveFile(
      buildSuiteText([LOOP, STUCK], dialect) + serializeTraceLines(joined) + buildSuiteText([BROKEN, CHAT], dialect),
    );
    const { json } = runCli('inspect', file, '--json');
    expect(json.runs.length).toBeGreaterThanOrEqual(7);
    expect(runCli('inspect', file, '--json', '--limit', '1000').json).toEqual(json);
  });

  it('filter across runs, with the failures and insights of what matches', () => {
    const file = saveSuite([BROKEN, STUCK, CHAT, BROKEN]);
    const whole = runCli('inspect', file, '--json').json;
    const runInspectWithLimit = (count) => runCli('inspect', file, '--json', '--limit', String(count)).json;
    for (const count of [1, 3, 5, 13]) {
      const { requests, matching, totals } = runInspectWithLimit(count);
      expect([requests, matching.totals.requests, totals]).toEqual([whole.requests.slice(-count), count, whole.totals]);
    }
    expect(runInspectWithLimit(5)).toMatchObject({ failures: [{ run: 4 }, { run: 4 }], insights: [] });
    expect(runInspectWithLimit(13).insights).toContainEqual(expect.objectContaining({ run: 2, kind: 'loop' }));
    const failed = runCli('inspect', file, '--json', '--failed').json;
    expect(failed.requests).toEqual(whole.requests.filter(({ outcome }) => outcome === 'threw'));
    expect(failed.failures.map(({ run }) => run)).toEqual([1, 4]);
  });

  it('write every request of a long list as JSON', () => {
    const { json, stdout } = runCli('inspect', saveSuite(Array(200).fill(LOOP)), '--json');
    expect(json.requests).toHaveLength(600);
    expect(stdout).toBe(`${JSON.stringify(json, null, 2)}\n`);
  });

  it('mask in the label of one run a password that another run names', () => {
    const password = ['Vq7h', 'Zk3m', 'Xw9t'].join('');
    const exportRun = (text, fields) =>
      runCli(
        'export',
        saveFile(createSessionFile([createPrompt(text), createCompletionEvent()], fields)),
        '--to',
        'otlp-jsonl',
        '--content',
        '--show-secrets',
      ).stdout;
    const file = saveFile(
      exportRun('hi', { id: 'a', label: `try ${password}` }) + exportRun(`DB_PASSWORD=${password}`, { id: 'b' }),
    );
    expect(runCli('inspect', file, '--json').json.runs.map(({ label }) => label)).toContain(
      'try [masked:named-secret]',
    );
  });

  it('choose a run by number or id', () => {
    const file = saveThreeRuns();
    const { id } = runCli('inspect', file, '--json').json.runs[1];
    for (const choice of ['2', id.slice(0, 12)]) {
      const { json } = runCli('inspect', file, '--session', choice, '--json');
      expect(json).toMatchObject({
        run: { number: 2, of: 3 },
        totals: { totalTokens: 95, toolCalls: 0 },
        failures: [],
      });
    }
    for (const command of ['inspect', 'timeline']) expect(runCli(command, file, '--session', '4').status).toBe(2);
    expect(runCli('inspect', file, '--request', '1').stderr).toContain('--session');
    expect(runCli('inspect', file, '--session', '2', '--request', '1').stdout).toContain('At six.');
  });

  it('name the run of an insight in a command that works', () => {
    const { insights } = runCli('inspect', saveSuite([CHAT, STUCK]), '--json').json;
    const { run, command } = insights.find(({ kind }) => kind === 'loop');
    expect(run).toBe(2);
    expect(runCli(...command.split(' ').slice(1), '--json').json.steps).toHaveLength(8);
  });

  it('time each run from its own start', () => {
    const file = saveThreeRuns();
    const { steps } = runCli('timeline', file, '--json').json;
    expect([1, 2, 3].map((number) => steps.find(({ run }) => run === number).offsetMs)).toEqual([0, 0, 0]);
    expect(runCli('timeline', file, '--session', '2', '--json').json.steps).toEqual(
      steps.filter(({ run }) => run === 2),
    );
    expect(runCli('timeline', file).stdout.match(/(?<=\.jsonl)#\d$/gm)).toEqual(['#1', '#2', '#3']);
  });
});

describe('stats', () => {
  it.each(['model', 'tool'])('counts runs and files apart, by %s', (by) => {
    const text = buildSuiteText([LOOP, CHAT, BROKEN]);
    const directory = saveDirectory({
      'a.otlp.jsonl': text,
      'b.otlp.jsonl.gz': gzipSync(text),
      'c.otlp.json': buildSuiteText([CHAT]),
    });
    const { json } = runCli('stats', directory, '--by', by, '--json');
    expect(json.files).toEqual({ read: 2, duplicates: 1, invalid: 0 });
    expect(json.totals).toMatchObject({ runs: 4, requests: 8, toolCalls: 3, failedToolCalls: 1 });
  });

  it('leaves tool calls unknown where a trace does not show them', () => {
    const { json } = runCli('stats', saveFile(buildTrace('official', LOOP)), '--json');
    expect([json.totals.toolCalls, json.groups[0].toolCalls]).toEqual([null, null]);
  });
});

describe('diff', () => {
  it('pairs runs whatever their order', () => {
    const before = saveThreeRuns();
    for (const after of [before, saveSuite([BROKEN, LOOP, CHAT])]) {
      const { json } = runCli('diff', before, after, '--fail-on', 'breaking', '--json');
      expect([json.passed, json.files.length]).toEqual([true, 3]);
    }
  });

  it('finds a regression, a lost run and a new one', () => {
    const before = saveThreeRuns();
    const diffBreaking = (runs) =>
      runCli('diff', before, saveSuite(runs), '--json').json.changes.filter(({ severity }) => severity === 'breaking');
    expect(diffBreaking([CHAT, BROKEN, LAZY])).toMatchObject([
      { subject: 'reserve_book', file: expect.stringMatching(/#3$/) },
    ]);
    expect(diffBreaking([CHAT, LOOP])).toMatchObject([{ kind: 'file-removed' }]);
    const { changes } = runCli('diff', before, saveSuite([STUCK, LOOP, CHAT, BROKEN]), '--json').json;
    expect(changes.map(({ kind }) => kind)).toContain('file-added');
  });
});

describe('accept', () => {
  const listAcceptActions = (...args) =>
    runCli('accept', ...args, '--json')
      .json.scenarios.map(({ action }) => action)
      .sort();
  const isDiffPassing = (golden, current) => runCli('diff', golden, current, '--fail-on', 'breaking').status === 0;

  it('writes a session for each run, and updates only what changed', () => {
    const golden = getTempPath('golden');
    expect(listAcceptActions(saveFile(buildSuiteText([LOOP, CHAT, BROKEN]), 's.otlp.jsonl'), golden)).toEqual([
      'new',
      'new',
      'new',
    ]);
    expect(readdirSync(golden).filter((name) => name.endsWith('.flight'))).toEqual([
      's-1.flight',
      's-2.flight',
      's-3.flight',
    ]);
    expect(isDiffPassing(golden, saveSuite([BROKEN, CHAT, LOOP]))).toBe(true);
    const changed = saveFile(buildSuiteText([CHAT, LAZY, BROKEN]), 's.otlp.jsonl');
    expect(isDiffPassing(golden, changed)).toBe(false);
    expect(listAcceptActions(changed, golden)).toEqual(['unchanged', 'unchanged', 'updated']);
    expect(isDiffPassing(golden, changed)).toBe(true);
    expect(listAcceptActions(saveSuite([CHAT, LAZY, STUCK]), golden, '--prune')).toEqual([
      'new',
      'pruned',
      'unchanged',
      'unchanged',
    ]);
  });

  it('never gives up a baseline for a run with another prompt', () => {
    const golden = getTempPath('kept');
    for (const run of [LOOP, CHAT]) expect(listAcceptActions(saveSuite([run]), golden)).toEqual(['new']);
    expect(isDiffPassing(golden, saveSuite([CHAT, LOOP]))).toBe(true);
  });

  it('replaces a baseline that is a trace with a session of its name', () => {
    const [golden, current] = [LOOP, LAZY].map((run) => saveDirectory({ 'a.otlp.json': buildSuiteText([run]) }));
    expect(listAcceptActions(current, golden)).toEqual(['updated']);
    expect(readdirSync(golden)).toEqual(['a.flight', 'a.outline.txt']);
    expect(isDiffPassing(golden, current)).toBe(true);
  });
});

describe('diff in a workflow', () => {
  it('annotates the file that holds a run, and names the run', () => {
    const { stdout } = runCli('diff', saveSuite([CHAT, LOOP]), saveSuite([CHAT, LAZY]), '--format', 'github');
    expect(stdout).toMatch(/::error file=[^,]*\.otlp\.jsonl,title=tool-removed::.*\.jsonl#2: /);
    expect(stdout).not.toMatch(/file=[^,]*#/);
  });
});

describe('check', () => {
  it('holds each run to the rules, and points at its line', () => {
    const config = saveFile({ expect: [{ tool: 'reserve_book', succeeds: true, times: { max: 1 } }] }, 'rules.json');
    const file = saveThreeRuns();
    const { json } = runCli('check', file, '--config', config, '--json');
    expect(json.files.map(({ passed }) => passed)).toEqual([true, true, false]);
    expect(json.files[2]).toMatchObject({ file: `${file}#3`, failures: [{ request: 2, line: 3 }] });
    expect(runCli('check', file, '--config', config).stdout).toContain('3 runs checked: 2 passed, 1 failed');
    expect(runCli('check', file, '--config', config, '--format', 'github').stdout).toMatch(
      /\.jsonl,line=3.*\.jsonl#3: /,
    );
  });
});

describe('export', () => {
  it.each(['otlp', 'otlp-jsonl', 'records'])('keeps the runs apart in %s', (to) => {
    const { totals } = runCli('stats', saveFile(runCli('export', saveThreeRuns(), '--to', to).stdout), '--json').json;
    expect(totals).toMatchObject({ runs: 3, requests: 7, toolCalls: to === 'records' ? null : 3 });
  });

  it('numbers rows within each run', () => {
    const rows = runCli('export', saveThreeRuns(), '--to', 'ndjson')
      .stdout.trim()
      .split('\n')
      .map((line) => JSON.parse(line));
    expect(rows.map(({ number }) => number)).toEqual([1, 2, 3, 1, 1, 2, 3]);
    expect(new Set(rows.map(({ sessionId }) => sessionId)).size).toBe(3);
  });
});

describe('the library', () => {
  it('reads runs, and says why a trace is no session', async () => {
    const file = saveThreeRuns();
    expect((await summarizeFile(file, { session: '2' })).totals.requests).toBe(1);
    expect(await timelineFile(file, { session: '1', types: ['tool'] })).toHaveLength(2);
    expect((await diffFolders(file, saveThreeRuns(), { config: false })).scenarios).toHaveLength(3);
    await expect(loadFile(file)).rejects.toThrow('is an OpenTelemetry trace');
    expect(() => deserializeSession(buildTrace('ai7', LOOP))).toThrow('found an OpenTelemetry trace');
  });
});

it("an agent's steps and handoffs are unknown where a trace does not show them", () => {
  for (const file of [saveSuite([LOOP]), saveThreeRuns()])
    expect(runCli('inspect', file, '--json').json.agents).toMatchObject([{ steps: null, handoffs: null }]);
});
