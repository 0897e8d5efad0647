// Genkit, which records each action's input and output as JSON.
import { isObject, toArray } from '../../../common/collections.js';
import { joinBlockTexts } from '../../../model/blocks.js';
import type { Span } from '../span.js';
import type { Dialect, SpanRole } from './dialect.js';
import { createJsonSelector } from './json-attribute.js';

const ROLES_BY_SUBTYPE = new Map<string | undefined, SpanRole>([
  ['model', 'request'],
  ['tool', 'tool'],
  ['tool.v2', 'tool'],
  ['retriever', 'retrieval'],
]);

const selectInput = createJsonSelector('genkit:input');
const selectOutput = createJsonSelector('genkit:output');
const readMultipartOutput = selectOutput('output');
const readQuery = selectInput('query');
const readDocuments = selectOutput('documents');

const getSubtype = (span: Span): string | undefined => span.getText('genkit:metadata:subtype');
/** A model action is named `plugin/model`. */
const matchActionName = (span: Span): RegExpMatchArray | null | undefined =>
  span.getText('genkit:name')?.match(/^(?:([^/]+)\/)?(.+)$/);
const getDocumentText = (document: unknown): string | undefined =>
  isObject(document) ? joinBlockTexts(toArray(document.content)) : undefined;

export const genkit: Dialect = {
  getRole: (span) => ROLES_BY_SUBTYPE.get(getSubtype(span)),
  keys: {
    toolName: ['genkit:name'],
    input: ['genkit:input'],
    output: ['genkit:output'],
    conversation: ['genkit:sessionId'],
  },
  read: {
    provider: (span) => matchActionName(span)?.[1],
    model: (span) => matchActionName(span)?.[2],
    temperature: selectInput('config.temperature'),
    maxTokens: selectInput('config.maxOutputTokens'),
    messages: selectInput('messages'),
    tools: selectInput('tools'),
    response: selectOutput('message'),
    finish: selectOutput('finishReason'),
    usage: selectOutput('usage'),
    output: (span) => (getSubtype(span) === 'tool.v2' ? readMultipartOutput(span) : undefined),
    query: (span) => getDocumentText(readQuery(span)),
    documents(span) {
      const documents = readDocuments(span);
      return Array.isArray(documents) ? documents.map((each) => ({ content: getDocumentText(each) })) : undefined;
    },
  },
};
