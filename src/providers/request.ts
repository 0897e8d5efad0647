// Decodes an HTTP request to a model's API.
import { isObject, type JsonObject, toArray } from '../common/collections.js';
import type { McpTool } from '../generated/types.js';
import { parseIfJson } from '../json/embedded.js';
import { listFlatTexts } from '../model/flat-prompt.js';
import type { Message } from '../model/message.js';
import { toNonEmptyString } from './api.js';
import { findRequestFields } from './bodies.js';
import { parseMessages } from './index.js';
import { ROLES_BY_ITEM_TYPE } from './openai-responses.js';
import { parseToolDefinitions } from './tool-definitions.js';

export type ApiName = 'openai-chat' | 'openai-responses' | 'anthropic' | 'gemini';

export interface DecodedRequest {
  api: ApiName;
  model: string | undefined;
  isStreamed: boolean;
  systemPrompt: string | undefined;
  /** The messages after the system prompt. With `previousResponseId`, only the new ones: see `ResponseHistory`. */
  messages: Message[];
  tools: McpTool[] | undefined;
  temperature: number | undefined;
  maxTokens: number | undefined;
  previousResponseId: string | undefined;
  /** The parsed body. */
  body: JsonObject;
}

const GEMINI_PATH = /\/([^/:]+):(generateContent|streamGenerateContent)$/;
const API_PATHS: [RegExp, ApiName][] = [
  [/\/chat\/completions$/, 'openai-chat'],
  [/\/responses$/, 'openai-responses'],
  // OpenAI's threads and conversations have a `messages` endpoint below their ids.
  [/^(?!.*\/(?:threads|conversations|completions)\/).*\/messages$/, 'anthropic'],
  [GEMINI_PATH, 'gemini'],
];

const toFiniteNumber = (value: unknown): number | undefined => (Number.isFinite(value) ? (value as number) : undefined);

/** Rewrites an item of the Responses API that is neither a message nor a function call, such as `computer_call`. */
function normalizeResponsesItem(item: unknown): unknown {
  if (!isObject(item) || typeof item.type !== 'string' || item.type === 'message' || ROLES_BY_ITEM_TYPE.has(item.type))
    return item;
  const { type, call_id, name = type, input = item.arguments ?? item.action ?? item.operation } = item;
  // Only a call that the client runs has a `call_id`.
  if (!call_id) return { role: 'assistant', parts: [item] };
  return type.endsWith('_output')
    ? { ...item, type: 'function_call_output' }
    : { type: 'function_call', call_id, name, input };
}

export function parseApiMessages(api: ApiName, items: unknown, defaultRole: string): Message[] {
  return parseMessages(api === 'openai-responses' ? toArray(items).map(normalizeResponsesItem) : items, defaultRole);
}

/** `path` may have a query. Returns undefined for any other endpoint, or if `bytes` is not a JSON object. */
export function decodeRequest(path: string, bytes: Buffer): DecodedRequest | undefined {
  const pathname = `/${path.split('?', 1)[0]}`.replace(/\/$/, '');
  const api = API_PATHS.find(([pattern]) => pattern.test(pathname))?.[1];
  const body = api && parseIfJson(new TextDecoder().decode(bytes));
  if (!api || !isObject(body)) return undefined;
  const [, pathModel, method] = GEMINI_PATH.exec(pathname) ?? [];
  const fields = findRequestFields({ ...body, config: body.generationConfig ?? body.generation_config });
  const all = parseApiMessages(api, fields.messages, 'user');
  const firstOtherIndex = all.findIndex(({ role }) => role !== 'system' && role !== 'developer');
  const leading = all.splice(0, Math.max(0, firstOtherIndex));
  const system = fields.system == null ? leading : [...parseMessages({ parts: fields.system }, 'system'), ...leading];
  return {
    api,
    model: pathModel ?? toNonEmptyString(body.model),
    isStreamed: method === 'streamGenerateContent' || body.stream === true,
    systemPrompt: system.length > 0 ? listFlatTexts(system.flatMap(({ parts }) => parts)).join('\n') : undefined,
    messages: all,
    tools: parseToolDefinitions(fields.tools ?? body.functions),
    temperature: toFiniteNumber(fields.temperature),
    maxTokens: toFiniteNumber(fields.maxTokens),
    previousResponseId: toNonEmptyString(body.previous_response_id),
    body,
  };
}
