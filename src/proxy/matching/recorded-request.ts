// A recorded request of either source, a raw exchange or a synthesized one, behind one interface.
import { type DecodedRequest, decodeRequest } from '../../providers/request.js';
import { type ComparablePrompt, listComparablePrompts, toComparablePrompt } from '../comparable-prompt.js';
import type { Exchange, ExchangeRequest, ExchangeResponse } from '../exchange.js';
import type { SynthesizedExchange } from '../synthesis.js';
import { RunClock } from './comparison.js';
import type { RequestOutline } from './differences.js';
import type { IndexedRequest } from './request-index.js';
import type { RequestViews } from './request-views.js';

/** One run to replay. It has raw exchanges or synthesized ones. */
export interface ReplaySource {
  file: string;
  label?: string;
  exchanges: (Exchange | SynthesizedExchange)[];
}

export interface RecordedRequest extends IndexedRequest {
  source: ReplaySource;
  /** Its position in the source, from 1. */
  number: number;
  label: string | undefined;
  format: 'raw' | ComparablePrompt['format'];
  /** Undefined unless it is a request to a model. */
  readOutline(): RequestOutline | undefined;
  /** Compares the settings that a synthesized request has beside its prompt. */
  hasSameSettings(decoded: DecodedRequest | undefined): boolean;
  buildResponse(request: ExchangeRequest): ExchangeResponse | undefined;
}

/** An instrumentation may record the model that answered, which adds a version to the requested name. */
const stripModelVersion = (model: string): string =>
  model.replace(/^models\//, '').replace(/-(?:\d{4}-?\d\d-?\d\d|\d{3,4}|latest)$/, '');

const isSameModel = (recorded: string, requested: string): boolean =>
  recorded === requested ||
  (stripModelVersion(recorded) === stripModelVersion(requested) && !/-\d{3}[\d-]*$/.test(requested));

export function buildOutline(decoded: DecodedRequest, prompt?: ComparablePrompt): RequestOutline {
  const { model, temperature, maxTokens, tools = [] } = decoded;
  const { systemPrompt, messages } = prompt ?? toComparablePrompt('messages', decoded.systemPrompt, decoded.messages);
  return {
    systemPrompt,
    messages,
    settings: { model, temperature, maxTokens },
    toolNames: tools.flatMap(({ name }) => name ?? []),
  };
}

/** Lists the forms of `decoded` that a synthesized request may have. */
export const listPromptViews = (decoded: DecodedRequest | undefined, views: RequestViews): ComparablePrompt[] =>
  decoded ? listComparablePrompts(decoded).map((prompt) => views.toComparable(prompt)) : [];

type SourceFields = Pick<RecordedRequest, 'source' | 'number' | 'clock'>;

function fromExchange(
  { request, response, startedAt }: Exchange,
  fields: SourceFields,
  views: RequestViews,
): RecordedRequest {
  return {
    ...fields,
    time: startedAt,
    label: request.label ?? fields.source.label,
    format: 'raw',
    readValue: () => views.buildRawView(request),
    readOutline() {
      const decoded = decodeRequest(request.path, request.body);
      return decoded && views.toComparable(buildOutline(decoded));
    },
    hasSameSettings: () => true,
    buildResponse: () => response,
  };
}

function fromSynthesized(
  { step, prompt, buildResponse }: SynthesizedExchange,
  fields: SourceFields,
  views: RequestViews,
): RecordedRequest {
  const { model, temperature, maxTokens } = step;
  // A setting that the recording lacks is unknown.
  const settings = Object.fromEntries(
    Object.entries({ model, temperature, maxTokens }).filter(([, value]) => value !== null && value !== 'unknown'),
  );
  return {
    ...fields,
    time: step.start ?? 0,
    label: fields.source.label,
    format: prompt.format,
    readValue: () => views.toComparable(prompt),
    readOutline: () => ({ ...views.toComparable(prompt), settings }),
    hasSameSettings: (decoded) =>
      decoded !== undefined &&
      (settings.model === undefined || isSameModel(model as string, decoded.model ?? '')) &&
      // An instrumentation may record a default that the request does not state.
      (temperature ?? decoded.temperature) === (decoded.temperature ?? temperature ?? undefined) &&
      (maxTokens ?? decoded.maxTokens) === (decoded.maxTokens ?? maxTokens ?? undefined),
    buildResponse,
  };
}

export function listRecordedRequests(source: ReplaySource, views: RequestViews): RecordedRequest[] {
  const getStart = (exchange: Exchange | SynthesizedExchange): number =>
    'step' in exchange ? (exchange.step.start ?? 0) : exchange.startedAt;
  // Raw exchanges are stored as they end.
  const exchanges = source.exchanges.toSorted((a, b) => getStart(a) - getStart(b));
  const starts = exchanges.map(getStart);
  const clock = new RunClock({ start: starts[0] ?? 0, end: starts.at(-1) ?? 0 });
  return exchanges.map((exchange, index) => {
    const fields = { source, number: index + 1, clock };
    return 'step' in exchange ? fromSynthesized(exchange, fields, views) : fromExchange(exchange, fields, views);
  });
}
