// Decodes an HTTP exchange with a model's API. A stream is first assembled into the body of an unstreamed response.
import { isObject, type JsonObject, toArray } from '../common/collections.js';
import { parseIfJson } from '../json/embedded.js';
import { filterParts, type Message, type MessagePart } from '../model/message.js';
import { toNonEmptyString } from './api.js';
import { findResponseFields } from './bodies.js';
import { parseFinishReason } from './finish-reason.js';
import { type ApiName, type DecodedRequest, decodeRequest, parseApiMessages } from './request.js';
import { createAnthropicAssembler } from './streams/anthropic.js';
import {
  type BodyChunk,
  parseArrayElements,
  parseServerSentEvents,
  type StreamAssembler,
  type StreamEvent,
  toObject,
} from './streams/events.js';
import { createGeminiAssembler } from './streams/gemini.js';
import { createChatAssembler } from './streams/openai-chat.js';
import { createResponsesAssembler } from './streams/openai-responses.js';
import { parseUsage, type Usage } from './usage.js';

export { type ApiName, type DecodedRequest, decodeRequest };

export interface RawExchange {
  path: string;
  requestBody: Buffer;
  /** 0 if the connection failed before a response. */
  status: number;
  contentType: string | undefined;
  chunks: BodyChunk[];
}

export interface DecodedResponse {
  /** `incomplete` if the body ended before the response did, or could not be decoded. */
  outcome: 'finished' | 'threw' | 'incomplete';
  id: string | undefined;
  /** The model that answered. */
  model: string | undefined;
  /** The output as a client would send it back, and all its parts in order. */
  messages: Message[];
  parts: MessagePart[];
  /** `stop`, `length`, `tool-call`, `content_filter`, or the provider's own word. */
  finishReason: string | undefined;
  error: { code: string; message: string } | undefined;
  usage: Usage | undefined;
  serviceTier: string | undefined;
  /** Of a stream: the time of its first output, and each piece of its text. */
  firstChunkMs: number | undefined;
  tokens: { offsetMs: number; text: string }[];
}

export interface DecodedExchange {
  request: DecodedRequest;
  response: DecodedResponse;
}

const ASSEMBLERS: Record<ApiName, () => StreamAssembler> = {
  'openai-chat': createChatAssembler,
  'openai-responses': createResponsesAssembler,
  anthropic: createAnthropicAssembler,
  gemini: createGeminiAssembler,
};
const MAX_ERROR_TEXT_LENGTH = 2000;

function assembleStream(
  api: ApiName,
  events: StreamEvent[],
): { body: JsonObject } & Pick<DecodedResponse, 'firstChunkMs' | 'tokens'> {
  const assembler = ASSEMBLERS[api]();
  const tokens: DecodedResponse['tokens'] = [];
  let firstChunkMs: number | undefined;
  for (const { offsetMs, data } of events) {
    const text = assembler.addEvent(data);
    if (text !== undefined) firstChunkMs ??= offsetMs;
    if (text) tokens.push({ offsetMs, text });
  }
  return { body: assembler.buildBody(), firstChunkMs, tokens };
}

function findResponseError(body: JsonObject, status: number, text: string): DecodedResponse['error'] {
  if (status === 0) return { code: 'connection-failed', message: 'the connection failed before a response' };
  const isSuccess = status >= 200 && status < 300;
  if (isSuccess && !body.error) return undefined;
  const error = isObject(body.error) ? body.error : body;
  // A longer text is dropped, since cutting it could hide a credential from the masker.
  const shortText = isSuccess || text.length > MAX_ERROR_TEXT_LENGTH ? undefined : text.trim();
  const message = [error.message, body.error, shortText].find(toNonEmptyString);
  const code = [error.code, error.type, error.status].find(toNonEmptyString) ?? (isSuccess ? 'error' : status);
  return { code: String(code), message: [!isSuccess && status, message].filter(Boolean).join(' ') };
}

