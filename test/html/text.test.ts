import { createHash } from 'node:crypto';
import { gunzipSync } from 'node:zlib';
import fc from 'fast-check';
import { afterAll, describe, expect, it } from 'vitest';
import { listMessageBlocks } from '../../src/analysis/message-blocks.js';
import { MAX_PAGE_BYTES } from '../../src/html/blocks.js';
import { PageWriter } from '../../src/html/document.js';
import { MAX_VALUE_LENGTH, truncateMiddle } from '../../src/html/text/limits.js';
import { TextReader } from '../../src/html/text/read.js';
import { writeText } from '../../src/html/text/write.js';
import { useRecording } from '../../src/io/load.js';
import { parseFlatPrompt } from '../../src/model/flat-prompt.js';
import { BUG_FIXTURE, getTempPath, removeTempDirectory, runCli, saveFile } from '../support/cli.js';
import { CREDENTIALS, OPENAI_KEY } from '../support/credentials.js';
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
import { buildTrace, DIALECTS, FAILING } from '../support/traces.js';

afterAll(removeTempDirectory);

/** Text that compresses badly, the same for the same seed. */
const generateRandomText = (length, seed = 0) =>
  createHash('shake256', { outputLength: length })
    .update(String(seed))
    .digest('hex')
    .slice(0, length)
    .replace(/.{7}/g, (word) => `${word.slice(1)} `);

async function writeTextBlocks(source, room = MAX_PAGE_BYTES) {
  const blocks = new Map();
  const page = new PageWriter(async (element) => {
    const [, name, packed] = /id="block-(.*?)">(.*)</.exec(element);
    blocks.set(name, JSON.parse(gunzipSync(Buffer.from(packed, 'base64')).toString()));
  }, 0);
  const index = await useRecording(
    Array.isArray(source) ? saveFile(createSessionFile(source)) : source,
    { profile: { steps: true, tokens: 'needed' } },
    (recording) => writeText(page, recording, 'a', MAX_PAGE_BYTES - room),
  );
  const reader = new TextReader(index, async (name) => blocks.get(name));
  const readParts = async (position) => reader.resolveReferences((await reader.loadStep(position)).parts);
  const searchSteps = async (pattern) => {
    const found = [];
    for await (const positions of reader.searchSteps(pattern)) found.push(...positions);
    return found;
  };
  return {
    index,
    reader,
    partsAt: readParts,
    search: searchSteps,
    bytes: page.bytes,
    all: JSON.stringify([...blocks.values()]),
  };
}

const createRequests = (...prompts) => prompts.flatMap((text) => [createPrompt(text), createCompletionEvent()]);

