import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { loadRecording } from '../../../src/io/load.js';
import { checkFiles, summarizeFile } from '../../../src/library/index.js';
import { PROFILES } from '../../../src/model/load-profile.js';
import { listRuns } from '../../../src/model/recording.js';
import { getTempPath, runCli, saveFile } from '../../support/cli.js';
import { createCompletionEvent, createPrompt, createSessionFile } from '../../support/recordings.js';
import { encodeAttributes } from '../../support/traces.js';

/** `texts` alternate between the user and the assistant. The last one is the response. */
function buildRequestAttributes({ texts, attributes }) {
  const messages = texts.map((content, index) => ({
    role: index % 2 ? 'assistant' : 'user',
    parts: [{ type: 'text', content }],
  }));
  return {
    'gen_ai.operation.name': 'chat',
    'gen_ai.request.model': 'gpt-4o',
    'gen_ai.input.messages': JSON.stringify(messages.slice(0, -1)),
    'gen_ai.output.messages': JSON.stringify(messages.slice(-1)),
    ...attributes,
  };
}

/** Builds one trace: a root span with `root` as its attributes, and a child for each request. */
function buildTurn({ requests, root = {}, resource = {}, padding = 0 }, index) {
  const buildSpan = (number, attributes, seconds) => ({
    traceId: String(index + 1).padStart(32, '0'),
    spanId: String(number + 1).padStart(16, '0'),
    ...(number > 0 && { parentSpanId: '1'.padStart(16, '0') }),
    name: 'turn',
    startTimeUnixNano: `${1_790_000_000 + index * 10 + number}000000000`,
    endTimeUnixNano: `${1_790_000_000 + index * 10 + number + seconds}000000000`,
    attributes: encodeAttributes(attributes),
  });
  const spans = [
    buildSpan(0, root, 9),
    ...requests.map((request, number) => buildSpan(number + 1, buildRequestAttributes(request), 1)),
    ...Array.from({ length: padding }, (_, number) => ({
      ...buildSpan(5, { note: 'x'.repeat(1000) }, 1),
      spanId: String(100 + number).padStart(16, '0'),
    })),
  ];
  return { resourceSpans: [{ scopeSpans: [{ spans }], resource: { attributes: encodeAttributes(resource) } }] };
}

const createTurn = (texts, fields = {}) => ({ requests: [{ texts, attributes: fields.request }], ...fields });
const saveTurns = (...turns) =>
  saveFile(turns.map((turn, index) => `${JSON.stringify(buildTurn(turn, index))}\n`).join(''), 'turns.otlp.jsonl');
const loadRuns = async (file, options) => listRuns(await loadRecording(file, { profile: PROFILES.steps, ...options }));
const countRequestsByRun = async (...turns) =>
  (await loadRuns(saveTurns(...turns))).map(({ requests }) => requests.length);

const OPENING = ['Is the ferry on time?', 'Which one?'];
const FOLLOW_UP = [...OPENING, 'The noon one.', 'Yes.'];

describe('joining traces', () => {
  test('a history joins turns, also behind an unrelated first request', async () => {
    const guarded = { requests: [{ texts: ['Is this safe: noon?', 'safe'] }, { texts: FOLLOW_UP }] };
    expect(await countRequestsByRun(createTurn(OPENING), guarded)).toEqual([3]);
  });

  test('runs that open alike stay apart, and each gets its own follow-up', async () => {
    const other = [OPENING[0], 'To where?'];
    const turns = [
      OPENING,
      other,
      OPENING.with(1, 'No.'),
      FOLLOW_UP,
      [...FOLLOW_UP, 'Thanks.', 'Bye.'],
      [...other, 'Oban.', 'Yes.'],
    ];
    expect(await countRequestsByRun(...turns.map((texts) => createTurn(texts)))).toEqual([3, 2, 1]);
  });

  test('a history with another answer is another run', async () => {
    expect(await countRequestsByRun(createTurn(OPENING), createTurn(FOLLOW_UP.with(1, 'When?')))).toEqual([1, 1]);
  });

  test.each(['session.id', 'flight.label'])('a history does not join turns whose %s differs', async (key) => {
    const turns = [createTurn(OPENING, { root: { [key]: 'a' } }), createTurn(FOLLOW_UP, { root: { [key]: 'b' } })];
    expect(await countRequestsByRun(...turns)).toEqual([1, 1]);
  });

  test.each(['root', 'request'])('a conversation id on the %s span joins turns, but not a rerun', async (span) => {
    const turns = [OPENING, ['And the bus?', 'Late.']].map((texts) =>
      createTurn(texts, { [span]: { 'session.id': '1' } }),
    );
    expect(await countRequestsByRun(...turns, ...turns)).toEqual([2, 2]);
  });

  test('previous_response_id joins turns and links their requests, also after conversion', async () => {
    const createResponse = (text, id, previous) =>
      createTurn([text, 'Noted.'], {
        request: {
          'gen_ai.response.id': id,
          'llm.invocation_parameters': JSON.stringify({ previous_response_id: previous }),
        },
      });
    const file = saveTurns(
      createResponse('Book it.', 'resp_a'),
      createResponse('Book it.', 'resp_b'),
      createResponse('At noon.', 'resp_c', 'resp_a'),
      createResponse('Two seats.', 'resp_d', 'resp_c'),
    );
    const runs = await loadRuns(file);
    expect(runs.map(({ requests }) => requests.length)).toEqual([3, 1]);
    const [converted] = await loadRuns(saveFile(runCli('export', file, '--to', 'flight', '--session', '1').stdout));
    for (const { requests } of [runs[0], converted])
      expect(requests.map((each) => [each.conversation, each.userMessageCount])).toEqual([
        [1, 1],
        [1, 2],
        [1, 3],
      ]);
  });
});

