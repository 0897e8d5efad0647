// Claude Code, and the Claude Agent SDK, which runs it as a subprocess.
import { parseIfJson } from '../../../json/embedded.js';
import type { Span } from '../span.js';
import type { Dialect, SpanRole } from './dialect.js';

/** The child of a tool's span that has its failure. It has no tool name, and not always a call id. */
export const TOOL_EXECUTION_SPAN = 'claude_code.tool.execution';

const ROLES_BY_SPAN_NAME = new Map<string | undefined, SpanRole>([
  ['claude_code.llm_request', 'request'],
  ['claude_code.tool', 'tool'],
  [TOOL_EXECUTION_SPAN, 'tool'],
]);

/** The separator before the header of each block of `new_context`. Without a header, it is a Markdown rule. */
const BLOCK_SEPARATOR = /\n\n---\n\n(?=\[(?:USER|TOOL RESULT: [^\]\n]{1,200})\]\n)/;
const BLOCK_HEADER = /^\[(?:USER|TOOL (?:RESULT|INPUT): ([^\]\n]{1,200}))\]\n/;
/** This line of the system prompt differs between runs. */
const BILLING_HEADER = /^x-anthropic-billing-header:.*\n+/;

const readBlockBody = (span: Span, key: string): string | undefined => span.getText(key)?.replace(BLOCK_HEADER, '');

/** `new_context` has the user messages and tool results since the previous request, not the whole history. */
function readNewMessages(span: Span): unknown[] | undefined {
  return span
    .getText('new_context')
    ?.split(BLOCK_SEPARATOR)
    .map((block) => {
      const [header = '', callId] = BLOCK_HEADER.exec(block) ?? [];
      const content = block.slice(header.length);
      if (callId === undefined) return { role: 'user', content };
      // An MCP tool's result is the JSON of its content blocks.
      const blocks = content.startsWith('[{"type":"text"') ? parseIfJson(content) : content;
      return { role: 'tool', tool_call_id: callId, content: blocks };
    });
}

/** A preview that is shorter than `system_prompt_length` is truncated, and is not used. */
function readSystemPrompt(span: Span): string | undefined {
  const preview = span.getText('system_prompt_preview');
  const isComplete = preview !== undefined && preview.length >= (span.getNumber('system_prompt_length') ?? Infinity);
  return isComplete ? preview.replace(BILLING_HEADER, '') : span.getText('user_system_prompt');
}

/** Without detailed tracing, a span has only the main argument of the built-in tools. */
function readMainArgument(span: Span): object | undefined {
  const [command, filePath] = [span.getText('full_command'), span.getText('file_path')];
  return command === undefined ? (filePath === undefined ? undefined : { file_path: filePath }) : { command };
}

/** `input_tokens` excludes cached tokens, and no total says so. */
function sumInputTokens(span: Span): number | undefined {
  const inputTokens = span.getNumber('input_tokens');
  const cachedTokens = (span.getNumber('cache_read_tokens') ?? 0) + (span.getNumber('cache_creation_tokens') ?? 0);
  return inputTokens === undefined ? undefined : inputTokens + cachedTokens;
}

export const claudeCode: Dialect = {
  getRole: ({ raw: { name } }) => ROLES_BY_SPAN_NAME.get(name) ?? (name?.startsWith('claude_code.') ? null : undefined),
  keys: {
    model: ['model'],
    finish: ['stop_reason'],
    firstChunkMs: ['ttft_ms'],
    outputTokens: ['output_tokens'],
    cacheReadTokens: ['cache_read_tokens'],
    cacheWriteTokens: ['cache_creation_tokens'],
    tools: ['tools'],
    toolName: ['tool_name'],
    callId: ['tool_use_id'],
  },
  read: {
    inputTokens: sumInputTokens,
    historyId: (span) =>
      [span.getText('session.id') ?? span.raw.traceId, span.getText('agent_id'), span.getText('query_source')].join(
        ' ',
      ),
    system: readSystemPrompt,
    messages: readNewMessages,
    response(span) {
      const content = span.getText('response.model_output');
      return content && [{ content }];
    },
    input: (span) => readBlockBody(span, 'tool_input') ?? readMainArgument(span),
    output: (span) =>
      readBlockBody(span, 'new_context') ?? span.listEvents('tool.output')[0]?.event.get(['output', 'content']),
  },
};
