import { expect, test } from 'vitest';
import { describeInBrowser, INJECTION_TEXT, navigateBack, openPage, writeHtmlPage } from '../support/browser.js';
import { runCli, saveDirectory, saveFile } from '../support/cli.js';
import {
  createCompletionEvent,
  createErrorEvent,
  createPrompt,
  createSessionFile,
  START,
} from '../support/recordings.js';

const DAY = 86_400_000;
const ERROR_TEXT = 'Order of Ada not found';

/** One run a day. Every third fails, and the labels alternate. */
const saveDays = (dayCount, failsEvery = 3) =>
  saveDirectory(
    Object.fromEntries(
      Array.from({ length: dayCount }, (_, day) => [
        `day ${day}.flight`,
        createSessionFile(
          [
            createPrompt('hi'),
            day % failsEvery === 1 ? { ...createErrorEvent(), message: ERROR_TEXT } : createCompletionEvent('ok'),
          ],
          { id: `s${day}`, label: day % 2 ? 'search' : 'refund', startedAt: START + day * DAY },
        ),
      ]),
    ),
  );

const getRegion = (page, name) => page.getByRole('region', { name, exact: true });
const readCommands = (page) => getRegion(page, 'Runs').locator('code').allTextContents();
const readDays = async (page) => (await readCommands(page)).map((command) => Number(/day (\d+)/.exec(command)[1]));
const followLink = (page, region, name) => getRegion(page, region).getByRole('link', { name }).first().press('Enter');

describeInBrowser('the runs on the page of many runs', () => {
  test('lists each run of one file, with a command that opens it', async () => {
    const toLine = (label) =>
      JSON.stringify({ label, messages: ['user', 'assistant'].map((role) => ({ role, content: label })) });
    const file = saveFile(['tea', INJECTION_TEXT, 'milk'].map(toLine).join('\n'), 'drinks.chat.jsonl');
    const commands = await readCommands(await openPage(writeHtmlPage('stats', file)));
    expect(commands).toEqual([1, 2, 3].map((number) => `flight inspect ${file}#${number}`));
    expect(runCli(...commands[2].split(' ').slice(1), '--json').json.session.label).toBe('milk');
  });

  test('leads from a label, a day and a failure group to their runs, by keyboard', async () => {
    const directory = saveDays(7);
    const page = await openPage(writeHtmlPage('stats', directory, '--by', 'label'));
    await followLink(page, 'Groups', 'search');
    await expect.poll(() => readDays(page)).toEqual([1, 5, 3]);
    expect(await page.evaluate('document.activeElement.ariaLabel')).toBe('Runs');
    await page.getByRole('slider', { name: 'Cost over time' }).press('Home');
    await page.keyboard.press('Enter');
    await expect.poll(() => readDays(page)).toEqual([0]);
    await followLink(page, 'Failures', /threw/);
    await expect
      .poll(() => readCommands(page))
      .toEqual([4, 1].map((day) => `flight inspect '${directory}/day ${day}.flight' --request 1`));
    await navigateBack(page);
    await expect.poll(() => readDays(page)).toEqual([0]);
  });

  test('holds an error text only with --by error', async () => {
    const directory = saveDays(2);
    const readFailures = async (...args) =>
      getRegion(await openPage(writeHtmlPage('stats', directory, ...args)), 'Failures').textContent();
    expect(await readFailures()).not.toContain('Ada');
    expect(await readFailures('--by', 'error')).toContain(ERROR_TEXT);
    expect(runCli('stats', directory, '--by', 'error', '--format', 'html').stderr).toContain('holds the run');
  });

  test('draws a week by day, with a label for each', async () => {
    const page = await openPage(writeHtmlPage('stats', saveDays(7)), '', { viewport: { width: 390, height: 844 } });
    expect(await getRegion(page, 'Over time').textContent()).toContain('By day');
    expect(await page.locator('.stats-ticks').first().locator('span').allTextContents()).toEqual(
      [1, 2, 3, 4, 5, 6, 7].map((day) => `10-0${day}`),
    );
    expect(await page.evaluate('document.documentElement.scrollWidth')).toBe(390);
  });

  test('starts the table of days with the newest', async () => {
    const page = await openPage(writeHtmlPage('stats', saveDays(31)), '#by=day');
    expect(await getRegion(page, 'Groups').locator('tbody th').first().textContent()).toBe('2026-10-31');
  });

  test('names both sides of --against, and marks a new failure group', async () => {
    const [before, after] = [saveDays(2, 1), saveDays(3)];
    const page = await openPage(writeHtmlPage('stats', after, '--against', before, '--since', '2026-10-02'));
    expect(await page.locator('.stats-sides dd').allTextContents()).toEqual([
      `${before}, until 2026-10-01 (UTC): 1 run, 0 failed`,
      `${after}, since 2026-10-02 (UTC): 2 runs, 1 failed`,
    ]);
    expect(await getRegion(page, 'Failures').locator('.badge').allTextContents()).toEqual(['new']);
  });

  test('keeps the chosen theme after a reload', async () => {
    const page = await openPage(writeHtmlPage('stats', saveDays(1)));
    await page.getByRole('button', { name: 'Switch between light and dark' }).click();
    await page.reload();
    await page.waitForSelector('.header');
    expect(await page.evaluate('document.documentElement.dataset.theme')).toBe('dark');
  });
});
