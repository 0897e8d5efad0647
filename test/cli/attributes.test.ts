import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { searchFiles, summarizeFile } from '../../src/library/index.js';
import { getTempPath, runCli, saveDirectory, saveFile } from '../support/cli.js';
import { createCompletionEvent, createPrompt, createSessionFile } from '../support/recordings.js';
import { buildSpans, encodeAttributes, LOOP, serializeTraceLines } from '../support/traces.js';

/** Saves three runs, of the users ann, bob and ann. */
function saveTrace() {
  const runs = ['ann', 'bob', 'ann'].map((user, index) =>
    buildSpans('ai7', LOOP, { seed: index + 1 }).map(({ scope, span }) => {
      const attributes = encodeAttributes({ 'user.id': user, release: index, 'session.id': `chat-${index}` });
      return { scope, span: span.parentSpanId ? span : { ...span, attributes: [...span.attributes, ...attributes] } };
    }),
  );
  return saveFile(serializeTraceLines(runs), 'users.otlp.jsonl');
}
const countRuns = (path, ...conditions) =>
  runCli('stats', path, ...conditions.flatMap((each) => ['--where', each]), '--json').json.totals.runs;

test('a run must match every key, and any value of a repeated key', () => {
  const trace = saveTrace();
  expect(countRuns(trace, 'user.id=ann')).toBe(2);
  expect(countRuns(trace, 'user.id=ann', 'release=2')).toBe(1);
  expect(countRuns(trace, 'user.id=ann', 'user.id=bob')).toBe(3);
  expect(countRuns(trace, 'user.id=eve')).toBe(0);
});

test('sessions are filtered by tags and metadata, which some may lack', () => {
  const createSession = (id, metadata, tags) =>
    createSessionFile([{ type: 'session-started', metadata }, createPrompt(id), createCompletionEvent('ok')], {
      id,
      tags,
    });
  const directory = saveDirectory({
    'a.flight': createSession('a', {}, ['smoke', 'slow']),
    'b.flight': createSession('b', { plan: 'free' }, []),
  });
  expect([countRuns(directory, 'plan=free'), countRuns(directory, 'tags=slow')]).toEqual([1, 1]);
});

test('inspect, export and the library keep only the matching runs, with their numbers', async () => {
  const trace = saveTrace();
  expect(runCli('inspect', trace, '--where', 'user.id=ann', '--json').json.runs.map(({ number }) => number)).toEqual([
    1, 3,
  ]);
  expect((await summarizeFile(trace, { where: { 'user.id': 'bob' } })).totals.requests).toBe(LOOP.requests.length);
  const exportRuns = (format) => runCli('export', trace, '--to', format, '--where', 'user.id=bob').stdout;
  expect(exportRuns('ndjson').trim().split('\n')).toHaveLength(LOOP.requests.length);
  expect(JSON.parse(exportRuns('records')).records).toHaveLength(LOOP.requests.length);
  expect(exportRuns('otlp').match(/"name": ?"session"/g)).toHaveLength(1);
  expect(exportRuns('flight')).toContain('"user.id":"bob"');
});

test('stats groups by an attribute', () => {
  const { groups } = runCli('stats', saveTrace(), '--by', 'attribute:user.id', '--json').json;
  expect(groups.map(({ key, runs }) => [key, runs])).toEqual([
    ['ann', 2],
    ['bob', 1],
  ]);
});

test.each([
  ['inspect', '--where', 'user_id=ann'],
  ['stats', '--by', 'attribute:user_id'],
])('%s %s lists the keys if no run has the given one', (command, ...options) => {
  const { status, stdout, stderr } = runCli(command, saveTrace(), ...options);
  expect([status, stdout]).toEqual([2, '']);
  expect(stderr).toMatch(/no run has the attribute "user_id"; the keys are .*release.*did you mean "user.id"/s);
});

test.each([
  ['summarizeFile', (path, options) => summarizeFile(path, options)],
  ['searchFiles', (path, options) => searchFiles('a', path, options)],
])('%s lists the keys if no run has the given one, and accepts an unknown value', async (_name, readTrace) => {
  const trace = saveTrace();
  await expect(readTrace(trace, { where: { user_id: 'ann' } })).rejects.toThrow(
    /no run has the attribute "user_id"; the keys are .*release.*did you mean "user.id"/,
  );
  await expect(readTrace(trace, { where: { 'user.id': 'eve' } })).resolves.toBeDefined();
});

test('--session takes a conversation id', () => {
  expect(runCli('inspect', saveTrace(), '--session', 'chat-1', '--json').json.run.number).toBe(2);
});

test('search looks only in the matching runs', () => {
  const trace = saveTrace();
  const searchRuns = (condition) => runCli('search', 'tides', trace, '--where', condition, '--json');
  expect([searchRuns('user.id=ann').json.runCount, searchRuns('user.id=bob').json.runCount]).toEqual([2, 1]);
  expect([searchRuns('user.id=eve').status, searchRuns('user_id=ann').status]).toEqual([1, 2]);
});

test('the page of inspect holds only the matching runs', () => {
  const [trace, page] = [saveTrace(), getTempPath('page.html')];
  const writePage = (...options) => runCli('inspect', trace, '--format', 'html', '-o', page, ...options).status;
  const measurePage = (...options) => {
    expect(writePage(...options)).toBe(0);
    return readFileSync(page).length;
  };
  expect(measurePage('--where', 'user.id=bob')).toBeLessThan(measurePage('--where', 'user.id=ann'));
  expect(measurePage('--where', 'user.id=ann')).toBeLessThan(measurePage());
  expect(writePage('--where', 'user.id=eve')).toBe(2);
});
