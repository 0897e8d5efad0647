import { randomUUID } from 'node:crypto';
import { expect, it } from 'vitest';
import { describeInBrowser, navigateBack, openPage, writeHtmlPage } from '../support/browser.js';
import { BUG_FIXTURE, GOLDEN_FIXTURE, normalizeWhitespace, runCli, saveDirectory, saveFile } from '../support/cli.js';
import { createCompletionEvent, createPrompt, createSessionFile, createToolTurn } from '../support/recordings.js';

const CURRENT_ROW = '.diff-row[aria-current="true"]';
const PHONE = { viewport: { width: 390, height: 844 } };

const createRange = (length) => Array.from({ length }, (_, index) => index);
const saveRuns = (runs) =>
  saveDirectory(Object.fromEntries(runs.map((run, index) => [`${index}-${randomUUID()}.flight`, run])));
const createRun = (label, { amount = 10, promptTokens = 100, response = 'Paid.' } = {}) =>
  createSessionFile(
    [
      ...createToolTurn(`user: settle ${label}`, ['get_bill', {}, 'due'], ['send_payment', { amount }, 'ok']),
      createPrompt(`user: settle ${label}\nassistant: \ntool: ok`),
      createCompletionEvent(response, { promptTokens }),
    ],
    { id: randomUUID(), label },
  );

const waitForCurrentRowInView = (page) =>
  page.waitForFunction((selector) => {
    const box = document.querySelector(selector)?.getBoundingClientRect();
    return box && document.elementFromPoint(box.left + 20, box.top + 10)?.closest(selector);
  }, CURRENT_ROW);

/** The scenario `costly` exceeds a token budget, and `reworded` has a change that passes. */
const saveBudgetArguments = () => [
  saveRuns([createRun('reworded'), createRun('costly'), createRun('costly', { promptTokens: 200 })]),
  saveRuns([createRun('reworded', { response: 'Settled.' }), createRun('costly', { promptTokens: 900 })]),
  ...['--fail-on', 'breaking', '--budget', 'tokens=20%'],
];

it.each(['text', 'markdown'])('leads a %s report with the failed budget if no change fails', (format) => {
  const report = normalizeWhitespace(runCli('diff', ...saveBudgetArguments(), '--format', format).stdout);
  expect(report).toMatch(/First failed budget, in scenario `?costly`?: tokens .*against the highest of 2 baselines/);
  expect(report).not.toContain('First divergence');
});

