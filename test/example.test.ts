import { spawnSync } from 'node:child_process';
import { cpSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { BLOCK } from '../scripts/doc-examples.js';
import { BIN, ENV, getTempPath, normalizeWhitespace, runCli } from './support/cli.js';

const EXAMPLE = 'examples/agent';
const UUID = /[\da-f]{8}-[\da-f-]{27}/g;
const readText = (...path) => readFileSync(join(...path), 'utf8');
const page = readText('docs/record.md');
const listBlocks = (text, language) =>
  [...text.matchAll(BLOCK)].filter((match) => match[1] === language).map((match) => match[3]);
const [, RECORD, REPLAY, GATE] = listBlocks(page.slice(page.indexOf('## Try the example')), 'sh');
const [REPLAY_OUTPUT, GATE_OUTPUT] = listBlocks(page, 'text');
const { dependencies } = JSON.parse(readText(EXAMPLE, 'package.json'));

/** Symlinks to this project's packages replace `npm install`, which needs a registry. */
function copyExample(name) {
  const directory = getTempPath(name);
  cpSync(EXAMPLE, directory, { recursive: true });
  const links = [
    ...Object.keys(dependencies).map((each) => [each, resolve('node_modules', each)]),
    ['.bin/flight', BIN],
  ];
  for (const [each, target] of links) {
    const path = join(directory, 'node_modules', each);
    mkdirSync(dirname(path), { recursive: true });
    symlinkSync(target, path);
  }
  const PATH = `${join(directory, 'node_modules/.bin')}:${ENV.PATH}`;
  const options = {
    cwd: directory,
    encoding: 'utf8',
    env: { ...ENV, PATH, NO_COLOR: '1', npm_config_offline: 'true' },
  };
  // Every command runs under the mock, so no base URL has its default value.
  const runShell = (commands) => spawnSync('node', ['mock.js', 'sh', '-ec', `exec 2>&1\n${commands}`], options);
  return { directory, runShell };
}

function expectSuccess({ runShell }, commands) {
  const { status, stdout } = runShell(commands);
  expect(status, stdout).toBe(0);
  return stdout;
}

const recorded = copyExample('recorded');
let replayOutput = '';
beforeAll(() => {
  expectSuccess(recorded, RECORD);
  replayOutput = expectSuccess(recorded, REPLAY);
}, 120_000);

test('the example asks for the versions that it is tested with', () => {
  expect(JSON.parse(readText('package.json')).devDependencies).toMatchObject(dependencies);
});

test("the recording has the mock's figures", () => {
  const { totals } = runCli('inspect', join(recorded.directory, 'current/refund.flight'), '--json').json;
  expect(totals).toMatchObject({ requests: 3, toolCalls: 4, inputTokens: 750, outputTokens: 60 });
});

test("a replayed answer has the new run's refund ids", () => {
  const refundIds = replayOutput.match(/Refunded as .*/)[0].match(UUID);
  expect(refundIds).toHaveLength(2);
  for (const id of refundIds) expect(readText(recorded.directory, 'golden/refund.flight')).not.toContain(id);
});

test('a new recording passes the gate', () => {
  expect(expectSuccess(recorded, GATE)).toMatch(/none breaking|No changes/);
});

test("the README's first commands work on the example", () => {
  const commands = listBlocks(readText('README.md'), 'sh').find((text) => text.startsWith('flight record'));
  expect(expectSuccess(copyExample('readme'), commands).match(/^Refunded as/gm)).toHaveLength(2);
});

test.each([
  ['replay', 'npm test', REPLAY_OUTPUT],
  ['gate', GATE, GATE_OUTPUT],
])("the page's bug fails the %s with the lines that the page shows", (name, commands, expectedOutput) => {
  const { directory, runShell } = copyExample(name);
  cpSync(join(recorded.directory, 'golden'), join(directory, 'golden'), { recursive: true });
  const [, from, to] = page.match(/changing\s`(.+?)` to\s`(.+?)`/);
  writeFileSync(join(directory, 'agent.js'), readText(directory, 'agent.js').replace(from, to));
  const { status, stdout } = runShell(commands);
  expect(status).toBe(1);
  for (const line of expectedOutput.trim().split('\n'))
    expect(normalizeWhitespace(stdout)).toContain(normalizeWhitespace(line));
});
