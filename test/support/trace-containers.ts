// Writes generated spans in the JSON of Jaeger's UI and of Tempo.
import { buildExportRequest } from './traces.js';

const toMicroseconds = (nanoseconds) => Number(BigInt(nanoseconds) / 1000n);

function toTag({ key, value: { stringValue, intValue, doubleValue, boolValue, arrayValue } }) {
  if (intValue !== undefined) return { key, type: 'int64', value: Number(intValue) };
  if (doubleValue !== undefined) return { key, type: 'float64', value: doubleValue };
  if (boolValue !== undefined) return { key, type: 'bool', value: boolValue };
  return {
    key,
    type: 'string',
    value: stringValue ?? JSON.stringify(arrayValue.values.map((each) => each.stringValue)),
  };
}

const createTextTag = (key, value) => ({ key, type: 'string', value });

function toJaegerSpan({ scope, span }) {
  const statusTags = [
    { key: 'error', type: 'bool', value: true },
    createTextTag('otel.status_description', span.status?.message ?? ''),
  ];
  return {
    traceID: span.traceId,
    spanID: span.spanId,
    operationName: span.name,
    references: span.parentSpanId ? [{ refType: 'CHILD_OF', traceID: span.traceId, spanID: span.parentSpanId }] : [],
    startTime: toMicroseconds(span.startTimeUnixNano),
    duration: toMicroseconds(span.endTimeUnixNano) - toMicroseconds(span.startTimeUnixNano),
    tags: [
      ...span.attributes.map(toTag),
      createTextTag('otel.scope.name', scope),
      ...(span.status?.code === 2 ? statusTags : []),
    ],
    logs: (span.events ?? []).map(({ name, timeUnixNano, attributes }) => ({
      timestamp: toMicroseconds(timeUnixNano),
      fields: [createTextTag('event', name), ...attributes.map(toTag)],
    })),
    processID: 'p1',
    warnings: null,
  };
}

export function buildJaegerDocument(spans, processTags = []) {
  const data = [...new Set(spans.map(({ span }) => span.traceId))].map((traceID) => ({
    traceID,
    spans: spans.filter(({ span }) => span.traceId === traceID).map(toJaegerSpan),
    processes: { p1: { serviceName: 'library', tags: processTags } },
  }));
  return { data, total: 0, limit: 0, offset: 0, errors: null };
}

export function buildTempoDocument(spans) {
  const batches = buildExportRequest(spans).resourceSpans.map(({ resource, scopeSpans }) => ({
    resource,
    instrumentationLibrarySpans: scopeSpans.map((each) => ({ spans: each.spans, instrumentationLibrary: each.scope })),
  }));
  return { batches };
}
