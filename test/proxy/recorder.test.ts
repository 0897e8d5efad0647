import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { useRecording } from '../../src/io/load.js';
import { diffFiles, summarizeFile, timelineFile, validateFile } from '../../src/library/index.js';
import { createRecorder } from '../../src/proxy/recorder.js';
import { readExchanges } from '../../src/proxy/stored-exchanges.js';
import { getTempPath, runCli, saveFile } from '../support/cli.js';

const START = 1_790_000_000_000;
const API_KEY = ['sk', 'proj', 'Qm7Lx2Vb9Rt4Kp8Wn3Yc6Hd1Jf5Fg0SsZa4Ue8Ti'].join('-');
const QUESTION = { role: 'user', content: 'Is the lift working?' };
const CALL = {
  role: 'assistant',
  content: null,
  tool_calls: [{ id: 'c1', type: 'function', function: { name: 'get_lift', arguments: '{"floor":3}' } }],
};
const RESULT = { role: 'tool', tool_call_id: 'c1', content: '{"working":true}' };
const ANSWER = { role: 'assistant', content: 'It is.' };

function createExchange(
  body,
  chunks,
  { at = 0, durationMs = 100, path = '/chat/completions', status = 200, label, headers } = {},
) {
  return {
    request: {
      provider: 'openai',
      method: 'POST',
      path,
      body: Buffer.isBuffer(body) ? body : Buffer.from(JSON.stringify(body)),
      ...(label && { label }),
    },
    response: {
      status,
      headers: { 'content-type': 'application/json', ...headers },
      chunks: chunks.map((chunk, index) => ({ offsetMs: 10 + index, bytes: Buffer.from(chunk) })),
    },
    startedAt: START + at,
    durationMs,
  };
}

function createChat(messages, message, options) {
  const choices = [{ message, finish_reason: message.tool_calls ? 'tool_calls' : 'stop' }];
  return createExchange(
    { model: 'gpt-4o', messages },
    [JSON.stringify({ choices, usage: { prompt_tokens: 30, completion_tokens: 5 } })],
    options,
  );
}

function createStream(messages, pieces, options) {
  const choices = [
    ...pieces.map((content) => ({ index: 0, delta: { content } })),
    { index: 0, delta: {}, finish_reason: 'stop' },
  ];
  return createExchange(
    { model: 'gpt-4o', messages, stream: true },
    choices.map((choice) => `data: ${JSON.stringify({ choices: [choice] })}\n\n`),
    options,
  );
}

const createEmbedding = (at) => createExchange({ input: ['lift'] }, ['{"data":[]}'], { path: '/embeddings', at });

let recordingCount = 0;
async function recordExchanges(exchanges, options = {}) {
  const recorder = createRecorder({ outputPath: getTempPath(`run-${++recordingCount}.flight`), ...options });
  for (const exchange of exchanges) recorder.add(exchange);
  return (await recorder.close())[0];
}
const loadExchanges = (path) => useRecording(path, {}, readExchanges);
const TOOL_LOOP = [createChat([QUESTION], CALL), createChat([QUESTION, CALL, RESULT], ANSWER, { at: 400 })];

test('a recording has the requests, retries, tool calls and tokens', async () => {
  const limited = createExchange({ model: 'gpt-4o', messages: [QUESTION] }, ['{"error":{"message":"Slow down"}}'], {
    status: 429,
  });
  const path = await recordExchanges(
    [
      limited,
      createChat([QUESTION], CALL, { at: 200 }),
      createStream([QUESTION, CALL, RESULT], ['It ', 'is.'], { at: 600 }),
    ],
    { label: 'lift' },
  );
  expect((await validateFile(path)).problems).toEqual([]);
  expect(await summarizeFile(path)).toMatchObject({
    session: { label: 'lift' },
    totals: { requests: 3, toolCalls: 1, inputTokens: 30, outcomes: { threw: 1 } },
    requests: [{ attempt: 1 }, { attempt: 2 }, { firstChunkMs: 10 }],
  });
  expect(JSON.stringify(await timelineFile(path))).toContain('"working":true');
  const { events } = JSON.parse(readFileSync(path, 'utf8')).session;
  expect(
    events.filter(({ type }) => type === 'token').map(({ token, timestamp }) => [token, timestamp - START]),
  ).toEqual([
    ['It ', 610],
    ['is.', 611],
  ]);
});

test('any exchanges read back, after each one and after closing', async () => {
  const creators = [
    (options) => createChat([QUESTION], CALL, options),
    (options) => createChat([QUESTION, CALL, RESULT], ANSWER, options),
    (options) => createStream([QUESTION, ANSWER, QUESTION], ['Ça ', 'va.'], options),
    ({ at }) => createEmbedding(at),
    (options) => createExchange(Buffer.from([0xff, 0, 1]), [[0xc3], [0x28]], { ...options, path: '/audio/speech' }),
    (options) => createExchange({ model: 'gpt-4o', messages: [QUESTION] }, ['data: {"cho'], options),
  ];
  const arbitrary = fc.uniqueArray(fc.tuple(fc.nat(500), fc.constantFrom(...creators)), {
    minLength: 1,
    maxLength: 6,
    selector: ([at]) => at,
  });
  const property = fc.asyncProperty(arbitrary, async (entries) => {
    const exchanges = entries.map(([at, create]) => create({ at }));
    const outputPath = getTempPath(`run-${++recordingCount}.flight`);
    const recorder = createRecorder({ outputPath });
    for (const [index, exchange] of exchanges.entries()) {
      recorder.add(exchange);
      expect((await validateFile(outputPath)).errors).toBe(0);
      expect(await loadExchanges(outputPath)).toHaveLength(index + 1);
    }
    await recorder.close();
    expect((await validateFile(outputPath)).problems.map(({ code }) => code)).not.toContain('time-goes-backwards');
    expect(await loadExchanges(outputPath)).toEqual(exchanges.toSorted((a, b) => a.startedAt - b.startedAt));
  });
  await fc.assert(property, { seed: 1, numRuns: 40 });
});

