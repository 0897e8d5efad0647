// The gate on a suite of conversations, and the chat documents that such a suite may come from.
import { mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { Author, createFileWriter, writeSession } from './inputs.js';

const SCENARIO_COUNT = 77;

/** Each scenario's runs make the same calls and get the same results, in other words and with other ids. */
function writeRuns(path, firstRun, runCount) {
  mkdirSync(path);
  for (let seed = 1; seed <= SCENARIO_COUNT; seed++)
    for (let run = firstRun; run < firstRun + runCount; run++)
      writeSession(join(path, `${seed}-${run}.flight`), {
        heavy: 'payloads',
        units: 1,
        seed,
        idSeed: 10 * seed + run,
        label: `scenario-${seed}`,
        rewords: true,
      });
}

function writeChats(path, megabytes) {
  const author = new Author({});
  const file = createFileWriter(path);
  while (file.bytes < megabytes * 1e6) {
    const messages = Array.from({ length: 2 * (1 + author.random(10)) }, (_, index) => ({
      role: index % 2 === 0 ? 'user' : 'assistant',
      content: author.text(120),
    }));
    file.addEvent(`${JSON.stringify({ model: 'gpt-4o', messages })}\n`);
  }
  file.close();
}

/** Takes the helpers of run.js. */
export function measureSuite({ input, flight, library, rows, createSdkCommand }) {
  const golden = input('golden', (path) => writeRuns(path, 0, 5));
  const current = input('current', (path) => writeRuns(path, 5, 3));
  const accepted = `${golden}-accepted`;
  rows('385 baselines and 231 runs', [
    createSdkCommand(golden, current),
    flight('diff --fail-on breaking', golden, current),
    flight('diff --fail-on significant', golden, current),
    library('diffFolders', golden, current),
  ]);
  rows('385 new baselines', [
    createSdkCommand(golden),
    { ...flight('accept', golden, accepted), prepare: () => rmSync(accepted, { recursive: true, force: true }) },
  ]);
  const chats = input('log.chat.jsonl', (path) => writeChats(path, 100));
  rows('100 MB of chat lines', [flight('validate', chats), flight('inspect', chats), flight('stats', chats)]);
}
