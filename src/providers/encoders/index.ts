// Encodes a response in the API, and with the streaming mode, of the request that it answers.
import type { JsonObject } from '../../common/collections.js';
import { stringifyWithBigInts } from '../../common/exact-json.js';
import { anthropicEncoder } from './anthropic.js';
import type { ModelResponse, ResponseEncoder } from './encoder.js';
import { geminiEncoder } from './gemini.js';
import { openAiChatEncoder } from './openai-chat.js';
import { openAiResponsesEncoder } from './openai-responses.js';

const ENCODERS = [openAiChatEncoder, openAiResponsesEncoder, anthropicEncoder, geminiEncoder];

export interface EncodedResponse {
  status: number;
  contentType: string;
  chunks: string[];
}

/** An incomplete response lacks the end of its body. */
export type ResponseOutcome =
  { response: ModelResponse; isComplete: boolean } | { error: { status: number; message: string } };

/** Returns undefined unless `path` is the endpoint of a model request. */
export const findEncoder = (path: string): ResponseEncoder | undefined =>
  ENCODERS.find(({ pathPattern }) => pathPattern.test(path.split('?')[0] as string));

function formatServerSentEvent(event: JsonObject | string): string {
  if (typeof event === 'string') return `data: ${event}\n\n`;
  return `${event.type ? `event: ${event.type}\n` : ''}data: ${stringifyWithBigInts(event)}\n\n`;
}

export function encodeResponse(path: string, body: JsonObject, outcome: ResponseOutcome): EncodedResponse | undefined {
  const encoder = findEncoder(path);
  if (!encoder) return undefined;
  const encodeJson = (status: number, value: unknown, isComplete = true): EncodedResponse => {
    const text = stringifyWithBigInts(value);
    return { status, contentType: 'application/json', chunks: [isComplete ? text : text.slice(0, -1)] };
  };
  if ('error' in outcome)
    return encodeJson(outcome.error.status, encoder.encodeError(outcome.error.status, outcome.error.message));
  const { response, isComplete } = outcome;
  const isGeminiStream = path.includes(':streamGenerateContent');
  if (body.stream !== true && !isGeminiStream) return encodeJson(200, encoder.encodeBody(response), isComplete);
  const { events, closingEvents } = encoder.encodeStream(response, body);
  const sentEvents = isComplete ? [...events, ...closingEvents] : events;
  // Without `alt=sse`, Gemini streams one JSON array.
  if (isGeminiStream && !/[?&]alt=sse\b/.test(path)) return encodeJson(200, sentEvents, isComplete);
  return { status: 200, contentType: 'text/event-stream', chunks: sentEvents.map(formatServerSentEvent) };
}
