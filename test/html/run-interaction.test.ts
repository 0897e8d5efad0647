// Replay, search, agents and keyboard focus on the page of a run.
import { basename } from 'node:path';
import { expect, it } from 'vitest';
import { describeInBrowser, openPage, writeHtmlPage } from '../support/browser.js';
import { BUG_FIXTURE, runCli, saveFile } from '../support/cli.js';
import { OPENAI_KEY } from '../support/credentials.js';
import {
  createCompletionEvent,
  createErrorEvent,
  createPrompt,
  createSessionFile,
  createToken,
  createToolCall,
  createToolResult,
} from '../support/recordings.js';
import { buildSpans, encodeAttributes, FAILING, LOOP, serializeTraceLines } from '../support/traces.js';

const TIMEOUT = 90_000;
const POLL_OPTIONS = { timeout: 10_000 };
const openRunPage = (file, hash, options) => openPage(writeHtmlPage('inspect', file), hash, options);
const saveSession = (events) => saveFile(createSessionFile(events));
const pollText = (page, selector) =>
  expect.poll(async () => (await page.locator(selector).allTextContents()).join('|'), POLL_OPTIONS);
const pollFocus = (page, selector) =>
  expect.poll(() => page.evaluate((each) => document.activeElement.matches(each), selector), POLL_OPTIONS);

function saveChatSpan(attributes) {
  const span = {
    traceId: 'a'.repeat(32),
    spanId: 'b'.repeat(16),
    name: 'chat',
    startTimeUnixNano: '1790000000000000000',
    endTimeUnixNano: '1790000000500000000',
    attributes: encodeAttributes({ 'gen_ai.operation.name': 'chat', 'gen_ai.request.model': 'gpt-4o', ...attributes }),
  };
  return saveFile(serializeTraceLines([[{ scope: 'demo', span }]]));
}

