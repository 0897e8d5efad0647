// Turns schemas/ into src/generated/: the types, the validators, and the few facts that code needs from a schema.
import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { basename } from 'node:path';
import Ajv from 'ajv/dist/2020.js';
import standalone from 'ajv/dist/standalone/index.js';
import { compile } from 'json-schema-to-typescript';
import { generatePriceList, readPriceListVersion } from './price-list.js';

const readSchema = (file) => JSON.parse(readFileSync(`schemas/${file}`, 'utf8'));
const mapValues = (object, change) => Object.fromEntries(Object.entries(object).map(([k, v]) => [k, change(v)]));

/**
 * The shipped schemas accept all that is valid. The validators must also notice what only earns a warning, so this
 * inlines every reference, closes every object, and requires the expected fields.
 */
function toStrictSchema(node, file) {
  if (typeof node !== 'object') return node;
  if (node.$ref) {
    const [name, pointer = ''] = node.$ref.split('#');
    const keys = pointer.split('/').slice(1);
    return toStrictSchema(
      keys.reduce((parent, key) => parent[key], readSchema(name || file)),
      name || file,
    );
  }
  const { $schema, $id, $defs, title, description, ...schema } = node;
  if (schema.properties) schema.properties = mapValues(schema.properties, (each) => toStrictSchema(each, file));
  for (const key of ['items', 'propertyNames', 'additionalProperties']) {
    if (key in schema) schema[key] = toStrictSchema(schema[key], file);
  }
  if (schema.allOf?.[0].$ref) {
    const base = toStrictSchema(schema.allOf[0], file);
    schema.properties = { ...base.properties, ...schema.properties };
    schema.required = base.required;
    delete schema.allOf;
  }
  // Under allOf, so that an error's schemaPath tells an expected field from a required one.
  if ($defs?.expected) schema.allOf = [{ required: $defs.expected.required }];
  if (!schema.properties || schema.additionalProperties) return schema;
  // For this keyword Ajv compares each key with constants, which is twice as fast as its additionalProperties.
  delete schema.additionalProperties;
  return { ...schema, unevaluatedProperties: false };
}

/** Lists are streamed, so their items are checked one at a time and not by the validator of what holds them. */
function stripItemSchemas(schema) {
  for (const [key, property] of Object.entries(schema.properties)) {
    if (key === 'events' || key === 'records') delete property.items;
    if (key === 'session') stripItemSchemas(property);
  }
  return schema;
}

/** The known field names of each object in a schema, by path, with `*` for an array index. */
function collectFields(schema, path = '', found = {}) {
  if (schema.properties) found[path] = Object.keys(schema.properties);
  for (const [key, property] of Object.entries(schema.properties ?? {}))
    collectFields(property, `${path}/${key}`, found);
  if (schema.items) collectFields(schema.items, `${path}/*`, found);
  return found;
}

const buildStrictSchema = (name) => toStrictSchema({ $ref: `${name}.schema.json` });
const eventTypes = Object.keys(readSchema('event.schema.json').$defs).filter((name) => name !== 'base');
const schemas = {
  ...Object.fromEntries(eventTypes.map((type) => [type, toStrictSchema({ $ref: `event.schema.json#/$defs/${type}` })])),
  base: { ...toStrictSchema({ $ref: 'event.schema.json#/$defs/base' }), unevaluatedProperties: true },
  envelope: stripItemSchemas(buildStrictSchema('envelope')),
  session: stripItemSchemas(buildStrictSchema('session')),
  snapshot: stripItemSchemas(buildStrictSchema('snapshot')),
  record: buildStrictSchema('record'),
  trace: buildStrictSchema('trace'),
  resource: toStrictSchema({ $ref: 'trace.schema.json#/properties/resourceSpans/items' }),
  span: toStrictSchema({ $ref: 'trace.schema.json#/$defs/span' }),
  jaeger: buildStrictSchema('jaeger'),
  chat: buildStrictSchema('chat'),
  prices: buildStrictSchema('prices'),
  config: buildStrictSchema('config'),
  options: buildStrictSchema('options'),
};

