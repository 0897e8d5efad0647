// LangChain's serialized messages: `{ lc: 1, id: [..., className], kwargs }`, `{ type, data }` or `{ type, content }`.
import { isObject, type JsonObject, toArray } from '../common/collections.js';

/** Matches a message's `type` or class name, such as `ai` or `AIMessageChunk`. */
const MESSAGE_TYPE = /^(human|ai|system|tool|function)(?:Message(?:Chunk)?)?$/i;

/** Returns the fields of a LangChain message with a `role`, or undefined if `item` is anything else. */
export function unwrapLangChainMessage(item: unknown): JsonObject | undefined {
  if (!isObject(item) || item.role !== undefined) return undefined;
  const [type, fields] = item.lc === 1 ? [toArray(item.id).at(-1), item.kwargs] : [item.type, item.data ?? item];
  if (typeof type !== 'string' || !isObject(fields) || !('content' in fields)) return undefined;
  const role = fields.role ?? MESSAGE_TYPE.exec(type)?.[1]?.toLowerCase();
  return role === undefined ? undefined : { ...fields, role };
}

/** Returns the content of a tool result that is a ToolMessage, optionally under `output`. Other values are unchanged. */
export function unwrapToolMessage(value: unknown): unknown {
  const message = unwrapLangChainMessage(isObject(value) && isObject(value.output) ? value.output : value);
  return message?.role === 'tool' ? message.content : value;
}
