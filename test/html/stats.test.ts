import { expect, test } from 'vitest';
import { escapeControlCharacters } from '../../src/render/escape.js';
import { dollars, duration, formatOptionalInteger } from '../../src/render/numbers.js';
import {
  describeInBrowser,
  INJECTION_TEXT,
  IS_FIREFOX,
  navigateBack,
  openPage,
  writeHtmlPage,
} from '../support/browser.js';
import { GOLDEN_FIXTURE, getTempPath, normalizeWhitespace, runCli, saveDirectory } from '../support/cli.js';
import {
  createCompletionEvent,
  createErrorEvent,
  createPrompt,
  createSessionFile,
  START,
} from '../support/recordings.js';

const DAY = 86_400_000;
const createCompletion = (tokens) =>
  createCompletionEvent('ok', { promptTokens: tokens, completionTokens: 10, totalTokens: tokens + 10 });
const run = (id, day, label, model, ending) =>
  createSessionFile([createPrompt('hi', { model }), ending], { id, label, startedAt: START + day * DAY });

/** Three days of runs, then a long gap, then a day without a cost. */
const saveWeeks = (more) =>
  saveDirectory({
    'a.flight': run('a', 0, 'refund', 'gpt-4o', createCompletion(1000)),
    'b.flight': run('b', 1, 'refund', 'gpt-4o-mini', createCompletion(5000)),
    'c.flight': run('c', 2, 'search', 'gpt-4o', createCompletion(9000)),
    'd.flight': run('d', 2, 'search', 'gpt-4o', createErrorEvent()),
    'e.flight': run('e', 20, INJECTION_TEXT, INJECTION_TEXT, createCompletion(70)),
    ...more,
  });

const getRegion = (page, name) => page.getByRole('region', { name });
const getButton = (page, name) => page.getByRole('button', { name, exact: true });
const readRows = (page, name) =>
  getRegion(page, name)
    .locator('tbody tr')
    .evaluateAll((rows) => rows.map((row) => [...row.cells].map((cell) => cell.textContent)));
const readGroupNames = async (page) => (await readRows(page, 'Groups')).map(([name]) => name);

