import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { BLOCK, PAGES, runInSampleProject, updateExampleOutput } from '../scripts/doc-examples.js';
import { SEVERITY_BY_KIND } from '../src/analysis/diff/kinds.js';
import { createProgram } from '../src/cli/program.js';
import { PROBLEM_CATALOGUE } from '../src/problems/catalogue.js';
import { BUG_FIXTURE, GOLDEN_FIXTURE } from './support/cli.js';

const readText = (path) => readFileSync(path, 'utf8');
const manual = PAGES.map(readText).join('\n');
const blocks = [...manual.matchAll(BLOCK)].map(([, language, file, text]) => ({ language, file, text }));

test.each(PAGES)('%s shows real output; if not, run npm run docs', (page) => {
  expect(updateExampleOutput(readText(page))).toBe(readText(page));
});

test.each(Object.entries(PROBLEM_CATALOGUE))('%s has an example that sets it off', (code, { severity }) => {
  const section = readText('docs/problems.md')
    .split('\n### ')
    .find((each) => each.startsWith(`${code}\n`));
  expect(section).toContain(`  ${severity}  ${code}  `);
});

test('every kind of change and every option is described', () => {
  const options = createProgram().commands.flatMap((command) =>
    command.options.map(({ short, long }) => [short, long]),
  );
  expect(options.filter((names) => !names.some((name) => new RegExp(`[\` ]${name}\\b`).test(manual)))).toEqual([]);
  expect(Object.keys(SEVERITY_BY_KIND).filter((kind) => !readText('docs/diff.md').includes(`\`${kind}\``))).toEqual([]);
});

test('every link leads to a file, and to a heading in it', () => {
  const listAnchors = (path) =>
    [...readText(path).matchAll(/^#+ (.*)/gm)].map(([, heading]) =>
      heading.toLowerCase().replaceAll('`', '').replaceAll(' ', '-'),
    );
  const broken = PAGES.flatMap((page) =>
    [...readText(page).matchAll(/\]\((?!https:)([^)#]+)(?:#([^)]+))?\)/g)].filter(([, target, anchor]) => {
      const path = join(dirname(page), target);
      return !existsSync(path) || (anchor && !listAnchors(path).includes(anchor));
    }),
  );
  expect(broken.map(([link]) => link)).toEqual([]);
});

test('the commands in the recipes pass on an identical rerun', () => {
  const recipes = blocks.filter(({ language }) => language === 'yaml').map(({ text }) => text);
  const commands = [
    ...recipes.join('').matchAll(/- (?:run: )?(flight .*)/g),
    ...readText('docs/sharing.md').matchAll(/\| `(flight [^`]*)`/g),
    ...['debug', 'ci', 'cost'].flatMap((job) => [...readText(`docs/${job}.md`).matchAll(/^(flight (?!view).*?) +#/gm)]),
  ].map(([, command]) => command);
  expect(commands.length).toBeGreaterThan(10);
  runInSampleProject((shell) => {
    shell(
      `mkdir golden current && cp ${GOLDEN_FIXTURE} golden && cp ${GOLDEN_FIXTURE} current/rerun.flight && cp ${BUG_FIXTURE} run.flight`,
    );
    shell('for name in runs this-week last-week; do cp -r golden $name; done');
    expect(commands.filter((command) => shell(command, { GITHUB_STEP_SUMMARY: 'summary.md' }).status !== 0)).toEqual(
      [],
    );
  });
});

test('the pre-commit hook judges what is staged', () => {
  runInSampleProject((shell, directory) => {
    const createCommit = (prepare) =>
      shell(`${prepare} && git -c user.name=test -c user.email=test@example.invalid commit -qm test`);
    shell('git init -q && mkdir -p .git/hooks');
    const { text } = blocks.find(({ file }) => file === 'pre-commit');
    writeFileSync(join(directory, '.git/hooks/pre-commit'), text, { mode: 0o755 });
    expect(createCommit('git add fixtures/prices.json').status).toBe(0);
    expect(createCommit(`git add ${BUG_FIXTURE}`).status).toBe(0);
    expect(
      createCommit(`head -50 ${BUG_FIXTURE} > "a b.flight" && git add a*.flight && cp ${BUG_FIXTURE} "a b.flight"`),
    ).toMatchObject({
      status: 1,
      stdout: expect.stringContaining('truncated-file'),
    });
  });
});
