import { readdirSync, readFileSync } from 'node:fs';
import * as sdk from '@ai-flight-recorder/sdk';
import { expect, test } from 'vitest';
import * as library from '../../dist/index.js';
import { BUG_FIXTURE, GOLDEN_FIXTURE, runCli, saveFile } from '../support/cli.js';
import { createPrompt, createSessionFile, readJson } from '../support/recordings.js';

function recordWithSdk() {
  const recorder = new sdk.FlightRecorder();
  recorder.startSession({ label: 'live' });
  recorder.record({ type: 'prompt', model: 'm', prompt: 'héllo', ownField: { kept: true } });
  recorder.record({ type: 'completion', response: 'hi', finishReason: 'stop', totalTokens: 3 });
  return { ...recorder.endSession(), ownField: 1 };
}

test('reads what the SDK writes, unknown fields kept', () => {
  const text = sdk.serializeSession(recordWithSdk());
  expect(library.deserializeSession(text)).toEqual(sdk.deserializeSession(text));
  expect(library.deserializeSession(text).events[1].ownField).toEqual({ kept: true });
});

test('the SDK reads what it writes', () => {
  const session = recordWithSdk();
  expect(sdk.deserializeSession(library.serializeSession(session))).toEqual(session);
});

test.each(readdirSync('fixtures/sdk'))('reads %s as JSON.parse does', (name) => {
  const text = readFileSync(`fixtures/sdk/${name}`, 'utf8');
  expect(library.deserializeSession(text)).toEqual(JSON.parse(text).session);
});

test('a session may carry records', async () => {
  const session = { ...readJson(BUG_FIXTURE).session, ...readJson('fixtures/recorder/healthy-snapshot.json') };
  expect(await library.loadFile(saveFile(library.serializeSession(session)))).toEqual({
    kind: 'session',
    session,
    problems: [],
  });
});

test('deserializeSession throws an error that carries the problems', () => {
  const deserializeInvalidSession = () =>
    library.deserializeSession(JSON.stringify(createSessionFile([createPrompt(7)])));
  expect(deserializeInvalidSession).toThrow(library.InvalidRecordingError);
  expect(deserializeInvalidSession).toThrow(
    expect.objectContaining({ problems: [expect.objectContaining({ code: 'wrong-type' })] }),
  );
});

test('a slip in a rule is refused', async () => {
  await expect(library.validateFile(BUG_FIXTURE, { rules: { 'wrong-type': 'warn' } })).rejects.toThrow(
    'off, warning or error',
  );
});

test('deserializeSession keeps half a surrogate pair that was not escaped', () => {
  const text = JSON.stringify(createSessionFile([createPrompt('@')])).replace('@', '\ud83d');
  expect(library.deserializeSession(text).events[0].prompt).toBe('\ud83d');
});

test("deriveRecords stops at a cycle in a tool's schema", () => {
  const inputSchema = { type: 'object', properties: {} };
  inputSchema.properties.self = inputSchema;
  const { session } = createSessionFile([
    { type: 'mcp-tools-listed', serverName: 's', tools: [{ name: 't', inputSchema }] },
    createPrompt(),
  ]);
  expect(library.deriveRecords(session).records[0].request.tools).toEqual([{ name: 't', parameterNodes: 3 }]);
});

test('serializeSession refuses a session that has not ended', () => {
  expect(() => library.serializeSession({ ...recordWithSdk(), status: 'recording' })).toThrow('has not ended');
});

test('loads JSON Lines as a snapshot', async () => {
  const { kind, snapshot } = await library.loadFile('fixtures/recorder/healthy.jsonl');
  const lines = readFileSync('fixtures/recorder/healthy.jsonl', 'utf8').trimEnd().split('\n');
  expect([kind, snapshot]).toEqual(['records', { records: lines.map((line) => JSON.parse(line)) }]);
});

test('gives what the commands give', async () => {
  expect(await library.summarizeFile(BUG_FIXTURE)).toEqual(runCli('inspect', BUG_FIXTURE, '--json').json);
  expect(await library.diffFiles(GOLDEN_FIXTURE, BUG_FIXTURE)).toEqual(
    runCli('diff', GOLDEN_FIXTURE, BUG_FIXTURE, '--json').json,
  );
  expect(library.deriveRecords(readJson(BUG_FIXTURE).session)).toEqual(
    runCli('export', BUG_FIXTURE, '--to', 'records').json,
  );
  expect(await library.validateFile(saveFile(''))).toMatchObject({ valid: false, problems: [{ code: 'empty-file' }] });
  await expect(library.validateFile('absent.flight')).rejects.toThrow(library.FlightError);
});

test('holds nothing of the command line', () => {
  expect(readFileSync('dist/index.js', 'utf8').match(/node_modules\/(commander|ora)\//g)).toBeNull();
});