describeInBrowser('the page of many runs', () => {
  test('has the figures of --json, and shows hostile names as text', async () => {
    const directory = saveWeeks();
    const page = await openPage(writeHtmlPage('stats', directory));
    const { totals, groups } = runCli('stats', directory, '--json').json;
    const headline = normalizeWhitespace(await getRegion(page, 'Totals').innerText());
    expect(headline).toContain(`Cost ${dollars(totals.cost)} 3 of 5 requests at built-in prices`);
    expect(headline).toContain(`Tokens ${formatOptionalInteger(totals.totalTokens)} 4 of 5 requests`);
    expect(headline).toContain(`No price for: ${escapeControlCharacters(INJECTION_TEXT)}`);
    expect((await readRows(page, 'Groups')).map((row) => row.map((cell) => cell.replace(/ \(\d\/\d\)$/, '')))).toEqual(
      groups.map((group) => [
        escapeControlCharacters(group.key),
        formatOptionalInteger(group.requests),
        formatOptionalInteger(group.outcomes.threw),
        formatOptionalInteger(group.totalTokens),
        dollars(group.cost),
        duration(group.latency.totalMs.p95),
      ]),
    );
  });

  test('sorts with unknown last, and keeps the dimension and order in the address', async () => {
    const page = await openPage(writeHtmlPage('stats', saveWeeks(), '--by', 'label', '--sort', 'key'));
    const hostile = escapeControlCharacters(INJECTION_TEXT);
    expect(await readGroupNames(page)).toEqual([hostile, 'refund', 'search']);
    expect(await getRegion(page, 'Groups').locator('[aria-pressed]').allTextContents()).toEqual([
      'label',
      'model',
      'day',
      'week',
      'file',
    ]);
    await getButton(page, 'cost').click();
    await expect.poll(() => readGroupNames(page)).toEqual(['search', 'refund', hostile]);
    await getButton(page, 'cost').press('Enter');
    await page.reload();
    expect(await page.locator('[aria-sort=ascending]').textContent()).toBe('cost ↑');
    expect(await readGroupNames(page)).toEqual(['refund', 'search', hostile]);
    await getButton(page, 'model').click();
    await expect.poll(() => readGroupNames(page)).toEqual(['gpt-4o', 'gpt-4o-mini', hostile]);
    await navigateBack(page);
    await expect.poll(() => readGroupNames(page)).toEqual(['refund', 'search', hostile]);
    expect(page.url()).toContain('#by=label&sort=cost&order=asc');
  });

  test('reads the charts by keyboard, pointer and touch, and as a table', async () => {
    const directory = saveWeeks();
    const page = await openPage(writeHtmlPage('stats', directory), '', { hasTouch: true });
    const days = runCli('stats', directory, '--by', 'day', '--json').json.groups;
    const chart = page.getByRole('slider', { name: 'Cost over time' });
    const expectValueText = (text) => expect.poll(() => chart.getAttribute('aria-valuetext')).toBe(text);
    expect(await chart.locator('rect').count()).toBe(3);
    await chart.press('Home');
    await expectValueText(`2026-10-01 UTC: ${dollars(days[0].cost)}`);
    await chart.press('End');
    await expectValueText('2026-10-21 UTC: unknown');
    await chart.press('ArrowLeft');
    await expectValueText('2026-10-20 UTC: no requests');
    const getHoverOptions = async (day) => ({
      position: { x: ((await chart.boundingBox()).width * (day + 0.5)) / 21, y: 50 },
    });
    // Playwright cannot send a touch to Firefox.
    await chart[IS_FIREFOX ? 'hover' : 'tap'](await getHoverOptions(1));
    await expectValueText(`2026-10-02 UTC: ${dollars(days[1].cost)}`);
    await chart.hover(await getHoverOptions(2));
    await expect.poll(() => page.locator('figcaption b').nth(2).textContent()).toBe('1 of 2 requests');
    await getButton(page, 'Table').click();
    await expect.poll(async () => (await readRows(page, 'Over time')).length).toBe(5);
    expect((await readRows(page, 'Over time'))[3]).toEqual(['2026-10-04', '0', 'no requests']);
    const busy = (await readRows(page, 'Over time')).filter(([, requests]) => requests !== '0');
    expect(busy.map(([day, requests, , tokens]) => [day, requests, tokens.split(' ')[0]])).toEqual(
      days.map(({ key, requests, totalTokens }) => [
        key,
        formatOptionalInteger(requests),
        formatOptionalInteger(totalTokens),
      ]),
    );
  });

  test('says what it left out and what it does not show yet, and fits a phone', async () => {
    const directory = saveWeeks({ 'broken.flight': '{"version":' });
    const path = writeHtmlPage('stats', directory, getTempPath('absent.flight'), '--top', '2', '--sort', 'runs');
    const page = await openPage(path, '#by=nonsense&sort=nonsense', { viewport: { width: 390, height: 844 } });
    expect(await page.locator('summary').allTextContents()).toEqual([
      expect.stringMatching(/invalid files? left out/),
      '1 path could not be read',
    ]);
    expect(await page.locator('details').first().textContent()).toContain('broken.flight');
    expect(await page.locator('[aria-sort]').textContent()).toBe('runs ↓');
    expect(await getRegion(page, 'Groups').textContent()).toContain('Showing 2 of 3.');
    await getButton(page, 'Show 1 more').click();
    await expect.poll(() => readGroupNames(page)).toHaveLength(3);
    expect(await page.evaluate('document.documentElement.scrollWidth')).toBe(390);
  });

  test('explains a change as the text report does, with signed bars', async () => {
    const before = saveDirectory({ 'a.flight': run('a', 0, 'refund', 'gpt-4o', createCompletion(1000)) });
    const after = saveDirectory({ 'b.flight': run('b', 7, INJECTION_TEXT, 'gpt-4o-mini', createCompletion(90_000)) });
    const args = ['stats', after, '--against', before];
    const page = await openPage(writeHtmlPage(...args));
    const causes = getRegion(page, 'Change in cost').locator('li');
    const effects = runCli(...args).stdout.match(/(?<= {2})[+-]?\$[\d.]+$/gm);
    expect(await causes.locator('.number').allTextContents()).toEqual(effects);
    expect(await causes.locator('i').evaluateAll((bars) => bars.map((bar) => bar.className))).toEqual(
      runCli(...args, '--json').json.causes.flatMap(({ cost }) =>
        cost ? (cost > 0 ? 'stats-rise' : 'stats-fall') : [],
      ),
    );
    for (const index of [0, 1])
      expect(await causes.nth(index).locator('dd').allTextContents()).toEqual(
        [escapeControlCharacters(INJECTION_TEXT), 'gpt-4o-mini'].map((name) => `${name} ${effects[index]}`),
      );
  });

  test.each([
    [[GOLDEN_FIXTURE], 4],
    [['fixtures/recorder/healthy.jsonl'], 4],
    [['fixtures/traces'], 4],
    [[GOLDEN_FIXTURE, '--since', '2099-01-01'], 0],
  ])('opens for %j', async (args, charts) => {
    const page = await openPage(writeHtmlPage('stats', ...args));
    const { totals } = runCli('stats', ...args, '--json').json;
    expect(normalizeWhitespace(await getRegion(page, 'Totals').innerText())).toContain(`Requests ${totals.requests} `);
    expect(await page.getByRole('slider').count()).toBe(charts);
  });
});