describe('the text of a page', () => {
  it('gives back every prompt, however it was appended to or edited', async () => {
    const line = fc.constantFrom(
      '',
      'user: a',
      'user:b',
      'tool:  {}',
      'more',
      'assistant: 😀\r',
      `tool: ${generateRandomText(300)}`,
    );
    const edit = fc.record({
      from: fc.nat(),
      keep: fc.option(fc.nat(4), { freq: 2 }),
      lines: fc.array(line, { maxLength: 3 }),
    });
    await fc.assert(
      fc.asyncProperty(fc.array(edit, { minLength: 1, maxLength: 12 }), async (edits) => {
        const lists = [];
        for (const { from, keep, lines } of edits)
          lists.push([...(lists[from % lists.length] ?? []).slice(0, keep ?? undefined), ...lines]);
        // An empty prompt has no message that a later prompt could continue.
        const prompts = lists.map((lines) => lines.join('\n').replace(/^\n+/, ''));
        const { reader } = await writeTextBlocks(createRequests(...prompts));
        for (const [position, original] of prompts.entries()) {
          const step = await reader.loadStep(position);
          const { messages } = await reader.loadHistory(step);
          const all = await reader.resolveReferences([
            ...messages,
            ...step.parts.filter(({ field }) => field === 'prompt'),
          ]);
          // A continued message is stored as several parts.
          const blocks = [];
          for (const { title, value } of all)
            if (title.endsWith('(continued)')) blocks.at(-1).value += `\n${value}`;
            else blocks.push({ title, value });
          expect(blocks).toEqual(
            parseFlatPrompt(original)
              .flatMap(listMessageBlocks)
              .map(({ title, value }) => ({ title, value })),
          );
        }
      }),
      { seed: 15, numRuns: 150 },
    );
  });

  it('holds a history, a system prompt and a tool result once', async () => {
    const [systemPrompt, output] = [
      `SYSTEM ${generateRandomText(500)}`,
      { rows: `ROWS ${generateRandomText(500, 1)}` },
    ];
    const history = `user: QUESTION\ntool: ${JSON.stringify(output)}`;
    const {
      all,
      partsAt: readParts,
      search: searchSteps,
    } = await writeTextBlocks([
      createPrompt('user: QUESTION', { systemPrompt }),
      createToolCall('find'),
      createCompletionEvent(''),
      createToolResult('find', output),
      createPrompt(history, { systemPrompt }),
      createCompletionEvent(),
    ]);
    expect(all.match(/SYSTEM|ROWS|QUESTION/g)).toEqual(['SYSTEM', 'QUESTION', 'ROWS']);
    expect((await readParts(2)).map(({ value }) => value)).toEqual([systemPrompt, JSON.stringify(output), 'ok']);
    expect(await searchSteps(/question/i)).toEqual([0]);
    expect(await searchSteps(/rows/i)).toEqual([1, 2]);
  });

  it('takes only what follows an edit for new', async () => {
    const { partsAt: readParts, search: searchSteps } = await writeTextBlocks(
      createRequests('user: one\ntool: two', 'user: one\ntool: three'),
    );
    expect((await readParts(1)).map(({ field }) => field)).toEqual(['history', 'prompt', 'response']);
    expect(await searchSteps(/one/)).toEqual([0]);
  });

  it('keeps reasoning, an unfinished stream and an error apart', async () => {
    const { partsAt: readParts } = await writeTextBlocks([
      createPrompt('first'),
      createCompletionEvent([
        { type: 'thinking', thinking: 'hm' },
        { type: 'text', text: 'yes' },
      ]),
      createPrompt('second'),
      createToken('par'),
      createToken('tly', 1),
      createErrorEvent('boom', { stack: 'at x' }),
    ]);
    const readFields = async (position) => (await readParts(position)).map(({ field, value }) => `${field} ${value}`);
    expect(await readFields(0)).toEqual(['prompt first', 'reasoning hm', 'response yes']);
    expect(await readFields(1)).toEqual(['prompt second', 'stream partly', 'message boom', 'stack at x']);
  });

  it('has no text for records or a redacted run', async () => {
    expect((await writeTextBlocks('fixtures/recorder/healthy-snapshot.json')).index.hasText).toBe(false);
    for (const path of [BUG_FIXTURE, saveFile(buildTrace(DIALECTS[0], FAILING))]) {
      const redacted = getTempPath();
      runCli('redact', path, '-o', redacted);
      expect((await writeTextBlocks(path)).index).toMatchObject({ hasText: true, truncatedStepCount: 0 });
      const { index, all } = await writeTextBlocks(redacted);
      expect(index.hasText, all).toBe(false);
    }
  });

  it('holds no credential, whether whole, split over tokens or repeated without its name', async () => {
    for (const { text, secret } of CREDENTIALS) {
      const { all } = await writeTextBlocks([
        ...createToolTurn(`user: ${text}`, ['run', { text }, text]),
        createPrompt(`user: ${text}\ntool: ${text}`, { systemPrompt: text }),
        ...text.match(/.{1,3}/gs).map((piece, index) => createToken(piece, index)),
        createErrorEvent(text, { stack: text }),
      ]);
      expect(all).not.toContain(secret);
    }
    const password = OPENAI_KEY.slice(-14);
    const { all } = await writeTextBlocks([
      ...createRequests(`user: try ${password}`),
      ...createToolTurn('go', ['login', { password }]),
    ]);
    expect(all).not.toContain(password);
  });
});

describe('text that does not fit', () => {
  const createCalls = (count, getOutput, failing) =>
    Array.from({ length: count }, (_, k) => [
      createToolCall('read', { k }, { toolCallId: `c${k}` }),
      createToolResult(`c${k}`, getOutput(k), { success: k !== failing }),
    ]).flat();

  it('is cut between characters', () => {
    expect(truncateMiddle('😀'.repeat(20), 10)).toEqual({ head: '😀😀😀', omitted: 32, tail: '😀' });
  });

  it('is masked before it is cut', async () => {
    const output = `${'a '.repeat(MAX_VALUE_LENGTH * 0.35 - 10)}${OPENAI_KEY} ${'b '.repeat(MAX_VALUE_LENGTH / 2)}`;
    const { all, index } = await writeTextBlocks(createCalls(1, () => output));
    expect(index.truncatedStepCount).toBe(1);
    expect(all).not.toContain(OPENAI_KEY.slice(8, 18));
  });

  it('loses the middle of its largest values first', async () => {
    const getOutput = (k) => generateRandomText(k % 100 === 30 ? 200_000 : 250, k);
    const { index, partsAt: readParts, bytes } = await writeTextBlocks(createCalls(300, getOutput), 150_000);
    expect(bytes).toBeLessThanOrEqual(150_000);
    expect(bytes).toBeGreaterThan(100_000);
    expect(index.truncatedStepCount).toBe(3);
    const { head, omitted, tail } = (await readParts(130))[1].value;
    expect(head + getOutput(130).slice(head.length, head.length + omitted) + tail).toBe(getOutput(130));
  });

  it('keeps a failure, the steps around it and both ends of the run, and counts the rest', async () => {
    const { index, reader, bytes } = await writeTextBlocks(
      createCalls(2000, (k) => generateRandomText(150, k), 500),
      30_000,
    );
    const steps = [];
    for (let k = 0; k < 2000; k++) steps.push(await reader.loadStep(k));
    expect(bytes).toBeLessThanOrEqual(30_000);
    expect([0, 497, 500, 503, 1999].filter((k) => steps[k] === null)).toEqual([]);
    expect(steps[200]).toBeNull();
    expect(index.truncatedStepCount).toBe(steps.filter((step) => step === null).length);
  });

  it.each([0, 50])('writes nothing into %i bytes', async (room) => {
    expect(await writeTextBlocks(createRequests('user: a'), room)).toMatchObject({
      bytes: 0,
      index: { truncatedStepCount: 1 },
    });
  });
});
