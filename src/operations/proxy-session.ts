// `record` and `replay`: runs a program while the proxy serves it, and reports what happened.
import type { LoadOptions } from '../io/load.js';
import { createRecorder } from '../proxy/recorder.js';
import { loadReplayer } from '../proxy/replayer.js';
import { type ProxyOptions, type ProxyServer, startProxy } from '../proxy/server.js';

export interface RecordOptions extends Pick<LoadOptions, 'secrets'>, Pick<ProxyOptions, 'upstreams' | 'onNotice'> {
  outputPath: string;
  label?: string;
}

export interface ReplayOptions extends Partial<RecordOptions>, Pick<ProxyOptions, 'onMismatch'> {
  loadOptions: LoadOptions;
}

export interface ProxySessionResult<T> {
  /** The return value of the program. */
  value: T;
  requestCount: number;
  mismatches: string[];
  /** The recordings that were written. */
  outputPaths: string[];
}

type Program<T> = (proxy: ProxyServer) => Promise<T>;

/** Completes the recordings even if `program` throws. */
async function runWithProxy<T>(options: ProxyOptions, program: Program<T>): Promise<ProxySessionResult<T>> {
  const outputPaths: string[] = [];
  try {
    const proxy = await startProxy(options);
    const value = await program(proxy).finally(() => proxy.close());
    return { value, requestCount: proxy.requestCount, mismatches: proxy.mismatches, outputPaths };
  } finally {
    for (const path of (await options.recorder?.close()) ?? []) outputPaths.push(path);
  }
}

export function recordProgram<T>(options: RecordOptions, program: Program<T>): Promise<ProxySessionResult<T>> {
  return runWithProxy({ ...options, recorder: createRecorder(options) }, program);
}

/** `unfinished` has a message for each recording that was begun and not finished. It is empty after a mismatch. */
export async function replayProgram<T>(
  paths: string[],
  options: ReplayOptions,
  program: Program<T>,
): Promise<ProxySessionResult<T> & { unfinished: string[] }> {
  const { outputPath, loadOptions } = options;
  const replayer = await loadReplayer(paths, loadOptions);
  const recorder =
    outputPath === undefined ? undefined : createRecorder({ ...options, outputPath, secrets: loadOptions.secrets });
  const result = await runWithProxy({ ...options, replayer, recorder }, program);
  return { ...result, unfinished: result.mismatches.length > 0 ? [] : replayer.listUnfinished() };
}
