// The gate's rules for ids, dates and masked values, after `accept`.
import { randomUUID } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { getTempPath, runCli, saveDirectory, saveFile } from '../../support/cli.js';
import { createSessionFile, createToolTurn, START } from '../../support/recordings.js';

const DAY_MS = 86_400_000;
const CURRENT_DAY = 9;
const formatDay = (day) => new Date(START + day * DAY_MS).toISOString().slice(0, 10);

function createRun({ input = {}, prompt = 'user: go', systemPrompt }, day, index = 0) {
  const events = createToolTurn(prompt, ['send', input]);
  events[0].systemPrompt = systemPrompt;
  return createSessionFile(events, {
    id: randomUUID(),
    label: 'a',
    startedAt: START + day * DAY_MS + 36e6 + index * 97_131,
  });
}

/** Accepts a baseline for each of `days`. `build` gets the run's day, and whether it is the current run. */
function runGate(days, build) {
  const golden = getTempPath(randomUUID());
  const runs = days.map((day, index) => [`${index}.flight`, createRun(build(day, false), day, index)]);
  expect(runCli('accept', saveDirectory(Object.fromEntries(runs)), golden).status).toBe(0);
  const current = saveFile(createRun(build(CURRENT_DAY, true), CURRENT_DAY, 7));
  const { status, stdout } = runCli('diff', golden, current, '--fail-on', 'breaking');
  const outlines = readdirSync(golden).filter((name) => name.endsWith('.outline.txt'));
  return { status, stdout, golden, outlines: outlines.map((name) => readFileSync(join(golden, name), 'utf8')) };
}

describe('an id that first occurs in an argument', () => {
  test.each(['projectId', 'pull_request_id'])('is enforced under the name %s with one baseline', (name) => {
    const { status, outlines } = runGate([0], () => ({ input: { [name]: randomUUID() } }));
    expect(status).toBe(1);
    expect(outlines[0]).not.toContain('<generated>');
  });

  test.each([
    ['the baselines differ in it', [0, 0], (id) => ({ draft: id })],
    ['its key says so', [0], (id) => ({ headers: { 'X-Request-Id': id } })],
    ['a name before it says so', [0], (id) => ({ url: `/x?nonce=${id}` })],
  ])('is generated if %s', (_, days, buildInput) => {
    const { status, outlines } = runGate(days, () => ({ input: buildInput(randomUUID()) }));
    expect(status).toBe(0);
    expect(outlines[0]).toContain('<generated>');
  });
});

describe.each([[[0]], [[0, 0, 0]], [[0, 1, 3]]])('with baselines on days %j', (days) => {
  test.each([
    ['relative', (day) => formatDay(day - 7)],
    ['fixed', () => formatDay(CURRENT_DAY)],
    ['compact', (day) => Number(formatDay(day).replaceAll('-', ''))],
    ['scheduled', (day) => `${formatDay(day + 1)}T14:00:00Z`],
  ])('a %s date passes, in one scenario', (_, getDate) => {
    const { status, outlines } = runGate(days, (day) => ({
      systemPrompt: `Today is ${new Date(START + day * DAY_MS).toUTCString().slice(0, 16)}.`,
      prompt: `user: report on ${getDate(day)}`,
      input: { date: getDate(day), to: formatDay(day) },
    }));
    expect([status, outlines.length]).toEqual([0, 1]);
  });

  test('another offset fails', () => {
    expect(runGate(days, (day, isCurrent) => ({ input: { from: formatDay(day - (isCurrent ? 2 : 1)) } })).status).toBe(
      1,
    );
  });
});

test('a date that baselines of different days share may not move with the run', () => {
  expect(runGate([0, 1], (day, isCurrent) => ({ input: { date: formatDay(isCurrent ? day + 20 : 20) } })).status).toBe(
    1,
  );
});

test('openings with different fixed dates are different scenarios', () => {
  let bookingDay = 20;
  expect(runGate([0, 0], () => ({ prompt: `user: book ${formatDay(bookingDay++)}` })).outlines).toHaveLength(2);
});

describe('a masked key', () => {
  const buildKey = (prefix, character = 'H') =>
    `${prefix.replaceAll('.', '_')}_4eC39${character.repeat(3)}qLyjWDarjtT1zdp7`;
  const runWithKeys = (days, keys) => runGate(days, (_, isCurrent) => ({ input: { apiKey: keys[Number(isCurrent)] } }));

  test.each([
    [[0], 'sk'],
    [[0, 0, 0], 'sk'],
    [[0], 'acme'],
  ])('may be rotated, but may not change its environment (%j, %s)', (days, vendor) => {
    const testKey = buildKey(`${vendor}.test`);
    const rotated = runWithKeys(days, [testKey, buildKey(`${vendor}.test`, 'K')]);
    expect(rotated.status).toBe(0);
    expect(rotated.stdout).toContain('compared only by their kind and public prefix');
    expect(runCli('redact', '--check', rotated.golden).status).toBe(0);
    const live = runWithKeys(days, [testKey, buildKey(`${vendor}.live`)]);
    expect(live.status).toBe(1);
    expect(live.stdout).not.toContain('4eC39');
  });

  test('keeps its vendor prefix in a header', () => {
    const headers = ['sk.test', 'rk.test'].map((prefix) => `curl -H "Authorization: Bearer ${buildKey(prefix)}"`);
    const { status, outlines } = runGate([0], (_, isCurrent) => ({ input: { command: headers[Number(isCurrent)] } }));
    expect(status).toBe(1);
    expect(outlines[0]).toContain('--sk_test_]');
  });

  test('that was stored without its prefix passes, with a note', () => {
    const { status, stdout } = runWithKeys([0, 0], ['[masked:stripe-key]', buildKey('sk.live')]);
    expect(status).toBe(0);
    expect(stdout).toContain('No public prefix was stored for stripe-key');
  });
});
