// npm run bench -- [suite ...] [--rounds N] [--keep DIRECTORY] [--one-core]
import { spawnSync } from 'node:child_process';
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  rmSync,
  symlinkSync,
  truncateSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { availableParallelism, cpus, tmpdir } from 'node:os';
import { basename, join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { gzipSync } from 'node:zlib';
import { gaps } from './gaps.js';
import { writeRecords, writeSession } from './inputs.js';
import { Meter } from './measure.js';
import { measureProxy } from './proxy.js';
import { measureSuite } from './suite.js';
import { writeTrace } from './trace-input.js';

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { rounds: { type: 'string', default: '3' }, keep: { type: 'string' }, 'one-core': { type: 'boolean' } },
});
const directory = values.keep ?? mkdtempSync(join(tmpdir(), 'flight-bench-'));
mkdirSync(directory, { recursive: true });
const meter = new Meter(directory, Number(values.rounds), values['one-core']);

function input(name, write) {
  const path = join(directory, name);
  if (existsSync(path)) return path;
  write(path);
  // A file that was written a moment ago may be a growing log, which flight reads with more care.
  utimesSync(path, 1e9, 1e9);
  return path;
}

const session = (name, options) =>
  input(`${name}.flight`, (path) => writeSession(path, { megabytes: 200, ...options }));
const tokens = () => session('tokens', {});
const payloads = () => session('payloads', { heavy: 'payloads' });
const flight = (name, ...args) => ({ name, command: meter.flight(...name.split(' '), ...args) });
const library = (name, ...args) => ({
  name: `${name}()`,
  command: meter.library(`flight.${name}(${args.map((each) => JSON.stringify(each))})`),
});
const createSdkCommand = (...paths) => ({ name: 'SDK', command: meter.sdk(...paths) });

function createAjvCommand(recording) {
  // It chooses its parser by the extension.
  const path = input(`${basename(recording)}.json`, (link) => symlinkSync(resolve(recording), link));
  const schemas = ['session', 'event', 'snapshot', 'record'].flatMap((name) => ['-r', `schemas/${name}.schema.json`]);
  const args = [
    'validate',
    '--spec=draft2020',
    '--allow-union-types',
    '-s',
    'schemas/envelope.schema.json',
    ...schemas,
    '-d',
    path,
  ];
  return { name: 'ajv-cli', command: meter.node('node_modules/ajv-cli/dist/index.js', ...args) };
}

function createJqCommand(path) {
  return spawnSync('jq', ['--version']).status === 0
    ? [{ name: 'jq, one sum', command: ['jq', '[.session.events[].totalTokens // 0] | add', path] }]
    : [];
}

/** Prints a row of a Markdown table for each run after the first, which is the yardstick. */
function rows(title, runs, rounds) {
  const results = meter.compare(runs, rounds);
  const formatCell = ({ seconds, megabytes }) =>
    `${seconds.toFixed(seconds < 0.5 ? 3 : 2)} s${megabytes ? `, ${megabytes.toFixed(0)} MB` : ''}`;
  results.slice(1).forEach((result, index) => {
    const ratio = results[0].seconds / result.seconds;
    const versus = ratio >= 1 ? `${ratio.toFixed(1)}× as fast` : `${(1 / ratio).toFixed(1)}× as long`;
    const [name, yardstick] = index === 0 ? [title, `${runs[0].name}: ${formatCell(results[0])}`] : ['', ''];
    console.log(`| ${name} | ${yardstick} | ${runs[index + 1].name} | ${formatCell(result)} | ${versus} |`);
  });
}

