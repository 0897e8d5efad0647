// The attributes that hold recorded text, which the GenAI conventions make opt-in.
import { listResponseParts } from '../analysis/message-blocks.js';
import { memoizeByObject } from '../common/collections.js';
import { stringifyWithBigInts } from '../common/exact-json.js';
import { hashText } from '../common/hash.js';
import type { Content } from '../model/content.js';
import type { Message, MessagePart } from '../model/message.js';
import { formatPayload } from '../model/payload-text.js';
import type { Request, ToolCall } from '../model/steps.js';
import { encodeMediaPart } from '../providers/genai.js';
import { SEPARATOR } from './otlp-batches.js';
import { getOtlpFinishReason, type SpanStep } from './otlp-conventions.js';
import type { ExportedAttributes } from './otlp-values.js';

const toOptionalText = (value: unknown): string | undefined => (value === undefined ? undefined : formatPayload(value));

const hashResultPart = memoizeByObject(({ output }: { output?: unknown }) => hashText(formatPayload(output)));

const INPUT_MESSAGES_KEY = 'gen_ai.input.messages';
/** Cannot occur within a JSON string, where the quotes would be escaped. */
const INPUT_MESSAGES_OPENING = `{"key":"${INPUT_MESSAGES_KEY}","value":{"stringValue":"[`;

interface SerializedMessage {
  /** The result of `findCallId` for each part. A later call with an equal result changes it. */
  callIds: (string | undefined)[];
  bytes: Buffer;
}

/** Builds the content attributes of one trace's steps, which must be passed in order. */
export class SpanContent {
  /** Call ids by the hash of their result, for tool results without an id. Null if two calls have the same result. */
  private readonly callIds = new Map<number, string | null>();
  /** Each request repeats the message objects of its history, which are serialized only once. */
  private readonly serializedMessages = new WeakMap<Message, SerializedMessage>();

  constructor(private readonly escapeJson: (json: string) => string) {}

  /** Returns the UTF-8 chunks of `spanJson`, with `messages` in the empty list that `buildAttributes` left for them. */
  insertInputMessages(spanJson: string, messages: Message[] = []): Buffer[] {
    if (messages.length === 0) return [Buffer.from(spanJson)];
    const offset = spanJson.indexOf(INPUT_MESSAGES_OPENING) + INPUT_MESSAGES_OPENING.length;
    const chunks: Buffer[] = [Buffer.from(spanJson.slice(0, offset))];
    for (const message of messages) chunks.push(this.serializeMessage(message), SEPARATOR);
    chunks[chunks.length - 1] = Buffer.from(spanJson.slice(offset));
    return chunks;
  }

  /** `inputs` has the arguments of each call that a request made. */
  buildAttributes(step: SpanStep, content: Content, inputs: unknown[]): ExportedAttributes {
    if (step.kind === 'request') return this.buildChatAttributes(step, content, inputs);
    if (step.kind === 'tool') return this.buildToolAttributes(step, content);
    if (step.kind === 'agent')
      return {
        'flight.agent.goal': content.goal,
        'flight.agent.input': toOptionalText(content.input),
        'flight.agent.output': toOptionalText(content.output),
      };
    const documents = content.chunks?.map(({ documentId, score, content }) => ({ id: documentId, score, content }));
    return {
      'gen_ai.data_source.id': step.name,
      'gen_ai.retrieval.query.text': content.query,
      'gen_ai.retrieval.documents': toOptionalText(documents),
    };
  }

  private buildToolAttributes({ callId }: ToolCall, { input, output }: Content): ExportedAttributes {
    const result = toOptionalText(output);
    if (result !== undefined && callId !== undefined) {
      const hash = hashText(result);
      this.callIds.set(hash, this.callIds.has(hash) ? null : callId);
    }
    // Readers parse these two as JSON, which an empty text is not.
    return {
      'gen_ai.tool.call.arguments': input === '' ? '""' : toOptionalText(input),
      'gen_ai.tool.call.result': result === '' ? '""' : result,
    };
  }

  /** Returns the JSON of `message`, escaped as a part of a JSON string. */
  private serializeMessage(message: Message): Buffer {
    const { role, parts } = message;
    const cached = this.serializedMessages.get(message);
    if (cached && parts.every((part, index) => this.findCallId(part) === cached.callIds[index])) return cached.bytes;
    const json = stringifyWithBigInts({
      role: role === 'function' ? 'tool' : role,
      parts: parts.map((part) => this.encodePart(part)),
    });
    const bytes = Buffer.from(this.escapeJson(JSON.stringify(json)).slice(1, -1));
    this.serializedMessages.set(message, { callIds: parts.map((part) => this.findCallId(part)), bytes });
    return bytes;
  }

  private findCallId(part: MessagePart): string | undefined {
    return part.type === 'tool-result' ? (part.id ?? this.callIds.get(hashResultPart(part)) ?? undefined) : undefined;
  }

  private encodePart(part: MessagePart): object {
    switch (part.type) {
      case 'text':
      case 'reasoning':
        return { type: part.type, content: part.text };
      case 'tool-call':
        return { type: 'tool_call', id: part.id, name: part.name ?? 'unknown', arguments: part.input };
      case 'tool-result': {
        const id = this.findCallId(part);
        return { type: 'tool_call_response', id, response: part.output ?? null, is_error: part.failed };
      }
      case 'media':
        return encodeMediaPart(part);
    }
  }

  private buildChatAttributes(request: Request, content: Content, inputs: unknown[]): ExportedAttributes {
    const { messages = [], systemPrompt, tools = [] } = content;
    const definitions = tools.map(({ name, description, inputSchema }) => ({
      type: 'function',
      name,
      description,
      parameters: inputSchema,
    }));
    const parts = listResponseParts(request, content, inputs).map((part) => this.encodePart(part));
    const output = { role: 'assistant', parts, finish_reason: getOtlpFinishReason(request) };
    return {
      'gen_ai.system_instructions': systemPrompt
        ? JSON.stringify([{ type: 'text', content: systemPrompt }])
        : undefined,
      'gen_ai.tool.definitions': definitions.length > 0 ? stringifyWithBigInts(definitions) : undefined,
      [INPUT_MESSAGES_KEY]: messages.length > 0 ? '[]' : undefined,
      'gen_ai.output.messages': parts.length > 0 || request.hasResponse ? stringifyWithBigInts([output]) : undefined,
    };
  }
}
