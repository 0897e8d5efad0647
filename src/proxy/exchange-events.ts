// Converts exchanges to session events. The proxy sees a tool call in a response, and its result in a later request.
import { getOrInsert, type JsonObject } from '../common/collections.js';
import { SessionWriter } from '../export/session-writer.js';
import { getStoredContent } from '../formats/session/trace-facts.js';
import { parseIfJson } from '../json/embedded.js';
import { formatFlatPrompt, listFlatTexts } from '../model/flat-prompt.js';
import { filterParts, type Message } from '../model/message.js';
import { measureMessages } from '../model/prefix-hashes.js';
import type { Capabilities } from '../model/recording.js';
import { createRequestStep, createToolCallStep, type Request, type ToolCall } from '../model/steps.js';
import { isFailureResult } from '../model/tool-failure.js';
import { type DecodedExchange, decodeExchange, ResponseHistory } from '../providers/exchange.js';
import type { Exchange } from './exchange.js';

const CAPABILITIES: Capabilities = {
  content: true,
  toolCalls: true,
  records: false,
  producer: 'flight-record',
  structuredMessages: true,
  unsupportedStepKinds: ['agent-step', 'mcp-listed', 'agent', 'retrieval', 'handoff', 'error'],
};

/** Adds `exchanges` to the `metadata.flight` of `event`. */
export function attachExchanges(event: JsonObject, exchanges: JsonObject[]): JsonObject {
  return { ...event, metadata: { flight: { from: 'trace', ...getStoredContent(event.metadata), exchanges } } };
}

export class ExchangeEventBuilder {
  private readonly writer: SessionWriter;
  private readonly history = new ResponseHistory();
  /** The calls without a result yet, by the hash of the prompt that led to them. */
  private readonly openCalls = new Map<number | undefined, Set<ToolCall>>();
  private readonly openCallsById = new Map<string | undefined, ToolCall>();
  private stepCount = 0;

  constructor(sessionId: string) {
    this.writer = new SessionWriter(sessionId);
  }

  buildStart(time: number, label: string | undefined): JsonObject {
    return this.writer.writeStart(time, { capabilities: CAPABILITIES, session: { label } });
  }

  buildEnd(time: number, durationMs: number): JsonObject {
    return this.writer.writeEnd(time, durationMs);
  }

  /** Returns the events of a masked exchange in time order. An exchange that is not a request to a model has none. */
  buildEvents(exchange: Exchange): JsonObject[] {
    const { request, response, startedAt } = exchange;
    const { status, chunks, headers } = response;
    const decoded = decodeExchange({
      path: request.path,
      requestBody: request.body,
      status,
      contentType: headers['content-type'],
      chunks,
    });
    if (!decoded) return [];
    const { writer } = this;
    const messages = this.history.add(decoded);
    const prefixHashes = messages.length > 0 ? measureMessages(messages).prefixHashes : [];
    const events = this.buildResultEvents(messages, prefixHashes, startedAt);
    const step = this.createRequest(exchange, decoded);
    const { systemPrompt, tools } = decoded.request;
    const prompt = formatFlatPrompt(messages);
    events.push(
      writer.writeStep({ step, part: 'start', time: startedAt }, { systemPrompt, prompt, messages, tools, notes: {} }),
    );
    const { parts, tokens, error, outcome } = decoded.response;
    const time = startedAt + exchange.durationMs;
    for (const [index, { offsetMs, text }] of tokens.entries())
      events.push(writer.writeToken(Math.min(time, startedAt + offsetMs), step, text, index));
    if (outcome === 'incomplete') return events;
    const content = {
      response: listFlatTexts(parts).join('\n'),
      responseParts: parts,
      message: error?.message,
      notes: {},
    };
    events.push(
      writer.writeStep(
        { step, part: 'end', time },
        error && parts.length === 0 ? { message: error.message, notes: {} } : content,
      ),
    );
    for (const { id, name, input } of error ? [] : filterParts(parts, 'tool-call')) {
      const call = Object.assign(createToolCallStep(this.stepCount++, time), {
        name,
        callId: id,
        parent: step,
        request: step,
      });
      getOrInsert(this.openCalls, prefixHashes.at(-1), () => new Set()).add(call);
      if (id !== undefined) this.openCallsById.set(id, call);
      events.push(writer.writeStep({ step: call, part: 'start', time }, { input, notes: {} }));
    }
    return events;
  }

  private createRequest(
    { request: { provider }, startedAt, durationMs }: Exchange,
    { request, response }: DecodedExchange,
  ): Request {
    const index = this.stepCount++;
    return Object.assign(createRequestStep(index, `request-${index}`, '', startedAt), response.usage, {
      provider,
      model: request.model ?? response.model ?? null,
      responseModel: response.model,
      serviceTier: response.serviceTier,
      temperature: request.temperature ?? null,
      maxTokens: request.maxTokens ?? null,
      outcome: response.outcome,
      reason: response.error?.code ?? response.finishReason ?? null,
      firstChunkMs: response.firstChunkMs ?? null,
      durationMs,
    });
  }

  /** Ends the open calls whose results follow the last assistant message. */
  private buildResultEvents(messages: Message[], prefixHashes: number[], requestTime: number): JsonObject[] {
    const latest = messages.slice(messages.findLastIndex(({ role }) => role === 'assistant') + 1);
    const results = filterParts(
      latest.flatMap(({ parts }) => parts),
      'tool-result',
    );
    if (results.length === 0) return [];
    const calls = this.openCalls.get(prefixHashes.findLast((hash) => this.openCalls.has(hash))) ?? new Set();
    const callsById = new Map([...calls].reverse().map((call) => [call.callId, call]));
    return results.flatMap(({ id, output: sent, failed }) => {
      // An id identifies a call even if the history was edited. Some APIs have none, and keep the order of the calls.
      const byId = id === undefined ? undefined : (callsById.get(id) ?? this.openCallsById.get(id));
      const [oldest] = calls;
      const call = byId ?? (id === undefined || oldest?.callId === undefined ? oldest : undefined);
      if (call) calls.delete(call);
      if (!call || call.endTime !== undefined) return [];
      const output = parseIfJson(sent);
      const time = Math.max(requestTime, call.start ?? 0);
      call.endTime = time;
      call.durationMs = Math.round((time - (call.start ?? 0)) * 1000) / 1000;
      if (failed || isFailureResult(output)) call.success = false;
      return [this.writer.writeStep({ step: call, part: 'end', time }, { output, notes: {} })];
    });
  }
}