describeInBrowser('interaction with the page of a run', () => {
  const defineBrowserTest = (name, body) => it(name, body, TIMEOUT);

  defineBrowserTest('replays masked tokens at their recorded times, and counts filtered steps', async () => {
    const tokens = ['alpha ', 'beta ', OPENAI_KEY.slice(0, 20), OPENAI_KEY.slice(20)];
    const page = await openRunPage(
      saveSession([
        createPrompt(),
        createToken(tokens[0], 0, { at: 1000 }),
        createToken(tokens[1], 1, { at: 3000 }),
        createCompletionEvent('alpha beta ', { at: 4000 }),
        createPrompt('user: again', { at: 5000 }),
        createToken(tokens[2], 0, { at: 6000 }),
        createToken(tokens[3], 1, { at: 8000 }),
        createCompletionEvent(OPENAI_KEY, { at: 9000 }),
      ]),
      '#request=1&at=0&failed=1',
    );
    await pollText(page, 'aside .streamed-text').toBe('No text yet');
    expect(await page.locator('aside').textContent()).not.toContain('alpha');
    await page.clock.install({ time: 0 });
    await page.clock.pauseAt(600_000);
    await page.keyboard.press('p');
    // `fastForward` fires each timer once, as a browser does that drops frames.
    await page.clock.fastForward(2000);
    await pollText(page, '.streamed-text').toBe('alpha |alpha ');
    await pollText(page, '.run-moment').toContain('0 steps done, 1 under way');
    await page.keyboard.press('Escape');
    await page.clock.fastForward(1500);
    await pollText(page, '.streamed-text').toBe('alpha beta ');
    await page.clock.fastForward(3500);
    await page.keyboard.press('p');
    await page.clock.resume();
    await pollText(page, '.streamed-text').toMatch(/^\[m/);
  });

  defineBrowserTest('finds what --grep finds, scrolls to it, and moves among the matches', async () => {
    const outputs = [
      String.raw`{"city": "Z\u00fcrich"}`,
      { pages: 500 },
      `${'hay\n'.repeat(200)}two\nwords`,
      'hay',
      'two words',
    ];
    const file = saveSession(
      outputs.flatMap((output, index) => [createToolCall(`tool${index}`), createToolResult(`tool${index}`, output)]),
    );
    const page = await openRunPage(file);
    for (const [index, query] of ['Zürich', 'pages: 500', 'two words'].entries()) {
      await page.getByLabel('Search').fill(query);
      await page.keyboard.press('Enter');
      await pollText(page, 'aside h2').toBe(`tool${index}`);
      await pollText(page, 'aside mark').toMatch(new RegExp(`^${query.replace(/\W+/g, '\\W+')}$`));
      expect(runCli('timeline', file, '--grep', query).stdout).toContain(`tool${index}`);
    }
    const { y } = await page.locator('aside mark').boundingBox();
    expect(y).toBeGreaterThan(0);
    expect(y).toBeLessThan(page.viewportSize().height);
    await page.keyboard.press('Enter');
    await pollText(page, 'aside h2').toBe('tool4');
    await page.getByLabel('Previous step').click();
    await pollText(page, 'aside h2').toBe('tool2');
  });

  defineBrowserTest('separates concurrent agents of one name, and links each to its call', async () => {
    const delegate = (id, task) => createToolCall('delegate', { task }, { toolCallId: id });
    const startAgent = (goal, spanId) => ({ type: 'agent-run-started', agentName: 'worker', goal, spanId });
    const endAgent = (spanId) => ({ type: 'agent-run-ended', agentName: 'worker', outcome: 'success', spanId });
    const page = await openRunPage(
      saveSession([
        delegate('c1', 'Read the logs'),
        delegate('c2', 'Read the code'),
        startAgent('Read the code', 'a1'),
        startAgent('Read the logs', 'a2'),
        createPrompt('user: Read the code'),
        createCompletionEvent(),
        createPrompt('user: Read the logs'),
        createCompletionEvent(),
        endAgent('a1'),
        endAgent('a2'),
        createToolResult('c1'),
        createToolResult('c2'),
      ]),
      '#step=1',
    );
    await pollText(page, '.run-lane').toBe('no agent|worker (1)|worker (2)');
    await pollText(page, 'a.run-step .run-agent-label').toBe('worker (1)|worker (2)');
    await pollText(page, '.run-links').toBe('Started worker (2)');
    await page.locator('.run-links a').click();
    await pollText(page, '.run-links').toContain('Started by delegate');
  });

  defineBrowserTest('keeps the focus in the panel, and returns it to the row', async () => {
    const page = await openRunPage(BUG_FIXTURE);
    await page.locator('a.run-step').first().press('Enter');
    await pollFocus(page, 'aside').toBe(true);
    await page.getByLabel('Next step').press('Enter');
    await pollText(page, 'aside h2').toBe('#1 gpt-4o');
    await pollFocus(page, '[aria-label="Next step"]').toBe(true);
    await page.keyboard.press('Escape');
    await pollFocus(page, 'a.run-step[href="#request=1"]').toBe(true);
  });

  defineBrowserTest('describes a retry consistently, and shows a whole status on a phone', async () => {
    const model = 'a-model-with-a-long-name-2026-10-01';
    const history = 'user: hi\nassistant: ok\nuser: more';
    const page = await openRunPage(
      saveSession([
        createPrompt('user: hi', { model }),
        createCompletionEvent('ok', { promptTokens: 10, completionTokens: 1, totalTokens: 11 }),
        createPrompt(history, { model }),
        createErrorEvent('slow down', { code: 'rate_limit_exceeded' }),
        createPrompt(history, { model }),
        createCompletionEvent('ok', { promptTokens: 96, completionTokens: 1, totalTokens: 97 }),
      ]),
      '#request=3',
      { viewport: { width: 390, height: 800 } },
    );
    const isClipped = await page.locator('a.run-step .bad').evaluate((status) => {
      const cell = status.closest('a.run-step > *').getBoundingClientRect();
      return status.scrollWidth > status.clientWidth || status.getBoundingClientRect().right > cell.right + 1;
    });
    expect.soft(isClipped).toBe(false);
    await pollText(page, 'aside').toMatch(/86 of them added since #1.*resends the messages of request #2/);
  });

  defineBrowserTest('shows offered tools, and no count of tool calls that is unknown', async () => {
    const file = saveChatSpan({
      'gen_ai.input.messages': JSON.stringify([{ role: 'user', parts: [{ type: 'text', content: 'hi' }] }]),
      'gen_ai.tool.definitions': JSON.stringify([
        { type: 'function', name: 'find', description: `Uses ${OPENAI_KEY}` },
      ]),
    });
    const { totals, requests } = runCli('inspect', file, '--json').json;
    expect.soft([totals.toolCalls, requests[0].toolCalls]).toEqual([null, null]);
    const page = await openRunPage(file, '#request=1');
    await pollText(page, 'aside summary').toContain('Tools offered');
    await page.getByText('Tools offered').click();
    await pollText(page, '.document').toContain('findUses [masked');
    await pollText(page, 'main .metrics').not.toContain('Tool calls');
  });

  defineBrowserTest('leads from a failure group to its runs, by their addresses', async () => {
    const file = saveFile(
      serializeTraceLines([LOOP, FAILING, FAILING].map((run, index) => buildSpans('ai7', run, { seed: index + 1 }))),
    );
    const page = await openRunPage(file);
    await pollText(page, '.run-bad h2').toBe('✕ 2 of 3 runs failed: 2 failures with 1 cause');
    await page.getByRole('link', { name: /2× in 2 runs.*catalogue/ }).click();
    await pollText(page, '.run-address').toBe(`${basename(file)}#2|${basename(file)}#3`);
    await page.locator('a.run-line').last().click();
    await pollText(page, 'h1').toBe(`${basename(file)}#3`);
    await pollText(page, 'aside h2').toBe('reserve_book');
  });
});
