// Reads the recorded content of a span into the types that every format shares.
import { isObject, memoizeLast, toArray } from '../../common/collections.js';
import { PrefixCache } from '../../common/prefix-cache.js';
import type { RetrievedChunk } from '../../generated/types.js';
import { parseIfJson } from '../../json/embedded.js';
import type { Content } from '../../model/content.js';
import { listFlatTexts, parseFlatPrompt, ROLE_PREFIX } from '../../model/flat-prompt.js';
import {
  filterParts,
  joinTextParts,
  type Message,
  type MessagePart,
  type ToolCallPart,
  type ToolResultPart,
} from '../../model/message.js';
import { parseFinishReason } from '../../providers/finish-reason.js';
import { getMessageFields, parseMessages } from '../../providers/index.js';
import type { StepSpan } from './dialects/index.js';
import { isTruncatedJsonList, type Span } from './span.js';

export interface SpanInput {
  /** Every message in the span, including system messages. */
  all: Message[];
  systemPrompt: string | undefined;
  /** Empty if the span has none. */
  messages: Message[];
  /** The tool results after the last assistant message, which no earlier request has sent. */
  results: ToolResultPart[];
}

const FLIGHT_ATTRIBUTES = [
  'flight.request.number',
  'flight.outcome',
  'flight.mcp.server',
  'flight.duration_unknown',
  'flight.orphan',
];

export const isFlightExport = (span: Span): boolean => span.get(FLIGHT_ATTRIBUTES) !== undefined;

/** A loop is several times as fast as `flatMap`. */
function listParts(messages: Message[]): MessagePart[] {
  const all: MessagePart[] = [];
  for (const { parts } of messages) for (const part of parts) all.push(part);
  return all;
}

const joinMessageTexts = (messages: Message[]): string => listFlatTexts(listParts(messages)).join('\n');
const isSystem = ({ role }: Message): boolean => role === 'system' || role === 'developer';
const isEmptyInput = ({ role, parts }: Message): boolean => (role === 'user' || role === 'tool') && parts.length === 0;

/** False for a part that has only its type, name and id, as instrumentations write it when content capture is off. */
function hasPartContent(part: MessagePart): boolean {
  if (part.type === 'tool-call') return part.input !== undefined;
  if (part.type === 'tool-result') return part.output !== undefined;
  return part.type === 'media' ? (part.uri ?? part.digest) !== undefined : part.text !== '';
}

function hasUncapturedText(item: unknown): boolean {
  return toArray(getMessageFields(item).parts).some(
    (part) => isObject(part) && part.type === 'text' && (part.content ?? part.text) == null,
  );
}

/** Returns an empty list if the attribute is missing or truncated. A response is read for its parts and its finish reason. */
const parseListAttribute = memoizeLast((value: unknown): unknown[] => {
  const list = parseIfJson(value);
  return isTruncatedJsonList(list) ? [] : toArray(list);
});

/** Each key is the JSON of a history without its closing bracket. */
const historyCache = new PrefixCache<Message[]>(',');

/** A history usually extends a recent one, in which case only the appended messages are parsed. */
function parseHistory(value: unknown): Message[] {
  if (typeof value === 'string' && value.startsWith('[') && value.endsWith(']')) {
    const cached = historyCache.take(value);
    const items = parseIfJson(cached ? `[${cached.suffix}` : value);
    if (Array.isArray(items) && items.length > 0) {
      const messages = (cached?.value ?? []).concat(parseMessages(items, 'user'));
      historyCache.add(value.slice(0, -1), messages);
      return messages;
    }
  }
  return parseMessages(parseListAttribute(value), 'user');
}

/** `value` is a text or a list of parts. */
const parseSystemPrompt = memoizeLast((value: unknown): string | undefined => {
  const parts = parseIfJson(value);
  if (value === undefined || isTruncatedJsonList(parts)) return undefined;
  const message = { parts: Array.isArray(parts) ? parts : value };
  return hasUncapturedText(message) ? undefined : joinMessageTexts(parseMessages(message, 'system'));
});

