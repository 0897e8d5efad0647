// Which directory of src/ may import which. Imports of types count too.
import { readFileSync } from 'node:fs';
import { posix } from 'node:path';
import { globSync } from 'tinyglobby';
import { expect, test } from 'vitest';

const OPEN_TO_ALL = ['common', 'generated'];
const BASE = ['json', 'secrets', 'problems', 'model'];
const READER = [...BASE, 'secrets/recording', 'providers', 'formats', 'deserializer'];
const CORE = [...READER, 'prices', 'analysis', 'export', 'redact'];
const MAY_IMPORT = {
  generated: [],
  common: [],
  json: [],
  secrets: [],
  problems: ['json'],
  model: BASE,
  'secrets/recording': BASE,
  prices: ['problems', 'model'],
  providers: ['json', 'model'],
  formats: [...BASE, 'providers'],
  deserializer: READER,
  analysis: [...BASE, 'prices'],
  redact: READER,
  export: ['providers', ...READER, 'analysis', 'redact'],
  render: ['json', 'problems', 'model', 'analysis', 'export', 'redact'],
  html: [...BASE, 'analysis', 'render'],
  viewer: ['problems', 'model', 'analysis', 'render', 'html'],
  io: CORE,
  config: [...BASE, 'prices', 'analysis', 'io'],
  proxy: [...CORE, 'io', 'render'],
  operations: [...CORE, 'io', 'config', 'proxy'],
  library: [...CORE, 'io', 'config', 'proxy', 'operations', 'render'],
  cli: [...CORE, 'io', 'config', 'proxy', 'operations', 'render', 'html'],
};

const FILES = globSync('**/*.{ts,tsx}', { cwd: 'src' });
const getLayer = (path) => (path.startsWith('secrets/recording/') ? 'secrets/recording' : path.split('/')[0]);
const readCode = (file) => readFileSync(`src/${file}`, 'utf8').replace(/^\s*(\/\/|\/?\*).*$/gm, '');

/** A target is a path within src/, or else the name of a package. */
const IMPORTS = FILES.flatMap((file) =>
  [...readCode(file).matchAll(/\b(?:from |import |import\(|require\()'([^']+)'/g)].map(([, name]) => {
    const local = name.startsWith('.');
    return { file, local, target: local ? posix.join(posix.dirname(file), name) : name };
  }),
);
const findImports = (isViolation) => IMPORTS.filter(isViolation).map(({ file, target }) => `${file} imports ${target}`);

test('every file is in a directory of the table', () => {
  expect(new Set([...FILES.map(getLayer), ...OPEN_TO_ALL])).toEqual(new Set(Object.keys(MAY_IMPORT)));
  expect(findImports(({ file, target }) => getLayer(file) === 'cli' && getLayer(target) === 'operations')).not.toEqual(
    [],
  );
});

test.each(Object.entries(MAY_IMPORT))('%s imports only what the table allows', (directory, others) => {
  const allowed = [directory, ...OPEN_TO_ALL, ...others];
  expect(
    findImports(
      ({ file, local, target }) => local && getLayer(file) === directory && !allowed.includes(getLayer(target)),
    ),
  ).toEqual([]);
});

test('formats do not import each other', () => {
  const getFormatName = (path) => /^formats\/([^/]+)\//.exec(path)?.[1];
  expect(
    findImports(
      ({ file, target }) =>
        getFormatName(file) && getFormatName(target) && getFormatName(file) !== getFormatName(target),
    ),
  ).toEqual([]);
});

test('the JSON reader knows no format, not even through the generated types', () => {
  expect(findImports(({ file, target }) => getLayer(file) === 'json' && getLayer(target) === 'generated')).toEqual([]);
});

test.each(['model', 'analysis', 'render'])('%s opens no file, and does not touch the process', (directory) => {
  expect(findImports(({ file, target }) => getLayer(file) === directory && /^node:(fs|process)/.test(target))).toEqual(
    [],
  );
  expect(FILES.filter((file) => getLayer(file) === directory && /\bprocess\.\w/.test(readCode(file)))).toEqual([]);
});

test('no files import each other in a circle', () => {
  const stripExtension = (path) => path.replace(/\.[jt]sx?$/, '');
  const targetsByFile = new Map(FILES.map((file) => [stripExtension(file), []]));
  for (const { file, local, target } of IMPORTS)
    if (local) targetsByFile.get(stripExtension(file)).push(stripExtension(target));
  const visited = new Set();
  const cycles = [];
  function visitFile(file, ancestors) {
    if (ancestors.includes(file)) cycles.push([...ancestors.slice(ancestors.indexOf(file)), file].join(' > '));
    if (visited.has(file)) return;
    visited.add(file);
    for (const target of targetsByFile.get(file) ?? []) visitFile(target, [...ancestors, file]);
  }
  for (const file of targetsByFile.keys()) visitFile(file, []);
  expect(cycles).toEqual([]);
});

test('only the proxy imports a network module', () => {
  const networkImports = findImports(({ target }) => /^(node:)?(https?|http2|net|tls|dns|dgram)$/.test(target));
  expect(networkImports).not.toEqual([]);
  expect(networkImports.filter((line) => !line.startsWith('proxy/'))).toEqual([]);
});
