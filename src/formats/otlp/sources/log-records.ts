// Log records that hold the content of a span. They are read as events of that span.
import { isObject, type JsonObject, memoizeByObject, toArray } from '../../../common/collections.js';
import { listSchemaProblems } from '../../../problems/schema.js';
import { type RawSpan, Span } from '../span.js';
import { EVENT_BODY_KEY, isContentEventName } from './events.js';

/** Regular expression sources for the pointer of a list of log records, and for the pointers of its containers. */
export const LOG_LIST_PATTERN = '(?:/\\d+)?/resourceLogs/\\d+/scopeLogs/\\d+/logRecords';
export const LOG_CONTAINER_PATTERN = '(?:/\\d+)?/resourceLogs(?:/\\d+(?:/scopeLogs(?:/\\d+)?)?)?';

export interface ContentRecord {
  traceId: string;
  spanId: string;
  event: NonNullable<RawSpan['events']>[number];
}

const listChildren = (parent: unknown, key: string): JsonObject[] =>
  isObject(parent) ? toArray(parent[key]).filter(isObject) : [];

/** Returns undefined if `record` is no content event, names no span, or has invalid ids or attributes. */
function parseContentRecord(record: JsonObject): ContentRecord | undefined {
  const { traceId, spanId, eventName, attributes, body } = record;
  const raw = {
    traceId,
    spanId,
    attributes,
    startTimeUnixNano: record.timeUnixNano ?? record.observedTimeUnixNano ?? 0,
  } as RawSpan;
  if (!traceId || !spanId || listSchemaProblems('span', raw).length > 0) return undefined;
  const name = [eventName, new Span(raw).get(['event.name', 'gen_ai.event.name'])].find(isContentEventName);
  if (name === undefined) return undefined;
  const bodyAttributes = isObject(body) ? [{ key: EVENT_BODY_KEY, value: body }] : [];
  const event = {
    name,
    timeUnixNano: raw.startTimeUnixNano,
    attributes: [...(raw.attributes ?? []), ...bodyAttributes],
  };
  return { traceId: raw.traceId, spanId: raw.spanId, event };
}

const listRequestRecords = memoizeByObject((request: JsonObject) =>
  listChildren(request, 'resourceLogs')
    .flatMap((resource) => listChildren(resource, 'scopeLogs'))
    .flatMap((scope) => listChildren(scope, 'logRecords'))
    .flatMap((record) => parseContentRecord(record) ?? []),
);

/** `item` is any item of a trace file. Only a log record, or an export request of logs, has content records. */
export function listContentRecords(item: unknown): ContentRecord[] {
  if (!isObject(item) || 'startTimeUnixNano' in item) return [];
  return item.resourceLogs ? listRequestRecords(item) : [parseContentRecord(item) ?? []].flat();
}