const SUITES = {
  large() {
    const inputs = {
      'Tokens, indented': tokens(),
      'Tokens, minified': session('tokens-min', { minified: true }),
      'Payloads, indented': payloads(),
      'Payloads, minified': session('payloads-min', { heavy: 'payloads', minified: true }),
      'Tokens, CJK': session('tokens-cjk', { cjk: true }),
      'Payloads, CJK': session('payloads-cjk', { heavy: 'payloads', cjk: true }),
      'Payloads, long conversations': session('conversations', { heavy: 'payloads', minStepCount: 80 }),
      'Payloads that never repeat': session('unrepeated-200', { heavy: 'unrepeated' }),
      'Tokens, 8 requests at once': session('interleaved', { concurrent: 8 }),
      'Tokens, 500 requests at once': session('concurrent', { concurrent: 500 }),
      'Tokens, gzip': input('tokens.flight.gz', (path) => writeFileSync(path, gzipSync(readFileSync(tokens())))),
    };
    for (const [title, path] of Object.entries(inputs))
      rows(title, [createSdkCommand(path), flight('validate', path), flight('inspect', path)]);
    rows(
      'Tokens, through a pipe',
      [createSdkCommand('-'), flight('validate', '-'), flight('inspect', '-')].map((run) => ({
        ...run,
        pipe: tokens(),
      })),
    );
  },

  others() {
    for (const [title, path] of Object.entries({ Tokens: tokens(), Payloads: payloads() })) {
      const text = `readFileSync(${JSON.stringify(path)}, 'utf8')`;
      rows(title, [
        createSdkCommand(path),
        library('validateFile', path),
        library('summarizeFile', path),
        { name: 'deserializeSession()', command: meter.library(`flight.deserializeSession(${text})`) },
        createAjvCommand(path),
        ...createJqCommand(path),
      ]);
    }
  },

  commands() {
    const names = [
      'compat',
      'omissions',
      'stats',
      'inspect --request latest',
      'timeline',
      'timeline --grep zebra',
      'redact',
      'redact --secrets-only',
      'redact --check',
      'inspect --format html',
    ];
    const exports = ['records', 'otlp', 'otlp --content', 'ndjson', 'csv'].map((format) => `export --to ${format}`);
    for (const [title, path] of Object.entries({ Tokens: tokens(), Payloads: payloads() })) {
      rows(
        title,
        ['validate', ...names, ...exports].map((name) => flight(name, path)),
      );
    }
  },

  diff() {
    for (const [heavy, units] of [
      ['tokens', 2630],
      ['payloads', 495],
    ]) {
      const createDiffInput = (name, options) =>
        session(`${heavy}-${name}`, { heavy, units, megabytes: Infinity, ...options });
      const pair = [createDiffInput('before', {}), createDiffInput('after', { idSeed: 2, editedCall: 300 })];
      rows(`2 × 100 MB of ${heavy}, one call differs`, [
        createSdkCommand(...pair),
        { ...flight('diff', ...pair), exit: 1 },
      ]);
    }
    const unrelated = [3, 4].map((seed) => session(`unrelated-${seed}`, { seed, units: 10_000, words: 8 }));
    rows('2 × 10,000 unrelated requests', [
      createSdkCommand(...unrelated),
      { ...flight('diff', ...unrelated), exit: 1 },
    ]);
  },

  directory() {
    const many = input('many', (path) => {
      mkdirSync(path);
      for (let seed = 1; seed <= 2000; seed++) writeSession(join(path, `${seed}.flight`), { seed, megabytes: 0.11 });
      truncateSync(join(path, '1000.flight'), 50_000);
    });
    rows('2,000 files of 130 KB, one corrupt', [
      createSdkCommand(many),
      { ...flight('validate', many), exit: 1 },
      { ...flight('stats', many), exit: 1 },
    ]);
  },

  traces() {
    const parse = `const text = fs.readFileSync(process.argv[1], 'utf8');
      (process.argv[1].endsWith('l') ? text.trim().split('\\n') : [text]).map((part) => JSON.parse(part))`;
    for (const [title, name, options] of [
      ['One document', 'trace.otlp.json', {}],
      ['A line for each run', 'trace.otlp.jsonl', { lines: true }],
      ['Short results', 'short.otlp.json', { rowsPerResult: 1 }],
      ['No content', 'bare.otlp.json', { rowsPerResult: 0 }],
    ]) {
      const path = input(name, (each) => writeTrace(each, { megabytes: 200, ...options }));
      rows(title, [
        { name: 'JSON.parse', command: meter.node('-e', parse, path) },
        flight('inspect', path),
        flight('validate', path),
      ]);
    }
  },

  triage() {
    const file = input('runs.otlp.jsonl', (path) =>
      writeTrace(path, { runCount: 10_000, rowsPerResult: 1, lines: true }),
    );
    const files = input('runs', (path) => {
      mkdirSync(path);
      for (const [index, line] of readFileSync(file, 'utf8').trim().split('\n').entries())
        writeFileSync(join(path, `${index + 1}.otlp.json`), line);
    });
    const names = ['validate', 'inspect', 'stats', 'stats --by error', 'stats --format html'];
    const listCommands = (path) => [
      ...names.map((name) => flight(name, path)),
      { ...flight('search zebra', path), exit: 1 },
    ];
    const oneRun = { ...flight('inspect', `${file}#9000`), name: 'inspect, one address' };
    rows('10,000 runs in one file', [...listCommands(file), oneRun]);
    rows('10,000 runs as files', [...listCommands(files), library('searchFiles', 'zebra', files)]);
  },

  records() {
    const [template] = JSON.parse(readFileSync('fixtures/recorder/healthy-snapshot.json', 'utf8')).records;
    const records = (count, lines) =>
      input(`${count}.json${lines ? 'l' : ''}`, (path) => writeRecords(path, template, count, lines));
    for (const name of ['validate', 'omissions']) {
      const run = (count, lines) => ({
        ...flight(name, records(count, lines)),
        name: `${name}, ${count / 1000}k${lines ? ' as JSON Lines' : ''}`,
      });
      rows('Records', [run(50_000), run(100_000), run(100_000, true)]);
    }
  },

  startup() {
    const small = 'fixtures/bug-123.flight';
    const names = ['validate', 'inspect', 'compat', 'omissions', 'timeline', 'stats', 'redact', 'export --to otlp'];
    const runs = [
      { name: 'node -e 0', command: meter.node('-e', '0') },
      ...names.map((name) => flight(name, small)),
      { ...flight('diff', 'fixtures/golden.flight', small), exit: 1 },
    ];
    rows('A small file', runs, 21);
    rows('A small file', [createAjvCommand(small), flight('validate', small)], 11);
  },

  suite: () => measureSuite({ input, flight, library, rows, createSdkCommand }),

  proxy: () => measureProxy(directory, Number(values.rounds)),

  gaps: () => gaps({ input, flight, rows, payloads }),

  huge() {
    for (const name of ['validate', 'inspect']) {
      const run = (megabytes, path) => ({ ...flight(name, path), name: `${name}, ${megabytes} MB` });
      rows('Tokens', [
        run(200, tokens()),
        ...[620, 2000].map((megabytes) => run(megabytes, session(`tokens-${megabytes}`, { megabytes }))),
      ]);
    }
  },
};

try {
  const cores = values['one-core'] ? '1 core' : `${availableParallelism()} cores`;
  console.log(`Node ${process.versions.node}, ${cores} (${cpus()[0]?.model})`);
  for (const name of positionals.length > 0 ? positionals : Object.keys(SUITES)) {
    if (!Object.hasOwn(SUITES, name))
      throw new Error(`no suite "${name}"; there are ${Object.keys(SUITES).join(', ')}`);
    console.log(`\n### ${name}\n\n| Input | Yardstick | Run | Result | Ratio |\n| --- | --- | --- | --- | --- |`);
    SUITES[name]();
  }
} finally {
  if (!values.keep) rmSync(directory, { recursive: true });
}
