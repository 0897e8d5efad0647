import { spawnSync } from 'node:child_process';
import { closeSync, openSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { buildSync } from 'esbuild';

// On Linux, maxRSS starts from the parent's, so the process's own high-water mark is read instead.
const PROBE = `process.on('exit', () => {
  const fs = require('fs');
  if (!require('worker_threads').isMainThread) return;
  const own = process.platform === 'linux' && /VmHWM:\\s*(\\d+)/.exec(fs.readFileSync('/proc/self/status', 'utf8'))[1];
  fs.writeSync(3, String(own || process.resourceUsage().maxRSS));
});`;

// Extra certificates slow every start of Node alike, which would flatter the start-up ratios.
const { NODE_EXTRA_CA_CERTS: _certificates, ...env } = process.env;

/** Runs whole processes, and measures their time and peak memory. */
export class Meter {
  constructor(directory, rounds, oneCore = false) {
    this.pinning = oneCore ? ['taskset', '-c', '0'] : [];
    this.rounds = rounds;
    this.scripts = 0;
    this.output = join(directory, 'output');
    this.probe = join(directory, 'probe.cjs');
    writeFileSync(this.probe, PROBE);
    // Plain Node cannot import the SDK, whose imports have no extensions.
    this.sdkLoader = join(directory, 'sdk.cjs');
    const contents = `import { deserializeSession } from '@ai-flight-recorder/sdk';
      import { readFileSync, readdirSync, statSync } from 'node:fs';
      import { gunzipSync } from 'node:zlib';
      const load = (path) => deserializeSession(
        path.endsWith('.gz') ? gunzipSync(readFileSync(path)).toString() : readFileSync(path === '-' ? 0 : path, 'utf8'));
      const kept = [];
      for (const path of process.argv.slice(2)) {
        if (path === '-' || !statSync(path).isDirectory()) kept.push(load(path));
        else for (const name of readdirSync(path)) try { load(path + '/' + name); } catch {}
      }`;
    buildSync({ stdin: { contents, resolveDir: '.' }, bundle: true, platform: 'node', outfile: this.sdkLoader });
  }

  node(...args) {
    return [process.execPath, '--require', this.probe, ...args];
  }

  flight(...args) {
    return this.node(resolve('bin/flight.js'), ...args);
  }

  sdk(...paths) {
    return this.node(this.sdkLoader, ...paths);
  }

  library(expression) {
    const imports = `import * as flight from ${JSON.stringify(resolve('dist/index.js'))}; import { readFileSync } from 'node:fs';`;
    const script = `${this.output}-${++this.scripts}.mjs`;
    writeFileSync(script, `${imports} await ${expression};`);
    return this.node(script);
  }

  once({ command, pipe, prepare, exit = 0 }) {
    prepare?.();
    const pinned = [...this.pinning, ...command];
    const [program, ...args] = pipe ? ['sh', '-c', 'cat "$0" | "$@"', pipe, ...pinned] : pinned;
    const output = openSync(this.output, 'w');
    const start = performance.now();
    const result = spawnSync(program, args, { stdio: ['ignore', output, 'pipe', 'pipe'], encoding: 'utf8', env });
    const seconds = (performance.now() - start) / 1000;
    closeSync(output);
    if (result.status !== exit) throw new Error(`${command.join(' ')} exited ${result.status}: ${result.stderr}`);
    return { seconds, megabytes: (Number(result.output[3]) * 1024) / 1e6 };
  }

  /** Takes turns, so that a busy moment hits all alike. Gives each one's median time and highest memory. */
  compare(runs, rounds = this.rounds) {
    const samples = Array.from({ length: rounds }, () => runs.map((run) => this.once(run)));
    return runs.map((_, index) => ({
      seconds: samples.map((round) => round[index].seconds).sort((a, b) => a - b)[rounds >> 1],
      megabytes: Math.max(...samples.map((round) => round[index].megabytes)),
    }));
  }
}
