import { dropUndefinedFields, isObject, memoizeLast } from '../../common/collections.js';
import { parseIfJson } from '../../json/embedded.js';
import type { Content, ContentSelector } from '../../model/content.js';
import { formatFlatPrompt } from '../../model/flat-prompt.js';
import type { ContentLocation, ItemLocation } from '../../model/link/node.js';
import type { ContentSource } from '../format.js';
import { parseStepSpan, type StepSpan } from './dialects/index.js';
import { listItemSpans } from './items.js';
import { attachRecords } from './log-content.js';
import { type RawSpan, Span } from './span.js';
import {
  parseSpanInput,
  parseSpanOutput,
  readAgentContent,
  readRetrievedChunks,
  readSpanError,
  readToolOutput,
} from './span-content.js';
import { readToolDefinitions } from './tool-definitions.js';

type SpanReader = (location: ItemLocation) => StepSpan;

/** `span` is a tool's span, or a failed span within it that is no step. */
function readMergedOutput(span: Span): unknown {
  const step = parseStepSpan(span);
  return step ? readToolOutput(step) : readSpanError(span).message;
}

/** A tool's span has what really ran. Messages stand in where it has nothing, or only positional arguments. */
function readToolCallContent(
  { own: span, requested, result }: ContentLocation,
  { part }: ContentSelector,
  read: SpanReader,
  getSpan: (location: ItemLocation) => Span,
): Content {
  const content: Content = { notes: {} };
  const tool = span && read(span);
  if (part !== 'end') {
    const own = parseIfJson(tool?.get('input'));
    content.input =
      isObject(own) || !requested ? own : parseSpanOutput(read(requested))?.calls[requested.part as number]?.input;
  }
  if (part === 'start') return content;
  if (!result) content.output = tool && readToolOutput(tool);
  else if (result.part === undefined) content.output = readMergedOutput(getSpan(result));
  else content.output = parseIfJson(parseSpanInput(read(result)).results[result.part]?.output);
  if (tool?.span.failed) content.notes.stack = readSpanError(tool.span).notes.stack;
  return content;
}

function readStepContent(step: StepSpan, { part }: ContentSelector): Content {
  const parts: [start: () => object, end: () => object] =
    step.role === 'request'
      ? [
          () => {
            const { systemPrompt, messages } = parseSpanInput(step);
            return { systemPrompt, ...(messages.length > 0 && { messages, prompt: formatFlatPrompt(messages) }) };
          },
          () => {
            const { response, parts } = parseSpanOutput(step) ?? {};
            const responseParts = parts?.filter((part) => part.type !== 'text' || part.text !== '');
            return { response, responseParts, ...(step.span.failed && readSpanError(step.span)) };
          },
        ]
      : step.role === 'agent'
        ? [
            () => ({ ...readAgentContent(step), output: undefined }),
            () => ({
              output: readAgentContent(step).output,
              message: step.span.failed ? readSpanError(step.span).message : undefined,
            }),
          ]
        : [() => ({ query: step.getText('query') }), () => ({ chunks: readRetrievedChunks(step) })];
  return { notes: {}, ...(part !== 'end' && parts[0]()), ...(part !== 'start' && parts[1]()) };
}

export function createTraceContentSource(list: string): ContentSource {
  // Consecutive steps usually lie in the same item.
  const listLastItemSpans = memoizeLast(listItemSpans);
  return {
    list,
    listItemIndexes({ step, part }) {
      const { own: span, requested, result } = step.source as ContentLocation;
      const indexes: number[] = [];
      for (const location of [span, part === 'end' ? undefined : requested, part === 'start' ? undefined : result])
        if (location) for (const { index } of [location, ...(location.attachments ?? [])]) indexes.push(index);
      return indexes;
    },
    extractContent(selector, itemAt) {
      const source = selector.step.source as ContentLocation;
      const location = source.own as ItemLocation;
      const getRawSpan = ({ index, position, attachments }: ItemLocation): RawSpan => {
        const span = listLastItemSpans(itemAt(index))[position]?.span as RawSpan;
        return attachments ? attachRecords(span, attachments, itemAt) : span;
      };
      const getSpan = (each: ItemLocation): Span => new Span(getRawSpan(each));
      const read: SpanReader = (each) => parseStepSpan(getSpan(each)) as StepSpan;
      let content: Content;
      if (selector.step.kind === 'tool') content = readToolCallContent(source, selector, read, getSpan);
      else if (selector.part === 'tools') content = { tools: readToolDefinitions(read(location)), notes: {} };
      else if (location.part === undefined) content = readStepContent(read(location), selector);
      else {
        const raw = getRawSpan(location);
        const fields = new Span({ ...raw, status: null }, raw.events?.[location.part]?.attributes ?? []);
        content = {
          ...readSpanError(fields, fields),
          reason: fields.getText('flight.handoff.reason'),
          input: parseIfJson(fields.get('flight.handoff.input')),
        };
      }
      content.notes = dropUndefinedFields(content.notes);
      return dropUndefinedFields(content);
    },
  };
}
