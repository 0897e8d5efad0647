import { describe, expect, test } from 'vitest';
import { BUG_FIXTURE, normalizeWhitespace, runCli, saveFile } from '../support/cli.js';
import { createRecord, createSessionFile, readJson } from '../support/recordings.js';

const OMISSIONS = 'fixtures/recorder/all-omissions-snapshot.json';
const readSnapshot = () => readJson('fixtures/recorder/healthy-snapshot.json');

describe('compat', () => {
  const getVerdict = (document, ...args) => {
    const { status, json } = runCli('compat', saveFile(document), '--json', ...args);
    return { status, ...json.files[0] };
  };

  test('reports the versions that a file states', () => {
    expect(getVerdict(readSnapshot())).toMatchObject({
      status: 0,
      compatible: true,
      format: null,
      protocol: 1,
      recordSchemas: [1],
    });
    expect(getVerdict(readJson(BUG_FIXTURE))).toMatchObject({
      status: 0,
      format: '1',
      protocol: null,
      recordSchemas: [],
    });
  });

  test('checks the protocol, and the schema of every record', () => {
    const newer = readSnapshot();
    newer.records.at(-1).schemaVersion = 2;
    expect(getVerdict(newer)).toMatchObject({ status: 1, recordSchemas: [1, 2] });
    expect(getVerdict({ ...readSnapshot(), info: { ...readSnapshot().info, protocolVersion: 2 } })).toMatchObject({
      status: 1,
      protocol: 2,
    });
  });

  test('reports on a newer file of unknown shape', () => {
    expect(getVerdict({ version: '3', runs: [] })).toMatchObject({
      status: 1,
      format: '3',
      advice: [expect.stringContaining('upgrade')],
    });
  });

  test('names unknown event types', () => {
    expect(getVerdict(createSessionFile([{ type: 'guardrail' }]))).toMatchObject({
      status: 1,
      unknownEventTypes: ['guardrail'],
    });
  });

  test('--strict fails on records that state no protocol', () => {
    expect(getVerdict([createRecord()]).status).toBe(0);
    expect(getVerdict([createRecord()], '--strict')).toMatchObject({ status: 1, verdict: 'unchecked' });
  });

  test('with no path, says what this build reads', () => {
    expect(runCli('compat', '--json').json.supported).toMatchObject({ format: '1', protocol: 1, recordSchema: 1 });
  });
});

describe('omissions', () => {
  test('counts each dropped entry once', () => {
    const counters = { requestTools: 3, oversizedNames: 2, truncatedToolSchemas: 1, messageRoles: 4 };
    const path = saveFile([
      createRecord((each) => Object.assign(each.omissions, counters)),
      createRecord(undefined, { id: 'whole' }),
    ]);
    expect(runCli('omissions', path, '--json').json.files).toMatchObject([
      { source: 'recorded', totals: counters, omittedEntries: 7, truncatedRecords: 1 },
    ]);
    expect(runCli('omissions', path).stdout).not.toContain('whole');
    expect(runCli('omissions', path, '--all').stdout).toContain('whole');
  });

  test('--max-truncated gates', () => {
    expect(runCli('omissions', OMISSIONS, '--max-truncated', '7').status).toBe(0);
    expect(runCli('omissions', OMISSIONS, '--max-truncated', '6').status).toBe(1);
  });

  test('explains a difference from health', () => {
    const whole = readJson(OMISSIONS);
    const { stdout } = runCli('omissions', saveFile({ ...whole, records: whole.records.slice(0, 1) }));
    expect(normalizeWhitespace(stdout)).toMatch(/health.truncatedRecords is 7.*filter/);
  });

  test("says that a session's counters are derived", () => {
    const path = 'fixtures/sdk/mcp-150-tools-long-name.flight';
    expect(runCli('omissions', path).stdout).toMatch(/derived/i);
    expect(runCli('omissions', path, '--json').json.files).toMatchObject([
      { source: 'derived', totals: { oversizedNames: 1 } },
    ]);
  });

  test('names an invalid file, goes on, and exits 1', () => {
    const { status, json, stderr } = runCli('omissions', saveFile('{', 'cut.json'), OMISSIONS, '--json');
    expect([status, json.files.length]).toEqual([1, 1]);
    expect(stderr).toContain('cut.json');
  });
});

test('the omissions gate does not read as a pass when a path is missing', () => {
  const { status, stdout } = runCli('omissions', 'absent.json', '--max-truncated', '0');
  expect([status, stdout]).toEqual([2, expect.stringContaining('not checked in full')]);
});
