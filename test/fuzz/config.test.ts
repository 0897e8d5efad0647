import { readFileSync } from 'node:fs';
import { Ajv2020 } from 'ajv/dist/2020.js';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { FlightError } from '../../src/common/errors.js';
import { readConfig } from '../../src/config/config-file.js';
import { saveFile } from '../support/cli.js';
import { layouts, serializeWithLayout } from '../support/layouts.js';
import {
  createRunCountOptions,
  mutateBytes,
  mutateStructure,
  structureMutations,
  tryParseJson,
} from '../support/mutations.js';

const CONFIG = {
  rules: { 'unknown-field': 'off' },
  prices: 'recorded',
  secrets: { patterns: ['/acct_\\w+/i'], allow: ['démo'] },
  diff: { failOn: 'breaking', ignore: ['find:*.at'], optional: ['log'], unordered: true, budgets: ['cost=20%'] },
  expect: [{ tool: 'pay', times: { min: 1, max: 2 }, after: 'find', succeeds: true, input: { type: 'object' } }],
  scenarios: { 'a/b~c': { diff: { budgets: ['duration=1m30s'] }, expect: [{ tool: 'pay', times: { max: 0 } }] } },
};
const meetsSchema = new Ajv2020().compile(JSON.parse(readFileSync('schemas/config.schema.json', 'utf8')));
/** The reasons to refuse a config that meets its schema. */
const BEYOND_SCHEMA =
  /is set twice|is not a budget|is not a problem code|expects nothing|cannot be combined with|found neither|no run can satisfy|cannot use the pattern/;

function checkConfigBytes(bytes) {
  const file = saveFile(bytes, 'flight.config.json');
  const json = tryParseJson(bytes);
  const wellFormed = json !== undefined && meetsSchema(json.value);
  let config: ReturnType<typeof readConfig>;
  try {
    config = readConfig(file);
  } catch (error) {
    if (!(error instanceof FlightError)) throw error;
    const [, line, column, message] = /^:(\d+):(\d+): (.+)/s.exec(error.message.slice(file.length));
    const lines = bytes
      .toString('latin1')
      .replace(/[\xf0-\xff]/g, '..')
      .split(/\r\n|\r|\n/);
    expect(Number(column) <= lines[line - 1].length + 1).toBe(true);
    if (wellFormed) expect(message).toMatch(BEYOND_SCHEMA);
    return;
  }
  expect(wellFormed).toBe(true);
  for (const key of ['rules', 'diff', 'expect', 'scenarios']) expect(config[key]).toEqual(json.value[key]);
  expect(config.secrets.patterns.length).toBe(json.value.secrets?.patterns?.length ?? 0);
}

test('a config with damaged bytes is read as JSON.parse reads it, or refused at a place', { timeout: 0 }, () => {
  const samples = [JSON.stringify(CONFIG), JSON.stringify(CONFIG, null, 2)].map((text) => Buffer.from(text));
  fc.assert(fc.property(mutateBytes(samples), checkConfigBytes), createRunCountOptions(2));
});

test('a config of another shape is held to its schema', { timeout: 0 }, () => {
  fc.assert(
    fc.property(structureMutations, layouts, (edits, layout) =>
      checkConfigBytes(Buffer.from(serializeWithLayout(mutateStructure(CONFIG, edits), layout))),
    ),
    createRunCountOptions(2),
  );
});
