// Inputs large enough for helper threads, or near the stated limits. The heap is capped where a leak would show.
import { mkdirSync, readFileSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { writeSession } from '../../bench/inputs.js';
import { writeTrace } from '../../bench/trace-input.js';
import { MAX_DEPTH, MAX_VALUE_BYTES } from '../../src/json/bytes.js';
import { getTempPath, runCli, saveFile } from '../support/cli.js';
import { createPrompt, createSessionFile, createToolCall, loadDocument } from '../support/recordings.js';

const limitHeap = (megabytes) => ({ node: [`--max-old-space-size=${megabytes}`] });
const validateWithHeapLimit = (path, megabytes) =>
  runCli('validate', path, '--json', limitHeap(megabytes)).json.files[0];
const [OPENING, CLOSING] = JSON.stringify(createSessionFile([])).split(/(?<=\[)/);

/** Runs the binary, and requires that a worker did some of the jobs. */
function runWithWorkers(...args) {
  const { node = [], ...options } = typeof args.at(-1) === 'object' ? args.pop() : {};
  const result = runCli(...args, { ...options, node: [...node, '--require', './test/support/watch-workers.cjs'] });
  expect(result.stderr).toContain('a worker answered');
  return result;
}

test('a trace of thousands of runs is inspected without holding their steps', () => {
  const path = getTempPath();
  writeTrace(path, { megabytes: 80, rowsPerResult: 0 });
  const requests = readFileSync(path, 'utf8').split('"name":"chat"').length - 1;
  expect(runCli('inspect', path, limitHeap(48)).stdout).toContain(`${requests.toLocaleString('en')} requests`);
  expect(runCli('inspect', path, '--session', '9000', limitHeap(48)).stdout).toContain('run 9,000 of');
});

describe('threads', () => {
  test.each([{}, { heavy: 'payloads', minified: true, cjk: true }, { concurrent: 50 }])(
    'give the answers of one thread: %o',
    (options) => {
      const path = getTempPath();
      const written = writeSession(path, { megabytes: 24, ...options });
      const { totals, requests } = runWithWorkers('inspect', path, '--json', limitHeap(64)).json;
      expect(totals).toMatchObject({
        events: written.events,
        totalTokens: written.totalTokens,
        toolCalls: written.calls,
      });
      const alone = loadDocument(readFileSync(path)).requests;
      expect(requests.map(({ id, firstChunkMs, totalMs }) => [id, firstChunkMs, totalMs])).toEqual(
        alone.map(({ id, firstChunkMs, durationMs }) => [id, firstChunkMs, durationMs]),
      );
    },
  );

  test('place problems as one thread does', () => {
    const path = getTempPath();
    writeSession(path, { megabytes: 24 });
    const text = readFileSync(path, 'utf8').replaceAll('"index": 197,', '"index": "197",');
    const { problems, errors } = loadDocument(text);
    expect(errors).toBeGreaterThan(1);
    const compressed = saveFile(gzipSync(text, { level: 1 }));
    expect(runWithWorkers('validate', compressed, '--json', limitHeap(64)).json.files[0].problems).toEqual(problems);
    expect(runCli('validate', '-', '--json', { input: text }).json.files[0].problems).toEqual(problems);
  });

  test.each([false, true])('read a damaged trace as one thread does, in lines: %s', (lines) => {
    const path = getTempPath();
    writeTrace(path, { megabytes: 20, rowsPerResult: 2, lines });
    let spans = 0;
    const mutateSpan = (found) => (++spans % 1000 === 0 ? '"name":7' : found);
    const text = readFileSync(path, 'utf8').replaceAll('"name":"chat"', mutateSpan);
    const alone = loadDocument(text);
    const { problems, requests } = runWithWorkers('inspect', saveFile(text), '--json').json;
    expect(alone.errors).toBeGreaterThan(1);
    expect(problems).toEqual(alone.problems);
    expect(requests.map(({ id }) => id)).toEqual(alone.requests.map(({ id }) => id));
  });

  test('find a password that is named once, and mask it wherever it stands', () => {
    const path = getTempPath();
    writeSession(path, { megabytes: 24, heavy: 'payloads' });
    const password = ['Vq7h', 'Zk3m', 'Xw9t'].join('');
    let responses = 0;
    const insertSecret = (found) => `${found}${++responses === 500 ? 'DB_PASSWORD=' : 'try '}${password} `;
    const file = saveFile(readFileSync(path, 'utf8').replaceAll('"response": "', insertSecret));
    const { steps } = runWithWorkers('timeline', file, '--json', '--type', 'response').json;
    expect(steps).toHaveLength(responses);
    expect(steps.filter(({ content }) => content.response.includes('[masked:named-secret]'))).toHaveLength(responses);
    expect(runWithWorkers('redact', '--check', file, '--json').json.files[0].count).toBe(responses);
    const config = saveFile(JSON.stringify({ secrets: { allow: [password] } }));
    expect(runWithWorkers('redact', '--check', file, '--json', '--config', config).json.clean).toBe(true);
  });

  test('serve both files of a diff, and end when one of them is invalid', () => {
    const [before, after] = [getTempPath(), getTempPath()];
    writeSession(before, { units: 100, heavy: 'payloads' });
    writeSession(after, { units: 100, heavy: 'payloads', idSeed: 2, editedCall: 300 });
    expect(runWithWorkers('diff', before, after, '--json').json.changes).toMatchObject([
      { kind: 'tool-input', path: 'edited' },
    ]);
    truncateSync(after, 18_000_000);
    expect(runWithWorkers('diff', before, after).status).toBe(2);
  });

  test('keep many files in order, and name the corrupt one', () => {
    const directory = getTempPath('many');
    mkdirSync(directory);
    const paths = Array.from({ length: 200 }, (_, index) => join(directory, `${100 + index}.flight`));
    const tokens = paths.map((path, seed) => writeSession(path, { seed: seed + 1, megabytes: 0.1 }).totalTokens);
    truncateSync(paths[150], 5000);
    const { files } = runWithWorkers('validate', directory, '--json').json;
    expect(files.map(({ file, valid }) => [file, valid])).toEqual(paths.map((path, index) => [path, index !== 150]));
    expect(runWithWorkers('stats', directory, '--json').json).toMatchObject({
      invalidFiles: [paths[150]],
      totals: { totalTokens: tokens.toSpliced(150, 1).reduce((a, b) => a + b) },
    });
  });

  test('search many files with the output of one thread', () => {
    const directory = getTempPath('searched');
    mkdirSync(directory);
    const credential = ['ghp', 'a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8'].join('_');
    const paths = Array.from({ length: 40 }, (_, index) => {
      const events = [createPrompt(`user: Ticket ${index} uses ${credential}`), createPrompt('word '.repeat(100_000))];
      return saveFile(createSessionFile(events), `searched/${100 + index}.flight`);
    });
    truncateSync(paths[30], 100);
    const searchArguments = ['search', '--regex', String.raw`ticket \d+`, '--json'];
    const threaded = runWithWorkers(...searchArguments, directory);
    // Each half is smaller than MIN_THREADED_BYTES.
    const halves = [paths.slice(0, 20), paths.slice(20)].map((half) =>
      runCli(...searchArguments, ...half, { node: ['--require', './test/support/watch-workers.cjs'] }),
    );
    for (const { stderr } of halves) expect(stderr).not.toContain('a worker answered');
    expect(threaded.json.matches).toEqual(halves.flatMap(({ json }) => json.matches));
    expect(threaded.json.matches.map(({ file }) => file)).toEqual(paths.toSpliced(30, 1));
    expect(threaded.stdout).not.toContain(credential);
    expect(threaded.stderr).toContain(paths[30]);
    expect([threaded.status, threaded.stderr.replaceAll('a worker answered\n', '')]).toEqual([2, halves[1].stderr]);
  });
});

function buildFileWithEventSize(bytes) {
  const [before, after] = JSON.stringify(createSessionFile([createPrompt('@')]).session.events[0]).split('@');
  const text = Buffer.alloc(bytes - before.length - after.length, 'word ');
  return saveFile(Buffer.concat([Buffer.from(OPENING + before), text, Buffer.from(after + CLOSING)]), 'huge.flight');
}

test('a 100 MB string in one event is read and shown', () => {
  const path = buildFileWithEventSize(100e6);
  expect(runCli('inspect', path, '--json', limitHeap(512)).json.totals.requests).toBe(1);
  expect(runCli('timeline', path, limitHeap(512)).stdout).toContain('word word');
});

test('an event may have 256 MiB, and not a byte more', () => {
  expect(validateWithHeapLimit(buildFileWithEventSize(MAX_VALUE_BYTES), 1024).problems).toEqual([]);
  expect(validateWithHeapLimit(buildFileWithEventSize(MAX_VALUE_BYTES + 1), 64).problems).toMatchObject([
    { code: 'input-too-large' },
  ]);
});

describe('nesting', () => {
  // These spawn the binary, since a worker thread has a larger stack.
  // The envelope, the session, the list and the event are four levels.
  const buildNestedValue = (levels, leaf = 1) =>
    saveFile(
      JSON.stringify(createSessionFile([createToolCall('t', '@')])).replace(
        '"@"',
        `${'['.repeat(levels - 4)}${leaf}${']'.repeat(levels - 4)}`,
      ),
    );

  test.each([
    'validate',
    'inspect',
    'timeline --full',
    'redact',
    'redact --secrets-only',
    'export --to otlp --content',
  ])('%s takes 1,000 levels', (command) => {
    expect(runCli(...command.split(' '), buildNestedValue(MAX_DEPTH), {}).status).toBe(0);
  });

  test('diff reaches the bottom', () => {
    expect(
      runCli('diff', buildNestedValue(MAX_DEPTH), buildNestedValue(MAX_DEPTH, 2), '--json', {}).json.changes,
    ).toMatchObject([{ before: 1, after: 2 }]);
  });

  test.each([MAX_DEPTH + 1, 1e6])('%d levels are refused', (levels) => {
    expect(validateWithHeapLimit(buildNestedValue(levels), 256).problems).toMatchObject([{ code: 'input-too-large' }]);
  });
});

test('a gzip that expands to gigabytes is refused at the limit', () => {
  const member = gzipSync(Buffer.alloc(2 ** 26, 'a'));
  const path = saveFile(Buffer.concat([gzipSync(`${OPENING}{"prompt":"`), ...Array(64).fill(member)]));
  expect(validateWithHeapLimit(path, 64).problems).toMatchObject([{ code: 'input-too-large' }]);
});

test('a million invalid events are counted, and a hundred listed', () => {
  const { errors, problems } = validateWithHeapLimit(
    saveFile(
      `${OPENING}${Array(1e6).fill('{"id":1,"sessionId":"s","type":"session-started","timestamp":1}')}${CLOSING}`,
    ),
    64,
  );
  expect([errors, problems.length]).toEqual([1e6, 100]);
});

test('100,000 requests may be open at once', () => {
  const spans = Array.from({ length: 100_000 }, (_, index) => ({ parentSpanId: `p${index}` }));
  const events = [
    ...spans.map((span) => createPrompt('a', span)),
    ...spans.map((span) => ({ type: 'completion', response: '', finishReason: 'stop', totalTokens: 1, ...span })),
  ];
  const { stdout } = runCli('inspect', saveFile(JSON.stringify(createSessionFile(events))), limitHeap(192));
  expect(stdout).toMatch(/Requests +100,000.*100% success\n.*Tokens +100,000/s);
});

test('text that looks like the border between events does not mislead the reader', () => {
  const decoys = Array(200).fill({ sessionId: '"},{"sessionId":"s"},{' });
  const path = saveFile(JSON.stringify(createSessionFile(Array(2500).fill(createToolCall('t', decoys)))));
  expect(runCli('inspect', path, '--json', limitHeap(64)).json).toMatchObject({
    totals: { events: 2500 },
    problems: [],
  });
});
