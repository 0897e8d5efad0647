// Builds responses from a recording that has content but no raw exchanges: an SDK session, a trace or a chat document.
import { listResponseParts } from '../analysis/message-blocks.js';
import { isObject } from '../common/collections.js';
import { FlightError } from '../common/errors.js';
import { parseIfJson } from '../json/embedded.js';
import type { Content, ContentSelector } from '../model/content.js';
import { isPlaceholder } from '../model/placeholders.js';
import type { OpenRecording } from '../model/recording.js';
import { hasHitTokenLimit, type Request } from '../model/steps.js';
import type { ModelResponse, ResponsePart } from '../providers/encoders/encoder.js';
import { encodeResponse, type ResponseOutcome } from '../providers/encoders/index.js';
import { type ComparablePrompt, toComparablePrompt } from './comparable-prompt.js';
import type { ExchangeRequest, ExchangeResponse } from './exchange.js';

export interface SynthesizedExchange {
  /** The recorded request, with its model and times. */
  step: Request;
  /** A live request matches if one of its `listComparablePrompts` equals this. */
  prompt: ComparablePrompt;
  /** Encodes the recorded response in the API of `request`. Undefined unless that is a request to a model. */
  buildResponse(request: ExchangeRequest): ExchangeResponse | undefined;
}

const DEFAULT_ERROR_STATUS = 500;
/** Clients put the status at the start of an error's message, or after a label. */
const ERROR_STATUS = /(?:^|\[|(?:status|code|HTTP)\W{1,4})([45]\d\d)\b/i;

function buildModelResponse(step: Request, content: Content, inputs: unknown[]): ModelResponse {
  const id = `replay${step.index}`;
  const parts = listResponseParts(step, content, inputs).flatMap((part, index): ResponsePart[] => {
    if (part.type === 'tool-call') return [{ ...part, id: part.id ?? `call_${id}_${index}`, name: part.name ?? '' }];
    return (part.type === 'text' || part.type === 'reasoning') && part.text !== '' ? [part] : [];
  });
  const hasCalls = parts.some(({ type }) => type === 'tool-call');
  const normalReason = hasCalls ? 'tool-call' : step.reason === 'content_filter' ? 'content_filter' : 'stop';
  return {
    id,
    model: step.model ?? 'unknown',
    createdSeconds: Math.floor((step.start ?? 0) / 1000),
    parts,
    finishReason: hasHitTokenLimit(step) ? 'length' : normalReason,
    usage: {
      inputTokens: step.inputTokens ?? 0,
      outputTokens: step.outputTokens ?? 0,
      reasoningTokens: step.reasoningTokens ?? 0,
      cacheReadTokens: step.cacheReadTokens ?? 0,
      cacheWriteTokens: step.cacheWriteTokens ?? 0,
    },
  };
}

function buildOutcome(step: Request, content: Content, inputs: unknown[]): ResponseOutcome {
  const response = buildModelResponse(step, content, inputs);
  if (step.outcome !== 'threw' || response.parts.length > 0)
    return { response, isComplete: step.outcome === 'finished' };
  const { message = 'the recorded request failed', notes } = content;
  const status = ERROR_STATUS.exec(notes.code ?? '')?.[1] ?? ERROR_STATUS.exec(message)?.[1];
  // A client adds the status to the message again.
  return { error: { status: Number(status ?? DEFAULT_ERROR_STATUS), message: message.replace(/^[45]\d\d /, '') } };
}

function buildExchangeResponse(
  { path, body }: ExchangeRequest,
  step: Request,
  outcome: ResponseOutcome,
): ExchangeResponse | undefined {
  const fields = parseIfJson(body.toString());
  const encoded = encodeResponse(path, isObject(fields) ? fields : {}, outcome);
  if (!encoded) return undefined;
  // The recording has no response for a retry that it does not show, so the client must not make one.
  const retryHeaders: Record<string, string> = step.retriedAs
    ? { 'retry-after-ms': '1' }
    : { 'x-should-retry': 'false' };
  return {
    status: encoded.status,
    headers: { 'content-type': encoded.contentType, ...('error' in outcome && retryHeaders) },
    chunks: encoded.chunks.map((text) => ({ offsetMs: 0, bytes: Buffer.from(text) })),
    ...('response' in outcome && !outcome.isComplete && { interruption: 'cut' }),
  };
}

/**
 * `recording` is one run or a whole file, loaded with `PROFILES.diff`. Credentials in the result are masked. Throws if
 * no request has both its prompt and its response.
 */
export async function listSynthesizedExchanges(recording: OpenRecording): Promise<SynthesizedExchange[]> {
  const { requests, capabilities, contents, file } = recording;
  // A session stores a response's arguments only in its tool calls, so those are read just before the request.
  const selectors = (capabilities.content ? requests : []).flatMap((step): ContentSelector[] => [
    ...(step.calls ?? []).map((call) => ({ step: call, part: 'start' as const })),
    { step },
  ]);
  const format = capabilities.structuredMessages ? 'messages' : 'flat';
  const exchanges: SynthesizedExchange[] = [];
  const inputs: unknown[] = [];
  for await (const batch of contents.streamContents(selectors))
    for (const [{ step }, content] of batch) {
      if (step.kind !== 'request') {
        inputs.push(content.input);
        continue;
      }
      const outcome = buildOutcome(step, content, inputs.splice(0));
      const lacksResponse = step.uncaptured?.end && step.outcome === 'finished';
      if (!content.messages || lacksResponse || isPlaceholder(content.prompt) || isPlaceholder(content.response))
        continue;
      exchanges.push({
        step,
        prompt: toComparablePrompt(format, content.systemPrompt, content.messages),
        buildResponse: (request) => buildExchangeResponse(request, step, outcome),
      });
    }
  if (exchanges.length === 0)
    throw new FlightError(
      `cannot replay ${file}: no request in it has both its prompt and its response. It is redacted, or its content was not captured; make a recording with flight record`,
    );
  return exchanges;
}
