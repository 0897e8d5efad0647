import { spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { MessageChannel, receiveMessageOnPort, Worker } from 'node:worker_threads';

export const BIN = resolve('bin/flight.js');
export const BUG_FIXTURE = 'fixtures/bug-123.flight';
export const GOLDEN_FIXTURE = 'fixtures/golden.flight';

const { FORCE_COLOR: _forced, NO_COLOR: _refused, ...inherited } = process.env;
export const ENV = inherited;

let tempDirectory: string | undefined;
let nameCounter = 0;

/** Returns a path in this test file's temporary directory. */
export function getTempPath(name = `${++nameCounter}.flight`) {
  tempDirectory ??= realpathSync(mkdtempSync(join(tmpdir(), 'flight-test-')));
  return join(tempDirectory, name);
}

export function removeTempDirectory() {
  if (tempDirectory) rmSync(tempDirectory, { recursive: true });
  tempDirectory = undefined;
}

/** Writes text or bytes as they are, and anything else as JSON. */
export function saveFile(content, name) {
  const path = getTempPath(name);
  mkdirSync(dirname(path), { recursive: true });
  const raw = typeof content === 'string' || Buffer.isBuffer(content);
  writeFileSync(path, raw ? content : JSON.stringify(content, null, 2));
  return path;
}

export function saveDirectory(files) {
  const directory = `directory-${++nameCounter}`;
  mkdirSync(getTempPath(directory));
  for (const [name, content] of Object.entries(files)) saveFile(content, join(directory, name));
  return getTempPath(directory);
}

const TIMEOUT_MS = 100_000;
const [REQUEST_READY, RESPONSE_READY] = [0, 1];
let cliWorker = null;

function startCliWorker() {
  const { port1, port2 } = new MessageChannel();
  const signals = new Int32Array(new SharedArrayBuffer(8));
  const workerData = { port: port2, signals };
  const worker = new Worker(resolve('test/support/cli-worker.cjs'), {
    workerData,
    transferList: [port2],
    execArgv: [],
  });
  return { worker, signals, port: port1 };
}

export async function stopCliWorker() {
  const worker = cliWorker?.worker;
  cliWorker = null;
  await worker?.terminate();
}

function runInWorker(args) {
  cliWorker ??= startCliWorker();
  const { port, signals } = cliWorker;
  port.postMessage({ args: args.map(String), env: ENV });
  Atomics.store(signals, RESPONSE_READY, 0);
  Atomics.store(signals, REQUEST_READY, 1);
  Atomics.notify(signals, REQUEST_READY);
  Atomics.wait(signals, RESPONSE_READY, 0, TIMEOUT_MS);
  const response = receiveMessageOnPort(port)?.message;
  if (response) return response;
  void stopCliWorker();
  throw new Error(`flight ${args.join(' ')} timed out or could not start; run npm run build`);
}

function spawnBinary(args, { env, node = [], ...options }) {
  return spawnSync(process.execPath, [...node, BIN, ...args], {
    encoding: 'utf8',
    maxBuffer: 2 ** 29,
    timeout: TIMEOUT_MS,
    env: { ...ENV, ...env },
    ...options,
  });
}

/** Matches an argument that needs the standard streams of a real process. */
const STREAM_ARGUMENT = /^(?:--?|view|\/dev\/.*|\/proc\/.*)$/;

/**
 * Runs the built program. If the last argument is an object, it holds `spawnSync` options, and the binary is spawned.
 * Otherwise the bundle runs in a worker thread, which saves starting Node. FLIGHT_TEST_SPAWN=1 always spawns.
 */
export function runCli(...args) {
  const options = typeof args.at(-1) === 'object' ? args.pop() : undefined;
  const needsProcess = options || process.env.FLIGHT_TEST_SPAWN || args.some((each) => STREAM_ARGUMENT.test(each));
  const { status, stdout, stderr } = needsProcess ? spawnBinary(args, options ?? {}) : runInWorker(args);
  if (/unexpected failure|\n {4}at /.test(stderr)) throw new Error(`flight ${args.join(' ')} crashed: ${stderr}`);
  return {
    status,
    stdout,
    stderr,
    get json() {
      return JSON.parse(stdout);
    },
  };
}

/** Text with its wrapping undone. */
export const normalizeWhitespace = (text) => text.replace(/\s+/g, ' ');
