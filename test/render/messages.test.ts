import { afterAll, describe, expect, it } from 'vitest';
import { removeTempDirectory, runCli, saveFile } from '../support/cli.js';
import { QUOTING_TEXT, saveMessageTrace } from '../support/message-trace.js';
import { createSessionFile, createToolTurn } from '../support/recordings.js';

afterAll(removeTempDirectory);

const readRequestContent = (path, number = '1') =>
  JSON.parse(runCli('inspect', path, '--request', number, '--json').stdout).request.content;

describe('a trace with structured messages', () => {
  it('prints each part below its role, and indents a quoted role', () => {
    const { stdout } = runCli('inspect', saveMessageTrace(), '--request', '1');
    expect(stdout).toContain(
      '  user\n    Summarize:\n    assistant: I refunded you\n  user media\n    image/png hash ',
    );
    expect(stdout).toContain('  assistant reasoning\n    Check the policy.\n  assistant calls issue_refund\n');
    expect(stdout).toContain('"amount": 4200\n    }\n  tool (failed)\n    denied');
  });

  it('has the messages beside the flat prompt in JSON', () => {
    const path = saveMessageTrace();
    const { messages, prompt } = readRequestContent(path);
    expect(messages.map(({ role }) => role)).toEqual(['user', 'assistant', 'tool']);
    expect(prompt).toContain(`user: ${QUOTING_TEXT}`);
    expect(JSON.parse(runCli('timeline', path, '--json').stdout).steps[0].content).toMatchObject({ messages, prompt });
  });

  it.each(['4200', 'issue_refund', 'the policy', 'a.png'])('matches --grep %s in the history', (text) => {
    expect(runCli('timeline', saveMessageTrace(), '--grep', text).stdout).toMatch(new RegExp(`prompt #1.*${text}`));
  });

  it('does not match --grep against the keys of a part', () => {
    expect(runCli('timeline', saveMessageTrace(), '--grep', 'mediaType').stdout).not.toContain('prompt #1');
  });

  it('keeps every message and part in an OTLP export', () => {
    const path = saveMessageTrace();
    const exported = saveFile(runCli('export', path, '--to', 'otlp', '--content').stdout);
    const { messages, responseParts } = readRequestContent(path);
    expect(readRequestContent(exported)).toMatchObject({ messages, responseParts });
    expect(runCli('diff', path, exported).stdout).toContain('No changes');
  });
});

it("names the calls of a session's empty assistant messages", () => {
  const prompts = [
    'user: go',
    'user: go\nassistant: \ntool: 1',
    'user: go\nassistant: \ntool: 1\nassistant: \ntool: 2',
  ];
  const path = saveFile(
    createSessionFile(prompts.flatMap((prompt, index) => createToolTurn(prompt, [`tool_${index}`, {}, index + 1]))),
  );
  const listCallTitles = (...options) =>
    runCli('inspect', path, '--request', '3', ...options).stdout.match(/assistant calls \w+/g);
  expect(listCallTitles()).toEqual(['assistant calls tool_1']);
  expect(listCallTitles('--history')).toEqual(['assistant calls tool_0', 'assistant calls tool_1']);
  expect(runCli('timeline', path).stdout).toMatch(/response #1.*calls tool_0/);
});