export function parseSpanInput(step: StepSpan): SpanInput {
  const isExport = isFlightExport(step.span);
  const all = parseHistory(step.get('messages'));
  let messages = isExport ? all : all.filter((message) => !isEmptyInput(message));
  let systemPrompt = parseSystemPrompt(step.get('system'));
  const systemCount = systemPrompt === undefined && !isExport ? messages.findIndex((each) => !isSystem(each)) : 0;
  const isCaptured = isExport || messages.some(({ parts }) => parts.some(hasPartContent));
  if (systemCount > 0) {
    if (isCaptured) systemPrompt = joinMessageTexts(messages.slice(0, systemCount));
    messages = messages.slice(systemCount);
  }
  const latest = messages.slice(messages.findLastIndex(({ role }) => role === 'assistant') + 1);
  // Version 0.1.0 of flight exported a flat prompt as one message.
  const exportedText = isExport && messages.length === 1 ? joinTextParts(listParts(messages)) : '';
  if (ROLE_PREFIX.test(exportedText)) messages = parseFlatPrompt(exportedText);
  if (!isCaptured) messages = [];
  return { all, systemPrompt, messages, results: filterParts(listParts(latest), 'tool-result') };
}

export interface SpanOutput {
  parts: MessagePart[];
  response: string;
  calls: ToolCallPart[];
  /** The first output message. */
  first: Message;
}

/** Undefined if the span has no output, or only a text part without its content. */
export function parseSpanOutput(step: StepSpan): SpanOutput | undefined {
  const items = parseListAttribute(step.get('response'));
  const messages = parseMessages(items, 'assistant');
  const [first] = messages;
  const parts = listParts(messages);
  const calls = filterParts(parts, 'tool-call');
  if (!first || (calls.length === 0 && items.some(hasUncapturedText))) return undefined;
  return { parts, response: joinMessageTexts(messages), calls, first };
}

/** Returns the finish reason that the span states, or else that of its first output message. */
export function readFinishReason(step: StepSpan): string | undefined {
  const stated = parseFinishReason(step.span.getText('flight.finish_reason') ?? step.get('finish'));
  return stated ?? parseFinishReason(getMessageFields(parseListAttribute(step.get('response'))[0]).finish_reason);
}

export function readSpanError(span: Span, exception = span.listEvents('exception').at(-1)?.event ?? span): Content {
  const normalizeErrorType = (type: string | undefined): string | undefined => (type === '_OTHER' ? undefined : type);
  const code =
    normalizeErrorType(span.getText('error.type')) ?? normalizeErrorType(exception.getText('exception.type'));
  const message = exception.getText('exception.message') ?? (span.raw.status?.message || undefined);
  return { message, notes: { code, stack: exception.getText('exception.stacktrace') } };
}

/** A result is often JSON text, and a string result may be JSON-encoded again. */
export function readToolOutput(step: StepSpan): unknown {
  const output = parseIfJson(step.get('output'));
  return output === undefined && step.span.failed ? readSpanError(step.span).message : output;
}

export function readRetrievedChunks(step: StepSpan): RetrievedChunk[] | undefined {
  const documents = parseIfJson(step.get('documents'));
  if (!Array.isArray(documents)) return undefined;
  return documents.filter(isObject).map(({ id, score, content }) => ({
    ...(id != null && { documentId: String(id) }),
    ...(typeof score === 'number' && { score }),
    ...(typeof content === 'string' && { content }),
  }));
}

/**
 * Only flight's own export records an agent's goal, input and output. Other agent spans duplicate their requests'
 * content.
 */
export function readAgentContent({ span }: StepSpan): Content {
  return {
    goal: span.getText('flight.agent.goal'),
    input: parseIfJson(span.get('flight.agent.input')),
    output: parseIfJson(span.get('flight.agent.output')),
    notes: {},
  };
}
