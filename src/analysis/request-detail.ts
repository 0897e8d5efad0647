import type { FlightRecord } from '../generated/types.js';
import type { Content } from '../model/content.js';
import type { Message, MessagePart } from '../model/message.js';
import type { OpenRecording } from '../model/recording.js';
import { hasHitTokenLimit, type Request, type Step } from '../model/steps.js';
import { restoreToolCalls } from './message-blocks.js';
import { type RequestRow, SLOW_FIRST_CHUNK_MS, SLOW_TOTAL_MS, toRequestRow } from './requests.js';

export interface CallDetail {
  name: string | null;
  server: string | null;
  id: string | null;
  answered: boolean;
  success: boolean | null;
  durationMs: number | null;
  input: unknown;
  output: unknown;
}

export interface RequestContent {
  systemPrompt: string | null;
  messages: Message[] | null;
  /** The flat projection of `messages`. */
  prompt: string | null;
  /** The number of messages omitted from the start of `messages`, and the earlier request that sent them. */
  repeats: { request: number; messages: number } | null;
  responseParts: MessagePart[] | null;
  response: string | null;
  /** No completion gave the response, so it was joined from tokens. */
  joinedFromTokens: boolean;
  calls: CallDetail[];
  error: { message: string | null; code: string | null; stack: string | null } | null;
  metadata: unknown;
}

export interface RequestDetail extends RequestRow {
  temperature: number | null;
  maxTokens: number | null;
  notable: string[];
  /** A session has content, and a file of records has the record. */
  content: RequestContent | null;
  record: FlightRecord | null;
}

function buildRequestContent(request: Request, contents: Map<Step, Content>, history: boolean): RequestContent {
  const repeats = history ? undefined : request.repeats;
  const calls = request.calls ?? [];
  const {
    systemPrompt = null,
    messages,
    prompt = null,
    responseParts = null,
    response = null,
    message = null,
    notes,
  } = contents.get(request) as Content;
  const { code = null, stack = null, metadata = null } = notes;
  return {
    systemPrompt,
    messages: messages ? restoreToolCalls(request, messages, repeats?.messages ?? 0) : null,
    prompt,
    repeats: repeats ? { request: repeats.request.number, messages: repeats.messages } : null,
    responseParts,
    response,
    joinedFromTokens: request.streamed && !request.hasResponse,
    calls: calls.map((call) => ({
      name: call.name ?? null,
      server: call.server ?? null,
      id: call.callId ?? null,
      answered: call.endIndex !== undefined,
      success: call.success ?? null,
      durationMs: call.durationMs,
      input: contents.get(call)?.input,
      output: contents.get(call)?.output,
    })),
    error: (message ?? code ?? stack) !== null ? { message, code, stack } : null,
    metadata,
  };
}

export function listRequestNotes(request: Request, record: FlightRecord | null): string[] {
  const { attempt, retriedAs, firstChunkMs, durationMs, cacheReadTokens, inputTokens } = request;
  const cached =
    cacheReadTokens &&
    Math.round((100 * cacheReadTokens) / (cacheReadTokens + (inputTokens ?? 0) + (request.cacheWriteTokens ?? 0)));
  const notes = [
    attempt > 1 && `This is attempt ${attempt} at its step.`,
    retriedAs && `It was retried as #${retriedAs}.`,
    hasHitTokenLimit(request) && 'The answer was cut off at the token limit.',
    request.outcome === 'incomplete' && 'It never finished.',
    request.outcome === 'running' && 'It was still running when the file was saved.',
    request.orphan && 'Its prompt is not in this file, so its model and its times are unknown.',
    request.ambiguous && 'It overlapped another request with no span id to tell them apart; events may be mixed up.',
    (firstChunkMs ?? 0) >= SLOW_FIRST_CHUNK_MS && `Slow: the first chunk took ${SLOW_FIRST_CHUNK_MS / 1000} s or more.`,
    (durationMs ?? 0) >= SLOW_TOTAL_MS && `Slow: it took ${SLOW_TOTAL_MS / 1000} s or more in all.`,
    request.outcome === 'finished' && request.totalTokens === null && 'No usage was recorded, so totals leave it out.',
    cached && `${cached}% of its input came from the cache.`,
    request.omissions && 'The limits dropped part of this record, so its lists may be incomplete.',
    record && !record.promptAssembly && 'Its prompt assembly was not observed, which does not mean that it had none.',
  ];
  return notes.filter((note) => typeof note === 'string');
}

/** If `history` is false, omits the prefix of the prompt that an earlier request sent. */
export async function readRequestDetail(
  request: Request,
  recording: OpenRecording,
  history = true,
): Promise<RequestDetail> {
  const contents = await recording.contents.readContents([request, ...(request.calls ?? [])], {
    prompt: history ? 'whole' : 'new',
  });
  const record = contents.get(request)?.notes.record ?? null;
  return {
    ...toRequestRow(request, recording),
    temperature: request.temperature,
    maxTokens: request.maxTokens,
    notable: listRequestNotes(request, record),
    content: record ? null : buildRequestContent(request, contents, history),
    record,
  };
}
