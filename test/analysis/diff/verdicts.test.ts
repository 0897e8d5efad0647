import { describe, expect, test } from 'vitest';
import { diffFiles } from '../../../src/library/index.js';
import { runCli, saveDirectory, saveFile } from '../../support/cli.js';
import {
  createCompletionEvent,
  createPrompt,
  createSessionFile,
  createToolCall,
  createToolResult,
  createToolTurn,
  START,
} from '../../support/recordings.js';

const DAY = 86_400_000;
const createUuid = (seed) => `${String(seed).repeat(2)}3f8a1c-7b54-4d09-9b6e-0c1d2e3f4a5${seed}`;
const listKinds = (changes) => changes.map(({ kind }) => kind);

/** `make` gets the side, 0 or 1, and its start. The second run is a day later. */
async function computeChanges(make, options) {
  const files = [START + 9e6, START + 9e6 + DAY + 1234].map((startedAt, side) =>
    saveFile(createSessionFile(make(side, startedAt), { startedAt })),
  );
  return (await diffFiles(...files, options)).changes;
}
const diffInputs = (input) => computeChanges((side, now) => createToolTurn('user: go', ['send', input(side, now)]));
const diffOutputs = (createOutput, options) =>
  computeChanges((side, now) => createToolTurn('user: go', ['get', {}, createOutput(side, now)]), options);

describe('generated values', () => {
  test.each([
    ['an ISO time', (_, now) => ({ at: new Date(now + 15).toISOString() })],
    ['epoch seconds', (_, now) => ({ at: Math.floor(now / 1000) })],
    ['an hour ago', (_, now) => ({ since: new Date(now + 7 - 3_600_000).toISOString() })],
    ["today's date in a text", (_, now) => ({ title: `Report of ${new Date(now).toISOString().slice(0, 10)}` })],
    ['a booking that moves with the run', (side) => ({ at: `2026-11-0${side + 1}T14:00:00Z` })],
    ['an id that is all digits by chance', (side) => ({ id: ['req_8f3a61c2', 'req_82316172'][side] })],
  ])('%s is one', async (_, input) => {
    expect(await diffInputs(input)).toMatchObject([{ kind: 'generated-value', severity: 'changed' }]);
  });

  test.each([
    ['another UUID in a URL', (side) => ({ url: `https://a.test/${createUuid(side)}/x` })],
    ['an order number', (side) => ({ order: `order_2048123${side}` })],
    ['an IBAN', (side) => ({ to: `DE8937040044053201300${side}` })],
    ['an id of another sort', (side) => ({ id: ['cus_8f3a61c2', 'acct_9e1b72d4'][side] })],
    ['a number beside a time', (side, now) => ({ note: `${4 + side} at ${new Date(now).toISOString()}` })],
  ])('%s is not', async (_, input) => {
    expect(await diffInputs(input)).toMatchObject([{ kind: 'tool-input', severity: 'breaking' }]);
  });

  test.each([createUuid, (n) => 1040 + n])(
    'a copied id is one only if it comes from the same place (%#)',
    async (id) => {
      const listBreakingChanges = async (row) => {
        const createRun = (side) => [
          ...createToolTurn('user: go', ['list', {}, { rows: [{ id: id(2 * side) }, { id: id(2 * side + 1) }] }]),
          ...createToolTurn('user: go\ntool: done', ['pay', { orderId: id(2 * side + side * row) }]),
        ];
        return listKinds((await computeChanges(createRun)).filter(({ severity }) => severity === 'breaking'));
      };
      expect([await listBreakingChanges(0), await listBreakingChanges(1)]).toEqual([[], ['tool-input']]);
    },
  );

  test('an id that all baselines share is not one', () => {
    const createRun = (tenant, k) =>
      createSessionFile(createToolTurn('user: go', ['send', { tenant, key: createUuid(k) }]), { label: 'a' });
    const golden = saveDirectory({ '1.flight': createRun(createUuid(7), 1), '2.flight': createRun(createUuid(7), 2) });
    const getExitStatus = (tenant) =>
      runCli('diff', golden, saveFile(createRun(tenant, 3)), '--fail-on', 'breaking').status;
    expect([getExitStatus(createUuid(7)), getExitStatus(createUuid(8))]).toEqual([0, 1]);
  });
});

describe('payloads', () => {
  test('JSON in a text is compared, and ignored, by path', async () => {
    const createOutput = (side) => ({
      content: [{ text: JSON.stringify(side ? { etag: 'b', n: 1 } : { n: 1, etag: 'a' }) }],
    });
    expect(await diffOutputs(createOutput)).toMatchObject([{ path: 'content.0.text.etag' }]);
    expect(await diffOutputs(createOutput, { ignore: ['*:*etag'] })).toEqual([]);
  });

  test('one inserted row is one change, even if every row has a new time', async () => {
    const createOutput = (side, now) =>
      [...(side ? [9] : []), 1, 2, 3].map((id) => ({ id, seen: new Date(now).toISOString() }));
    expect(await diffOutputs(createOutput, { ignore: ['generated-value'] })).toMatchObject([
      { path: '0', absent: 'before' },
    ]);
  });

  test('an embedding is one change', async () => {
    expect(
      await diffOutputs((side) => ({ v: Array.from({ length: 256 }, (_, k) => Math.sin(k + side)) })),
    ).toMatchObject([{ path: 'v' }]);
  });

  test("a schema's required is a set", async () => {
    const createListing = (side) => [
      {
        type: 'mcp-tools-listed',
        serverName: 's',
        tools: [{ name: 't', inputSchema: { required: side ? ['a', 'b'] : ['b', 'a'] } }],
      },
    ];
    expect(await computeChanges(createListing)).toEqual([]);
  });
});

