// Joins log records to their spans. The first pass keeps only their locations, since a span's records may be in several
// items. A second pass summarizes each span's records as soon as it has read the last one.
import { getOrInsert } from '../../common/collections.js';
import type { RangeReader } from '../../json/locate.js';
import type { ItemPosition } from '../../model/link/node.js';
import type { LoadProfile } from '../../model/load-profile.js';
import type { CollectedList } from '../format.js';
import { copyMissingContent } from './merge-content.js';
import { CODEX_TOOL_EVENT } from './sources/events.js';
import { type ContentRecord, listContentRecords } from './sources/log-records.js';
import type { RawSpan } from './span.js';
import { hashSpanId, type SpanSummary, summarizeSpan } from './summary.js';
import type { SpanNode } from './tree.js';

const getSpanKey = (traceId: string, spanIdHash: number): string => `${traceId.toLowerCase()} ${spanIdHash}`;

export const getRecordKey = ({ traceId, spanId }: ContentRecord): string => getSpanKey(traceId, hashSpanId(spanId));

/** Builds a span that has only `records`. It is a request, unless they name another operation. */
function buildRecordSpan(records: ContentRecord[]): RawSpan {
  const { traceId, spanId } = records[0] as ContentRecord;
  const events = records.map(({ event }) => event);
  const key = 'gen_ai.operation.name';
  const operation = events[0]?.attributes?.find((attribute) => attribute.key === key);
  const defaultOperation = events[0]?.name === CODEX_TOOL_EVENT ? 'execute_tool' : 'chat';
  const attributes = [operation ?? { key, value: { stringValue: defaultOperation } }];
  return { traceId, spanId, startTimeUnixNano: events[0]?.timeUnixNano ?? 0, attributes, events };
}

export class LogContent {
  private readonly bySpan = new Map<string, { locations: ItemPosition[]; summary: SpanSummary }>();

  /** `recordCounts` has the number of records for each span key, and is emptied. */
  *summarizeRecords(
    list: CollectedList<unknown>,
    recordCounts: Map<string, number>,
    profile: LoadProfile,
  ): RangeReader<void> {
    if (recordCounts.size === 0) return;
    const pending = new Map<string, { records: ContentRecord[]; locations: ItemPosition[] }>();
    yield* list.visitItems((item, index) => {
      for (const [position, record] of listContentRecords(item).entries()) {
        const key = getRecordKey(record);
        const { records, locations } = getOrInsert(pending, key, () => ({ records: [], locations: [] }));
        locations.push({ index, position });
        if (records.push(record) !== recordCounts.get(key)) continue;
        this.bySpan.set(key, { locations, summary: summarizeSpan(buildRecordSpan(records), 0, 0, profile) });
        pending.delete(key);
        recordCounts.delete(key);
      }
    });
  }

  /** Adds the content that `node` lacks from its log records. */
  addToNode(node: SpanNode): void {
    const logged = this.bySpan.size > 0 ? this.bySpan.get(getSpanKey(node.traceId, node.id)) : undefined;
    if (!logged || logged.summary.role !== node.role) return;
    copyMissingContent(node, logged.summary);
    node.attachments = logged.locations;
  }
}

/** Returns `span` with the records at `locations` appended to its events. */
export function attachRecords(span: RawSpan, locations: ItemPosition[], getItem: (index: number) => unknown): RawSpan {
  const events = locations.flatMap(({ index, position }) => listContentRecords(getItem(index))[position]?.event ?? []);
  return { ...span, events: [...(span.events ?? []), ...events] };
}
