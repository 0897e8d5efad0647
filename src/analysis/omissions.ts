import { sumValues } from '../common/collections.js';
import type { Omissions, RecorderHealth } from '../generated/types.js';
import { iterateDerivedRecords } from '../model/derived-records.js';
import { buildOmissions, isTruncated, OMISSION_COUNTERS } from '../model/omissions.js';
import type { Recording } from '../model/recording.js';

export interface RecordOmissions {
  number: number;
  id: string;
  turn: number;
  step: number;
  attempt: number;
  truncated: boolean;
  omissions: Omissions;
}

export interface FileOmissions {
  file: string;
  source: 'recorded' | 'derived';
  records: RecordOmissions[];
  totals: Omissions;
  /** Entries that were dropped, each counted once. */
  omittedEntries: number;
  truncatedRecords: number;
  health: Pick<RecorderHealth, 'truncatedRecords' | 'evicted' | 'retained'> | null;
}

const ZERO_OMISSIONS = buildOmissions(() => 0);
/** Not dropped entries: `oversizedNames` says why others went, and `truncatedToolSchemas` counts tools that were kept. */
const NON_ENTRY_COUNTERS = ['oversizedNames', 'truncatedToolSchemas'];

export function computeFileOmissions(recording: Recording): FileOmissions {
  const { file, health } = recording;
  const records: RecordOmissions[] = [];
  for (const { id, turn, step, attempt, omissions = ZERO_OMISSIONS } of recording.records ??
    iterateDerivedRecords(recording)) {
    const truncated = omissions !== ZERO_OMISSIONS && isTruncated(omissions);
    records.push({
      number: records.length + 1,
      id,
      turn,
      step,
      attempt,
      truncated,
      omissions: truncated ? omissions : ZERO_OMISSIONS,
    });
  }
  const truncated = records.filter((record) => record.truncated);
  const totals = buildOmissions((counter) => sumValues(truncated.map(({ omissions }) => omissions[counter])));
  return {
    file,
    source: recording.records ? 'recorded' : 'derived',
    records,
    totals,
    omittedEntries: sumValues(
      OMISSION_COUNTERS.filter((counter) => !NON_ENTRY_COUNTERS.includes(counter)).map((counter) => totals[counter]),
    ),
    truncatedRecords: truncated.length,
    health: health
      ? { truncatedRecords: health.truncatedRecords, evicted: health.evicted, retained: health.retained }
      : null,
  };
}
