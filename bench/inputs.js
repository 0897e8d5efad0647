// Writes seeded recordings of any size without holding them in memory.
import { closeSync, openSync, writeSync } from 'node:fs';

const ENGLISH =
  'the a order was shipped on refund customer please account invoice we could not find any matching record try again later total amount includes tax and delivery to your address'.split(
    ' ',
  );
/** Some are not ASCII, and some look enough like the start of a credential to make the masking work. */
const RARE = ['café', 'naïve', 'Zürich', '東京', '→', '€', 'key:', 'task-list', 'help@example.com'];
const CJK =
  '注文 は 発送 されました 返金 お客様 確認 してください 請求書 見つかりません 合計 金額 税込 配送 住所 订单 已经 退款 账户 。 、'.split(
    ' ',
  );
export const TOOLS = ['search_orders', 'read_file', 'issue_refund', 'lookup_account', 'run_query'];
export const START = Date.UTC(2026, 9, 1);

function createRandomSource(seed) {
  let state = Math.imul(seed, 0x9e3779b1) | 1;
  return (below) => {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return (state >>> 0) % below;
  };
}

export class Author {
  /** `seed` decides the behaviour, and `idSeed` the ids and times, so that one run can be rerun. With `rewords`, `idSeed` decides the responses too. */
  constructor({ seed = 1, idSeed = seed, cjk = false, rewords = false }) {
    this.random = createRandomSource(seed);
    this.noise = createRandomSource(idSeed + 1e6);
    this.cjk = cjk;
    this.speaker = rewords ? new Author({ seed: idSeed }) : this;
  }

