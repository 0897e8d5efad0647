import type { JsonObject } from '../../common/collections.js';
import type { LoadProfile } from '../../model/load-profile.js';
import { isTruncated } from '../../model/omissions.js';
import { parseStatedVersion } from '../../model/recording.js';
import type { Request } from '../../model/steps.js';
import { checkTimeUnit } from '../../problems/time-unit.js';
import type { BatchBuilder, Collector, ProblemReporter } from '../format.js';
import { isRecordLike, validateRecord } from './check-record.js';
import type { RecordCounts } from './health.js';
import { convertRecordToRequest } from './requests.js';

export interface RecordBatch {
  requests: Request[];
  /** Whether any item looks like a record. */
  recordLike: boolean;
  held: RecordCounts;
  /** Every `schemaVersion` that a record states. */
  schemas: Set<string | number>;
}

const createEmptyRecordBatch = (): RecordBatch => ({
  requests: [],
  recordLike: false,
  held: { retained: 0, active: 0, truncatedRecords: 0 },
  schemas: new Set(),
});

export function createRecordBatchBuilder(profile: LoadProfile, report: ProblemReporter): BatchBuilder<RecordBatch> {
  const batch = createEmptyRecordBatch();
  return {
    add(item, index) {
      batch.held.retained++;
      batch.recordLike ||= isRecordLike(item);
      const version = parseStatedVersion((item as JsonObject | null)?.schemaVersion);
      if (version !== null) batch.schemas.add(version);
      const record = validateRecord(item, (problem) => report(problem, index));
      if (!record) return undefined;
      const wrongUnit = checkTimeUnit(record.startedAt, '/startedAt');
      if (wrongUnit) report(wrongUnit, index);
      if (record.outcome.kind === 'running') batch.held.active++;
      if (isTruncated(record.omissions)) batch.held.truncatedRecords++;
      if (profile.steps) batch.requests.push(convertRecordToRequest(record, index, profile));
      return record.id;
    },
    finish: () => batch,
  };
}

export class RecordCollector implements Collector<RecordBatch> {
  readonly all = createEmptyRecordBatch();

  append({ requests, recordLike, held, schemas }: RecordBatch, firstIndex: number): void {
    const { all } = this;
    all.recordLike ||= recordLike;
    for (const counter of Object.keys(held) as (keyof RecordCounts)[]) all.held[counter] += held[counter];
    for (const version of schemas) all.schemas.add(version);
    for (const request of requests) {
      request.index += firstIndex;
      request.lastIndex = request.index;
      all.requests.push(request);
    }
  }
}
