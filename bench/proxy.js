// Compares `record` and `replay` with direct calls to the example's mock provider.
import { execFileSync } from 'node:child_process';
import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';

const REQUEST_COUNTS = [500, 2000];
const getMedian = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

/** Prints the latency of a request as the client sees it, and the time of the whole command. */
export function measureProxy(directory, rounds) {
  const [recordingPath, resultPath] = [join(directory, 'proxy.flight'), join(directory, 'latencies.json')];
  const flight = [process.execPath, 'bin/flight.js'];
  const prefixes = {
    direct: [],
    record: [...flight, 'record', '-o', recordingPath, '--'],
    replay: [...flight, 'replay', recordingPath, '--'],
  };
  function measureMode(mode, requestCount) {
    if (mode === 'record') rmSync(recordingPath, { force: true });
    const client = [process.execPath, 'bench/proxy-client.js', String(requestCount), resultPath];
    const start = performance.now();
    execFileSync(process.execPath, ['examples/agent/mock.js', ...prefixes[mode], ...client], { stdio: 'pipe' });
    const seconds = (performance.now() - start) / 1000;
    return { seconds, latencyMs: getMedian(JSON.parse(readFileSync(resultPath, 'utf8'))) };
  }
  const modes = Object.keys(prefixes);
  for (const requestCount of REQUEST_COUNTS) {
    const samples = Array.from({ length: rounds }, () => modes.map((mode) => measureMode(mode, requestCount)));
    const [direct, ...proxied] = modes.map((mode, index) => ({
      mode,
      seconds: getMedian(samples.map((round) => round[index].seconds)),
      latencyMs: getMedian(samples.map((round) => round[index].latencyMs)),
    }));
    const formatCell = ({ latencyMs, seconds }) =>
      `${latencyMs.toFixed(2)} ms a request, ${seconds.toFixed(2)} s in all`;
    for (const result of proxied) {
      const addedMs = result.latencyMs - direct.latencyMs;
      const ratio = `${(result.latencyMs / direct.latencyMs).toFixed(1)}× as long, ${addedMs.toFixed(2)} ms added`;
      console.log(
        `| ${requestCount} requests | direct: ${formatCell(direct)} | ${result.mode} | ${formatCell(result)} | ${ratio} |`,
      );
    }
  }
}
