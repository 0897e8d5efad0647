// Runs one test against a proxy that records or replays its requests.
import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, rename, rm } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { FlightError } from '../common/errors.js';
import { loadConfig, resolveLoadSettings } from '../config/config.js';
import { createRecorder } from '../proxy/recorder.js';
import { loadReplayer } from '../proxy/replayer.js';
import { buildRoutes } from '../proxy/routes.js';
import { type ProxyOptions, startProxy } from '../proxy/server.js';
import type { RecordingContext, RecordingOptions } from './recording-types.js';
import { applyVariables, createRedirectingFetch, getOriginalEnvironment } from './redirection.js';

type TestFunction<T> = (context: RecordingContext) => T | Promise<T>;

const NO_REQUESTS_HINT = "create the client inside the test, or give it the context's base URL or fetch";

const isVariableEnabled = (name: string): boolean => !/^(?:0|false)?$/i.test(process.env[name] ?? '');

async function runWithProxy<T>(path: string, runTest: TestFunction<T>, options: ProxyOptions): Promise<T> {
  const environment = getOriginalEnvironment();
  const proxy = await startProxy({ ...options, environment });
  const context: RecordingContext = {
    mode: options.replayer ? 'replay' : 'record',
    baseUrls: proxy.baseUrls,
    fetch: createRedirectingFetch(proxy.origin, buildRoutes(environment, options.upstreams ?? {})),
    env: proxy.env,
  };
  const restoreVariables = applyVariables(proxy.env);
  const [outcome] = await Promise.allSettled([(async () => runTest(context))()]);
  restoreVariables();
  await proxy.close();
  const cause = outcome.status === 'rejected' ? { cause: outcome.reason } : undefined;
  // A mismatch explains the test's own error, and must fail a test that catches the client's error.
  if (proxy.mismatches.length > 0) {
    const message = `a request has no match in ${path}: ${proxy.mismatches[0]}\nIf the change is intended, record again with FLIGHT_RECORD=1.`;
    throw Object.assign(new FlightError(message), cause);
  }
  if (outcome.status === 'rejected') throw outcome.reason;
  if (proxy.requestCount === 0) throw new FlightError(`no request reached the proxy for ${path}; ${NO_REQUESTS_HINT}`);
  const unfinished = options.replayer?.listUnfinished() ?? [];
  if (unfinished.length > 0) throw new FlightError(unfinished.join('\n'));
  return outcome.value;
}

export async function runRecordedTest<T>(
  path: string,
  runTest: TestFunction<T>,
  options: RecordingOptions,
): Promise<T> {
  const { upstreams, label = basename(path, '.flight') } = options;
  const exists = existsSync(path);
  const shouldRecord = options.record ?? (isVariableEnabled('FLIGHT_RECORD') || (!exists && !isVariableEnabled('CI')));
  const settings = resolveLoadSettings(await loadConfig(options.config), {});
  if (!shouldRecord) {
    if (!exists)
      throw new FlightError(`there is no recording at ${path}; record it with FLIGHT_RECORD=1, and commit it`);
    return runWithProxy(path, runTest, { upstreams, replayer: await loadReplayer([path], settings) });
  }
  // The file is replaced only if the test passes, so that a failed attempt is never replayed.
  await mkdir(dirname(path), { recursive: true });
  const temporaryDirectory = await mkdtemp(join(dirname(path), '.recording-'));
  try {
    const outputPath = join(temporaryDirectory, basename(path));
    const recorder = createRecorder({ outputPath, label, secrets: settings.secrets });
    // One test has one recording, so `x-flight-label` must not start another.
    const add: typeof recorder.add = (exchange) =>
      recorder.add({ ...exchange, request: { ...exchange.request, label: undefined } });
    const result = await runWithProxy(path, runTest, {
      upstreams,
      recorder: { add, close: () => recorder.close() },
    }).finally(() => recorder.close());
    await rename(outputPath, path);
    return result;
  } finally {
    await rm(temporaryDirectory, { recursive: true, force: true });
  }
}
