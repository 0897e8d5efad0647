// Finds the messages in the body of a request or response of any supported API. `parseMessages` converts them.
import { isObject, type JsonObject, toArray } from '../common/collections.js';

export interface RequestBodyFields {
  messages?: unknown;
  system?: unknown;
  tools?: unknown[];
  temperature?: unknown;
  maxTokens?: unknown;
}

/** Gemini groups the definitions. */
function unwrapToolDefinitions(tool: unknown): unknown[] {
  return toArray(isObject(tool) ? (tool.function_declarations ?? tool.functionDeclarations ?? tool) : tool);
}

/** `body` may also be only the list of messages, or only the prompt text. */
export function findRequestFields(body: unknown): RequestBodyFields {
  if (!isObject(body)) return { messages: body };
  // The Gemini SDKs keep everything but the messages under `config`.
  const fields: JsonObject = isObject(body.config) ? { ...body.config, ...body } : body;
  const messages = fields.messages ?? fields.contents ?? fields.input ?? fields.prompts ?? fields.prompt;
  const system = fields.system ?? fields.instructions ?? fields.system_instruction ?? fields.systemInstruction;
  return {
    // LangChain records a batch that has one list of messages.
    messages: Array.isArray(messages) ? messages.flat() : messages,
    system: isObject(system) ? system.parts : (system ?? undefined),
    tools: Array.isArray(fields.tools) ? fields.tools.flatMap(unwrapToolDefinitions) : undefined,
    temperature: fields.temperature,
    maxTokens: fields.max_tokens ?? fields.max_completion_tokens ?? fields.max_output_tokens ?? fields.maxOutputTokens,
  };
}

export interface ResponseBodyFields {
  messages?: unknown;
  finishReason?: unknown;
}

function findFinishReason(fields: unknown): unknown {
  if (!isObject(fields)) return undefined;
  return fields.finish_reason ?? fields.finishReason ?? fields.stop_reason ?? fields.stopReason;
}

/** `body` may also be only the list of messages, or only the response text. Reads the first of several choices. */
export function findResponseFields(body: unknown): ResponseBodyFields {
  if (!isObject(body)) return { messages: body, finishReason: findFinishReason(toArray(body)[0]) };
  const [choice = body] = toArray(body.choices ?? body.candidates ?? body.generations).flat();
  if (!isObject(choice)) return {};
  const { message, output, content, text } = choice;
  const metadata = isObject(message) && isObject(message.kwargs) ? message.kwargs.response_metadata : undefined;
  // Gemini's `content` is a message, and Anthropic's is a list of parts.
  const ownMessage = isObject(content) ? content : (content ?? choice.tool_calls) != null ? choice : text;
  return {
    messages: message ?? output ?? ownMessage ?? undefined,
    finishReason: [choice, choice.generation_info, choice.generationInfo, metadata].map(findFinishReason).find(Boolean),
  };
}
