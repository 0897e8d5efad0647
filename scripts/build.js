import { execFileSync, spawnSync } from 'node:child_process';
import { cpSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { build } from 'esbuild';
import { generateSources } from './generate.js';
import { PRICE_PACKAGE } from './price-list.js';
import { generateViewer } from './viewer.js';

const shared = { bundle: true, platform: 'node', target: 'node20', metafile: true, logLevel: 'warning' };
const commonJs = {
  format: 'cjs',
  minify: true,
  outExtension: { '.js': '.cjs' },
  supported: { 'dynamic-import': false },
  define: { 'import.meta.url': 'moduleUrl' },
  banner: { js: '"use strict";const moduleUrl=require("node:url").pathToFileURL(__filename);' },
};

// Node parses all of a file that it loads, so what most runs never use gets a file of its own.
const LAZY_PACKAGES = ['ora', 'tinyglobby', 'string-width'];
const keepLazyPartsOut = {
  name: 'keep-lazy-parts-out',
  setup({ onResolve, onLoad }) {
    // commander imports this for subcommands that are separate programs, of which there are none.
    onResolve({ filter: /^node:child_process$/ }, ({ path, importer }) =>
      importer.includes('commander') ? { path, namespace: 'unused' } : undefined,
    );
    onLoad({ filter: /./, namespace: 'unused' }, () => ({ contents: 'module.exports = {};' }));
    onResolve({ filter: new RegExp(`^(${LAZY_PACKAGES.join('|')})$`) }, ({ path, importer }) =>
      importer.includes('node_modules') ? undefined : { path: `./packages/${path}.cjs`, external: true },
    );
  },
};

// Only a rule with a schema needs Ajv itself, only a protobuf file protobufjs, and only HTTPS_PROXY its agent.
// The program and the library share one copy.
const SHARED_PACKAGES = { ajv: 'ajv/dist/2020.js', protobufjs: 'protobufjs', 'https-proxy-agent': 'https-proxy-agent' };
const keepSharedPackagesOut = {
  name: 'keep-shared-packages-out',
  setup({ onResolve }) {
    for (const [name, specifier] of Object.entries(SHARED_PACKAGES))
      onResolve({ filter: new RegExp(`^${specifier}$`) }, () => ({ path: `./packages/${name}.cjs`, external: true }));
  },
};

// The program reads the price list and the page's code only when it needs them. The library holds the list, so that it can be bundled.
const keepDataOut = {
  name: 'keep-data-out',
  setup({ onResolve }) {
    onResolve({ filter: /^\.\/prices\/.*\.cjs$/ }, ({ path }) => ({ path, external: true }));
    onResolve({ filter: /viewer-data\.cjs$/ }, () => ({ path: './packages/viewer.cjs', external: true }));
  },
};

// cli-table3 measures with an old string-width, and would cut cells with newer emoji that the layout found to fit.
const oneMeasureOfWidth = {
  name: 'one-measure-of-width',
  setup({ onResolve, onLoad }) {
    onResolve({ filter: /^string-width$/ }, ({ path, importer }) =>
      importer.includes('cli-table3') ? { path, namespace: 'width' } : undefined,
    );
    onLoad({ filter: /./, namespace: 'width' }, () => ({
      contents: "module.exports = require('./src/render/width.ts').measureWidth;",
      resolveDir: '.',
    }));
  },
};

function collectLicences(results) {
  const inputs = results.flatMap((result) => Object.keys(result.metafile.inputs));
  const directories = new Set(inputs.flatMap((path) => path.match(/^.*node_modules\/(@[^/]+\/)?[^/]+/)?.[0] ?? []));
  return [...directories.add(PRICE_PACKAGE)].sort().map((directory) => {
    const { name, version, license } = JSON.parse(readFileSync(`${directory}/package.json`, 'utf8'));
    const file = readdirSync(directory).find((each) => /^licen[cs]e/i.test(each));
    return `${name} ${version} (${license})\n\n${file ? readFileSync(`${directory}/${file}`, 'utf8') : ''}`;
  });
}

rmSync('dist', { recursive: true, force: true });
await generateSources();
const viewer = await generateViewer();
const results = await Promise.all([
  build({
    ...shared,
    ...commonJs,
    entryPoints: { cli: 'src/cli/main.ts', worker: 'src/io/worker.ts' },
    outdir: 'dist',
    plugins: [oneMeasureOfWidth, keepLazyPartsOut, keepDataOut, keepSharedPackagesOut],
  }),
  build({ ...shared, ...commonJs, entryPoints: ['src/cli/launch.ts'], outdir: 'dist', banner: {} }),
  build({
    ...shared,
    ...commonJs,
    entryPoints: {
      ...Object.fromEntries(LAZY_PACKAGES.map((name) => [name, name])),
      ...SHARED_PACKAGES,
      viewer: 'src/generated/viewer-data.cjs',
    },
    outdir: 'dist/packages',
  }),
  build({
    ...shared,
    format: 'esm',
    entryPoints: ['src/library/index.ts'],
    outfile: 'dist/index.js',
    plugins: [keepSharedPackagesOut],
  }),
]);
cpSync('src/generated/prices', 'dist/prices', { recursive: true });
// One character beyond Latin-1, as in a regular expression, would double the size of the whole source in memory.
const escapeUnicode = (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
writeFileSync('dist/cli.cjs', readFileSync('dist/cli.cjs', 'utf8').replace(/[\u0080-\uffff]/g, escapeUnicode));
writeFileSync('dist/THIRD-PARTY-LICENSES.txt', collectLicences([...results, viewer]).join('\n\n'));
// What is marked @internal would draw the reader, and with it Node's own types, into the library's declarations.
const declarations = [
  '--declaration',
  '--emitDeclarationOnly',
  '--stripInternal',
  '--noCheck',
  '--outDir',
  'dist/types',
];
execFileSync(process.execPath, ['node_modules/typescript/bin/tsc', ...declarations], { stdio: 'inherit' });

const sample = 'fixtures/bug-123.flight';
const plainRuns = ['inspect', 'validate', 'timeline', 'stats', 'compat', 'omissions', 'redact'].map((name) => [
  name,
  sample,
]);
for (const args of [
  ...plainRuns,
  ['check', sample, '--config', 'fixtures/policy.config.json'],
  ['diff', 'fixtures/golden.flight', sample],
  ['export', sample, '--to', 'otlp'],
]) {
  spawnSync(process.execPath, ['scripts/save-compiled.cjs', ...args], { stdio: 'ignore' });
}
