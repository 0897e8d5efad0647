// A conversation without its text, which is all that is kept in memory until its run is built.
import { isObject, type JsonObject, sumValues } from '../../common/collections.js';
import { hashJsonValue } from '../../common/hash.js';
import { parseIfJson } from '../../json/embedded.js';
import { flattenAttributes, parseLabel, selectRunFields } from '../../model/attributes.js';
import type { RequestedCall, SentToolResult } from '../../model/link/node.js';
import type { LoadProfile } from '../../model/load-profile.js';
import { filterParts, type Message } from '../../model/message.js';
import { buildPromptOutline } from '../../model/outline.js';
import { measureArguments, measurePayload } from '../../model/payload-metrics.js';
import { appendMessageMetrics, createEmptyMetrics, hashSystemPrompt } from '../../model/prefix-hashes.js';
import type { RunAttributes } from '../../model/recording.js';
import type { Request } from '../../model/steps.js';
import { isFailureResult } from '../../model/tool-failure.js';
import { parseFinishReason } from '../../providers/finish-reason.js';
import { parseUsage } from '../../providers/usage.js';
import { type Conversation, joinFlatTexts, listResultsBefore, parseConversation } from './conversation.js';

export interface ResponseSummary {
  fields: Partial<Request>;
  /** The size of its prompt, which the next prompt repeats. */
  messages: number;
  lines: number;
  /** The times of the preceding message and of the response. */
  start: number | undefined;
  end: number | undefined;
  calls: RequestedCall[];
  /** The tool results between this response and the next. */
  results: SentToolResult[];
}

export interface ConversationSummary {
  /** The index of its item in its batch. */
  index: number;
  hash: number;
  label: string | undefined;
  attributes: RunAttributes | undefined;
  /** The fields that all its requests share. */
  shared: Partial<Request>;
  responses: ResponseSummary[];
}

/** Smaller epoch times are in seconds. */
const MIN_EPOCH_MS = 1e11;

function parseMessageTime({ timestamp, created_at, created }: JsonObject = {}): number | undefined {
  const value = timestamp ?? created_at ?? created;
  let time = Number.NaN;
  if (typeof value === 'number') time = value < MIN_EPOCH_MS ? value * 1000 : value;
  // A time without a zone is read as UTC, so that the result does not depend on this machine.
  else if (typeof value === 'string' && /^\d{4}-\d\d-\d\d[T ]\d\d:/.test(value))
    time = Date.parse(value.replace(' ', 'T').replace(/T[\d:.]+$/, '$&Z'));
  return time >= 1e12 && time < 1e13 ? time : undefined;
}

function summarizeResults(conversation: Conversation, position: number, profile: LoadProfile): SentToolResult[] {
  return listResultsBefore(conversation, position).map(({ id, failed, output: sent }) => {
    const output = parseIfJson(sent);
    return { id, failed: failed || isFailureResult(output), output: measurePayload(output, profile) };
  });
}

/** The attributes are the top-level fields other than the content. */
export function readConversationFields(
  item: unknown,
  profile: LoadProfile,
): Pick<ConversationSummary, 'label' | 'attributes'> {
  const { messages: _messages, system: _system, tools: _tools, ...fields } = isObject(item) ? item : {};
  return selectRunFields(parseLabel(fields.label), flattenAttributes(fields), profile);
}

export function summarizeConversation(item: object, index: number, profile: LoadProfile): ConversationSummary {
  const conversation = parseConversation(item);
  const { fields, systemPrompt, tools, messages, messageFields, responseIndexes } = conversation;
  const prompt = createEmptyMetrics();
  const byRole: Record<string, number> = {};
  const responses = responseIndexes.map((messageIndex, position): ResponseSummary => {
    // Each prompt extends the one before, so every message is measured once.
    const appended = messages.slice(responseIndexes[position - 1] ?? 0, messageIndex);
    for (const message of appended) appendMessageMetrics(prompt, message);
    if (profile.outlines && appended.length > 0)
      for (const [role, count] of Object.entries(buildPromptOutline(appended).byRole))
        byRole[role] = (byRole[role] ?? 0) + count;
    const message = messages[messageIndex] as Message;
    const recorded = messageFields[messageIndex] as JsonObject;
    const end = parseMessageTime(recorded);
    const calls = filterParts(message.parts, 'tool-call').map(({ id, name, input }) => ({
      id,
      name,
      input: measureArguments(input, end ?? Number.NaN),
    }));
    const response = joinFlatTexts([message]);
    return {
      fields: {
        model: (recorded.model as string | undefined) ?? undefined,
        reason:
          parseFinishReason(recorded.finish_reason ?? recorded.stop_reason) ??
          (calls.length > 0 ? 'tool-call' : undefined),
        hash: prompt.prefixHashes.at(-1) ?? 0,
        flatHash: prompt.flatHash,
        userMessageCount: prompt.userMessageCount,
        sentCharacters: Math.max(0, prompt.characters) + (systemPrompt?.length ?? 0),
        receivedCharacters: response.length + sumValues(calls.map(({ input }) => input?.characters ?? 0)),
        endHash: profile.hashes ? hashJsonValue([response, false]) : undefined,
        outline: profile.outlines ? { byRole: { ...byRole } } : undefined,
        // With several responses, a usage beside `messages` could be their sum or that of the last.
        ...parseUsage(recorded.usage ?? (responseIndexes.length === 1 ? fields.usage : undefined)),
      },
      messages: messageIndex,
      lines: prompt.prefixHashes.length,
      start: parseMessageTime(messageFields[messageIndex - 1]),
      end,
      calls,
      results: summarizeResults(conversation, position + 1, profile),
    };
  });
  const shared: Partial<Request> = {
    model: (fields.model as string | undefined) || null,
    systemHash: hashSystemPrompt(systemPrompt ?? null),
    systemCharacters: systemPrompt?.length,
    toolsHash: tools && (profile.hashes || profile.toolsHashes) ? hashJsonValue(tools) : undefined,
  };
  return { index, hash: hashJsonValue(item), ...readConversationFields(item, profile), shared, responses };
}
