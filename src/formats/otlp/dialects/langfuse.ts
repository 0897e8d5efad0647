// The Langfuse SDKs, whose observations have their input and output as JSON in any shape.
import { isObject } from '../../../common/collections.js';
import { formatPayload } from '../../../model/payload-text.js';
import type { Span } from '../span.js';
import type { Dialect, SpanRole } from './dialect.js';
import { createJsonSelector } from './json-attribute.js';
import { unwrapArguments } from './openllmetry.js';

const ROLES_BY_OBSERVATION_TYPE = new Map<string | undefined, SpanRole>([
  ['generation', 'request'],
  ['tool', 'tool'],
  ['agent', 'agent'],
  ['retriever', 'retrieval'],
]);

const selectInput = createJsonSelector('langfuse.observation.input');
const selectParameter = createJsonSelector('langfuse.observation.model.parameters');
const readInput = selectInput();
const readOutput = createJsonSelector('langfuse.observation.output')();
const getSpanName = (span: Span): string | undefined => span.raw.name;

/** `value` is messages, a text, or another object, such as structured output. Truncated JSON gives undefined. */
function toMessages(value: unknown): unknown {
  if (typeof value === 'string') return /^\{\s*"/.test(value) ? undefined : value;
  const isMessage = isObject(value) && ['role', 'content', 'tool_calls', 'call_id'].some((key) => key in value);
  return isObject(value) && !isMessage ? [{ content: formatPayload(value) }] : value;
}

export const langfuse: Dialect = {
  getRole: (span) => ROLES_BY_OBSERVATION_TYPE.get(span.getText('langfuse.observation.type')),
  keys: {
    responseModel: ['langfuse.observation.model.name', 'langfuse.observation.model'],
    output: ['langfuse.observation.output'],
    query: ['langfuse.observation.input'],
    documents: ['langfuse.observation.output'],
    conversation: ['langfuse.session.id'],
  },
  read: {
    temperature: selectParameter('temperature'),
    maxTokens: selectParameter('max_tokens'),
    usage: createJsonSelector('langfuse.observation.usage_details')(),
    system: selectInput('system'),
    tools: selectInput('tools'),
    messages(span) {
      const input = readInput(span);
      return toMessages(isObject(input) ? (input.messages ?? input.input ?? input) : input);
    },
    response: (span) => toMessages(readOutput(span)),
    toolName: (span) => span.getText('gen_ai.tool.name') ?? getSpanName(span),
    agentName: (span) => span.getText('gen_ai.agent.name') ?? getSpanName(span),
    input: (span) => unwrapArguments(readInput(span)),
  },
};