/** One CommonJS module for each schema, so that a run compiles only the validators that its file needs. */
function generateValidator(schema) {
  const ajv = new Ajv({
    allErrors: true,
    messages: false,
    strictTypes: false,
    // maxLength then counts UTF-16 units, as the record spec does.
    unicode: false,
    logger: false,
    code: { source: true },
  });
  return standalone(ajv, ajv.compile(schema));
}

/** Every field name and fixed value in a schema. */
function collectSchemaWords(schema) {
  if (typeof schema !== 'object') return [];
  const inner = [...Object.values(schema.properties ?? {}), schema.items].flatMap(collectSchemaWords);
  return [...Object.keys(schema.properties ?? {}), ...(schema.enum ?? []), schema.const, ...inner].filter(
    (word) => typeof word === 'string',
  );
}

function generateFacts() {
  const { request, promptAssembly } = schemas.record.properties;
  const tool = request.properties.tools.items.properties;
  const limits = {
    nameCharacters: tool.name.maxLength,
    tools: request.properties.tools.maxItems,
    promptSections: promptAssembly.properties.sections.maxItems,
    promptContexts: promptAssembly.properties.contexts.maxItems,
    promptVariables: promptAssembly.properties.variables.maxItems,
    messageCounterKeys: request.properties.messages.properties.byRole.maxProperties,
    toolSchemaNodes: tool.parameterNodes.maximum,
  };
  // These words are never masked, which only those of a recording need.
  const dataSchemas = Object.values(schemas).filter((each) => each !== schemas.config && each !== schemas.options);
  const json = JSON.stringify;
  return `export const EVENT_TYPES = ${json(eventTypes)} as const;
export const FAIL_ON_LEVELS = ${json(schemas.options.properties.failOn.enum)} as const;
export const FORMAT_VERSION = ${json(schemas.envelope.properties.version.const)};
export const FLIGHT_RECORD_SCHEMA_VERSION = ${schemas.record.properties.schemaVersion.const};
export const FLIGHT_RECORDER_PROTOCOL_VERSION = ${schemas.snapshot.properties.info.properties.protocolVersion.const};
export const FLIGHT_LIMITS = Object.freeze(${json(limits)} as const);
export const PACKAGE_VERSION: string = ${json(JSON.parse(readFileSync('package.json', 'utf8')).version)};
export const PRICE_LIST_VERSION: string = ${json(readPriceListVersion())};
export const SCHEMA_WORDS: string[] = ${json([...new Set(dataSchemas.flatMap(collectSchemaWords))])};
export type SchemaName = ${Object.keys(schemas)
    .map((name) => json(name))
    .join(' | ')};
export const KNOWN_FIELDS: Record<SchemaName, Record<string, string[]>> = ${json(mapValues(schemas, (each) => collectFields(each)))};
`;
}

function generateTypes() {
  const roots = ['envelope', 'snapshot', 'prices', 'config'].map((name) => ({ $ref: `${name}.schema.json` }));
  const options = { cwd: 'schemas', bannerComment: '', additionalProperties: false, ignoreMinAndMaxItems: true };
  // A schema with only a description accepts any JSON, but the generator would type it as an object.
  const replaceAnyWithUnknown = (_, node) =>
    Object.keys(node ?? {}).join() === 'description' ? { ...node, tsType: 'unknown' } : node;
  const file = { read: ({ url }) => JSON.stringify(readSchema(basename(url)), replaceAnyWithUnknown) };
  return compile({ anyOf: roots }, 'AnyDocument', { ...options, $refOptions: { resolve: { file } } });
}

export async function generateSources() {
  rmSync('src/generated', { recursive: true, force: true });
  mkdirSync('src/generated/validators', { recursive: true });
  writeFileSync('src/generated/types.ts', await generateTypes());
  writeFileSync('src/generated/facts.ts', generateFacts());
  await generatePriceList();
  for (const [name, schema] of Object.entries(schemas))
    writeFileSync(`src/generated/validators/${name}.cjs`, generateValidator(schema));
  const loaders = Object.keys(schemas).map((name) => `  '${name}': () => require('./validators/${name}.cjs'),`);
  writeFileSync('src/generated/validators.ts', `export const VALIDATOR_LOADERS = {\n${loaders.join('\n')}\n};\n`);
}
