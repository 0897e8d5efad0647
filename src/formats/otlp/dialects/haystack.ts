// Haystack's own tracer, for agents and for the components of a pipeline.
import { isObject, toArray } from '../../../common/collections.js';
import type { Span } from '../span.js';
import type { Dialect, SpanRole } from './dialect.js';
import { createJsonSelector } from './json-attribute.js';

const ROLES_BY_SPAN_NAME = new Map<string | undefined, SpanRole>([
  ['haystack.agent.run', 'agent'],
  ['haystack.agent.step.llm', 'request'],
  ['haystack.agent.step.tool', 'tool'],
]);

const selectInput = createJsonSelector('haystack.agent.step.llm.input', 'haystack.component.input');
const selectOutput = createJsonSelector('haystack.agent.step.llm.output', 'haystack.component.output');
const readMessages = selectInput('messages');
const readPrompt = selectInput('prompt');
const readTools = selectInput('tools');

/** A chat generator stores metadata in each reply, and a text generator in a list beside the replies. */
function selectMetadata(key: string): (span: Span) => unknown {
  const [readFromReply, readFromList] = [selectOutput(`replies.0.meta.${key}`), selectOutput(`meta.0.${key}`)];
  return (span) => readFromReply(span) ?? readFromList(span);
}

export const haystack: Dialect = {
  getRole(span) {
    const componentType = span.getText('haystack.component.type');
    if (componentType === undefined) return ROLES_BY_SPAN_NAME.get(span.raw.name);
    if (/(?<!Image)Generator$/.test(componentType)) return 'request';
    return componentType.endsWith('Retriever') ? 'retrieval' : undefined;
  },
  keys: {
    toolName: ['haystack.tool.name'],
    input: ['haystack.agent.step.tool.input'],
    output: ['haystack.agent.step.tool.output'],
  },
  read: {
    responseModel: selectMetadata('model'),
    finish: selectMetadata('finish_reason'),
    usage: selectMetadata('usage'),
    temperature: selectInput('generation_kwargs.temperature'),
    maxTokens: selectInput('generation_kwargs.max_tokens'),
    messages: (span) => readMessages(span) ?? readPrompt(span),
    tools: (span) => toArray(readTools(span)).map((tool) => (isObject(tool) ? tool.data : undefined)),
    response: selectOutput('replies'),
    agentName: () => 'agent',
    query: selectInput('query'),
    documents: selectOutput('documents'),
  },
};
