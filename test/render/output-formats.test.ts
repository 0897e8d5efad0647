// Each output format is read back by a parser that is not ours, from awkward labels and file names.
import { join } from 'node:path';
import { parse as parseCsv } from 'csv-parse/sync';
import MarkdownIt from 'markdown-it';
import { SaxesParser } from 'saxes';
import stringWidth from 'string-width';
import { describe, expect, test } from 'vitest';
import { BUG_FIXTURE, GOLDEN_FIXTURE, runCli, saveDirectory, saveFile } from '../support/cli.js';
import {
  createCompletionEvent,
  createErrorEvent,
  createPrompt,
  createSessionFile,
  createToolTurn,
} from '../support/recordings.js';

const NAME = 'a,b: 100% <&"> #é.flight';
const bad = createSessionFile([createPrompt(7)]);
const LABELS = ['=SUM(A1)', 'a|b \\| `c`', '"quoted", <b>bold</b>', '[link](x) *y*'];
const saveLabelledRuns = () =>
  saveDirectory(
    Object.fromEntries(
      LABELS.map((label, index) => [
        `${index}.flight`,
        createSessionFile([createPrompt(), createCompletionEvent()], { id: `s${index}`, label }),
      ]),
    ),
  );

/** Runs from a directory inside a repository, as CI steps often do. */
function validateIn(files, format) {
  const root = saveDirectory({
    '.git/HEAD': '',
    ...Object.fromEntries(Object.entries(files).map(([name, content]) => [`runs/${name}`, content])),
  });
  return runCli('validate', '.', '--format', format, { cwd: join(root, 'runs') });
}

/** Reads workflow commands as the Actions runner does. */
function parseAnnotations(log) {
  const decodeText = (text) => text.replace(/%(25|0D|0A|3A|2C)/g, (code) => decodeURIComponent(code));
  return [...log.matchAll(/^\s*::(\w+) (.*?)::(.*)$/gm)].map(([, level, properties, message]) => ({
    level,
    ...Object.fromEntries(properties.split(',').map((each) => each.split(/=(.*)/, 2).map(decodeText))),
    message: decodeText(message),
  }));
}

describe('github', () => {
  test('properties survive escaping', () => {
    expect(parseAnnotations(validateIn({ [`x\n${NAME}`]: bad }, 'github').stdout)).toMatchObject([
      { level: 'error', file: `runs/x\n${NAME}`, line: '15', col: '19', title: 'wrong-type' },
    ]);
  });

  test('the full count is given when there are more than ten', () => {
    const { stdout } = validateIn({ 'a.flight': createSessionFile(Array(12).fill(createPrompt(7))) }, 'github');
    expect(parseAnnotations(stdout).at(-1)).toMatchObject({
      level: 'notice',
      message: expect.stringContaining('12 errors'),
    });
  });

  test('in a diff, only the changes that fail the gate are errors', () => {
    const all = parseAnnotations(
      runCli('diff', GOLDEN_FIXTURE, BUG_FIXTURE, '--format', 'github', '--fail-on', 'breaking').stdout,
    );
    expect(all).toContainEqual(expect.objectContaining({ level: 'error', title: 'tool-input', file: BUG_FIXTURE }));
    expect(all).toContainEqual(expect.objectContaining({ level: 'warning', title: 'response' }));
  });
});

test('sarif has a described rule and a repository-relative place for every result', () => {
  const [{ tool, results }] = validateIn({ [NAME]: bad, 'empty.flight': '' }, 'sarif').json.runs;
  const locations = results.map(({ ruleId, ruleIndex, locations: [{ physicalLocation }] }) => {
    expect(tool.driver.rules[ruleIndex]).toMatchObject({ id: ruleId, shortDescription: { text: expect.any(String) } });
    const { pathname } = new URL(physicalLocation.artifactLocation.uri, 'file:///');
    return [decodeURIComponent(pathname), physicalLocation.region.startLine];
  });
  expect(locations).toEqual([
    [`/runs/${NAME}`, 15],
    ['/runs/empty.flight', 1],
  ]);
});

test('junit is well-formed, and no two tests share a name', () => {
  const tags = [];
  const parser = new SaxesParser();
  parser.on('opentag', ({ name, attributes }) => tags.push({ tag: name, ...attributes }));
  parser
    .write(validateIn({ [NAME]: bad, 'b\u0001.flight': bad, 'b\\u0001.flight': createSessionFile([]) }, 'junit').stdout)
    .close();
  const names = tags.filter(({ tag }) => tag === 'testcase').map(({ name }) => name);
  expect(tags[0]).toMatchObject({ tag: 'testsuites', tests: '3', failures: '2' });
  expect(names[0]).toBe(`runs/${NAME}`);
  expect(new Set(names).size).toBe(3);
});

