import { randomUUID } from 'node:crypto';
import { describe, expect, test } from 'vitest';
import { createReplayer } from '../../src/proxy/matching/index.js';
import { loadReplayer } from '../../src/proxy/replayer.js';
import { saveFile } from '../support/cli.js';
import { buildTrace, LOOP } from '../support/traces.js';

const json = JSON.stringify;
const DAY_MS = 86_400_000;
const RECORDED_AT = Date.now() - 40 * DAY_MS - 12_345_678;
const formatTime = (time) => new Date(time).toISOString();
const formatDate = (time) => formatTime(time).slice(0, 10);

function createRequest(messages, fields = {}, more = {}) {
  const list = typeof messages === 'string' ? [{ role: 'user', content: messages }] : messages;
  const body = Buffer.from(json({ model: 'gpt-4o', messages: list, ...fields }));
  return { provider: 'openai', method: 'POST', path: '/chat/completions', body, ...more };
}

/** Each pair is a request and the text of its response. */
function createSource(pairs, file = 'a.flight', label = undefined) {
  const exchanges = pairs.map(([request, text]) => ({
    request: typeof request === 'string' ? createRequest(request) : request,
    response: { status: 200, headers: {}, chunks: [{ offsetMs: 0, bytes: Buffer.from(text) }] },
    startedAt: RECORDED_AT,
    durationMs: 1,
  }));
  return { file, label, exchanges };
}

const buildReplayer = (...pairs) => createReplayer([createSource(pairs)]);

/** Returns the text of the response, or the mismatch after an exclamation mark. */
function sendRequest(replayer, request) {
  const { response, mismatch } = replayer.findResponse(typeof request === 'string' ? createRequest(request) : request);
  return response ? Buffer.concat(response.chunks.map(({ bytes }) => bytes)).toString() : `! ${mismatch}`;
}

const createResultRequest = (result) =>
  createRequest([
    { role: 'user', content: 'Refund my order.' },
    {
      role: 'assistant',
      tool_calls: [{ id: 'c1', type: 'function', function: { name: 'lookup_order', arguments: '{}' } }],
    },
    { role: 'tool', tool_call_id: 'c1', content: json(result) },
  ]);
const createKey = (prefix) => `${prefix}_${randomUUID().replaceAll('-', 'Q')}`.slice(0, 32);

describe('generated values', () => {
  test.each([
    ['a time', (time) => `It is ${formatTime(time)}.`],
    ['an epoch time', (time) => json({ createdAt: time })],
    ["tomorrow's date", (time) => `Book it for ${formatDate(time + DAY_MS)}.`],
    ['a UUID', () => `Ticket ${randomUUID()}`],
    ['a UUID as a key', () => json({ [randomUUID()]: 1, total: 2 })],
    ['a rotated key', () => `Why is ${createKey('sk_test')} rejected?`],
  ])('%s matches', (_, buildText) => {
    expect(sendRequest(buildReplayer([buildText(RECORDED_AT), 'ok']), buildText(Date.now()))).toBe('ok');
  });

  test('a local time matches across time zones, and a time with a zone does not', () => {
    const now = Date.now();
    const localNow = formatTime(now - new Date(now).getTimezoneOffset() * 60_000).slice(0, 19);
    const shifted = formatTime(RECORDED_AT + 7_200_000);
    expect(sendRequest(buildReplayer([shifted.slice(0, 19), 'ok']), localNow)).toBe('ok');
    expect(sendRequest(buildReplayer([shifted, 'ok']), formatTime(now))).toMatch(/^!/);
  });

  test('a mask matches a secret that is not yet recognisable, but not an ordinary word', () => {
    const replayer = buildReplayer(['Try [masked:secret], please', 'ok']);
    expect(sendRequest(replayer, 'Try undefined, please')).toMatch(/^!/);
    expect(sendRequest(replayer, 'Try tide4table9, please')).toBe('ok');
  });

  test('a multipart body matches with another boundary, but not with other bytes', () => {
    const createUpload = (boundary, byte) =>
      createRequest(
        '',
        {},
        { path: '/files', body: Buffer.from(`--${boundary}\r\n\r\n${byte}\r\n--${boundary}--`, 'latin1') },
      );
    const replayer = buildReplayer([createUpload('one', '\xff'), 'ok']);
    expect(sendRequest(replayer, createUpload('two', '\xfe'))).toMatch(/^!/);
    expect(sendRequest(replayer, createUpload('two', '\xff'))).toBe('ok');
  });

  test('a new id replaces the recorded one in later responses, and must then stay the same', () => {
    const [recordedId, newId] = [randomUUID(), randomUUID()];
    const replayer = buildReplayer([`Open ${recordedId}`, 'ok'], [`Close ${recordedId}`, `Closed\\n${recordedId}.`]);
    sendRequest(replayer, `Open ${newId}`);
    expect(sendRequest(replayer, `Close ${randomUUID()}`)).toMatch(/^! prompt changed/);
    expect(sendRequest(replayer, `Close ${newId}`)).toBe(`Closed\\n${newId}.`);
  });

  test('two recorded ids cannot become one, nor be swapped', () => {
    const [first, second, newId] = [randomUUID(), randomUUID(), randomUUID()];
    const replayer = buildReplayer([`From ${first} to ${second}`, 'ok']);
    for (const text of [`From ${newId} to ${newId}`, `From ${second} to ${first}`])
      expect(sendRequest(replayer, text)).toMatch(/^!/);
  });
});

