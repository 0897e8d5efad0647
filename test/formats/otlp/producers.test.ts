import { describe, expect, test } from 'vitest';
import { runCli, saveFile } from '../../support/cli.js';
import { PRODUCERS, writeProducerTrace } from '../../support/producer-traces.js';
import { loadDocument } from '../../support/recordings.js';
import { encodeAttributes, serializeTraceLines } from '../../support/traces.js';
import { createSpan, loadTraceRuns, runInspect } from './support.js';

const json = JSON.stringify;
const loadRun = (...spans) => loadTraceRuns(serializeTraceLines([spans]))[0];
const listContents = (text, type) =>
  runCli('timeline', saveFile(text), '--type', type, '--json').json.steps.map(({ content }) => content);

describe.each(PRODUCERS)('%s', (producer) => {
  const hasContent = producer !== 'codex';

  test('counts each request and tool call once, with cached tokens apart', () => {
    expect(loadTraceRuns(writeProducerTrace(producer))).toMatchObject([
      {
        content: hasContent,
        models: ['library-model', 'library-model'],
        usage: [
          [400, 30, 0, 0],
          [200, 20, 300, 0],
        ],
        calls: ['1 reserve_book'],
        failed: [],
      },
    ]);
  });

  test('counts a failed tool call', () => {
    const { totals } = runInspect(writeProducerTrace(producer, { error: 'The catalogue is down' }));
    expect(totals).toMatchObject({ requests: 2, toolCalls: 1, failedToolCalls: 1 });
  });

  test.runIf(hasContent)('reads the arguments and the result, and the gate fails a changed argument', () => {
    const baseline = writeProducerTrace(producer);
    expect(listContents(baseline, 'tool')).toMatchObject([{ input: { id: 'B-17', days: 14 }, output: { shelf: 4 } }]);
    const { status, stdout } = runCli('diff', saveFile(baseline), saveFile(writeProducerTrace(producer, { days: 28 })));
    expect([status, stdout]).toEqual([1, expect.stringContaining('days went from 14 to 28')]);
  });
});

describe('Claude Code', () => {
  const createRequest = (fields) => createSpan({ model: 'claude', ...fields }, { name: 'claude_code.llm_request' });
  const getSystemHash = (fields) => loadRun(createRequest({ new_context: '[USER]\nHello', ...fields })).prompts[0][1];
  const createPreview = (version, length) => {
    const preview = `x-anthropic-billing-header: cc_version=${version};\n\nYou help readers.`;
    return { system_prompt_preview: preview, system_prompt_length: length ?? preview.length };
  };

  test('ignores the billing header and a truncated system prompt', () => {
    expect(getSystemHash(createPreview('1.a'))).toBe(getSystemHash({ user_system_prompt: 'You help readers.' }));
    expect(getSystemHash(createPreview('1.a', 4000))).toBe(getSystemHash({}));
  });

  test('keeps a Markdown rule inside its message', () => {
    const text = 'Title\n\n---\n\nBody';
    const [{ prompt }] = listContents(
      serializeTraceLines([[createRequest({ new_context: `[USER]\n${text}` })]]),
      'request',
    );
    expect(prompt).toBe(`user: ${text}`);
  });

  test("counts a call once with its MCP server's span, and another call of the server apart", () => {
    const client = createSpan({ tool_name: 'mcp__library__reserve' }, { name: 'claude_code.tool', second: 1 });
    const fields = { 'gen_ai.operation.name': 'execute_tool', 'gen_ai.tool.name': 'reserve' };
    const server = createSpan(fields, { scope: 'mcp', second: 1, spanId: 'cd'.repeat(8), status: { code: 2 } });
    expect(loadRun(createRequest({}), client, server, createSpan(fields, { scope: 'mcp', second: 2 }))).toMatchObject({
      calls: ['1 mcp__library__reserve', '1 reserve'],
      failed: ['mcp__library__reserve'],
    });
  });

  test('joins requests that record only their new messages into one conversation', () => {
    const [{ requests }] = loadDocument(writeProducerTrace('claude-code')).runs;
    expect(requests.map((each) => [each.conversation, each.userMessageCount])).toEqual([
      [1, 1],
      [1, 1],
    ]);
  });

  test('reads the main argument and the output event without detailed tracing', () => {
    const events = [{ name: 'tool.output', attributes: encodeAttributes({ output: '3 books' }) }];
    const tool = createSpan({ tool_name: 'Bash', full_command: 'ls' }, { name: 'claude_code.tool', second: 1, events });
    expect(listContents(serializeTraceLines([[createRequest({}), tool]]), 'tool')).toMatchObject([
      { input: { command: 'ls' }, output: '3 books' },
    ]);
  });
});

test('a Codex request does not last until its tool call ends', () => {
  const { steps } = runCli('timeline', saveFile(writeProducerTrace('codex')), '--type', 'request', '--json').json;
  expect(steps.find(({ type }) => type === 'response').durationMs).toBe(1000);
});

test('reads the arguments of a Codex call from its log record', () => {
  const trace = writeProducerTrace('codex');
  const { traceId, spanId } = JSON.parse(trace).resourceSpans[0].scopeSpans[0].spans.at(-1);
  const attributes = encodeAttributes({ 'event.name': 'codex.tool_result', arguments: '{"days":14}', output: 'Done' });
  const logRecords = [{ traceId, spanId, eventName: 'event tool_result.rs:1', attributes }];
  const logs = json({ resourceLogs: [{ scopeLogs: [{ logRecords }] }] });
  expect(listContents(`${trace}${logs}\n`, 'tool')).toMatchObject([{ input: { days: 14 }, output: 'Done' }]);
});

test('a Haystack pipeline has its generators as requests, and no other component', () => {
  const createComponent = (type, second, output) =>
    createSpan(
      { 'haystack.component.type': type, 'haystack.component.output': json(output) },
      { name: 'haystack.component.run', second },
    );
  const meta = [{ model: 'gpt-4o', usage: { prompt_tokens: 9, completion_tokens: 2 } }];
  expect(
    loadRun(
      createComponent('PromptBuilder', 0, {}),
      createComponent('OpenAIGenerator', 1, { replies: ['Yes.'], meta }),
      createComponent('DALLEImageGenerator', 2, {}),
    ),
  ).toMatchObject({ content: true, models: ['gpt-4o'], usage: [[9, 2, 0, 0]] });
});

test.each([
  ['Genkit', { 'genkit:metadata:subtype': 'model' }, 'genkit:input'],
  ['Haystack', { 'haystack.component.type': 'OpenAIChatGenerator' }, 'haystack.component.input'],
  ['Langfuse', { 'langfuse.observation.type': 'generation' }, 'langfuse.observation.input'],
])('truncated JSON from %s is unknown content', (_, fields, key) => {
  expect(loadRun(createSpan({ ...fields, [key]: '{"messages": [{"role": "us' })).content).toBe(false);
});
