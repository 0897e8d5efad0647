import { readFileSync, statSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { describeInBrowser, INJECTION_TEXT, navigateBack, openPage, writeHtmlPage } from '../support/browser.js';
import { BUG_FIXTURE, runCli, saveFile } from '../support/cli.js';
import {
  createCompletionEvent,
  createErrorEvent,
  createPrompt,
  createSessionFile,
  createToolCall,
  createToolResult,
  createToolTurn,
} from '../support/recordings.js';
import { buildSpans, DELEGATING, FAILING, LOOP, serializeTraceLines } from '../support/traces.js';

const TIMEOUT = 90_000;
const openRunPage = (file, hash, options) => openPage(writeHtmlPage('inspect', file), hash, options);
const expectText = (page, selector, text) =>
  expect.poll(() => page.locator(selector).first().textContent(), { timeout: 20_000 }).toContain(text);
const expectHash = (page, hash) => expect.poll(() => page.evaluate('location.hash'), { timeout: 20_000 }).toMatch(hash);
const saveManyRuns = () =>
  saveFile(serializeTraceLines([buildSpans('ai7', LOOP, { seed: 1 }), buildSpans('ai7', FAILING, { seed: 2 })]));

describe('inspect --format html', () => {
  it('refuses a filter that the page would ignore', () => {
    const { status, stdout, stderr } = runCli('inspect', BUG_FIXTURE, '--format', 'html', '--failed');
    expect([status, stdout]).toEqual([2, '']);
    expect(stderr).toContain('accepts no filter');
  });

  it('writes nothing for a request that the file lacks', () => {
    expect(runCli('inspect', BUG_FIXTURE, '--format', 'html', '--request', '9')).toMatchObject({
      status: 2,
      stdout: '',
    });
  });
});

describeInBrowser('the page of a run', () => {
  const defineBrowserTest = (name, body) => it(name, body, TIMEOUT);

  defineBrowserTest('leads from failures to their steps, across a reload and back', async () => {
    const page = await openRunPage(BUG_FIXTURE);
    await expectText(
      page,
      '.metrics',
      runCli('inspect', BUG_FIXTURE, '--json').json.totals.totalTokens.toLocaleString('en'),
    );
    await page.getByRole('link', { name: /429 Rate limit/ }).click();
    await expectHash(page, /^#request=2$/);
    await expectText(page, 'aside', 'It was retried as #3.');
    await page.getByRole('link', { name: /issue_refund failed/ }).click();
    await page.reload();
    await expectText(page, 'aside h2', 'issue_refund');
    await expectText(page, '.run-links', 'Called by #3');
    await navigateBack(page);
    await expectText(page, 'aside h2', '#2');
    await page.keyboard.press('ArrowDown');
    await expectText(page, 'aside h2', '#3');
    await expectText(page, '.run-links', 'lookup_account +56');
    await page.keyboard.press('Escape');
    await page.waitForSelector('aside', { state: 'detached' });
    await page.getByRole('link', { name: '#4: 571 tokens, 73 new' }).click();
    await expectText(page, 'aside h2', '#4');
  });

  defineBrowserTest('opens at the request that was asked for, as a sheet on a phone', async () => {
    const page = await openPage(writeHtmlPage('inspect', BUG_FIXTURE, '--request', '3'), '', {
      viewport: { width: 390, height: 800 },
    });
    await expectText(page, 'aside h2', '#3');
    expect((await page.locator('aside').boundingBox()).width).toBe(390);
    expect(await page.evaluate('document.documentElement.scrollWidth')).toBe(390);
  });

  defineBrowserTest('filters and searches', async () => {
    const page = await openRunPage(BUG_FIXTURE);
    await page.getByRole('button', { name: 'Failed' }).click();
    await expectText(page, 'output', '3 of 7 steps');
    await page.getByLabel('Filter by type').selectOption('tool');
    await expectText(page, 'output', '1 of 7 steps');
    await navigateBack(page);
    await navigateBack(page);
    await page.getByLabel('Search').fill('RATE LIMIT');
    await expectText(page, 'output', '1 of 7 steps');
    await expectText(page, 'a.run-step', '#2');
  });

  defineBrowserTest('gives each agent a lane and a filter', async () => {
    const page = await openRunPage('fixtures/sdk/agent-handoff-nested-spans.flight');
    await page.getByLabel('Filter by agent').selectOption('booking');
    expect(await page.locator('.run-lane').allTextContents()).toEqual(expect.arrayContaining(['triage', 'booking']));
    await expectText(page, 'a.run-step', 'booking');
    await expectText(
      await openRunPage(saveFile(serializeTraceLines([buildSpans('ai7', DELEGATING)]))),
      '.run-lane',
      DELEGATING.agent,
    );
  });

  defineBrowserTest('zooms by button, key, drag and wheel, and selects a bar', async () => {
    const page = await openRunPage(
      saveFile(createSessionFile([createPrompt(), createCompletionEvent('ok', { at: 1000 })])),
    );
    await page.getByLabel('Zoom in').click();
    await expectHash(page, /^#zoom=250-750$/);
    await page.keyboard.press('ArrowRight');
    await expectHash(page, /^#zoom=350-850$/);
    const { x, y, width } = await page.locator('.run-strip').boundingBox();
    await page.mouse.move(x + width * 0.2, y + 5);
    await page.mouse.down();
    await page.mouse.move(x + width * 0.4, y + 5);
    await page.mouse.up();
    await expectHash(page, /^#zoom=(199|20\d)-(399|40\d)$/);
    await page.locator('.run-waterfall').dispatchEvent('wheel', { ctrlKey: true, deltaY: 1000 });
    await expectHash(page, /^$/);
    await page.locator('.run-waterfall').click({ position: { x: 50, y: 7 } });
    await expectHash(page, /^#request=1$/);
  });

  defineBrowserTest('replays what was done and what was under way', async () => {
    const page = await openRunPage(BUG_FIXTURE, '#at=1000');
    await expectText(page, '.run-moment', '2 steps done, 2 under way');
    await expectText(page, 'a.run-step[href*="request=2"]', 'under way');
    await page.getByLabel('Position in the run').fill('4000');
    await page.getByRole('button', { name: 'Replay', exact: true }).click();
    await expectText(page, '.run-moment', '7 steps done, none under way');
  });

  defineBrowserTest('lists the runs of a file, and --session narrows it', async () => {
    const file = saveManyRuns();
    const page = await openRunPage(file);
    await page.locator('a.run-line').nth(1).click();
    await expectHash(page, /^#run=2$/);
    await expectText(page, '.header', 'run 2 of 2');
    await page.getByRole('link', { name: 'All runs' }).click();
    await page.waitForSelector('a.run-line');
    await page.locator('.run-findings a').first().click();
    await expectHash(page, /^#run=2&/);
    const linked = await page.locator('aside h2').textContent();
    const text = await page.locator('.run-details > :last-child').filter({ hasText: /\w/ }).textContent();
    const one = await openPage(writeHtmlPage('inspect', file, '--session', '2'));
    await one.locator('.run-findings a').first().click();
    await expectText(one, 'aside h2', linked);
    await expectText(one, 'aside', text);
  });

  defineBrowserTest('shows omissions and health of records', async () => {
    const page = await openRunPage('fixtures/recorder/all-omissions-snapshot.json');
    await expectText(page, 'main', 'requestTools');
    await expectText(page, 'main', 'Its limits truncated');
  });

  defineBrowserTest('shows the problems of a damaged file', async () => {
    const text = readFileSync(BUG_FIXTURE, 'utf8');
    const page = await openRunPage(saveFile(text.slice(0, text.length / 2)));
    await expectText(page, '.notice', 'This picture is partial');
    await expectText(page, '.run-problems', 'truncated-file');
    const other = await openRunPage(saveFile('[1'));
    await expectText(other, 'h1', 'cannot be shown');
    await expectText(other, '.run-problems', 'truncated-file');
  });

  defineBrowserTest('keeps hostile names, labels and errors as text, and masks credentials', async () => {
    const key = ['sk-ant-api03', 'Zq7xW2pL9vK4mN8bT3cR6yH1'.repeat(3)].join('-');
    const events = [
      ...createToolTurn(INJECTION_TEXT, [INJECTION_TEXT, {}, INJECTION_TEXT]),
      createPrompt('user: again', { model: INJECTION_TEXT }),
      createErrorEvent(`${key} ${INJECTION_TEXT}`, { code: INJECTION_TEXT }),
    ];
    const page = await openRunPage(
      saveFile(createSessionFile(events, { label: INJECTION_TEXT, tags: [INJECTION_TEXT] })),
      '#step=2',
    );
    for (const selector of ['h1', '.header-facts', '.run-findings', 'aside h2', '.run-list'])
      await expectText(page, selector, '<script>window.ran=1</script>');
    expect(await page.locator('#app img, #app script, a[href]:not([href^="#"])').count()).toBe(0);
    expect(await page.locator('#app').textContent()).not.toContain(key.slice(-20));
  });

  defineBrowserTest('draws only the rows in view of 100,000 steps', async () => {
    const calls = Array.from({ length: 100_000 }, (_, k) => [
      createToolCall(`tool${k % 7}`, { k }, { toolCallId: `c${k}` }),
      createToolResult(`c${k}`, k, { success: k % 1000 > 0 }),
    ]);
    const path = writeHtmlPage('inspect', saveFile(JSON.stringify(createSessionFile(calls.flat()))));
    expect(statSync(path).size).toBeLessThan(3e6);
    const page = await openPage(path, '#step=100000');
    await expectText(page, 'a.run-step[aria-current="true"]', 'tool4');
    expect(await page.locator('a.run-step').count()).toBeLessThan(60);
    await page.getByRole('button', { name: 'Show 46 more' }).click();
    await expectText(page, '.run-findings', 'the first 50 of 100');
  });
});
