// Traceloop's OpenLLMetry. Its current requests follow the GenAI conventions, and older ones flatten their messages.
import { isObject } from '../../../common/collections.js';
import { parseIfJson } from '../../../json/embedded.js';
import type { Span } from '../span.js';
import type { Dialect } from './dialect.js';

/** Unwraps function arguments that are recorded as { args, kwargs }. */
export function unwrapArguments(value: unknown): unknown {
  if (!isObject(value) || !Array.isArray(value.args) || !isObject(value.kwargs)) return value;
  if (value.args.length === 0) return value.kwargs;
  return value.args.length === 1 && Object.keys(value.kwargs).length === 0
    ? value.args[0]
    : [...value.args, value.kwargs];
}

/** Parses `text` as a JSON list of typed parts or messages. Returns undefined if it is anything else. */
function parseTypedList(text: unknown): unknown[] | undefined {
  const list = parseIfJson(text);
  const isItem = (each: unknown): boolean => isObject(each) && ('type' in each || 'role' in each);
  return Array.isArray(list) && list.length > 0 && list.every(isItem) ? list : undefined;
}

/** Multi-part content is recorded as JSON text. A tool result with the same shape is not multi-part content. */
function readFlattenedMessages(span: Span, prefix: string): unknown[] | undefined {
  return span
    .readFlattenedList(prefix)
    ?.map((each) =>
      isObject(each) && each.role !== 'tool'
        ? { ...each, content: parseTypedList(each.content) ?? each.content }
        : each,
    );
}

/** For the Responses API, the whole input is written as JSON into the text of one message. */
function readResponsesInput(span: Span): unknown[] | undefined {
  const text = span.getText('gen_ai.input.messages');
  const isWrapped = text?.startsWith('[{"role":"user","parts":[{"type":"text","content":"[{');
  const messages = isWrapped ? parseTypedList(text) : undefined;
  const { parts } = (messages?.length === 1 ? messages[0] : {}) as { parts?: { content?: unknown }[] };
  return parseTypedList(parts?.[0]?.content);
}

const isResponsesRequest = (span: Span): boolean =>
  span.getText('gen_ai.response.id')?.startsWith('resp_') === true &&
  span.getNumber('gen_ai.usage.total_tokens') !== undefined &&
  span.getText('gen_ai.operation.name') === 'chat';

export const openLlmetry: Dialect = {
  getRole(span) {
    const type = span.getText('llm.request.type');
    if (type === 'chat' || type === 'completion' || isResponsesRequest(span)) return 'request';
    const kind = span.getText('traceloop.span.kind');
    return kind === 'tool' || kind === 'agent' ? kind : undefined;
  },
  keys: {
    totalTokens: ['llm.usage.total_tokens'],
    toolName: ['traceloop.entity.name'],
    agentName: ['traceloop.entity.name'],
    output: ['traceloop.entity.output'],
    conversation: ['traceloop.association.properties.session_id', 'traceloop.association.properties.chat_id'],
  },
  read: {
    tools: (span) => span.readFlattenedList('llm.request.functions'),
    messages: (span) => readFlattenedMessages(span, 'gen_ai.prompt') ?? readResponsesInput(span),
    response: (span) => readFlattenedMessages(span, 'gen_ai.completion'),
    input: (span) => unwrapArguments(parseIfJson(span.get('traceloop.entity.input'))),
  },
};