describeInBrowser('navigation in the page of a diff', () => {
  it('restores the scroll position, length and focus of the scenario list', async () => {
    const directory = saveRuns(createRange(104).map((index) => createRun(`bill-${index}`)));
    const page = await openPage(writeHtmlPage('diff', directory, directory));
    await page.getByText('Show more').click();
    const link = page.locator('.diff-scenario h2 a').nth(101);
    await link.focus();
    const scrollOffset = await page.evaluate('scrollY');
    for (const goBack of [() => navigateBack(page), () => page.getByText('All scenarios').click()]) {
      await page.keyboard.press('Enter');
      await page.waitForSelector('.diff-row');
      await goBack();
      await page.waitForSelector('.diff-scenario');
      expect(await page.locator('.diff-scenario').count()).toBe(104);
      expect(await page.evaluate('scrollY')).toBe(scrollOffset);
    }
  });

  it('opens the highlighted change with Enter', async () => {
    const page = await openPage(writeHtmlPage('diff', GOLDEN_FIXTURE, BUG_FIXTURE));
    await page.waitForSelector(CURRENT_ROW);
    await page.keyboard.press('Enter');
    await page.waitForSelector(`${CURRENT_ROW} .diff-whole`);
    await page.getByText('Unfold all').focus();
    for (const key of ['n', 'n', 'p', 'Enter']) await page.keyboard.press(key);
    await page.waitForSelector(`${CURRENT_ROW}:has-text("request-removed") .diff-whole`);
    await page.waitForSelector(`${CURRENT_ROW} > button:focus`);
  });

  it('scrolls to a chosen change, also if it is already selected', async () => {
    const [before, after] = [1, -1].map((sign) =>
      saveFile(
        createSessionFile(
          createRange(30).flatMap((k) => createToolTurn(`user: task ${k}`, [`pay_${k}`, { amount: sign }, 'ok'])),
        ),
      ),
    );
    const page = await openPage(writeHtmlPage('diff', before, after), '', PHONE);
    for (const index of [15, 15, 29, 0]) {
      await page.locator('.virtual').evaluate((list) => list.scrollTo(0, 700));
      await page.locator('.diff-list a').nth(index).click();
      await page.waitForSelector(`${CURRENT_ROW}:has-text("pay_${index}")`);
      await waitForCurrentRowInView(page);
    }
  });

  it('ties a failed budget to its scenario and run, and names each reference value', async () => {
    const page = await openPage(writeHtmlPage('diff', ...saveBudgetArguments()));
    expect(await page.innerText('.diff-verdict')).toContain('First failed budget, in scenario costly');
    expect(await page.innerText('.diff-metrics')).toContain('The mean of 2 runs against the mean of 3 baselines');
    await page.click('.diff-scenario:has-text("costly") a:has-text("tokens budget")');
    await page.waitForSelector('.diff-row');
    expect(await page.innerText('.diff-budgets')).toContain('against the highest of 2 baselines');
    expect(await page.innerText('.diff-metrics')).toContain('This run against the closest of 2 baselines');
  });

  it('opens one run beside its closest baseline, and marks reads and writes', async () => {
    const baselines = saveRuns([createRun('bill'), createRun('bill')]);
    const page = await openPage(writeHtmlPage('diff', baselines, saveFile(createRun('bill', { amount: 99 }))));
    await page.waitForSelector(CURRENT_ROW);
    expect(await page.innerText('.diff-files')).toContain('closest of 2 baselines');
    expect(await page.innerText(`${CURRENT_ROW} .diff-access`)).toBe('write');
    expect(await page.innerText('.diff-row:has(b:text-is("get_bill")) .diff-access')).toBe('read');
    expect(await page.innerText('.diff-list .diff-access')).toBe('write');
  });

  it('fits the metrics at 1,280 px, and a status at 390 px', async () => {
    const [before, after] = [1, 2].map((factor) =>
      saveFile(
        createSessionFile([
          createPrompt('user: one'),
          createCompletionEvent('One.', { promptTokens: 123_456_789_000 * factor }),
          createPrompt('user: two', { model: 'a-model-with-a-long-name-'.repeat(3) }),
          createCompletionEvent('Two', {
            finishReason: factor === 1 ? 'stop' : 'length',
            promptTokens: undefined,
            completionTokens: undefined,
            totalTokens: undefined,
          }),
        ]),
      ),
    );
    const page = await openPage(writeHtmlPage('diff', before, after), '', { viewport: { width: 1280, height: 800 } });
    const measureOverflow = (selector) => page.$eval(selector, (each) => each.scrollWidth - each.clientWidth);
    await page.waitForSelector('.diff-title .bad');
    expect(await measureOverflow('.diff-metrics')).toBe(0);
    await page.setViewportSize(PHONE.viewport);
    for (const selector of ['.diff-metrics', '.diff-title:has(.bad)', '.diff-title .bad'])
      expect(await measureOverflow(selector), selector).toBe(0);
  });

  it('shows the significance test, and lists a suspect before the other passing scenarios', async () => {
    const saveSuite = (listAmounts) =>
      saveRuns(createRange(4).flatMap((k) => listAmounts(k).map((amount) => createRun(`bill-${k}`, { amount }))));
    const baselines = saveSuite((k) => (k < 2 ? [10, 10, 20] : [10, 10, 10]));
    const current = saveSuite((k) => [k === 3 ? 30 : 10]);
    const page = await openPage(writeHtmlPage('diff', baselines, current, '--fail-on', 'significant'));
    expect(await page.innerText('.diff-scenario')).toMatch(/suspect\s+bill-3[\s\S]*more runs[\s\S]*send_payment/);
    expect(await page.innerText('.diff-significance')).toContain("is within the baselines' own variation");
    await page.click('.diff-scenario h2 a');
    await page.waitForSelector('.diff-nav:has-text("Undecided")');
  });
});
