import { describe, expect, test } from 'vitest';
import { diffFiles } from '../../../src/library/index.js';
import {
  BUG_FIXTURE,
  GOLDEN_FIXTURE,
  normalizeWhitespace,
  runCli,
  saveDirectory,
  saveFile,
} from '../../support/cli.js';
import {
  createCompletionEvent,
  createErrorEvent,
  createPrompt,
  createRecord,
  createSessionFile,
  createToolTurn,
  readJson,
} from '../../support/recordings.js';

const savePair = (before, after) => [before, after].map((events) => saveFile(createSessionFile(events)));
const computeChanges = async (before, after, options) => (await diffFiles(...savePair(before, after), options)).changes;
const createTurn = (text, response, more) => [createPrompt(text), createCompletionEvent(response, more)];

describe('sessions', () => {
  test('a payload is compared by path', async () => {
    const createRefundTurn = (amount) => createToolTurn('a', ['refund', { refund: { amount }, currency: 'EUR' }]);
    expect(await computeChanges(createRefundTurn(42.5), createRefundTurn(425))).toMatchObject([
      { severity: 'breaking', kind: 'tool-input', subject: 'refund', path: 'refund.amount', before: 42.5, after: 425 },
    ]);
  });

  test('a change is reported where it begins, not in every prompt that repeats it', async () => {
    const createRun = (seats) => {
      const history = ['user: book', 'assistant: ', `tool: ${JSON.stringify({ seats })}`];
      return [
        ...createToolTurn(history[0], ['search', {}, { seats }]),
        ...createTurn(history.join('\n'), 'Booked.'),
        ...createTurn([...history, 'assistant: Booked.', 'user: thanks'].join('\n'), 'Bye.'),
      ];
    };
    expect(await computeChanges(createRun(4), createRun(2))).toMatchObject([{ kind: 'tool-output', path: 'seats' }]);
  });

  test.each([
    [{ tookMs: 5 }, { tookMs: 0 }, 'Refund 42', 'Refund 4200'],
    [{ balance: 3 }, { balance: 7 }, 'Ship to 33 Main St', 'Ship to 77 Main St'],
    [{ cached: true }, { cached: false }, 'dryRun=true', 'dryRun=false'],
  ])('a short changed value hides no change to a later prompt (%#)', async (was, is, asked, asks) => {
    const createRun = (output, text) => [
      ...createToolTurn('a', ['lookup', {}, output]),
      ...createTurn(`user: ${text}`, 'ok'),
    ];
    expect(await computeChanges(createRun(was, asked), createRun(is, asks))).toMatchObject([
      { kind: 'tool-output' },
      { kind: 'prompt' },
    ]);
  });

  test('a changed prompt comes before the response that it changed', async () => {
    expect(await computeChanges(createTurn('a', 'b'), createTurn('c', 'd'))).toMatchObject([
      { kind: 'prompt' },
      { kind: 'response' },
    ]);
  });

  test('one edit to a system prompt is one entry, whatever surrounds it', async () => {
    const createRun = (word) =>
      [1, 2].flatMap((turn) => [
        createPrompt('a', { model: `m${turn}`, systemPrompt: `Be ${word}. Turn ${turn}.` }),
        createCompletionEvent(),
      ]);
    expect(await computeChanges(createRun('kind'), createRun('brief'))).toMatchObject([
      { kind: 'system-prompt', count: 2 },
    ]);
  });

  test('unordered calls leave no trace in the prompts that repeat their results', async () => {
    const createRun = (...names) =>
      names.flatMap((name, index) =>
        createToolTurn(['user: go', ...names.slice(0, index).map((each) => `tool: ${each} done`)].join('\n'), [
          name,
          {},
          `${name} done`,
        ]),
      );
    expect(
      await computeChanges(createRun('find', 'cancel', 'pay'), createRun('pay', 'find', 'cancel'), { unordered: true }),
    ).toEqual([]);
  });

  test('--requests pairs a failed attempt with its retry', async () => {
    const { changes } = await diffFiles(BUG_FIXTURE, BUG_FIXTURE, { requests: ['2', '3'] });
    expect(changes).toMatchObject([{ kind: 'outcome', before: 'threw', after: 'finished' }, { kind: 'tool-added' }]);
  });

  test('a change on many requests is one entry with a count', async () => {
    const createRun = (model) =>
      ['a', 'b', 'c'].flatMap((text) => [createPrompt(text, { model }), createCompletionEvent(text)]);
    expect(await computeChanges(createRun('small'), createRun('large'))).toMatchObject([{ kind: 'model', count: 3 }]);
  });

  test('calls in another order are breaking, unless unordered', async () => {
    const createRun = (...names) => names.flatMap((name, index) => createToolTurn(`step ${index}`, [name, { name }]));
    expect(await computeChanges(createRun('hold', 'pay'), createRun('pay', 'hold'))).toMatchObject([
      { kind: 'tool-order' },
    ]);
    expect(await computeChanges(createRun('hold', 'pay'), createRun('pay', 'hold'), { unordered: true })).toEqual([]);
  });

  test('a retry that succeeded is one change, and not breaking', async () => {
    const changes = await computeChanges(createTurn('a', 'b'), [
      createPrompt('a'),
      createErrorEvent('429'),
      ...createTurn('a', 'b'),
    ]);
    expect(changes).toMatchObject([{ kind: 'retry', severity: 'changed', before: 0, after: 1 }]);
  });

  test('text is compared by word, with a little context', () => {
    const createRun = (word) =>
      createTurn('a', `${'Many words come first. '.repeat(20)}The plan is ${word} now. ${'More follow. '.repeat(20)}`);
    const { stdout } = runCli('diff', ...savePair(createRun('active'), createRun('cancelled')));
    expect(stdout).toMatch(/- ….{0,30}is \[-active-] now.{0,30}…\n/);
    expect(stdout).toContain('{+cancelled+}');
  });

  test('says so when a bound on the work coarsens the alignment', async () => {
    const createRun = (word) =>
      Array.from({ length: 2100 }, (_, index) => createTurn(word + index, word + index)).flat();
    expect((await diffFiles(...savePair(createRun('a'), createRun('b')))).notes).toEqual([
      expect.stringContaining('piece by piece'),
    ]);
  });
});

