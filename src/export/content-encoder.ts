// Encodes the request content that a session has no field for, as fields of `metadata.flight`.
import type { JsonObject } from '../common/collections.js';
import { hashJsonValue } from '../common/hash.js';
import { encodeMessage, encodePart, type MessageRange } from '../formats/session/stored-messages.js';
import type { McpTool } from '../generated/types.js';
import type { Message, MessagePart } from '../model/message.js';

interface MessageLocation {
  spanId: string;
  index: number;
  /** The hashes of all messages of that request. */
  hashes: number[];
}

/** Writes each message and each list of tools once. Later requests of the session refer to them by span id. */
export class ContentEncoder {
  /** Maps the hash of a message to its first occurrence in the latest request that sent it. */
  private readonly messageLocations = new Map<number, MessageLocation>();
  private readonly spanIdsByToolsHash = new Map<number, string>();

  encodeMessages(spanId: string, messages: Message[]): (JsonObject | MessageRange)[] {
    const hashes = messages.map((message) => hashJsonValue(message));
    const entries: (JsonObject | MessageRange)[] = [];
    for (let index = 0; index < messages.length; ) {
      const earlier = this.messageLocations.get(hashes[index] as number);
      let count = 1;
      if (earlier) {
        while (index + count < hashes.length && earlier.hashes[earlier.index + count] === hashes[index + count])
          count++;
        entries.push({ spanId: earlier.spanId, start: earlier.index, count });
      } else entries.push(encodeMessage(messages[index] as Message));
      index += count;
    }
    for (let index = hashes.length - 1; index >= 0; index--)
      this.messageLocations.set(hashes[index] as number, { spanId, index, hashes });
    return entries;
  }

  encodeTools(spanId: string, tools: McpTool[]): { tools: McpTool[] } | { toolsFrom: string } {
    const hash = hashJsonValue(tools);
    const toolsFrom = this.spanIdsByToolsHash.get(hash);
    if (toolsFrom !== undefined) return { toolsFrom };
    this.spanIdsByToolsHash.set(hash, spanId);
    return { tools };
  }
}

/** Returns undefined if the response text alone describes `parts`. */
export function encodeResponseParts(parts: MessagePart[] = []): JsonObject[] | undefined {
  const isPlainText = parts.length <= 1 && parts.every(({ type }) => type === 'text');
  return isPlainText ? undefined : parts.map((part) => encodePart(part, false));
}