describe('echoes', () => {
  const diffQuotedPrompts = (createQuote) =>
    computeChanges((side) => {
      const createOutput = {
        city: 'Zürich',
        open: side === 1,
        seats: 40.5,
        note: 'window seats are at the back of the coach',
      };
      return [
        ...createToolTurn('user: go', ['get', {}, createOutput]),
        createPrompt(`user: go\n${createQuote(side)}`),
        createCompletionEvent(),
      ];
    });

  test.each([
    ['json.dumps', (side) => `tool: {"city": "Z\\u00fcrich", "open": ${side === 1}, "seats": 40.5}`],
    ['repr in another order', (side) => `tool: {'seats': 40.50, 'open': ${side ? 'True' : 'False'}, 'city': 'Zürich'}`],
    [
      'a cut',
      (side) => `tool: {"city":"Zürich","open":${side === 1},"seats":40.5,"note":"window se… [truncated 31 chars]`,
    ],
    ['a wrapper', (side) => `user: Observation: {"city":"Zürich","open":${side === 1},"seats":40.5}. Go on.`],
  ])('%s is excused', async (_, createQuote) => {
    expect(listKinds(await diffQuotedPrompts(createQuote))).toEqual(['tool-output']);
  });

  test('an edit beside a quote is not', async () => {
    const createQuote = (side) =>
      `user: {"city":"Zürich","open":${side === 1},"seats":40.5} Book ${side ? 'ten' : 'two'}.`;
    expect(listKinds(await diffQuotedPrompts(createQuote))).toEqual(['tool-output', 'prompt']);
  });

  test("a user's own word is not", async () => {
    const createRun = (side) => {
      const word = side ? 'no' : 'yes';
      return [
        createPrompt('user: a'),
        createCompletionEvent(word),
        createPrompt(`user: a\nassistant: ${word}\nuser: ${word}`),
        createCompletionEvent(),
      ];
    };
    expect(await computeChanges(createRun)).toMatchObject([
      { kind: 'response' },
      { kind: 'prompt', before: 'user: yes', after: 'user: no' },
    ]);
  });

  test('a race is excused, and hides nothing else', async () => {
    const createRun = (swap) => (side) => {
      const order = side ? ['y', 'x'] : ['x', 'y'];
      const accounts = side && swap ? ['pay', '22', 'charge', '11'] : ['pay', '11', 'charge', '22'];
      const history = ['user: a', ...order.map((name) => `tool: ${name}`), 'user: now', ...accounts];
      return [
        createPrompt('user: a'),
        createToolCall('x'),
        createToolCall('y'),
        createCompletionEvent(''),
        ...order.map((name) => createToolResult(name, name)),
        createPrompt(history.join('\n')),
        createCompletionEvent(),
      ];
    };
    expect([
      listKinds(await computeChanges(createRun(false))),
      listKinds(await computeChanges(createRun(true))),
    ]).toEqual([[], ['prompt']]);
  });
});

test('a call that is tried again until it succeeds is a retry', async () => {
  const createAttempt = (id, success) => [
    createToolCall('pay', { n: 1 }, { toolCallId: id }),
    createToolResult(id, success ? 'ok' : 'busy', { success }),
  ];
  expect(
    await computeChanges((side) => [...(side ? createAttempt('a', false) : []), ...createAttempt('b', true)]),
  ).toMatchObject([{ kind: 'retry', subject: 'pay' }]);
});

test('a call that another agent makes is one breaking change', async () => {
  const createAgentRun = (agentName, calls) => [
    { type: 'agent-run-started', agentName },
    ...(calls ? [createToolCall('drop'), createToolResult('drop')] : []),
    { type: 'agent-run-ended', agentName, outcome: 'success' },
  ];
  expect(
    await computeChanges((side) => [...createAgentRun('reader', side), ...createAgentRun('admin', !side)]),
  ).toMatchObject([{ severity: 'breaking', kind: 'agent', subject: 'drop', before: 'admin', after: 'reader' }]);
});

test('several runs give a rate, and a scenario that vanishes fails', () => {
  const createRun = (opening, ...tools) =>
    createSessionFile(
      tools.flatMap((name) => createToolTurn(`user: ${opening}`, [name])),
      { label: 'shop' },
    );
  const golden = saveDirectory({
    'a.flight': createRun('pay', 'check', 'pay'),
    'b.flight': createRun('pay', 'check', 'pay'),
    'c.flight': createRun('undo', 'undo'),
  });
  const current = saveDirectory({
    '1.flight': createRun('pay', 'pay'),
    '2.flight': createRun('pay', 'check', 'pay'),
    '3.flight': createRun('pay', 'pay'),
  });
  const { changes, metrics } = runCli('diff', golden, current, '--json').json;
  const removed = { kind: 'tool-removed', rate: { before: [2, 2], after: [1, 3] } };
  expect(changes.filter(({ severity }) => severity === 'breaking')).toMatchObject([
    { kind: 'file-removed' },
    removed,
    removed,
  ]);
  expect(metrics.before).toMatchObject({ recordings: 2, totals: { requests: 4 } });
});

test('redaction keeps a failure that only the output showed', () => {
  const redacted = runCli(
    'redact',
    saveFile(createSessionFile([createToolCall('a'), createToolResult('a', { isError: true })])),
  ).stdout;
  expect(runCli('inspect', saveFile(redacted), '--json').json.totals.failedToolCalls).toBe(1);
});