describe('records', () => {
  const diffRecords = (edit, first) =>
    diffFiles(saveFile([createRecord(first)]), saveFile([createRecord(edit, { id: 'new', sessionId: 'new' })]));

  test.each([
    [(each) => (each.request.stopCount = 2), { kind: 'settings', path: 'stopCount' }],
    [(each) => (each.request.provider = 'other'), { kind: 'model', path: 'provider' }],
    [(each) => each.request.tools.pop(), { kind: 'tool-withdrawn', subject: 'run_tests' }],
    [(each) => each.promptAssembly.sections[0].characters++, { kind: 'structure', before: 48, after: 49 }],
    [(each) => (each.outcome.finish.kind = 'max-tokens'), { kind: 'outcome', after: 'max-tokens' }],
    [(each) => (each.omissions.promptTools = 1), { kind: 'structure', path: 'omissions.promptTools' }],
  ])('are paired by turn, step and attempt (%#)', async (edit, change) => {
    expect((await diffRecords(edit)).changes).toMatchObject([change]);
  });

  test('a new kind of error is breaking', async () => {
    const createFailureEdit = (kind) => (each) => (each.outcome = { kind: 'threw', totalMs: 1, error: { kind } });
    expect((await diffRecords(createFailureEdit('timeout-error'), createFailureEdit('error'))).changes).toMatchObject([
      { severity: 'breaking', after: 'timeout-error' },
    ]);
  });

  test('a new request that failed is breaking', async () => {
    const failed = createRecord(undefined, {
      id: 'new',
      outcome: { kind: 'threw', totalMs: 1, error: { kind: 'timeout-error' } },
    });
    const { changes } = await diffFiles(saveFile([createRecord()]), saveFile([createRecord(), failed]));
    expect(changes).toMatchObject([{ kind: 'request-added' }, { kind: 'error-added', after: 'timeout-error' }]);
  });

  test('a missing promptAssembly is no removal', async () => {
    expect((await diffRecords((each) => delete each.promptAssembly)).changes).toEqual([]);
  });

  test('omissions keep it from claiming that they are the same', () => {
    const path = saveFile([createRecord((each) => (each.omissions.requestTools = 4))]);
    expect(runCli('diff', path, path).stdout).toContain('No changes in what could be compared');
  });

  test('a session and its own records agree, and the report says what it compared', () => {
    const { status: getExitStatus, stdout } = runCli(
      'diff',
      BUG_FIXTURE,
      saveFile(runCli('export', BUG_FIXTURE, '--to', 'records').stdout),
    );
    expect(getExitStatus).toBe(0);
    expect(normalizeWhitespace(stdout)).toContain('on what both have');
  });

  test('--requests compares two requests of one file', () => {
    const { json } = runCli('diff', 'fixtures/recorder/all-outcomes-snapshot.json', '--requests', '1,2', '--json');
    expect(json.changes).toContainEqual(
      expect.objectContaining({ kind: 'outcome', before: 'stop', after: 'max-tokens' }),
    );
  });
});

