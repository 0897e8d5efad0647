// Reads the messages and tool definitions in `metadata.flight`, where a request may refer to those of an earlier one.
import { isObject, type JsonObject } from '../../common/collections.js';
import type { ContentSelector } from '../../model/content.js';
import type { LoadProfile } from '../../model/load-profile.js';
import { buildPromptOutline } from '../../model/outline.js';
import { measureMessages } from '../../model/prefix-hashes.js';
import type { ContentSource } from '../format.js';
import type { EventSummary } from './event-summary.js';
import { decodeMessages, decodeResponseParts, type StoredRequest } from './stored-messages.js';
import { getStoredContent, parseStoredTools } from './trace-facts.js';

export class StoredRequestResolver {
  /** True if some prompt is known only as flat text. */
  hasFlatPrompts = false;
  private readonly requestsBySpanId = new Map<unknown, StoredRequest>();

  constructor(private readonly profile: LoadProfile) {}

  /** Sets the `source` of a prompt event, and replaces the metrics of its flat text with those of its messages. */
  resolvePrompt(event: EventSummary): void {
    if (!event.stored) return;
    const { prompt, messages: entries, toolsHash, toolsFrom } = event.stored;
    const request: StoredRequest = {
      messages: this.expandRanges(entries, event.prefixHashes?.length ?? 0),
      tools:
        toolsHash === undefined ? this.requestsBySpanId.get(toolsFrom)?.tools : { index: event.index, hash: toolsHash },
    };
    if (event.spanId !== undefined) this.requestsBySpanId.set(event.spanId, request);
    event.source = request;
    if (prompt === undefined) return;
    const messages = decodeMessages(request.messages, prompt);
    this.hasFlatPrompts ||= !messages;
    if (!messages) return;
    const { prefixHashes, userMessageCount } = measureMessages(messages);
    Object.assign(event, { prefixHashes, userMessageCount, hash: prefixHashes.at(-1) });
    if (this.profile.outlines) event.outline = buildPromptOutline(messages);
  }

  /** A message has at least one line, so `lineCount` bounds the result. */
  private expandRanges(entries: unknown, lineCount: number): JsonObject[] {
    const messages: JsonObject[] = [];
    for (const entry of Array.isArray(entries) ? entries.filter(isObject) : []) {
      if ('spanId' in entry) {
        const { spanId, start, count } = entry;
        const earlier = this.requestsBySpanId.get(spanId)?.messages ?? [];
        if (typeof start !== 'number' || typeof count !== 'number') return [];
        for (const message of earlier.slice(start, start + count)) messages.push(message);
      } else messages.push(entry);
      if (messages.length > lineCount) return [];
    }
    return messages;
  }
}

const getStoredRequest = ({ step }: ContentSelector): StoredRequest | undefined =>
  step.source as StoredRequest | undefined;

/** Adds the content in `metadata.flight` to that which `source` reads from the events' own fields. */
export function addStoredContent(source: ContentSource): ContentSource {
  return {
    ...source,
    listItemIndexes(selector) {
      if (selector.part !== 'tools') return source.listItemIndexes(selector);
      const tools = getStoredRequest(selector)?.tools;
      return tools ? [tools.index] : [];
    },
    extractContent(selector, getItem) {
      const { step, part } = selector;
      const stored = getStoredRequest(selector);
      const getMetadata = (index: number | undefined): unknown =>
        index === undefined ? undefined : (getItem(index) as JsonObject).metadata;
      if (part === 'tools') return { tools: parseStoredTools(getMetadata(stored?.tools?.index)), notes: {} };
      const content = source.extractContent(selector, getItem);
      if (!stored) return content;
      if (content.prompt !== undefined)
        content.messages = decodeMessages(stored.messages, content.prompt) ?? content.messages;
      if ((part ?? 'end') !== 'end') return content;
      const { response, responseParts } = getStoredContent(getMetadata(step.endIndex)) ?? {};
      if (typeof response === 'string')
        Object.assign(content, { response, responseParts: response ? [{ type: 'text', text: response }] : [] });
      if (content.response !== undefined)
        content.responseParts = decodeResponseParts(responseParts, content.response) ?? content.responseParts;
      return content;
    },
  };
}
