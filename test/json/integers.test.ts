// A double holds integers exactly only up to 2^53, and many services have longer ids.
import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { deserializeSession, diffFiles, loadFile, serializeSession } from '../../dist/index.js';
import { runCli, saveFile } from '../support/cli.js';
import { expandArguments } from '../support/commands.js';
import {
  createCompletionEvent,
  createPrompt,
  createSessionFile,
  createToolCall,
  createToolResult,
} from '../support/recordings.js';

const ID = '1234567890123456789';
const NEIGHBOUR = '1234567890123456788';
const ROUNDED = String(Number(ID));

function buildSessionText(digits, { input = { id: '#' }, output = { deleted: ['#'] }, indent = 2 } = {}) {
  const events = [
    createPrompt(),
    createToolCall('delete_message', input),
    createCompletionEvent(),
    createToolResult('delete_message', output),
  ];
  return JSON.stringify(createSessionFile(events), null, indent).replaceAll('"#"', digits);
}
const saveSessionWithInteger = (digits, fields) => saveFile(buildSessionText(digits, fields));

test.each(['text', 'json', 'markdown', 'github'])('a diff as %s shows both of two neighbouring ids', (format) => {
  const { status, stdout } = runCli(
    'diff',
    saveSessionWithInteger(ID),
    saveSessionWithInteger(NEIGHBOUR),
    '--format',
    format,
  );
  expect(status).toBe(1);
  expect(stdout).toContain(ID);
  expect(stdout).toContain(NEIGHBOUR);
});

test.each([
  ['an input', { output: 'done' }, 'tool-input'],
  ['a whole input', { input: '#', output: 'done' }, 'tool-input'],
  ['an output', { input: {} }, 'tool-output'],
])('a diff notices the last digit in %s', async (_, fields, kind) => {
  const { changes } = await diffFiles(saveSessionWithInteger(ID, fields), saveSessionWithInteger(NEIGHBOUR, fields));
  expect(changes.map((change) => change.kind)).toEqual([kind]);
});

test('a diff notices the last digit in JSON that a tool returned as text', () => {
  const [before, after] = [ID, NEIGHBOUR].map((id) =>
    saveSessionWithInteger(id, { input: {}, output: `{"id": ${id}}` }),
  );
  const { status, stdout } = runCli('diff', before, after);
  expect(status).toBe(1);
  expect(stdout).toContain(NEIGHBOUR);
});

test('an id equals itself in any layout, but not the same digits as a string', () => {
  expect(runCli('diff', saveSessionWithInteger(ID), saveSessionWithInteger(ID, { indent: 0 })).status).toBe(0);
  expect(runCli('diff', saveSessionWithInteger(ID), saveSessionWithInteger(`"${ID}"`)).status).toBe(1);
});

test.each(['timeline A --full', 'inspect A --request 1', 'export A --to otlp --content'])(
  '%s shows the recorded digits',
  (line) => {
    const { stdout } = runCli(...expandArguments(line, { A: saveSessionWithInteger(ID) }));
    expect(stdout).toContain(ID);
    expect(stdout).not.toContain(ROUNDED);
  },
);

test.each(['timeline A --json', 'inspect A --request 1 --json', 'redact A --secrets-only'])(
  '%s writes the id as a JSON number',
  (line) => {
    const { stdout } = runCli(...expandArguments(line, { A: saveSessionWithInteger(ID) }));
    expect(stdout).toMatch(new RegExp(`"id": ?${ID}\\b`));
    expect(stdout).not.toContain(ROUNDED);
  },
);

test('--grep finds the recorded digits, and no others', () => {
  const countMatches = (digits) =>
    runCli('timeline', saveSessionWithInteger(ID), '--grep', digits, '--json').json.steps.length;
  expect([ID, NEIGHBOUR, ROUNDED].map(countMatches)).toEqual([1, 0, 0]);
});

test('loadFile keeps the digits', async () => {
  const path = saveSessionWithInteger(ID);
  const { session } = await loadFile(path);
  expect(session).toEqual(deserializeSession(readFileSync(path, 'utf8')));
  expect(serializeSession(session)).toContain(`"id": ${ID}\n`);
});

test('serializeSession writes back every integer that deserializeSession read', () => {
  const integers = fc.oneof(
    fc.bigInt({ min: -(10n ** 30n), max: 10n ** 30n }),
    fc.bigInt({ min: 2n ** 53n - 3n, max: 2n ** 53n + 3n }),
    fc.bigInt({ min: 0n, max: 2n ** 64n }),
  );
  const sliceSession = (text) => text.slice(text.indexOf('"session"'));
  fc.assert(
    fc.property(integers, fc.constantFrom(0, 2), (integer, indent) => {
      const written = serializeSession(deserializeSession(buildSessionText(String(integer), { indent })));
      expect(sliceSession(written)).toBe(sliceSession(buildSessionText(String(integer))));
    }),
  );
});

test('safe integers and fractions stay plain numbers beside a long id', () => {
  const input = { id: '#', safe: Number.MAX_SAFE_INTEGER, score: 0.12345678901234568, text: ID };
  expect(deserializeSession(buildSessionText(ID, { input })).events[1].input).toMatchObject({
    ...input,
    id: expect.anything(),
  });
});