describe('the gate', () => {
  const getExitStatus = (...args) => runCli('diff', ...args).status;

  test('--fail-on', () => {
    const reworded = savePair(createTurn('a', 'yes'), createTurn('a', 'sure'));
    expect([getExitStatus(...reworded), getExitStatus(...reworded, '--fail-on', 'breaking')]).toEqual([1, 0]);
    expect([
      getExitStatus(GOLDEN_FIXTURE, BUG_FIXTURE, '--fail-on', 'breaking'),
      getExitStatus(GOLDEN_FIXTURE, BUG_FIXTURE, '--fail-on', 'never'),
    ]).toEqual([1, 0]);
  });

  test('--ignore takes a kind or a path, and counts what it ignored', () => {
    const files = savePair(
      createToolTurn('a', ['send', { meta: { id: 1 } }]),
      createToolTurn('a', ['send', { meta: { id: 2 } }]),
    );
    for (const rule of ['tool-input', 'send:meta.id', '*:meta', 's*:*.id'])
      expect(runCli('diff', ...files, '--ignore', rule, '--json').json).toMatchObject({ changed: false, ignored: 1 });
    expect([getExitStatus(...files, '--ignore', 'send:id'), getExitStatus(...files, '--ignore', 'inputs')]).toEqual([
      1, 2,
    ]);
  });

  test('a ceiling holds for a new recording in a directory too', () => {
    const createRun = (estimatedCost) => createSessionFile(createTurn('a', 'b', { estimatedCost }));
    const directories = [
      saveDirectory({ 'a.flight': createRun(0.1) }),
      saveDirectory({ 'a.flight': createRun(0.1), 'new.flight': createRun(50) }),
    ];
    expect(
      [1, 60].map((limit) => getExitStatus(...directories, '--fail-on', 'breaking', '--budget', `cost=${limit}`)),
    ).toEqual([1, 0]);
  });

  test.each(['text', 'json', 'markdown', 'github'])('a comparison that failed is not "no changes" in %s', (format) => {
    const {
      status: getExitStatus,
      stdout,
      stderr,
    } = runCli('diff', BUG_FIXTURE, saveFile('{"version":'), '--format', format, '--fail-on', 'never');
    expect(getExitStatus).toBe(2);
    expect(stdout).not.toMatch(/no changes|"changed": false/i);
    expect(format === 'text' ? stderr : stdout).toContain('truncated-file');
  });
});

test('directories pair by path, else by the closest with the label', () => {
  const createRun = (label, response) => createSessionFile(createTurn('a', response), { label });
  const before = saveDirectory({
    'sub/same.flight': readJson(BUG_FIXTURE),
    '1.flight': createRun('chat', 'yes'),
    '2.flight': createRun('chat', 'no'),
    'gone.flight': createRun('gone', ''),
  });
  const after = saveDirectory({
    'sub/same.flight': readJson(BUG_FIXTURE),
    '3.flight': createRun('chat', 'no'),
    'new.flight': createRun('new', ''),
  });
  const { json } = runCli('diff', before, after, '--json');
  expect(json.files).toMatchObject([{ before: `${before}/2.flight`, changed: false }, { changed: false }]);
  expect(json.scenarios[0]).toMatchObject({ label: 'chat', baselines: [`${before}/1.flight`, `${before}/2.flight`] });
  expect(json.changes).toMatchObject([
    { severity: 'breaking', kind: 'file-removed', subject: 'gone' },
    { severity: 'changed', kind: 'file-added', subject: 'new' },
  ]);
});

test('redacted files are not claimed to be the same', () => {
  const saveRedacted = (amount) =>
    saveFile(runCli('redact', saveFile(createSessionFile(createToolTurn('a', ['refund', { amount }])))).stdout);
  expect(runCli('diff', saveRedacted(42.5), saveRedacted(425)).stdout).toMatch(/^No changes in what could be compared/);
});
