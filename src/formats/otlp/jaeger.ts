// Converts a trace in the JSON of Jaeger's UI and query API to an OTLP export request. It reverses OpenTelemetry's
// mapping to Jaeger, which stores a span's scope, kind and status as tags.
import { groupBy, isObject, type JsonObject } from '../../common/collections.js';
import type { RawSpan } from './span.js';

type Integer = number | bigint;

interface JaegerTag {
  key: string;
  type?: string;
  value?: unknown;
}

interface JaegerSpan {
  traceID: string;
  spanID: string;
  parentSpanID?: string | null;
  operationName?: string;
  references?: { refType?: string; traceID?: string; spanID: string }[] | null;
  startTime: Integer;
  duration: Integer;
  tags?: JaegerTag[] | null;
  logs?: { timestamp: Integer; fields?: JaegerTag[] | null }[] | null;
  processID?: string;
}

/** The shape that `schemas/jaeger.schema.json` validates. */
export interface JaegerTrace {
  spans: JaegerSpan[] | null;
  processes?: Record<string, { serviceName?: string; tags?: JaegerTag[] | null }> | null;
}

const STATUS_ERROR = 2;
/** In the order of OTLP's `SpanKind`, which starts at 1. */
const SPAN_KINDS: unknown[] = ['internal', 'server', 'client', 'producer', 'consumer'];

export const isJaegerTrace = (value: unknown): boolean =>
  isObject(value) && 'spans' in value && ('traceID' in value || 'processes' in value);

function convertTagValue({ type, value }: JaegerTag): JsonObject {
  if (type === 'binary') return { bytesValue: value };
  if (typeof value === 'boolean') return { boolValue: value };
  // Jaeger writes an integer beyond 2^53 as a string.
  if (typeof value === 'bigint' || (type === 'int64' && typeof value === 'string')) return { intValue: String(value) };
  if (typeof value === 'number') return Number.isInteger(value) ? { intValue: value } : { doubleValue: value };
  return typeof value === 'string' ? { stringValue: value } : {};
}

const convertTags = (tags: JaegerTag[] | null | undefined): NonNullable<RawSpan['attributes']> =>
  (tags ?? []).map((tag) => ({ key: tag.key, value: convertTagValue(tag) }));

const findTagValue = (tags: JaegerTag[] | null | undefined, key: string): unknown =>
  tags?.find((tag) => tag.key === key)?.value;

function findTagText(tags: JaegerTag[] | null | undefined, key: string): string | undefined {
  const value = findTagValue(tags, key);
  return typeof value === 'string' ? value : undefined;
}

const convertMicrosToNanos = (microseconds: Integer): bigint => BigInt(microseconds) * 1000n;

/** As in Jaeger, the parent is the first `CHILD_OF` reference in the same trace, or else the first `FOLLOWS_FROM`. */
function findParentId({ traceID, references, parentSpanID }: JaegerSpan): string | null | undefined {
  const inSameTrace = (references ?? []).filter((reference) => (reference.traceID ?? traceID) === traceID);
  return (inSameTrace.find(({ refType }) => refType === 'CHILD_OF') ?? inSameTrace[0])?.spanID ?? parentSpanID;
}

function convertSpan(span: JaegerSpan): RawSpan & { kind: number } {
  const { tags } = span;
  const start = convertMicrosToNanos(span.startTime);
  const errorTag = findTagValue(tags, 'error');
  const hasFailed = errorTag === true || errorTag === 'true' || findTagText(tags, 'otel.status_code') === 'ERROR';
  return {
    traceId: span.traceID,
    spanId: span.spanID,
    parentSpanId: findParentId(span),
    name: span.operationName,
    kind: SPAN_KINDS.indexOf(findTagValue(tags, 'span.kind')) + 1,
    startTimeUnixNano: String(start),
    endTimeUnixNano: String(start + convertMicrosToNanos(span.duration)),
    attributes: convertTags(tags),
    events: span.logs?.map(({ timestamp, fields }) => ({
      name: findTagText(fields, 'event'),
      timeUnixNano: String(convertMicrosToNanos(timestamp)),
      attributes: convertTags(fields),
    })),
    status: hasFailed ? { code: STATUS_ERROR, message: findTagText(tags, 'otel.status_description') } : null,
  };
}

const getScopeName = ({ tags }: JaegerSpan): string | undefined =>
  findTagText(tags, 'otel.scope.name') ?? findTagText(tags, 'otel.library.name');

export function convertJaegerTrace({ spans, processes }: JaegerTrace): JsonObject {
  const resourceSpans = [...groupBy(spans ?? [], ({ processID }) => processID ?? '')].map(
    ([processId, processSpans]) => {
      const { serviceName, tags } = processes?.[processId] ?? {};
      return {
        resource: { attributes: convertTags([{ key: 'service.name', value: serviceName }, ...(tags ?? [])]) },
        scopeSpans: [...groupBy(processSpans, getScopeName)].map(([name, scopeSpans]) => ({
          scope: { name },
          spans: scopeSpans.map(convertSpan),
        })),
      };
    },
  );
  return { resourceSpans };
}
