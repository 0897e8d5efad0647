import { chmodSync, mkdirSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, test } from 'vitest';
import { BUG_FIXTURE, GOLDEN_FIXTURE, getTempPath, runCli, saveDirectory, saveFile } from '../support/cli.js';

function runView(args, env = {}) {
  const TMPDIR = getTempPath(crypto.randomUUID());
  mkdirSync(TMPDIR);
  const result = runCli('view', ...args, { env: { TMPDIR, BROWSER: 'none', ...env } });
  return { status: result.status, stderr: result.stderr, path: result.stdout.trim(), left: readdirSync(TMPDIR) };
}

test.each([
  ['run', [BUG_FIXTURE]],
  ['diff', [GOLDEN_FIXTURE, BUG_FIXTURE]],
  ['stats', [saveDirectory({ 'a.flight': readFileSync(BUG_FIXTURE, 'utf8') })]],
])('writes the %s page privately, and prints its path where there is no browser', (kind, args) => {
  const { status, stderr, path } = runView(args);
  expect(status).toBe(0);
  expect(stderr).toContain('No browser was opened');
  expect(readFileSync(path, 'utf8')).toContain(`data-page="${kind}"`);
  expect([path, dirname(path)].map((each) => statSync(each).mode & 0o777)).toEqual([0o600, 0o700]);
});

test('hands the page to the browser, and says what it holds', () => {
  const log = getTempPath('opened');
  const BROWSER = saveFile(`#!/bin/sh\nprintf %s "$1" > "${log}"\n`, 'browser.sh');
  chmodSync(BROWSER, 0o755);
  const page = getTempPath('my page.html');
  const { stderr, path } = runView([BUG_FIXTURE, '-o', page], { BROWSER });
  expect(path).toBe(page);
  expect(readFileSync(log, 'utf8')).toBe(pathToFileURL(page).href);
  expect(stderr).toContain("holds the run's text");
  expect(stderr).not.toContain('No browser');
});

test.each(['false', 'no-such-browser'])('a browser that fails (%s) leaves the path to open', (BROWSER) => {
  expect(runView([BUG_FIXTURE], { BROWSER })).toMatchObject({
    status: 0,
    stderr: expect.stringContaining('No browser was opened'),
  });
});

test.each([[['missing.flight']], [[GOLDEN_FIXTURE, 'missing.flight']]])('%j leaves nothing behind', (args) => {
  expect(runView(args)).toMatchObject({ status: 2, path: '', left: [] });
});

test("the pages' own code stays under 150 KB, and out of the program", () => {
  expect(statSync('dist/packages/viewer.cjs').size).toBeLessThan(150_000);
  expect(readFileSync('dist/cli.cjs', 'utf8')).not.toContain('DecompressionStream');
});