/** Moves the reasoning and the refusal of a Chat Completions message into its parts. */
function expandChatMessage(message: unknown): unknown {
  if (!isObject(message)) return message;
  const reasoning = toNonEmptyString(message.reasoning_content ?? message.reasoning);
  const texts = [...toArray(message.content), message.refusal].filter(Boolean);
  return { ...message, content: reasoning ? [{ type: 'reasoning', text: reasoning }, ...texts] : texts };
}

function findStatedReason(api: ApiName, body: JsonObject): unknown {
  if (api !== 'openai-responses')
    return findResponseFields(body).finishReason ?? toObject(body.promptFeedback).blockReason;
  return body.status === 'in_progress' ? undefined : (toObject(body.incomplete_details).reason ?? body.status);
}

export function decodeResponse(
  api: ApiName,
  { status, contentType, chunks }: Omit<RawExchange, 'path' | 'requestBody'>,
): DecodedResponse {
  const bytes = Buffer.concat(chunks.map((chunk) => chunk.bytes));
  const text = new TextDecoder().decode(bytes);
  const firstCharacter = /\S/.exec(text)?.[0];
  // An error can be plain JSON under any content type.
  const isEventStream =
    firstCharacter !== '{' && (/event-stream/i.test(contentType ?? '') || /^\s*(?:data|event):/.test(text));
  const events =
    firstCharacter === '['
      ? parseArrayElements(chunks, bytes)
      : isEventStream
        ? parseServerSentEvents(chunks)
        : undefined;
  const { body, ...timing } = events
    ? assembleStream(api, events)
    : { body: toObject(parseIfJson(text)), firstChunkMs: undefined, tokens: [] };
  const error = findResponseError(body, status, text);
  const items = findResponseFields(body).messages;
  const messages = parseApiMessages(api, api === 'openai-chat' ? expandChatMessage(items) : items, 'assistant');
  const parts = messages.flatMap((message) => message.parts).filter((part) => part.type !== 'text' || part.text !== '');
  const statedReason = parseFinishReason(findStatedReason(api, body));
  // Gemini and the Responses API state no separate reason for a response that ends in tool calls.
  const finishReason =
    statedReason === 'stop' && filterParts(parts, 'tool-call').length > 0 ? 'tool-call' : statedReason;
  const isFinished = statedReason !== undefined || (events ? /^data: ?\[DONE\]/m.test(text) : messages.length > 0);
  return {
    outcome: error ? 'threw' : isFinished ? 'finished' : 'incomplete',
    id: toNonEmptyString(body.id ?? body.responseId),
    model: toNonEmptyString(body.model ?? body.modelVersion),
    messages,
    parts,
    finishReason: error ? undefined : finishReason,
    error,
    usage: parseUsage(body.usage ?? body.usageMetadata),
    serviceTier: toNonEmptyString(body.service_tier ?? toObject(body.usage).service_tier),
    ...timing,
  };
}

/** Returns undefined if the request is not one to a model. Never throws on an undecodable response. */
export function decodeExchange(exchange: RawExchange): DecodedExchange | undefined {
  const request = decodeRequest(exchange.path, exchange.requestBody);
  return request && { request, response: decodeResponse(request.api, exchange) };
}

/** Restores the history that a request of the Responses API refers to by `previous_response_id`. */
export class ResponseHistory {
  private readonly exchangesByResponseId = new Map<string | undefined, HistoryLink>();

  /** Returns all messages of the request's prompt. Exchanges must be added in the order in which they ended. */
  add({ request, response }: DecodedExchange): Message[] {
    const previous = this.exchangesByResponseId.get(request.previousResponseId);
    if (request.api === 'openai-responses' && response.id !== undefined)
      this.exchangesByResponseId.set(response.id, { messages: [...request.messages, ...response.messages], previous });
    const segments = [request.messages];
    for (let link = previous; link; link = link.previous) segments.push(link.messages);
    return segments.reverse().flat();
  }
}

interface HistoryLink {
  messages: Message[];
  previous: HistoryLink | undefined;
}
