// The interface of a response encoder, and the helpers that the encoders share.
import { isObject, type JsonObject } from '../../common/collections.js';
import { stringifyWithBigInts } from '../../common/exact-json.js';
import type { ReasoningPart, TextPart, ToolCallPart } from '../../model/message.js';

export type ResponsePart = TextPart | ReasoningPart | (ToolCallPart & { id: string; name: string });

/** A response in no particular API. `inputTokens` excludes cached tokens, and `outputTokens` includes reasoning. */
export interface ModelResponse {
  id: string;
  model: string;
  createdSeconds: number;
  parts: ResponsePart[];
  finishReason: 'stop' | 'length' | 'tool-call' | 'content_filter';
  usage: Record<'inputTokens' | 'outputTokens' | 'reasoningTokens' | 'cacheReadTokens' | 'cacheWriteTokens', number>;
}

export interface EncodedStream {
  events: JsonObject[];
  /** The events that mark the response as complete. */
  closingEvents: (JsonObject | '[DONE]')[];
}

export interface ResponseEncoder {
  /** Matches the request's path without its query. */
  pathPattern: RegExp;
  encodeBody(response: ModelResponse): JsonObject;
  encodeStream(response: ModelResponse, requestBody: JsonObject): EncodedStream;
  encodeError(status: number, message: string): JsonObject;
}

export const sumInputTokens = ({ usage }: ModelResponse): number =>
  usage.inputTokens + usage.cacheReadTokens + usage.cacheWriteTokens;

/** A string `input` is text that was not valid JSON, and is sent unchanged. */
export const formatArguments = ({ input = {} }: ToolCallPart): string =>
  typeof input === 'string' ? input : stringifyWithBigInts(input);

/** For the APIs whose arguments must be an object. */
export const toArgumentObject = ({ input }: ToolCallPart): JsonObject => (isObject(input) ? input : {});
