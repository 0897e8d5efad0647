import { toRequestRow } from '../analysis/requests.js';
import { iterateRuns, type Recording } from '../model/recording.js';
import { getFinishKind } from '../model/steps.js';

export const ROW_COLUMNS = [
  'file',
  'source',
  'sessionId',
  'id',
  'number',
  'turn',
  'step',
  'attempt',
  'startedAt',
  'provider',
  'model',
  'outcome',
  'reason',
  'firstChunkMs',
  'totalMs',
  'inputTokens',
  'outputTokens',
  'cacheReadTokens',
  'cacheWriteTokens',
  'totalTokens',
  'estimatedCost',
  'toolCalls',
  'failedToolCalls',
  'cost',
  'costSource',
] as const;

/** The values of ROW_COLUMNS. */
export type ExportRow = (string | number | null)[];

export function listExportRows(recording: Recording): ExportRow[] {
  return Array.from(iterateRuns(recording), (run) => listRunExportRows(run, recording.file)).flat();
}

function listRunExportRows(recording: Recording, file: string): ExportRow[] {
  const { capabilities } = recording;
  return recording.requests.map((request) => {
    const fields = {
      ...toRequestRow(request, recording),
      file,
      source: recording.kind,
      startedAt: request.start === null ? null : new Date(request.start).toISOString(),
      // A session's or a trace's error code is free text, unlike a record's error kind.
      reason: request.outcome === 'finished' ? getFinishKind(request) : capabilities.records ? request.reason : null,
      failedToolCalls: capabilities.toolCalls
        ? (request.calls ?? []).filter(({ success }) => success === false).length
        : null,
    };
    return ROW_COLUMNS.map((column) => fields[column]);
  });
}