  id() {
    const hex = Array.from({ length: 4 }, () =>
      this.noise(2 ** 32)
        .toString(16)
        .padStart(8, '0'),
    ).join('');
    return hex.replace(/(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-');
  }

  word() {
    if (this.cjk) return CJK[this.random(CJK.length)];
    return ` ${this.random(60) === 0 ? RARE[this.random(RARE.length)] : ENGLISH[this.random(ENGLISH.length)]}`;
  }

  text(words) {
    return Array.from({ length: words }, () => this.word())
      .join('')
      .trim();
  }

  completion(response, finishReason, promptLength) {
    const [promptTokens, completionTokens] = [promptLength >> 2, 5 + (response.length >> 2)];
    const estimatedCost = (promptTokens * 2.5 + completionTokens * 10) / 1e6;
    return {
      type: 'completion',
      response,
      finishReason,
      promptTokens,
      completionTokens,
      totalTokens: promptTokens + completionTokens,
      estimatedCost,
    };
  }

  /** One request, streamed word by word. One in fifty fails part-way, and one in four calls a tool. */
  *streamed(words = 40 + this.random(160)) {
    const parentSpanId = this.id();
    const prompt = `user: ${this.text(25)}`;
    yield {
      type: 'prompt',
      model: this.random(3) ? 'gpt-4o-mini' : 'gpt-4o',
      prompt,
      systemPrompt: 'You are a helpful shop assistant.',
      parentSpanId,
    };
    const tokens = Array.from({ length: words }, () => this.word());
    for (const [index, token] of tokens.entries()) yield { type: 'token', token, index, parentSpanId };
    if (this.random(50) === 0) return yield { type: 'error', message: '503 The server is overloaded', parentSpanId };
    const toolCallId = this.random(4) === 0 && this.id();
    if (toolCallId)
      yield {
        type: 'tool-call',
        toolName: TOOLS[this.random(5)],
        toolCallId,
        input: { query: this.text(4) },
        parentSpanId,
      };
    yield { ...this.completion(tokens.join(''), toolCallId ? 'tool-call' : 'stop', prompt.length), parentSpanId };
    if (toolCallId)
      yield { type: 'tool-result', toolCallId, success: true, output: { answer: this.text(8) }, durationMs: 80 };
  }

  /** A tool loop with results of a few kilobytes. Each prompt has the whole history or, unless `repeats`, only the last result. */
  *conversation(repeats = true, minStepCount = 4) {
    const history = [`user: ${this.text(120)}`];
    for (let step = minStepCount + this.random(8); step > 0; step--) {
      const [parentSpanId, toolCallId, prompt, response] = [
        this.id(),
        this.id(),
        history.join('\n'),
        this.speaker.text(40),
      ];
      yield {
        type: 'prompt',
        model: 'claude-sonnet-4-5',
        prompt,
        systemPrompt: repeats ? 'You are a careful agent. '.repeat(20) : this.text(90),
        maxTokens: 4096,
        parentSpanId,
      };
      yield {
        type: 'tool-call',
        toolName: TOOLS[this.random(5)],
        toolCallId,
        input: { query: this.text(6), limit: 20 },
        parentSpanId,
      };
      yield { ...this.completion(response, 'tool-call', prompt.length), parentSpanId };
      const rows = Array.from({ length: 8 + this.random(24) }, () => ({
        id: this.random(1e6),
        title: this.text(5),
        body: this.text(30),
      }));
      yield { type: 'tool-result', toolCallId, success: this.random(40) > 0, output: { rows }, durationMs: 120 };
      if (!repeats) history.length = 0;
      history.push(`assistant: ${response}`, `tool: ${JSON.stringify({ rows })}`);
    }
  }
}

export function createFileWriter(path) {
  const descriptor = openSync(path, 'w');
  let pending = '';
  return {
    bytes: 0,
    addEvent(text) {
      pending += text;
      this.bytes += Buffer.byteLength(text);
      if (pending.length > 2 ** 20) this.flush();
    },
    flush() {
      writeSync(descriptor, pending);
      pending = '';
    },
    close() {
      this.flush();
      closeSync(descriptor);
    },
  };
}

/**
 * Writes `megabytes` of a session, or exactly `units` requests or conversations, and returns what it wrote.
 * `editedCall` is the number of a tool call whose input gets one more field.
 */
export function writeSession(path, options) {
  const {
    megabytes = Infinity,
    units = Infinity,
    heavy = 'tokens',
    minified = false,
    concurrent = 1,
    editedCall,
    words,
    minStepCount,
  } = options;
  const author = new Author(options);
  const file = createFileWriter(path);
  const sessionId = author.id();
  const written = { events: 0, units: 0, calls: 0, totalTokens: 0 };
  let time = START + (options.seed ?? 0) * 300_000;
  const formatJson = (value, indent) =>
    minified ? JSON.stringify(value) : JSON.stringify(value, null, 2).replaceAll('\n', `\n${indent}`);
  const session = {
    id: sessionId,
    label: options.label ?? `run-${(options.seed ?? 0) % 7}`,
    status: 'ended',
    startedAt: time,
    events: ['@'],
  };
  const [opening, closing] = formatJson({ version: '1', exportedAt: time, session }, '').split('"@"');
  const addEvent = (event) => {
    if (event.type === 'tool-call' && ++written.calls === editedCall) event.input.edited = true;
    if (event.type === 'completion') written.totalTokens += event.totalTokens;
    time += author.noise(20);
    const separator = written.events++ === 0 ? '' : minified ? ',' : ',\n      ';
    file.addEvent(separator + formatJson({ ...event, id: author.id(), sessionId, timestamp: time }, '      '));
  };
  file.addEvent(opening);
  addEvent({ type: 'session-started' });
  const open = [];
  for (let turn = 0; ; turn++) {
    while (open.length < concurrent && file.bytes < megabytes * 1e6 && written.units < units) {
      open.push(
        heavy === 'tokens' ? author.streamed(words) : author.conversation(heavy !== 'unrepeated', minStepCount),
      );
      written.units++;
    }
    if (open.length === 0) break;
    const { done, value } = open[turn % open.length].next();
    if (done) open.splice(turn % open.length, 1);
    else addEvent(value);
  }
  addEvent({
    type: 'session-ended',
    durationMs: time - session.startedAt,
    totalEvents: written.events + 1,
    totalTokens: written.totalTokens,
  });
  file.addEvent(closing);
  file.close();
  return written;
}

/** Repeats `template` with new ids, as a snapshot or as JSON Lines. One record in a hundred is truncated. */
export function writeRecords(path, template, count, lines = false) {
  const author = new Author({});
  const file = createFileWriter(path);
  if (!lines) file.addEvent('{"records":[');
  for (let index = 0; index < count; index++) {
    const omissions = { ...template.omissions, requestTools: Number(index % 100 === 0) };
    const record = { ...template, id: author.id(), turn: index + 1, startedAt: START + index * 1000, omissions };
    file.addEvent((index === 0 ? '' : lines ? '\n' : ',') + JSON.stringify(record));
  }
  file.addEvent(lines ? '\n' : ']}');
  file.close();
}
