// Logfire's instrumentation of the OpenAI Agents SDK. Each field of the SDK's span data is an attribute.
import type { Span } from '../span.js';
import type { Dialect, SpanRole } from './dialect.js';
import { createJsonSelector } from './json-attribute.js';

const ROLES_BY_TEMPLATE = new Map<string | undefined, SpanRole>([
  ['Agent run: {name!r}', 'agent'],
  ['Function: {name}', 'tool'],
  ['Chat completion with {gen_ai.request.model!r}', 'request'],
  ['Responses API with {gen_ai.request.model!r}', 'request'],
  ['Responses API', 'request'],
]);

const selectResponse = createJsonSelector('response');
const selectSetting = createJsonSelector('model_settings', 'model_config');
const readResponseItems = selectResponse('output');
/** The output of a streamed chat completion is a list with one response in the shape of the Responses API. */
const readStreamedItems = createJsonSelector('output')('0.output');

/** Logfire writes Python's None as the text `null`. */
function readOptional(span: Span, ...keys: string[]): unknown {
  const value = span.get(keys);
  return value === 'null' ? undefined : value;
}

export const logfireAgents: Dialect = {
  getRole(span) {
    const role = ROLES_BY_TEMPLATE.get(span.getText('logfire.msg_template'));
    // Logfire's instrumentation of the OpenAI client uses the same template, and has neither attribute.
    return role === 'request' && span.get(['response_id', 'model_config']) === undefined ? undefined : role;
  },
  keys: { toolName: ['name'], agentName: ['name'] },
  read: {
    responseId: selectResponse('id'),
    temperature: selectSetting('temperature'),
    maxTokens: selectSetting('max_tokens'),
    finish: selectResponse('incomplete_details.reason'),
    usage: createJsonSelector('gen_ai.usage.raw', 'usage')(),
    system: selectResponse('instructions'),
    tools: selectResponse('tools'),
    messages: (span) => readOptional(span, 'raw_input', 'input'),
    response: (span) => readResponseItems(span) ?? readStreamedItems(span) ?? readOptional(span, 'output'),
    input: (span) => readOptional(span, 'input'),
    output: (span) => readOptional(span, 'output'),
  },
};
