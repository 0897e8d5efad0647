import { execFileSync } from 'node:child_process';
import { mkdirSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { describe, expect, test } from 'vitest';
import { resolveDiffSettings } from '../../src/config/config.js';
import { checkFiles } from '../../src/library/index.js';
import { BUG_FIXTURE, GOLDEN_FIXTURE, runCli, saveDirectory, saveFile } from '../support/cli.js';
import {
  createCompletionEvent,
  createPrompt,
  createRecord,
  createSessionFile,
  createToolCall,
  createToolResult,
  createToolTurn,
} from '../support/recordings.js';

const buildRun = (...calls) =>
  createSessionFile(calls.flatMap((each, index) => createToolTurn(`user: ${index}`, each)));
const buildPaymentRun = (input) => buildRun(['pay', input]);
const LIMIT = { tool: 'pay', input: { properties: { cents: { maximum: 100 } } } };
const NEVER = { tool: 'pay', times: { max: 0 } };
const AFTER = { tool: 'pay', after: 'look' };
const buildMcpRun = (output) =>
  createSessionFile([
    createPrompt(),
    createToolCall('pay', {}, { type: 'mcp-tool-call', serverName: 'bank' }),
    createCompletionEvent(),
    createToolResult('pay', output, { type: 'mcp-tool-result', serverName: 'bank' }),
  ]);
const password = ['Zq7', 'vR2m', 'Xk9', 'Lw4t'].join('');

test.each([
  ['a limit that is met', LIMIT, buildPaymentRun({ cents: 100 }), []],
  ['a limit that is broken', LIMIT, buildPaymentRun({ cents: 101 }), ['input']],
  ['arguments as JSON text', LIMIT, buildPaymentRun('{"cents":101}'), ['input']],
  ['arguments cut short', LIMIT, buildPaymentRun('{"cents":101'), ['cannot-tell']],
  [
    'a long integer',
    LIMIT,
    JSON.stringify(buildPaymentRun({ cents: 7 })).replace(':7}', ':12345678901234567891}'),
    ['input'],
  ],
  ['redacted arguments', LIMIT, buildPaymentRun('[value 1]'), ['cannot-tell']],
  ['a mask that the rule reads', LIMIT, buildPaymentRun({ cents: '[masked:custom]' }), ['cannot-tell']],
  ['a mask that it does not read', LIMIT, buildPaymentRun({ cents: 1, key: '[masked:custom]' }), []],
  ['a forbidden call', NEVER, buildPaymentRun({}), ['times']],
  ['a missing call', { tool: 'look', times: { min: 1 } }, buildPaymentRun({}), ['times']],
  ['records', NEVER, [createRecord()], ['cannot-tell']],
  ['an unfinished run', NEVER, createSessionFile([createPrompt()], { status: 'recording' }), ['cannot-tell']],
  [
    'a result without its call',
    NEVER,
    createSessionFile([createPrompt(), createCompletionEvent(), createToolResult('x')]),
    ['cannot-tell'],
  ],
  ['the right order', AFTER, buildRun(['look'], ['pay']), []],
  ['the wrong order', AFTER, buildRun(['pay'], ['look']), ['after']],
  ['a call that did not wait', AFTER, createSessionFile(createToolTurn('user: hi', ['look'], ['pay'])), ['after']],
  [
    'no result',
    { tool: 'pay', succeeds: true },
    createSessionFile([createPrompt(), createToolCall('pay'), createCompletionEvent()]),
    ['cannot-tell'],
  ],
  ['an MCP failure', { tool: 'bank/pay', succeeds: true }, buildMcpRun({ isError: true }), ['succeeds']],
  ['a redacted MCP result', { tool: 'pay', succeeds: true }, buildMcpRun('[value 1]'), ['cannot-tell']],
  ["another server's tool", { tool: 'shop/pay', times: { max: 0 } }, buildMcpRun('ok'), []],
  ['an invalid file', NEVER, '{"version":', ['invalid-file']],
])('check: %s', async (_, buildRule, recording, listFailureCodes) => {
  const { passed, files } = await checkFiles(saveFile(recording), { config: saveFile({ expect: [buildRule] }) });
  expect(files[0].failures.map(({ code }) => code)).toEqual(listFailureCodes);
  expect(passed).toBe(listFailureCodes.length === 0);
});

describe('flight check', () => {
  const runCheck = (config, ...args) => runCli('check', ...args, '--config', saveFile(config));

  test.each(['text', 'json', 'github', 'sarif', 'junit'])('names the rule and the request in %s', (format) => {
    const { status, stdout } = runCheck(
      { expect: [LIMIT] },
      saveFile(buildRun(['look'], ['pay', { cents: 500 }])),
      '--format',
      format,
    );
    expect(status).toBe(1);
    expect(stdout).toMatch(/pay in request 2: cents must be (<|&lt;|&#60;)= 100, found 500 \(expect\W+0/);
  });

  test('judges a credential without showing it', () => {
    const buildRule = (pattern) => ({ expect: [{ tool: 'pay', input: { properties: { password: { pattern } } } }] });
    const file = saveFile(buildPaymentRun({ password }));
    expect(runCheck(buildRule('^Z'), file).status).toBe(0);
    expect(runCheck(buildRule('^A'), file)).toMatchObject({ status: 1, stdout: expect.not.stringContaining(password) });
  });

  test('adds the rules of a label, and fails a file that none covers', () => {
    const scenarios = { a: { expect: [NEVER] } };
    const files = ['a', 'b'].map((label) =>
      saveFile(createSessionFile(createToolTurn('user: hi', ['pay', { cents: 500 }]), { label })),
    );
    const listFailureCodes = (config) =>
      runCheck(config, ...files, '--json').json.files.map((each) => each.failures.map(({ code }) => code));
    expect(listFailureCodes({ scenarios })).toEqual([['times'], ['no-rule']]);
    expect(listFailureCodes({ scenarios, expect: [LIMIT] })).toEqual([['input', 'times'], ['input']]);
  });

  test('exits 2 without rules, or with a misspelt keyword', () => {
    expect(runCheck({}, GOLDEN_FIXTURE).status).toBe(2);
    expect(runCli('check', GOLDEN_FIXTURE, '--no-config').status).toBe(2);
    expect(runCheck({ expect: [{ tool: 'a', input: { maximun: 1 } }] }, GOLDEN_FIXTURE)).toMatchObject({
      status: 2,
      stderr: expect.stringMatching(/:5:16: .*did you mean "maximum"/),
    });
  });

  test('the built library loads Ajv', () => {
    const script = `const [file, config] = process.argv.slice(1);
      console.log((await (await import('dotflight')).checkFiles(file, { config })).files[0].failures[0].code)`;
    const args = [
      '--input-type=module',
      '-e',
      script,
      saveFile(buildPaymentRun({ cents: 500 })),
      saveFile({ expect: [LIMIT] }),
    ];
    expect(execFileSync(process.execPath, args, { encoding: 'utf8' })).toBe('input\n');
  });
});

describe('the config', () => {
  test.each([
    ['{\n "diff": {"failon": "any"}}', ':2:21: "failon" is not a setting here; did you mean "failOn"?'],
    ['{"failOn": "any"}', 'move it into "diff"'],
    ['\ufeff{"diff": {},}', ':1:12: expected another item'],
    ['{"rules": {"unknown-feld": "off"}}', 'did you mean "unknown-field"'],
    ['{"secrets": {"patterns": ["("]}}', ':1:27: cannot use the pattern'],
    ['{"scenarios": {"a/b": {"diff": {"budgets": ["x"]}}}}', ':1:45: "x" is not a budget'],
    ['{"expect": [{"tool": "a"}]}', ':1:13: this rule expects nothing'],
    ['{"expect": [{"tool": "a", "times": 1}]}', 'write { "min": 1, "max": 1 }'],
    ['{"expect": [],\n"expect": []}', ':2:1: "expect" is set twice'],
    ['[]', 'expected the config to be an object'],
  ])('%j exits 2', (text, message) => {
    expect(runCli('inspect', GOLDEN_FIXTURE, '--config', saveFile(text))).toMatchObject({
      status: 2,
      stderr: expect.stringContaining(message),
    });
  });

  test("is found above the working directory, but not beyond the repository's root", () => {
    const directory = saveDirectory({
      'flight.config.json': '\ufeff{"secrets": {"patterns": ["A-2\\\\d+"]}}',
      'sub/x': '',
    });
    const isOrderIdShown = (...args) =>
      runCli('timeline', resolve(BUG_FIXTURE), '--full', ...args, { cwd: join(directory, 'sub') }).stdout.includes(
        'A-20417',
      );
    expect([isOrderIdShown(), isOrderIdShown('--no-config')]).toEqual([false, true]);
    mkdirSync(join(directory, 'sub/.git'));
    expect(isOrderIdShown()).toBe(true);
  });

  test('gives way to the command line', () => {
    const args = [
      'validate',
      saveFile(createSessionFile([], { odd: 1 })),
      '--config',
      saveFile({ rules: { 'unknown-field': 'error' } }),
    ];
    expect([runCli(...args).status, runCli(...args, '--rule', 'unknown-field=off').status]).toEqual([1, 0]);
    const config = {
      diff: { failOn: 'any', ignore: ['a'] },
      scenarios: { s: { diff: { failOn: 'any', unordered: true } } },
    };
    const { failOn, ignore, scenarios } = resolveDiffSettings(config, { failOn: 'never', ignore: ['b'] });
    expect([failOn, ignore, scenarios]).toEqual(['never', ['a', 'b'], { s: { unordered: true } }]);
  });

  test('allows exact values in redact --check, and still masks them', () => {
    const config = ['--config', saveFile({ secrets: { allow: [password] } })];
    const file = saveFile(buildPaymentRun({ password, command: `login --password ${password}` }));
    expect(runCli('redact', '--check', file).status).toBe(1);
    expect(runCli('redact', '--check', file, ...config).status).toBe(0);
    expect(runCli('redact', '--check', saveFile(buildPaymentRun({ password: `${password}2` })), ...config).status).toBe(
      1,
    );
    expect(runCli('redact', '--secrets-only', file, ...config)).toMatchObject({
      status: 0,
      stdout: expect.not.stringContaining(password),
    });
  });
});
