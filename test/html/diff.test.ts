import { randomBytes } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import { describe, expect, it } from 'vitest';
import { MAX_PAGE_BYTES } from '../../src/html/blocks.js';
import { RankedBlocks } from '../../src/html/diff/ranked-blocks.js';
import { PageWriter } from '../../src/html/document.js';
import { describeInBrowser, INJECTION_TEXT, navigateBack, openPage, writeHtmlPage } from '../support/browser.js';
import { BUG_FIXTURE, GOLDEN_FIXTURE, runCli, saveDirectory, saveFile } from '../support/cli.js';
import { OPENAI_KEY } from '../support/credentials.js';
import { BASELINE_COUNT, generateLiveRun } from '../support/live-agent.js';
import { createCompletionEvent, createPrompt, createSessionFile, createToolTurn } from '../support/recordings.js';
import { buildTrace, LOOP } from '../support/traces.js';

function parseBlocks(html) {
  const blocks = [...html.matchAll(/id="block-([^"]+)">([^<]*)</g)];
  return Object.fromEntries(
    blocks.map(([, name, packed]) => [name, JSON.parse(gunzipSync(Buffer.from(packed, 'base64')))]),
  );
}

const readDiffBlocks = (...args) => parseBlocks(readFileSync(writeHtmlPage('diff', ...args), 'utf8'));
const saveRun = (turns, fields) =>
  createSessionFile(
    turns.flatMap((calls, k) => createToolTurn(`user: task ${k}`, calls)),
    fields,
  );
const payments = (count, amountOf = (k) => k) =>
  saveRun(Array.from({ length: count }, (_, k) => ['pay', { to: `account ${k}`, amount: amountOf(k) }, 'ok']));
const CURRENT = '.diff-row[aria-current="true"]';

describe('diff --format html', () => {
  it.each([
    [0, GOLDEN_FIXTURE, GOLDEN_FIXTURE],
    [1, GOLDEN_FIXTURE, BUG_FIXTURE],
    [2, GOLDEN_FIXTURE, 'no-such.flight'],
  ])('exits %i as the other formats do, with a whole page', (status, ...paths) => {
    const result = runCli('diff', ...paths, '--format', 'html');
    expect(result.status).toBe(status);
    expect(result.stdout).toMatch(/<\/html>\n$/);
  });

  it('has no credential in any block', () => {
    const [before, after] = ['one', 'two'].map((word) =>
      saveFile(
        createSessionFile(
          [
            ...createToolTurn(`user: ${word} ${OPENAI_KEY}`, [
              'login',
              { key: OPENAI_KEY, word },
              `${word} ${OPENAI_KEY}`,
            ]),
          ],
          { label: OPENAI_KEY },
        ),
      ),
    );
    for (const paths of [
      [before, after],
      [saveDirectory({ 'a.flight': readFileSync(before) }), after],
    ]) {
      const text = JSON.stringify(readDiffBlocks(...paths));
      expect(text).toContain('[masked:');
      expect(text).not.toContain(OPENAI_KEY.slice(10, 30));
    }
  });

  it('gives each repeat of a change its own values', () => {
    const [before, after] = [0, 1].map((side) => {
      const createId = (k) => `${side}${k}3a61c2-1c5c-4250-bb0b-9a5d29fa621b`;
      return saveFile(saveRun([0, 1].map((k) => ['pay', { amount: k, key: createId(k) }, 'ok'])));
    });
    const marked = readDiffBlocks(before, after)['rows-0-0'].flatMap(({ changes }) => changes);
    expect(marked.map(({ segments }) => segments.map(({ text }) => text.slice(1, 3)))).toEqual([
      ['00', '10'],
      ['01', '11'],
    ]);
  });

  it('aligns records', () => {
    const rows = readDiffBlocks('fixtures/recorder/before.json', 'fixtures/recorder/after.json')['rows-0-0'];
    expect(rows.some(({ before, after, changes }) => before && after && changes.length > 0)).toBe(true);
  });

  it('compares files of many runs by scenario', () => {
    const other = { ...LOOP, user: 'Reserve a book on kites.' };
    const [before, after] = [other, { ...other, requests: LOOP.requests.slice(1) }].map((run) =>
      saveFile(buildTrace('ai7', LOOP) + buildTrace('ai7', run, { seed: 2 }), `${crypto.randomUUID()}.otlp.jsonl`),
    );
    const blocks = readDiffBlocks(before, after);
    expect(blocks.main.scenarios.map(({ passed }) => passed)).toEqual([false, true]);
    expect(JSON.stringify(blocks[`rows-${blocks.main.scenarios[0].runs[0].id}-0`])).toContain(
      'no longer calls search_books',
    );
  });

  it('lets a late failing comparison push out an early one that passed', async () => {
    let html = '';
    const blocks = new RankedBlocks(
      new PageWriter(async (text) => {
        html += text;
      }, MAX_PAGE_BYTES - 3_000_000),
    );
    for (const [name, rank] of [
      ['first', 2],
      ['second', 2],
      ['failed', 1],
    ])
      await blocks.add(rank, (page) => page.add(name, randomBytes(900_000).toString('base64')));
    await blocks.write();
    expect(Object.keys(parseBlocks(html))).toEqual(['failed', 'first']);
  });
});

