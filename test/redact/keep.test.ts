import { deserializeSession } from '@ai-flight-recorder/sdk';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { findHttpStatus } from '../../src/redact/http-status.js';
import { normalizeWhitespace, runCli, saveFile } from '../support/cli.js';
import { OPENAI_KEY } from '../support/credentials.js';
import {
  createCompletionEvent,
  createErrorEvent,
  createPrompt,
  createSessionFile,
  createToken,
  createToolCall,
  createToolResult,
  createToolTurn,
} from '../support/recordings.js';
import { buildTrace, DIALECTS } from '../support/traces.js';

const runRedact = (file, ...keep) => runCli('redact', file, ...keep.flatMap((each) => ['--keep', each]));
const saveRedactedCopy = (file, ...keep) => saveFile(runRedact(file, ...keep).stdout);
const listChanges = (a, b) => runCli('diff', a, b, '--json').json.changes.map(({ kind, path }) => [kind, path]);

describe('the HTTP status of an error', () => {
  it.each([
    ['429 Rate limit reached for gpt-4o', 429],
    ['529 {"type":"error","error":{"type":"overloaded_error"}}', 529],
    ['500 status code (no body)', 500],
    ["Error code: 401 - {'error': {}}", 401],
    ['[GoogleGenerativeAI Error]: Error fetching from x: [503 Service Unavailable] busy', 503],
    ['{"error":{"code":429,"message":"Quota","status":"RESOURCE_EXHAUSTED"}}', 429],
    ['Request failed with status code 503', 503],
    ['HTTP error! status: 404', 404],
    [{ status: 429 }, 429],
    [{ error: { response: { status: 502 } } }, 502],
    [{ isError: true, content: [{ type: 'text', text: 'HTTP 403' }] }, 403],
    ['Order 404 not found', undefined],
    ['500 USD is over the limit', undefined],
    ['404 Main Street is unknown', undefined],
    ['connect ECONNREFUSED 10.0.0.1:500', undefined],
    ['status code 4291', undefined],
    ['order status 404', undefined],
    [{ amount: 500, order: { status: 404 } }, undefined],
  ])('%j has %s', (value, status) => expect(findHttpStatus(value)).toBe(status));

  it('is all that is left of a failure, also after a second redaction', () => {
    const file = saveFile(
      createSessionFile([
        createPrompt(),
        createErrorEvent('429 Rate limit reached for PRIVATE'),
        createPrompt(),
        createToolCall('pay'),
        createCompletionEvent(),
        createToolResult('pay', { status: 503, body: 'PRIVATE' }, { success: false }),
      ]),
    );
    const { stdout } = runRedact(file);
    const copy = saveFile(stdout);
    expect(stdout).not.toContain('PRIVATE');
    expect(normalizeWhitespace(runCli('inspect', copy).stdout)).toMatch(/HTTP 429.*HTTP 503/);
    expect(runRedact(copy).stdout).toBe(stdout);
    expect(listChanges(file, copy)).toEqual([['content-missing', null]]);
  });
});

