// Runs the built bundle once for each request from cli.ts, each time with fresh module state and its own `process`.
const { readFileSync } = require('node:fs');
const { createRequire } = require('node:module');
const { resolve } = require('node:path');
const { Writable } = require('node:stream');
const { runInThisContext } = require('node:vm');
const { receiveMessageOnPort, workerData } = require('node:worker_threads');

const { port, signals } = workerData;
const [REQUEST_READY, RESPONSE_READY] = [0, 1];

function sendResponse(response) {
  port.postMessage(response);
  Atomics.store(signals, RESPONSE_READY, 1);
  Atomics.notify(signals, RESPONSE_READY);
}

// The test is blocked and cannot receive this thread's error event, so it would otherwise wait for its timeout.
process.on('exit', () => sendResponse(undefined));

const filename = resolve('dist/cli.cjs');
const requireFromBundle = createRequire(filename);
const runBundle = runInThisContext(`(function (require, __filename, process) {${readFileSync(filename, 'latin1')}\n})`);

function createCapturingStream() {
  const chunks = [];
  const stream = new Writable({
    write(chunk, _encoding, done) {
      chunks.push(chunk);
      done();
    },
  });
  return Object.assign(stream, { getText: () => Buffer.concat(chunks).toString() });
}

function handleNextRequest() {
  Atomics.wait(signals, REQUEST_READY, 0);
  Atomics.store(signals, REQUEST_READY, 0);
  const { args, env } = receiveMessageOnPort(port).message;
  const [stdout, stderr] = [createCapturingStream(), createCapturingStream()];
  const fields = { argv: [process.execPath, filename, ...args], env, stdout, stderr, exitCode: 0 };
  const ownProcess = Object.create(process, Object.getOwnPropertyDescriptors(fields));
  const reportCrash = (error) => stderr.write(`unexpected failure: ${error.stack}\n`);
  process.on('uncaughtException', reportCrash);
  // As with a process, the command has ended when the event loop is empty.
  process.once('beforeExit', () => {
    process.off('uncaughtException', reportCrash);
    sendResponse({ status: ownProcess.exitCode, stdout: stdout.getText(), stderr: stderr.getText() });
    setImmediate(handleNextRequest);
  });
  runBundle((name) => (name === 'node:process' ? ownProcess : requireFromBundle(name)), filename, ownProcess);
}

handleNextRequest();