describeInBrowser('the page of a diff', () => {
  it('opens at the first breaking change, and keeps its position in the address', async () => {
    const page = await openPage(writeHtmlPage('diff', GOLDEN_FIXTURE, BUG_FIXTURE, '--budget', 'duration=4s'));
    expect(await page.innerText('.diff-verdict')).toContain('4 breaking changes, 6 others; 1 budget failed');
    expect(await page.innerText('.diff-budgets')).toContain('duration budget of 4.0s exceeded: 4.3s');
    expect(await page.innerText(CURRENT)).toContain('no longer calls cancel_subscription');
    await page.keyboard.press('n');
    await page.waitForSelector(`${CURRENT}:has-text("request-removed")`);
    await page.getByLabel('Next change').click();
    await page.reload();
    expect(page.url()).toMatch(/#change=4$/);
    expect([await page.innerText(`${CURRENT} del`), await page.innerText(`${CURRENT} ins`)]).toEqual(['42.5', '425']);
    await navigateBack(page);
    await page.waitForSelector(`${CURRENT}:has-text("request-removed")`);
  });

  it('folds what is unchanged, draws only the rows in view, and finds a request', async () => {
    const page = await openPage(
      writeHtmlPage('diff', saveFile(payments(1500)), saveFile(payments(1500, (k) => (k % 700 === 699 ? -k : k)))),
    );
    expect(await page.innerText(`${CURRENT} ins`)).toBe('-699');
    expect(await page.locator('.diff-fold').first().innerText()).toContain('1,398 unchanged steps');
    await page.getByText('Unfold all').click();
    await page.keyboard.press('n');
    const expectInView = (text) =>
      page.waitForFunction(
        ([selector, text]) => {
          const row = document.querySelector(selector);
          const top = row?.getBoundingClientRect().top;
          return row?.textContent.includes(text) && top > 0 && top < innerHeight - 50;
        },
        [CURRENT, text],
      );
    await expectInView('-1399');
    expect(await page.locator('.diff-row').count()).toBeLessThan(60);
    await page.evaluate("location.hash = '#request=300'");
    await expectInView('#300 m');
  });

  it('shows hostile text as text, in rows and in whole steps, on a phone too', async () => {
    const [before, after] = ['was', 'is'].map((word) =>
      saveFile(
        createSessionFile([
          ...createToolTurn(`user: ${INJECTION_TEXT}`, [
            INJECTION_TEXT,
            { [INJECTION_TEXT]: `${word} ${INJECTION_TEXT}` },
            INJECTION_TEXT,
          ]),
          createPrompt('user: more'),
          createCompletionEvent(`${INJECTION_TEXT} ${word}`),
        ]),
      ),
    );
    const page = await openPage(writeHtmlPage('diff', before, after), '', { viewport: { width: 390, height: 844 } });
    await page.click(`${CURRENT} > button`);
    await page.waitForSelector('.diff-whole :text("was </script>")');
    await page.waitForSelector('.diff-whole :text("is </script>")');
    expect(await page.locator('img').count()).toBe(0);
    expect(await page.evaluate('document.documentElement.scrollWidth')).toBe(390);
  });

  it('lists scenarios, and leads from a change to its run', async () => {
    const baselines = Array.from({ length: BASELINE_COUNT }, (_, run) => [`${run}.flight`, generateLiveRun(1, run)]);
    const golden = saveDirectory({
      ...Object.fromEntries(baselines),
      'gone.flight': saveRun([['a', {}, 1]], { label: 'gone' }),
    });
    const current = saveDirectory({
      'good.flight': generateLiveRun(1, 6),
      'wrong.flight': generateLiveRun(1, 7, { regression: 'skipped-call' }),
      'fresh.flight': saveRun([['b', {}, 1]], { label: 'fresh' }),
    });
    const page = await openPage(writeHtmlPage('diff', golden, current, '--fail-on', 'breaking'));
    const cards = await page.locator('.diff-scenario').allInnerTexts();
    expect(cards).toEqual([
      expect.stringMatching(/failed[\s\S]*5 of 5, now 1 of 2[\s\S]*May vary/),
      expect.stringMatching(/failed\s+missing\s+gone/),
      expect.stringMatching(/passed\s+new\s+fresh/),
    ]);
    await page.click('.diff-list a:has-text("no longer calls check_credit")');
    expect(await page.innerText(CURRENT)).toContain('no longer calls check_credit');
    expect(await page.innerText('.diff-files')).toMatch(/closest of 5 baselines[\s\S]*wrong\.flight/);
    await page.selectOption('select', '1');
    await page.waitForSelector('.diff-verdict:has-text("Passed")');
  });

  it('says when there was no comparison', async () => {
    const page = await openPage(writeHtmlPage('diff', GOLDEN_FIXTURE, saveFile('{"version":')));
    expect(await page.innerText('.diff-verdict')).toContain('Could not compare');
  });
});
