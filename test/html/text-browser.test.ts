import { afterAll, expect, it } from 'vitest';
import { describeInBrowser, INJECTION_TEXT, openPage, writeHtmlPage } from '../support/browser.js';
import { removeTempDirectory, saveFile } from '../support/cli.js';
import { saveMessageTrace } from '../support/message-trace.js';
import {
  createCompletionEvent,
  createErrorEvent,
  createPrompt,
  createSessionFile,
  createToken,
  createToolCall,
  createToolResult,
} from '../support/recordings.js';

afterAll(removeTempDirectory);

const writePageWithEvents = (events) => writeHtmlPage('inspect', saveFile(createSessionFile(events)));
const OUTPUT = { order: { lines: [{ note: 'a Needle here' }, { note: 'hay' }] } };
const CONVERSATION = [
  createPrompt('user: Where is it?', { systemPrompt: 'Be brief.' }),
  createToolCall('find'),
  createCompletionEvent('Looking.'),
  createToolResult('find', OUTPUT),
  createPrompt(`user: Where is it?\nassistant: Looking.\ntool: ${JSON.stringify(OUTPUT)}`, {
    systemPrompt: 'Be brief.',
  }),
  createToken('It is'),
  createErrorEvent('overloaded', { stack: 'at send (client.js:1)' }),
];

async function openPanel(path, hash, options) {
  const page = await openPage(path, hash, options);
  await page.waitForSelector('.step-text .part');
  return page.locator('.step-text');
}

describeInBrowser('the text of a step', () => {
  it('reads as a conversation, with what it repeats folded', async () => {
    const panel = await openPanel(writePageWithEvents(CONVERSATION), '#request=2');
    await panel.locator('.parts-new .part').first().waitFor();
    const text = await panel.innerText();
    expect(text).toMatch(/New 2 messages since request #1\s+Assistant\s+Looking\.\s+Tool/);
    expect(text).toMatch(/streamed\s+It is\s+Error\s+overloaded\s+Stack\s+at send/);
    expect(text).not.toMatch(/Where is it|Be brief/);
    await panel.getByText('Earlier history').press('Enter');
    await panel.getByText('Where is it?').waitFor();
    await panel.getByText('System prompt').click();
    await panel.getByText('Be brief.').waitFor();
  });

  it('shows each part of a message, and finds the name of a tool in the history', async () => {
    const panel = await openPanel(writeHtmlPage('inspect', saveMessageTrace()), '#request=1&q=issue_refund');
    await panel.locator('.parts-new .part').first().waitFor();
    expect(await panel.locator('h3').allInnerTexts()).toEqual([
      'User',
      'User media',
      'User media',
      'Assistant reasoning',
      'Assistant calls issue_refund',
      'Tool (failed)',
      'Calls escalate',
    ]);
    expect(await panel.innerText()).toMatch(/New 3 messages.*4200/s);
    expect(await panel.locator('mark').allInnerTexts()).toEqual(['issue_refund']);
  });

  it('unfolds a payload down to a match, and copies it whole', async () => {
    const permissions = ['clipboard-read', 'clipboard-write'];
    const panel = await openPanel(writePageWithEvents(CONVERSATION), '#step=2&q=needle', { permissions });
    expect(await panel.locator('.json-leaf mark').allInnerTexts()).toEqual(['Needle']);
    await panel.locator('.part-output').getByText('Copy').click();
    await panel.getByText('Copied').waitFor();
    expect(JSON.parse(await panel.evaluate(() => navigator.clipboard.readText()))).toEqual(OUTPUT);
  });

  it('shows a match beyond the visible start of a long text', async () => {
    const panel = await openPanel(
      writePageWithEvents([createPrompt(), createCompletionEvent(`${'hay '.repeat(5000)}needle`)]),
      '#step=1&q=NEEDLE',
    );
    expect(await panel.locator('mark').innerText()).toBe('needle');
  });

  it('keeps hostile text as text, and spells out what would be invisible', async () => {
    const path = writePageWithEvents([
      createPrompt(`user: ${INJECTION_TEXT}`),
      createToolCall('run', { [INJECTION_TEXT]: INJECTION_TEXT }),
      createErrorEvent(INJECTION_TEXT, { stack: INJECTION_TEXT }),
      createToolResult('run', INJECTION_TEXT),
      { type: 'retrieval-query', query: INJECTION_TEXT },
      { type: 'retrieval-result', chunks: [{ documentId: INJECTION_TEXT, content: INJECTION_TEXT }] },
      { type: 'mcp-tools-listed', serverName: 's', tools: [{ name: INJECTION_TEXT, description: INJECTION_TEXT }] },
    ]);
    const panel = await openPanel(path, '#step=1');
    for (const [position, field] of ['prompt', 'input', 'chunks', 'tools'].entries()) {
      await panel.evaluate((_, step) => location.assign(`#step=${step}&q=%3Cimg`), position + 1);
      await panel.locator(`.part-${field} mark`).first().waitFor();
      const text = await panel.innerText();
      expect(text).toContain(`${INJECTION_TEXT.slice(0, -2)}U+202EU+0000`);
      expect(text).not.toContain('\u202e');
      expect(await panel.locator('img, script, a').count()).toBe(0);
    }
  });

  it('says how much of a value was left out', async () => {
    const panel = await openPanel(
      writePageWithEvents([createPrompt(), createCompletionEvent('hay '.repeat(600_000))]),
      '#step=1',
    );
    expect(await panel.locator('.omitted').innerText()).toContain('400,000 characters left out');
  });
});