test('the raw requests store a growing history once', async () => {
  const messages = Array.from({ length: 40 }, (_, index) => ({
    role: index % 2 ? 'assistant' : 'user',
    content: `Message ${index}.`,
  }));
  const path = await recordExchanges(
    Array.from({ length: 20 }, (_, index) => createChat(messages.slice(0, 2 * index + 1), ANSWER, { at: 200 * index })),
  );
  const { events } = JSON.parse(readFileSync(path, 'utf8')).session;
  expect(JSON.stringify(events.map(({ metadata }) => metadata?.flight.exchanges)).match(/Message 0\./g)).toHaveLength(
    1,
  );
  expect(JSON.parse((await loadExchanges(path))[19].request.body).messages).toEqual(messages.slice(0, 39));
});

test('credentials are masked, also across chunks and where they were sent earlier without a name', async () => {
  const password = ['Tr0ub4', 'dor9x', 'Qz'].join('');
  const path = await recordExchanges([
    createChat([{ role: 'user', content: `Try ${password} now` }], ANSWER, {
      path: '/chat/completions?key=hidden&alt=sse',
      headers: { 'set-cookie': 'hidden' },
    }),
    createStream([{ role: 'user', content: `password: ${password}` }], `Use ${API_KEY} here`.match(/.{1,6}/g), {
      at: 200,
    }),
  ]);
  const text = readFileSync(path, 'utf8');
  for (const secret of [password, 'hidden', API_KEY.slice(14, 18), API_KEY.slice(26, 30)])
    expect(text).not.toContain(secret);
  expect((await loadExchanges(path))[0].request.path).toBe('/chat/completions?alt=sse');
  expect(runCli('redact', '--check', path).status).toBe(0);
});

test('a signed blob is unaltered, also by accept', async () => {
  const signature = `gAAAA${'Zq7-Lm2_Xv9'.repeat(8)}-${API_KEY}-${'Rt4_Kp8-Wn3'.repeat(8)}`;
  const exchange = createChat([QUESTION, { ...ANSWER, signature }, QUESTION], {
    ...ANSWER,
    encrypted_content: signature,
  });
  const baseline = getTempPath('signed.flight');
  expect(runCli('accept', await recordExchanges([exchange]), baseline).status).toBe(0);
  expect(await loadExchanges(baseline)).toEqual([exchange]);
});

test('redact removes the exchanges, --check searches them, and diff ignores them', async () => {
  const path = await recordExchanges([...TOOL_LOOP, createEmbedding(900)]);
  for (const options of [[], ['--keep', 'metadata']])
    expect(await loadExchanges(saveFile(runCli('redact', path, ...options).stdout))).toEqual([]);
  const edited = saveFile(readFileSync(path, 'utf8').replace('"input":["lift"]', `"input":["${API_KEY}"]`));
  expect(runCli('redact', '--check', edited).status).toBe(1);
  expect((await diffFiles(path, await recordExchanges(TOOL_LOOP))).changes).toEqual([]);
});

test('each label has a file in the directory, and no file there is replaced', async () => {
  const outputPath = `${getTempPath('labelled')}/`;
  const exchanges = [undefined, '../a b'].map((label) => createChat([QUESTION], ANSWER, { label }));
  for (const label of ['lift', 'lift']) await recordExchanges(exchanges, { outputPath, label });
  expect(readdirSync(outputPath).sort()).toEqual(['a-b-2.flight', 'a-b.flight', 'lift-2.flight', 'lift.flight']);
  expect((await summarizeFile(join(outputPath, 'a-b.flight'))).session.label).toBe('../a b');
});

test('an existing file is kept if nothing is recorded, and .gz is compressed', async () => {
  const outputPath = saveFile('earlier', 'kept.flight.gz');
  expect(await recordExchanges([], { outputPath })).toBeUndefined();
  expect(statSync(outputPath).size).toBe('earlier'.length);
  await recordExchanges(TOOL_LOOP, { outputPath });
  expect(readFileSync(outputPath)[0]).toBe(0x1f);
  expect(await loadExchanges(outputPath)).toEqual(TOOL_LOOP);
});

test('a reference to a missing exchange is an error', async () => {
  const text = readFileSync(await recordExchanges(TOOL_LOOP), 'utf8');
  await expect(loadExchanges(saveFile(text.replace('"exchange":0', '"exchange":7')))).rejects.toThrow(
    'stored exchange 2 refers to an exchange that is missing',
  );
});
