// The entry point of a worker thread.
import { type MessagePort, parentPort } from 'node:worker_threads';
import { parseChunkAhead } from '../deserializer/lookahead.js';
import { collectFileEvents } from './file-search.js';
import { loadFileView } from './file-views.js';
import type { TaskName } from './threads.js';

const TASKS: Record<TaskName, (job: never) => unknown> = {
  lookAhead: parseChunkAhead,
  viewFile: loadFileView,
  searchFile: collectFileEvents,
};
const port = parentPort as MessagePort;

// Results must be posted in job order.
let previous = Promise.resolve();
port.on('message', ({ task, job }: { task: TaskName; job: never }) => {
  previous = previous.then(async () => port.postMessage({ result: await TASKS[task](job) }));
});
port.postMessage('ready');