describe('redact --keep', () => {
  const buildRefundRun = (amount, note = 'PRIVATE') =>
    saveFile(
      createSessionFile([
        ...createToolTurn('user: PRIVATE', [
          'refund',
          JSON.stringify({ amount, PRIVATE_KEY_NAME: note }),
          { items: [{ sku: 'A', note }, { note }] },
        ]),
        createPrompt('user: PRIVATE\ntool: more'),
        createCompletionEvent(note),
      ]),
    );
  const paths = ['refund:amount', '*:items.*.sku'];

  it('keeps only the named values, and says so', () => {
    const { stdout, stderr, json } = runRedact(buildRefundRun(40), ...paths, 'refund:nothing');
    expect(stdout).not.toContain('PRIVATE');
    expect(json.session.events[1].input).toEqual({ amount: 40, redacted: '[value 2]' });
    expect(json.session.events[3].output).toEqual({ items: [{ sku: 'A', redacted: '[value 3]' }, '[value 3]'] });
    expect(normalizeWhitespace(stderr)).toContain('Also kept refund:amount (1 value) and *:items.*.sku (1 value)');
    expect(stderr).toContain('"refund:nothing" matched nothing');
    expect(runRedact(saveFile(stdout), ...paths).stdout).toBe(stdout);
  });

  it('lets diff compare the kept values and nothing else', () => {
    const [file, kept] = [buildRefundRun(40), saveRedactedCopy(buildRefundRun(40), ...paths)];
    const other = saveRedactedCopy(buildRefundRun(50, 'other'), ...paths);
    expect(listChanges(file, kept)).toEqual([['content-missing', null]]);
    expect(listChanges(kept, other)).toEqual([['tool-input', 'amount']]);
    expect(listChanges(file, other)).toEqual([
      ['content-missing', null],
      ['tool-input', 'amount'],
    ]);
  });

  it('lets check judge a kept argument, and no other', () => {
    const runCheck = (properties) => {
      const config = saveFile({ expect: [{ tool: 'refund', input: { properties } }] }, 'rules.json');
      const { status, stdout } = runCli('check', saveRedactedCopy(buildRefundRun(40), ...paths), '--config', config);
      return [status === 0, normalizeWhitespace(stdout)];
    };
    expect(runCheck({ amount: { maximum: 50 } })[0]).toBe(true);
    expect(runCheck({ amount: { maximum: 30 } })).toEqual([false, expect.stringContaining('found 40')]);
    expect(runCheck({ note: { const: 'x' } })).toEqual([false, expect.stringContaining('redacted')]);
  });

  it('masks credentials that are repeated, named by a neighbour or split across tokens', () => {
    const password = ['hunter', '7Qx', '91zz'].join('');
    const pin = ['Zk', '83hd', 'Lq02mm'].join('');
    const file = saveFile(
      createSessionFile([
        ...createToolTurn('go', [
          'login',
          { password },
          { said: `it is ${password}`, field: { name: 'api_key', value: pin } },
        ]),
        createPrompt(),
        createToken(OPENAI_KEY.slice(0, 12)),
        createToken(OPENAI_KEY.slice(12), 1),
        createCompletionEvent(OPENAI_KEY),
      ]),
    );
    const { stdout } = runRedact(file, 'login:said', 'login:field.value', 'responses');
    expect(stdout).toContain('it is [masked:');
    for (const secret of [password, pin, OPENAI_KEY.slice(12)]) expect(stdout).not.toContain(secret);
  });

  it('works on a trace', () => {
    const { stdout } = runRedact(
      saveFile(buildTrace(DIALECTS[0]), 'run.otlp.jsonl'),
      'reserve_book:shelf',
      'system-prompt',
    );
    expect(stdout).toContain('"shelf":4');
    expect(stdout).toContain('You help readers');
    expect(stdout).not.toMatch(/tides|B-17/);
    expect(runCli('validate', saveFile(stdout)).status).toBe(0);
    expect(deserializeSession(stdout).events.length).toBe(JSON.parse(stdout).session.events.length);
  });

  it.each([
    [['--keep', 'erors'], 'did you mean "errors"?'],
    [['--keep', 'errors', '--secrets-only'], 'cannot be combined with --keep'],
    [['--keep', 'errors', '--check'], 'cannot be combined with --keep'],
  ])('refuses %j', (options, message) => {
    const { status, stderr } = runCli('redact', buildRefundRun(1), ...options);
    expect([status, normalizeWhitespace(stderr)]).toEqual([2, expect.stringContaining(message)]);
  });

  it('leaves exactly the planted texts that are named', () => {
    const planted = {
      labels: ['Label'],
      'system-prompt': ['System'],
      prompts: ['Prompt'],
      responses: ['Token', 'Response'],
      errors: ['Message', 'Failure'],
      stacks: ['Stack'],
      metadata: ['Meta'],
      agents: ['Thought'],
      retrieval: ['Query'],
      'tool-inputs': ['A', 'B', 'Key', 'Other'],
      'tool-outputs': ['Result', 'Failure'],
      'one:a': ['A'],
      'one:*.b': ['B', 'Result'],
      'two:*': ['Other', 'Failure'],
    };
    const file = saveFile(
      createSessionFile(
        [
          createPrompt('plantPrompt', { systemPrompt: 'plantSystem', metadata: { note: 'plantMeta' } }),
          createToken('plantToken'),
          createToolCall('one', { a: 'plantA', deep: { b: 'plantB', plantKey: 1 } }),
          createToolCall('two', { a: 'plantOther' }),
          createCompletionEvent('plantResponse'),
          createToolResult('two', { a: 'plantFailure' }, { success: false }),
          createToolResult('one', [{ b: 'plantResult' }]),
          { type: 'agent-step', agentName: 'x', stepIndex: 0, thought: 'plantThought' },
          { type: 'retrieval-query', query: 'plantQuery' },
          createErrorEvent('plantMessage', { stack: 'plantStack' }),
        ],
        { label: 'plantLabel' },
      ),
    );
    fc.assert(
      fc.property(fc.subarray(Object.keys(planted)), (keep) => {
        const found = [...runRedact(file, ...keep).stdout.matchAll(/plant(\w+)/g)].map(([, name]) => name);
        expect(new Set(found)).toEqual(new Set(keep.flatMap((each) => planted[each])));
      }),
      { seed: 15, numRuns: 12 },
    );
  });
});
