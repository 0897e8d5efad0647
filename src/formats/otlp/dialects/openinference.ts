// Arize's OpenInference.
import { isObject, type JsonObject, memoizeLast } from '../../../common/collections.js';
import { parseIfJson } from '../../../json/embedded.js';
import { getMessageFields } from '../../../providers/index.js';
import { unwrapToolMessage } from '../../../providers/langchain.js';
import type { Span } from '../span.js';
import type { Dialect, SpanRole } from './dialect.js';

const ROLES_BY_SPAN_KIND = new Map<string, SpanRole>([
  ['LLM', 'request'],
  ['TOOL', 'tool'],
  ['AGENT', 'agent'],
  ['RETRIEVER', 'retrieval'],
]);

/** The settings include the tool definitions, so they are long, and usually equal those of the previous request. */
const parseSettings = memoizeLast(parseIfJson);

function getInvocationParameters(span: Span): JsonObject {
  const settings = parseSettings(span.get('llm.invocation_parameters'));
  return isObject(settings) ? settings : {};
}

/** LangChain records an agent as a plain chain span, with the agent's name in its metadata. */
function isLangChainAgent(span: Span): boolean {
  const metadata = span.getText('metadata');
  const fields = metadata?.includes('lc_agent_name') ? parseIfJson(metadata) : undefined;
  return isObject(fields) && fields.lc_agent_name === span.raw.name;
}

/** Messages with redacted text would make all prompts compare as equal. Redacting the text never hides tool calls. */
function readMessages(span: Span, prefix: string, keepCalls = false): unknown[] | undefined {
  const messages = span.readFlattenedList(prefix);
  const hasCalls = (each: unknown): boolean => isObject(each) && isObject(each.message) && 'tool_calls' in each.message;
  return !span.hasRedactedText(prefix) || (keepCalls && messages?.some(hasCalls)) ? messages : undefined;
}

/** Anthropic's flattened messages omit `is_error`, and all but the last of parallel results. The request body has them. */
function readPromptMessages(span: Span): unknown[] | undefined {
  const flattened = readMessages(span, 'llm.input_messages');
  const body = flattened && span.getText('llm.system') === 'anthropic' ? span.getText('input.value') : undefined;
  const request = body?.includes('"tool_result"') ? parseIfJson(body) : undefined;
  if (!flattened || !isObject(request) || !Array.isArray(request.messages)) return flattened;
  const isSystem = (each: unknown): boolean => getMessageFields(each).role === 'system';
  return [...flattened.filter(isSystem), ...request.messages];
}

/** LlamaIndex gives the kind LLM to a client's private methods too, such as `_prepare_chat_with_tools`. */
const isHelperMethod = (span: Span): boolean =>
  /\._\w+$/.test(span.raw.name ?? '') &&
  span.get(['llm.token_count.prompt', 'llm.input_messages.0.message.role', 'llm.prompts']) === undefined;

export const openInference: Dialect = {
  getRole(span) {
    const kind = span.getText('openinference.span.kind');
    if (kind === undefined) return undefined;
    if (kind === 'LLM' && isHelperMethod(span)) return null;
    return ROLES_BY_SPAN_KIND.get(kind) ?? (kind === 'CHAIN' && isLangChainAgent(span) ? 'agent' : null);
  },
  keys: {
    model: ['llm.model_name'],
    responseModel: ['llm.response.model_name', 'llm.model_name'],
    provider: ['llm.provider', 'llm.system'],
    finish: ['llm.finish_reason'],
    inputTokens: ['llm.token_count.prompt'],
    outputTokens: ['llm.token_count.completion'],
    totalTokens: ['llm.token_count.total'],
    reasoningTokens: ['llm.token_count.completion_details.reasoning'],
    cacheReadTokens: ['llm.token_count.prompt_details.cache_read'],
    cacheWriteTokens: ['llm.token_count.prompt_details.cache_write'],
    callId: ['tool_call.id', 'tool.id'],
    input: ['input.value'],
    query: ['input.value'],
  },
  read: {
    tools: (span) => span.readFlattenedList('llm.tools') ?? getInvocationParameters(span).tools,
    // `llm.model_name` is the responding model if there is a response, and otherwise the requested model.
    model: (span) => span.getText('llm.request.model_name') ?? getInvocationParameters(span).model,
    temperature: (span) => getInvocationParameters(span).temperature,
    maxTokens: (span) =>
      getInvocationParameters(span).max_tokens ??
      getInvocationParameters(span).max_completion_tokens ??
      getInvocationParameters(span).max_output_tokens,
    system: (span) => getInvocationParameters(span).system ?? getInvocationParameters(span).instructions,
    messages: readPromptMessages,
    response: (span) => readMessages(span, 'llm.output_messages', true),
    toolName: (span) => span.getText('tool.name') ?? span.raw.name,
    output: (span) => unwrapToolMessage(parseIfJson(span.get('output.value'))),
    agentName: (span) => span.getText('agent.name') ?? span.raw.name,
    documents: (span) =>
      span.readFlattenedList('retrieval.documents')?.map((each) => (isObject(each) ? each.document : each)),
  },
};
