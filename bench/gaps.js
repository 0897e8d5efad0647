// Inputs on which some command once took far longer, or far more memory, than the file's size called for.
import { Author, createFileWriter, START } from './inputs.js';
import { writeTrace } from './trace-input.js';

function writeEvents(path, events) {
  const file = createFileWriter(path);
  const session = { id: 's', status: 'ended', startedAt: START, events: ['@'] };
  const [opening, closing] = JSON.stringify({ version: '1', exportedAt: START, session }).split('"@"');
  let count = 0;
  for (const event of events) {
    const whole = { id: `e${count}`, sessionId: 's', timestamp: START + count * 10, ...event };
    file.addEvent((count++ === 0 ? opening : ',') + JSON.stringify(whole));
  }
  file.addEvent(closing);
  file.close();
}

function* generateToolRound(number, prompt, output) {
  const toolCallId = `c${number}`;
  yield { type: 'prompt', model: 'gpt-4o', prompt };
  yield { type: 'tool-call', toolName: 'step', toolCallId, input: { number } };
  yield { type: 'completion', response: `ok ${number}`, finishReason: 'tool-call' };
  yield { type: 'tool-result', toolCallId, success: true, output };
}

function* generateServerEvents(count) {
  for (let number = 0; number < count; number++) {
    const tools = ['read', 'write', 'search'].map((verb) => ({ name: `${verb}_${number}` }));
    yield { type: 'mcp-tools-listed', serverName: `server-${number}`, tools };
    yield* generateToolRound(number, `user: task ${number}`, {});
  }
}

function* generateImageEvents(seed) {
  const author = new Author({ seed });
  for (const number of [0, 1]) {
    const pixels = Buffer.from(new Uint32Array(37.5e6 / 4).map(() => author.random(2 ** 32)).buffer);
    const image = `data:image/png;base64,${pixels.toString('base64')}`;
    yield* generateToolRound(number, `user: take screenshot ${number}`, { image });
  }
}

function* generateGrowingHistory(idSeed) {
  const author = new Author({ idSeed });
  let prompt = 'user: go';
  for (let number = 0; number < 2000; number++) {
    const output = { number, trace: author.id() };
    yield* generateToolRound(number, prompt, output);
    prompt += `\nassistant: ok ${number}\ntool: ${JSON.stringify(output)}`;
  }
}

/** Takes the helpers of run.js. A comparison's yardstick is `validate` on both of its files. */
export function gaps({ input, flight, rows, payloads }) {
  const events = (name, source) => input(`${name}.flight`, (path) => writeEvents(path, source));
  const measureSingleFile = (title, path, names) =>
    rows(
      title,
      ['validate', ...names].map((name) => flight(name, path)),
    );
  const measureDiff = (title, pair, exit = 0) =>
    rows(title, [flight('validate', ...pair), { ...flight('diff', ...pair), exit }]);

  measureSingleFile('10,000 MCP servers', events('servers', generateServerEvents(10_000)), [
    'omissions',
    'export --to records',
  ]);

  const pictures = [1, 2].map((seed) => events(`images-${seed}`, generateImageEvents(seed)));
  measureSingleFile('Two 50 MB images', pictures[0], ['inspect', 'timeline', 'redact', 'export --to flight']);
  measureDiff('2 × two 50 MB images', pictures, 1);

  const histories = [1, 2].map((seed) => events(`history-${seed}`, generateGrowingHistory(seed)));
  measureDiff('2 × 2,000 requests with a growing history', histories, 1);

  const traces = [1, 2].map((idSeed) =>
    input(`reruns-${idSeed}.otlp.json`, (path) =>
      writeTrace(path, { megabytes: 33, rowsPerResult: 1, reruns: true, idSeed }),
    ),
  );
  measureSingleFile('A trace of many runs of one scenario', traces[0], ['timeline']);
  measureDiff('2 × that trace', traces);

  const baseline = `${payloads()}.baseline.flight`;
  rows('Payloads', [flight('validate', payloads()), flight('accept --dry-run', payloads(), baseline)]);
}
