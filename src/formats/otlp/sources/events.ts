// The content events of the GenAI conventions: one for each message, one for each body, or one for the whole operation.
import { isObject, type JsonObject, toArray } from '../../../common/collections.js';
import { parseIfJson } from '../../../json/embedded.js';
import { filterParts } from '../../../model/message.js';
import { unwrapResultBlocks } from '../../../providers/bedrock.js';
import { parseMessages } from '../../../providers/index.js';
import type { SpanFields } from '../dialects/dialect.js';
import { isTruncatedJsonList, Span } from '../span.js';
import { parseBodies } from './body-attributes.js';

/** The attribute that holds an event's body, if the event is on a span. */
export const EVENT_BODY_KEY = 'gen_ai.event.content';
/** As a log record, this event has the `arguments` and `output` of a call. */
export const CODEX_TOOL_EVENT = 'codex.tool_result';

const MESSAGE_EVENT = /^gen_ai\.(system|developer|user|assistant|tool)\.message$/;
const CHOICE_EVENT = 'gen_ai.choice';
const OPERATION_EVENT = /^gen_ai\.(?:client\.inference\.operation\.details|content\.(?:prompt|completion))$/;

export const isContentEventName = (name: unknown): name is string =>
  typeof name === 'string' &&
  (name === CHOICE_EVENT || name === CODEX_TOOL_EVENT || MESSAGE_EVENT.test(name) || OPERATION_EVENT.test(name));

interface ContentEvent {
  name: string;
  fields: JsonObject;
}

function listContentEvents(span: Span): ContentEvent[] {
  const events: ContentEvent[] = [];
  for (const { name, attributes } of span.raw.events ?? []) {
    if (!isContentEventName(name)) continue;
    const fields = new Span(span.raw, attributes ?? []).toObject();
    const body = parseIfJson(fields[EVENT_BODY_KEY]);
    events.push({ name, fields: isObject(body) ? { ...fields, ...body } : { content: body, ...fields } });
  }
  // Logfire writes the events into one attribute, as a JSON list.
  for (const fields of toArray(parseIfJson(span.get('events'))))
    if (isObject(fields) && isContentEventName(fields['event.name']))
      events.push({ name: fields['event.name'], fields });
  return events;
}

const PART_KEYS = ['type', 'text', 'toolUse', 'toolResult', 'reasoningContent', 'image', 'video', 'document'];

/** Parses `content` if it is a list of parts in JSON text. A text that only contains other JSON is unchanged. */
function parsePartList(content: unknown, keys = PART_KEYS): unknown {
  const list = parseIfJson(content);
  return Array.isArray(list) && list.every((part) => isObject(part) && keys.some((key) => key in part))
    ? list
    : content;
}

/** `role` is the one in the event's name. */
function buildMessage(fields: JsonObject, role: string): JsonObject {
  if (role !== 'tool')
    return {
      role: fields.role ?? role,
      content: parsePartList(fields.content ?? fields.parts),
      tool_calls: parseIfJson(fields.tool_calls),
    };
  const id = fields.tool_call_id ?? fields.id;
  // A message without an id lists several results, each with its own.
  const parts = id === undefined ? parsePartList(fields.content, ['toolResult']) : undefined;
  return { role, parts: Array.isArray(parts) ? parts : [{ type: 'tool_call_response', id, response: fields.content }] };
}

function buildChoiceMessage({ message, tool_calls }: JsonObject): JsonObject {
  const parsed = parseIfJson(message);
  const isMessage = isObject(parsed) && (parsed === message || 'role' in parsed);
  return buildMessage({ tool_calls, ...(isMessage ? parsed : { content: message }) }, 'assistant');
}

function findField(events: ContentEvent[], key: string): unknown {
  return events.find(({ fields }) => fields[key] !== undefined)?.fields[key];
}

/** Returns undefined if `list` is empty, or if an attribute length limit truncated one of its messages. */
function toCapturedList(list: unknown[]): unknown[] | undefined {
  const isTruncated = (item: unknown): boolean => {
    const content = isObject(item) ? item.content : item;
    return typeof content === 'string' && isTruncatedJsonList(parseIfJson(content));
  };
  return list.length > 0 && !list.some(isTruncated) ? list : undefined;
}

function readRequestFields(events: ContentEvent[]): SpanFields {
  const listMessages = ({ name, fields }: ContentEvent): unknown[] => {
    const role = MESSAGE_EVENT.exec(name)?.[1];
    return role ? [buildMessage(fields, role)] : toArray(parseIfJson(fields['gen_ai.input.messages']));
  };
  const choiceIndex = events.findIndex(({ name }) => name === CHOICE_EVENT);
  // Messages after the response are duplicates from a repeated export.
  const messages = (choiceIndex > 0 ? events.slice(0, choiceIndex) : events).flatMap(listMessages);
  const choice = events[choiceIndex]?.fields;
  const response = choice && buildChoiceMessage(choice);
  // With content capture off, the events have no `content`, which must not be read as an empty response.
  const isCaptured = (response?.content ?? response?.tool_calls ?? findField(events, 'content')) != null;
  const bodies = parseBodies(findField(events, 'gen_ai.prompt'), findField(events, 'gen_ai.completion'));
  return {
    ...bodies,
    system: findField(events, 'gen_ai.system_instructions') ?? bodies.system,
    tools: findField(events, 'gen_ai.tool.definitions') ?? bodies.tools,
    messages: toCapturedList(messages) ?? bodies.messages,
    response:
      response && isCaptured
        ? toCapturedList([response])
        : (findField(events, 'gen_ai.output.messages') ?? bodies.response),
    finish: choice?.finish_reason ?? bodies.finish,
  };
}

/** On a tool's span, Strands records the arguments as a message event and the result as a choice event. */
function readToolFields(events: ContentEvent[]): SpanFields {
  const listParts = (key: string) =>
    parseMessages(parseIfJson(findField(events, key)), 'assistant').flatMap(({ parts }) => parts);
  const [call] = filterParts(listParts('gen_ai.input.messages'), 'tool-call');
  const [result] = filterParts(listParts('gen_ai.output.messages'), 'tool-result');
  const output =
    result?.output ??
    findField(events, 'message') ??
    findField(events, 'gen_ai.tool.call.result') ??
    findField(events, 'output');
  return {
    input:
      call?.input ??
      findField(events, 'content') ??
      findField(events, 'gen_ai.tool.call.arguments') ??
      findField(events, 'arguments'),
    output: unwrapResultBlocks(parseIfJson(output)),
  };
}

export function readEventFields(span: Span, role: 'request' | 'tool'): SpanFields {
  const events = listContentEvents(span);
  if (events.length === 0) return {};
  return role === 'tool' ? readToolFields(events) : readRequestFields(events);
}
