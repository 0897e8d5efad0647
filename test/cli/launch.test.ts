import { spawnSync } from 'node:child_process';
import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { buildSync } from 'esbuild';
import { describe, expect, test } from 'vitest';
import { writeSession } from '../../bench/inputs.js';
import { BUG_FIXTURE, ENV, getTempPath, saveDirectory, saveFile } from '../support/cli.js';

const runNode = (args, env) => spawnSync(process.execPath, args, { encoding: 'utf8', env: { ...ENV, ...env } });

describe('the code cache', () => {
  /** Runs a changed copy of the package, and tells whether V8 was given the cache. */
  function isCacheUsed({ file, change, before = '', flags = [], env }) {
    const root = saveDirectory({
      'run.cjs': `const vm = require('node:vm');
        vm.Script = class extends vm.Script {
          constructor(source, options) {
            super(source, options);
            process.stderr.write(String(options.cachedData !== undefined));
          }
        };
        ${before};
        require('./dist/launch.cjs').launchProgram();`,
    });
    cpSync('dist', join(root, 'dist'), { recursive: true, filter: (path) => !path.endsWith('types') });
    if (file) writeFileSync(join(root, 'dist', file), change(readFileSync(join('dist', file))));
    const { status, stdout, stderr } = runNode([...flags, join(root, 'run.cjs'), 'inspect', BUG_FIXTURE], env);
    expect([status, stdout]).toEqual([0, expect.stringContaining('3 failures')]);
    return JSON.parse(stderr);
  }
  const file = 'compiled/inspect.bin';
  const replaceProcessProperty = (name, value) => ({
    before: `Object.defineProperty(process, '${name}', { value: ${value} })`,
  });

  test('is used by the Node that built it', () => expect(isCacheUsed({})).toBe(true));

  test('is used after a preloaded module', () => expect(isCacheUsed({ flags: ['--require', 'node:os'] })).toBe(true));

  test.each([
    ['damage', { file, change: (bytes) => bytes.fill(255, 5000, 5100) }],
    ['a cut', { file, change: (bytes) => bytes.subarray(0, 5000) }],
    ['an empty file', { file, change: () => '' }],
    [
      'another bundle of the same length',
      { file: 'cli.cjs', change: (bytes) => `${bytes}`.replace('Reading', 'Loading') },
    ],
    ['another release', replaceProcessProperty('version', '"v20.0.0"')],
    ['another binary', replaceProcessProperty('execPath', '__filename')],
    ['another processor', replaceProcessProperty('arch', '"mips"')],
    ['V8 flags', { flags: ['--no-opt'] }],
    ['NODE_OPTIONS', { env: { NODE_OPTIONS: '--max-old-space-size=333' } }],
  ])('is set aside for %s', (_, options) => expect(isCacheUsed(options)).toBe(false));
});

test.each([
  ['esm', 'mjs'],
  ['cjs', 'cjs'],
])('the library reads a large file once bundled as %s', (format, extension) => {
  const path = getTempPath();
  const { events } = writeSession(path, { megabytes: 18 });
  const contents = `import { summarizeFile } from './dist/index.js';
    summarizeFile(process.argv[2]).then(({ totals }) => console.log(totals.events));`;
  const outfile = getTempPath(`bundle.${extension}`);
  const stdin = { contents, resolveDir: resolve('.') };
  buildSync({ stdin, bundle: true, platform: 'node', format, outfile, logLevel: 'error' });
  saveFile('console.log("the worker of the application")', 'worker.cjs');
  expect(runNode([outfile, path])).toMatchObject({ status: 0, stdout: `${events}\n`, stderr: '' });
});
