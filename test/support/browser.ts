// Drives pages in the Chromium that is on PATH, or with FLIGHT_TEST_BROWSER=firefox in Firefox. Tests that need a browser
// are skipped, with a note, where there is none.
import { pathToFileURL } from 'node:url';
import { afterAll, afterEach, describe, expect } from 'vitest';
import { CHROMIUM, FIREFOX, launchChromium, launchFirefox } from '../../scripts/browsers.js';
import { getTempPath, runCli } from './cli.js';

/** Text that would run, load or break something if it were ever taken for markup. */
export const INJECTION_TEXT =
  '</script><script>window.ran=1</script><img src="http://localhost:9/a.png" onerror="window.ran=1"><!-- ![x](http://localhost:9/b.png) \u202e\u0000';

export const IS_FIREFOX = process.env.FLIGHT_TEST_BROWSER === 'firefox';
const BROWSER_PATH = IS_FIREFOX ? FIREFOX : CHROMIUM;

let browserPromise = null;
const openPages = [];

/** As `describe`. After each test, no page may have logged an error, made a request or run recorded text. */
export function describeInBrowser(name, define) {
  if (!BROWSER_PATH) process.stderr.write(`Skipping the browser tests of "${name}": no browser on PATH.\n`);
  describe.skipIf(!BROWSER_PATH)(name, () => {
    afterEach(async () => {
      for (const { page, faults: errors } of openPages.splice(0)) {
        expect(await page.evaluate('window.ran')).toBeUndefined();
        await page.context().close();
        expect(errors).toEqual([]);
      }
    });
    afterAll(async () => {
      await (await browserPromise)?.close();
      browserPromise = null;
    });
    define();
  });
}

/** Runs a command with --format html, and gives the path of its page. */
export function writeHtmlPage(...args) {
  const path = getTempPath(`${crypto.randomUUID()}.html`);
  runCli(...args, '--format', 'html', '-o', path);
  return path;
}

/** `options` are Playwright's for a context, such as `viewport` and `colorScheme`. */
export async function openPage(path, hash = '', options = {}) {
  browserPromise ??= IS_FIREFOX ? launchFirefox() : launchChromium();
  const context = await (await browserPromise).newContext({
    viewport: { width: 1360, height: 860 },

    ...options,
  });
  const page = await context.newPage();
  const url = pathToFileURL(path).href;
  const errors = [];
  page.setDefaultTimeout(20_000);
  page.on('console', (message) => message.type() === 'error' && errors.push(message.text()));
  page.on('pageerror', (error) => errors.push(error.message));
  page.on('request', (request) => request.url().startsWith(url) || errors.push(request.url()));
  openPages.push({ page, faults: errors });
  await page.goto(url + hash);
  await page.waitForSelector('#app > :not(.fallback)');
  return page;
}

/** In Firefox, `page.goBack` never resolves if only the URL fragment changes. */
export const navigateBack = (page) =>
  page.evaluate(
    () =>
      new Promise((resolve) => {
        addEventListener('popstate', () => resolve(), { once: true });
        history.back();
      }),
  );