describe('mismatches', () => {
  const createSystemRequest = (content) =>
    createRequest([
      { role: 'system', content },
      { role: 'user', content: 'Hi' },
    ]);

  test.each([
    [
      createResultRequest({ id: randomUUID(), total: 42.5 }),
      createResultRequest({ id: randomUUID(), total: 4250 }),
      '! lookup_order result: total went from 42.5 to 4250 (compared with request #1 of a.flight)',
    ],
    [createResultRequest({ id: 1042 }), createResultRequest({ id: 1043 }), 'id went from 1042 to 1043'],
    [
      createSystemRequest('Never refund twice.'),
      createSystemRequest('Always refund twice.'),
      'system prompt changed: [-Never-]{+Always+} refund twice.',
    ],
    ['Book it for 2020-03-01', 'Book it for 2020-03-02', 'prompt changed'],
    ['Hi', createRequest('Hi', { model: 'gpt-4o-mini' }), 'model went from gpt-4o to gpt-4o-mini'],
    ['Hi', createRequest('Hi', { top_p: 0.5 }), 'top_p added: 0.5'],
    [
      'Hi',
      createRequest('Hi', { tools: [{ type: 'function', function: { name: 'refund' } }] }),
      'refund is now offered',
    ],
    ['Hi', createRequest('Hi', {}, { path: '/embeddings' }), 'path went from /chat/completions to /embeddings'],
    [
      createRequest('Hi', { previous_response_id: `resp_${randomUUID()}` }),
      createRequest('Hi', { previous_response_id: `resp_${randomUUID()}` }),
      'previous_response_id changed',
    ],
    ['Hi', 'Hi\u001b[2J', '\\'],
  ])('case %# names the difference', (recorded, replayed, expected) => {
    const answer = sendRequest(buildReplayer([recorded, 'ok']), replayed);
    expect(answer).toMatch(/^! [ -~…]+$/);
    expect(answer).toContain(expected);
  });

  test('a live key does not match a test key, and is not printed', () => {
    const liveKey = createKey('sk_live');
    const answer = sendRequest(buildReplayer([`Use ${createKey('sk_test')}`, 'ok']), `Use ${liveKey}`);
    expect(answer).toMatch(/^!/);
    expect(answer).not.toContain(liveKey.slice(10));
  });

  test('names the closest of several requests', () => {
    const replayer = buildReplayer(['Summarise the report on tides.', '1'], ['Translate the letter to French.', '2']);
    expect(sendRequest(replayer, 'Translate the letter to German.')).toContain('request #2');
  });
});

describe('order', () => {
  test('identical requests get their responses in recorded order, once each', () => {
    const replayer = buildReplayer(['Roll.', '3'], ['Roll.', '5']);
    expect([1, 2, 3].map(() => sendRequest(replayer, 'Roll.'))).toEqual([
      '3',
      '5',
      expect.stringContaining('more often than recorded'),
    ]);
  });

  test.each([
    ['ids', Array.from({ length: 500 }, () => randomUUID())],
    ['dates', Array.from({ length: 100 }, (_, index) => formatDate(RECORDED_AT + (index + 2) * DAY_MS))],
  ])('requests that differ only in fixed %s match in reverse order', (_, values) => {
    const replayer = buildReplayer(
      ...values.map((value) => [`At ${formatTime(RECORDED_AT)}, look up ${value}`, value]),
    );
    const reversed = values.toReversed();
    expect(reversed.map((value) => sendRequest(replayer, `At ${formatTime(Date.now())}, look up ${value}`))).toEqual(
      reversed,
    );
    expect(replayer.listUnfinished()).toEqual([]);
  });

  test('a begun recording takes precedence, and only a begun one can be unfinished', () => {
    const replayer = createReplayer(
      ['a', 'b'].map((name) =>
        createSource(
          [
            [name, ''],
            ['Go on.', name],
            ['End.', ''],
          ],
          name,
        ),
      ),
    );
    sendRequest(replayer, 'b');
    expect(sendRequest(replayer, 'Go on.')).toBe('b');
    expect(replayer.listUnfinished()).toEqual(['b was not finished: 2 of its 3 requests replayed']);
  });

  test('a label selects its recording', () => {
    const replayer = createReplayer(['a', 'b'].map((name) => createSource([['Hi', name]], name, name)));
    expect(sendRequest(replayer, createRequest('Hi', {}, { label: 'b' }))).toBe('b');
  });
});

test('a trace replays by its messages and model', async () => {
  const replayer = await loadReplayer([saveFile(buildTrace('ai7'))]);
  const messages = [
    { role: 'system', content: LOOP.system },
    { role: 'user', content: LOOP.user },
  ];
  expect(sendRequest(replayer, createRequest(messages, { model: 'gpt-4o-mini' }))).toContain('model went from gpt-4o');
  const { message } = JSON.parse(sendRequest(replayer, createRequest(messages))).choices[0];
  const createNext = (copies) =>
    createRequest([
      ...messages,
      message,
      { role: 'tool', tool_call_id: message.tool_calls[0].id, content: json({ books: [{ id: 'B-17', copies }] }) },
    ]);
  expect(sendRequest(replayer, createNext(0))).toContain('search_books result: books.0.copies went from 2 to 0');
  expect(sendRequest(replayer, createNext(2))).toContain('reserve_book');
});
