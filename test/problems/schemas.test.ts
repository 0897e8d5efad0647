import { readdirSync } from 'node:fs';
import Ajv from 'ajv/dist/2020.js';
import { expect, test } from 'vitest';
import { EVENT_TYPES } from '../../src/generated/facts.js';
import { createPrompt, createRecord, createSessionFile, readJson } from '../support/recordings.js';

const schemas = Object.fromEntries(
  readdirSync('schemas').map((name) => [name.split('.')[0], readJson(`schemas/${name}`)]),
);
const ajv = new Ajv({ allowUnionTypes: true, schemas: Object.values(schemas) });
const matchesSchema = (name, value) => ajv.validate(schemas[name].$id, value);

test.each(readdirSync('fixtures/sdk'))('a plain validator accepts %s', (name) => {
  expect(matchesSchema('envelope', readJson(`fixtures/sdk/${name}`))).toBe(true);
});

test.each(readdirSync('fixtures/recorder').filter((name) => name.endsWith('snapshot.json')))(
  'a plain validator accepts %s',
  (name) => {
    expect(matchesSchema('snapshot', readJson(`fixtures/recorder/${name}`))).toBe(true);
  },
);

test('a plain validator rejects what flight rejects', () => {
  expect(matchesSchema('envelope', createSessionFile([createPrompt(7)]))).toBe(false);
  expect(matchesSchema('envelope', createSessionFile([{ type: 'tool_result' }]))).toBe(false);
  expect(
    matchesSchema(
      'record',
      createRecord((each) => (each.outcome.finish.kind = 'error')),
    ),
  ).toBe(false);
});

test('all 19 event types are described', () => {
  expect(EVENT_TYPES).toHaveLength(19);
  for (const type of EVENT_TYPES) expect(schemas.event.$defs[type].description).toMatch(/\w/);
});
