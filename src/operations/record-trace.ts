// `record --otlp`: also receives the program's traces, and adds them to its recording.
import { startOtlpReceiver } from '../proxy/otlp-receiver.js';
import { mergeTrace, type TraceMergeOptions } from '../proxy/trace-merge.js';

/** `record` runs the program with the given additional variables, and completes the proxy's recordings. */
export async function recordWithTrace<T extends { outputPaths: string[] }>(
  options: TraceMergeOptions,
  record: (env: Record<string, string>) => Promise<T>,
): Promise<T> {
  const receiver = await startOtlpReceiver(options.onNotice);
  const result = await record(receiver.env).finally(() => receiver.close());
  return { ...result, outputPaths: await mergeTrace(receiver.lines, result.outputPaths, options) };
}