describe('labels', () => {
  test.each([
    ['root', 0],
    ['request', 0],
    ['resource', 0],
    ['resource', 2000],
  ])('flight.label is read from the %s, with %i more spans', async (source, padding) => {
    const file = saveTurns(createTurn(OPENING, { [source]: { 'flight.label': 'ferry' }, padding }));
    expect((await loadRuns(file))[0].session.label).toBe('ferry');
  });

  const saveCases = () =>
    saveTurns(
      ...[7, 8].map((number) =>
        createTurn(OPENING, { root: { 'test.case': number }, resource: { 'flight.label': 'suite' } }),
      ),
    );
  const listLabels = (...args) =>
    runCli('stats', ...args, '--by', 'label', '--json')
      .json.groups.map(({ key }) => key)
      .sort();

  test('--label-from overrides the config, which overrides the default', () => {
    const [file, config] = [saveCases(), saveFile({ labelFrom: 'test.case' }, 'flight.config.json')];
    expect(listLabels(file)).toEqual(['suite']);
    expect(listLabels(file, '--config', config)).toEqual(['7', '8']);
    expect(listLabels(file, '--config', config, '--label-from', 'flight.label')).toEqual(['suite']);
  });

  test('accept keeps the label, and diff and check use it', async () => {
    const [file, golden] = [saveCases(), getTempPath('golden')];
    expect(runCli('accept', file, golden, '--label-from', 'test.case').status).toBe(0);
    expect(listLabels(golden)).toEqual(['7', '8']);
    const { status, json } = runCli('diff', golden, file, '--label-from', 'test.case', '--json');
    expect([status, json.scenarios.length]).toEqual([0, 2]);
    const config = saveFile(
      { scenarios: { 8: { expect: [{ tool: 'book', times: { min: 1 } }] } } },
      'flight.config.json',
    );
    expect(await checkFiles(file, { config, labelFrom: 'test.case' })).toMatchObject({ passed: false });
    expect(
      readdirSync(golden)
        .filter((name) => name.endsWith('.flight'))
        .map((name) => readFileSync(join(golden, name), 'utf8')),
    ).toEqual([expect.stringContaining('"test.case":7'), expect.stringContaining('"test.case":8')]);
  });
});

describe('attributes', () => {
  const key = ['sk', 'ant', 'api03', 'Zq7Lm2Xv9Rt4Kp8Wn3Yb6Hc1Jd5Fg0Ss'].join('-');
  const saveTrace = () =>
    saveTurns(
      createTurn(OPENING, {
        root: { 'user.id': 'reader-5', retries: 2, 'input.value': 'Is it?', 'app.key': key },
        request: { 'child.only': true },
        resource: { 'user.id': 'nobody', 'service.name': 'harbour' },
      }),
    );
  const loadAttributes = async (file, attributes = 'all') => (await loadRuns(file, { attributes }))[0].attributes;

  test('are the masked scalars of the root span and the resource, also after conversion', async () => {
    const file = saveTrace();
    const expected = {
      'user.id': 'reader-5',
      retries: 2,
      'service.name': 'harbour',
      'app.key': expect.stringMatching(/^\[masked:/),
    };
    expect(await loadAttributes(file)).toEqual(expected);
    expect(await loadAttributes(file, ['retries'])).toEqual({ retries: 2 });
    const { stdout } = runCli('export', file, '--to', 'flight');
    expect(stdout).not.toContain(key);
    expect(await loadAttributes(saveFile(stdout))).toEqual(expected);
  });

  test('are not in a redacted copy', async () => {
    const file = saveTrace();
    for (const source of [file, saveFile(runCli('export', file, '--to', 'flight').stdout)]) {
      const { stdout } = runCli('redact', source);
      expect(stdout).not.toMatch(/reader-5|harbour|user\.id/);
      expect(await loadAttributes(saveFile(stdout))).toEqual({});
    }
  });

  test('of a session are its label, tags and metadata', async () => {
    const started = { type: 'session-started', metadata: { release: 4, user: { plan: 'free' }, list: [1] } };
    const events = [started, createPrompt('Hello'), createCompletionEvent('Hi')];
    const file = saveFile(createSessionFile(events, { label: 'greeting', tags: ['smoke'] }));
    expect(await loadAttributes(file)).toEqual({ label: 'greeting', tags: ['smoke'], release: 4, 'user.plan': 'free' });
    expect((await summarizeFile(file, { labelFrom: 'user.plan' })).session.label).toBe('free');
    expect((await summarizeFile(file, { labelFrom: 'absent' })).session.label).toBe('greeting');
  });
});
