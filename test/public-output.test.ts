// Guards the public JSON. The library returns internal objects, so renaming a property could change it unnoticed.
// After an intended change: npx vitest run public-output --update
import { readFileSync } from 'node:fs';
import { globSync } from 'tinyglobby';
import { expect, test } from 'vitest';
import * as library from '../src/library/index.js';
import { BUG_FIXTURE, GOLDEN_FIXTURE } from './support/cli.js';
import { captureOutput } from './support/commands.js';

const FIXTURES = globSync(['fixtures/*.flight', 'fixtures/{sdk,recorder,traces}/*']).sort();
const POLICY = 'fixtures/policy.config.json';
/** Pairs of a baseline and a current file, one for each format. Their results are stored whole. */
const SAMPLE_PAIRS = [
  [GOLDEN_FIXTURE, BUG_FIXTURE],
  ['fixtures/recorder/before.json', 'fixtures/recorder/after.json'],
  ['fixtures/traces/before.otlp.json', 'fixtures/traces/after.otlp.json'],
];

const createCommandProducer = (line) => async (baseline, current) => {
  const args = line.split(' ').map((word) => ({ BASELINE: baseline, CURRENT: current })[word] ?? word);
  const output = await captureOutput([...args, '--json']);
  return output.startsWith('{') ? JSON.parse(output.slice(0, output.lastIndexOf('\n}') + 2)) : output;
};
const readSession = (path) => library.deserializeSession(readFileSync(path, 'utf8'));

const PRODUCERS = {
  inspect: createCommandProducer('inspect CURRENT'),
  'inspect-request': createCommandProducer('inspect CURRENT --request 1'),
  validate: createCommandProducer('validate CURRENT'),
  diff: createCommandProducer('diff BASELINE CURRENT'),
  check: createCommandProducer(`check CURRENT --config ${POLICY}`),
  timeline: createCommandProducer('timeline CURRENT'),
  stats: createCommandProducer('stats CURRENT --against BASELINE'),
  compat: createCommandProducer('compat CURRENT'),
  omissions: createCommandProducer('omissions CURRENT'),
  redact: createCommandProducer('redact CURRENT --check'),
  validateFile: (_, current) => library.validateFile(current),
  summarizeFile: (_, current) => library.summarizeFile(current),
  timelineFile: (_, current) => library.timelineFile(current),
  diffFiles: (baseline, current) => library.diffFiles(baseline, current),
  diffFolders: () => library.diffFolders('fixtures/traces/before.otlp.json', 'fixtures/traces'),
  checkFiles: (_, current) => library.checkFiles([current], { config: POLICY }),
  deriveRecords: (_, current) => library.deriveRecords(readSession(current)),
  loadFile: async (_, current) => Object.keys(await library.loadFile(current)),
};

/** Keys whose values are recorded payloads, so their own keys are not part of the output's shape. */
const PAYLOAD_KEYS = new Set(['input', 'output', 'before', 'after', 'metadata', 'inputSchema', 'filters']);

function collectKeyPaths(value, path, paths) {
  if (Array.isArray(value)) for (const item of value) collectKeyPaths(item, `${path}[]`, paths);
  else if (typeof value === 'object' && value !== null)
    for (const [key, member] of Object.entries(value)) {
      if (member === undefined) continue;
      paths.add(`${path}.${key}`);
      if (path === '' || !PAYLOAD_KEYS.has(key)) collectKeyPaths(member, `${path}.${key}`, paths);
    }
}

test.each(Object.keys(PRODUCERS))('%s keeps its keys on all fixtures, and its values on the samples', async (name) => {
  const produceResult = async (baseline, current) => {
    try {
      return await PRODUCERS[name](baseline, current);
    } catch (error) {
      if (!(error instanceof library.FlightError)) throw error;
      return error.name;
    }
  };
  const keyPaths = new Set();
  for (const [index, path] of FIXTURES.entries())
    collectKeyPaths(await produceResult(FIXTURES.at(index - 1), path), '', keyPaths);
  const samples = {};
  for (const [baseline, current] of SAMPLE_PAIRS) samples[current] = await produceResult(baseline, current);
  const snapshot = JSON.stringify({ keyPaths: [...keyPaths].sort(), samples }, null, 1).replaceAll(process.cwd(), '.');
  await expect(`${snapshot}\n`).toMatchFileSnapshot(`snapshots/${name}.snap`);
});