test('csv keeps labels whole, and no cell is a formula', () => {
  const rows = parseCsv(runCli('stats', saveLabelledRuns(), '--by', 'label', '--format', 'csv').stdout, {
    columns: true,
  });
  expect(rows.map(({ label }) => label).sort()).toEqual(LABELS.map((label) => label.replace('=', "'=")).sort());
  expect(rows[0]).toMatchObject({ requests: '1', estimatedCost: '' });
});

test('exported csv and ndjson hold the same rows', () => {
  const path = saveFile(
    createSessionFile([createPrompt('a', { model: LABELS[2] }), createCompletionEvent('b', { totalTokens: 5 })]),
    NAME,
  );
  const [row] = parseCsv(runCli('export', path, '--to', 'csv').stdout, { columns: true });
  const fields = Object.entries(runCli('export', path, '--to', 'ndjson').json);
  expect(row).toEqual(Object.fromEntries(fields.map(([name, value]) => [name, String(value ?? '')])));
});

describe('markdown', () => {
  const markdown = new MarkdownIt({ html: true, linkify: true });
  const parseInline = (text) => markdown.parse(text, {}).flatMap(({ children }) => children ?? []);
  const findMarkup = (text) => parseInline(text).filter(({ type }) => /html|link|^em/.test(type));

  test('a table keeps each label in its cell', () => {
    const { stdout } = runCli('stats', saveLabelledRuns(), '--by', 'label', '--format', 'markdown');
    expect(parseInline(stdout).filter(({ type }) => type === 'code_inline')).toHaveLength(LABELS.length);
    expect(markdown.render(stdout).match(/<td/g)).toHaveLength(LABELS.length * 8);
    expect(findMarkup(stdout)).toEqual([]);
  });

  test('a diff has no markup from the recording', () => {
    const text = `\n\`\`\`\n# title\n${LABELS.join('\n')} http://example.com`;
    const run = (words) =>
      saveFile(createSessionFile([...createToolTurn(words, [words, { [words]: words }]), createErrorEvent(words)]));
    const { stdout } = runCli('diff', run('plain'), run(text), '--format', 'markdown', '--all');
    expect(findMarkup(stdout)).toEqual([]);
    expect(markdown.render(stdout)).not.toContain('<h1>');
    expect(markdown.render(stdout)).toContain('&lt;b&gt;bold');
  });
});

describe('text', () => {
  const text = `\u001b[2J\u009b\u202e\u0007 ##[error]x\n::error::y\r👩‍👩‍👧 ${'東京'.repeat(60)}`;
  const saveFixture = () =>
    saveFile(
      createSessionFile(
        [
          ...createToolTurn(text, [text, text, text]),
          createPrompt(text, { model: text }),
          createErrorEvent(text, { stack: text }),
        ],
        { label: text, tags: [text] },
      ),
    );

  test.each([
    'inspect',
    'inspect --request 2',
    'timeline',
    'timeline --full',
    'stats --by label,tool',
    `diff ${BUG_FIXTURE}`,
    `diff --all ${BUG_FIXTURE}`,
  ])('%s prints recorded text harmlessly, within 80 columns', (command) => {
    const { stdout } = runCli(...command.split(' '), saveFixture());
    expect(stdout).toContain('\\u001b[2J');
    expect(stdout.replaceAll('\n', '')).not.toMatch(/[\p{Cc}\p{Cs}\u202e]|##\[/u);
    expect(stdout).not.toMatch(/^\s*::/m);
    expect(Math.max(...stdout.split('\n').map((line) => stringWidth(line)))).toBeLessThanOrEqual(80);
  });

  test('json keeps the value, without raw controls or colour', () => {
    const { stdout, json } = runCli('inspect', saveFixture(), '--json', { env: { FORCE_COLOR: '1' } });
    expect(json.session.label).toBe(text);
    expect(stdout.replaceAll('\n', '')).not.toMatch(/[\p{Cc}\u202e]|##\[/u);
  });

  test('has colour only when asked for off a terminal', () => {
    expect(runCli('inspect', BUG_FIXTURE).stdout).not.toContain('\u001b');
    expect(runCli('inspect', BUG_FIXTURE, { env: { FORCE_COLOR: '1' } }).stdout).toContain('\u001b[31m');
  });
});
