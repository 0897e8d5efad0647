import { createReadStream } from 'node:fs';
import { FlightError } from '../../common/errors.js';
import { streamOtlpText } from '../../export/otlp.js';
import { BATCH_BYTES, COLLECTOR_LIMIT_BYTES, OtlpBatchWriter } from '../../export/otlp-batches.js';
import { streamSnapshotText } from '../../export/snapshot-text.js';
import { useRecording } from '../../io/load.js';
import { isDirectory } from '../../io/paths.js';
import { Spool } from '../../io/spool.js';
import { PROFILES } from '../../model/load-profile.js';
import { iterateRuns, type OpenRecording } from '../../model/recording.js';
import { requireValid } from '../../model/validity.js';
import { createMaskingRedactor, streamCopyText } from '../../operations/copy.js';
import { escapeJsonText } from '../../render/escape.js';
import { CSV_HEADING, formatExportRows } from '../../render/rows.js';
import type { CommandContext } from '../command-context.js';
import { printError } from '../terminal.js';
import { iterateReadableFiles } from '../valid-files.js';

interface ExportCommandOptions {
  to: 'flight' | 'records' | 'otlp' | 'otlp-jsonl' | 'ndjson' | 'csv';
  content?: boolean;
  session?: string;
}

const ROWS_PER_WRITE = 2000;

async function* iterateRowChunks(
  commandContext: CommandContext,
  paths: string[],
  csv: boolean,
): AsyncGenerator<string> {
  if (csv) yield CSV_HEADING;
  for await (const result of iterateReadableFiles(commandContext, paths, 'rows')) {
    commandContext.warnAboutSkippedItems(requireValid(result));
    for (let from = 0; from < result.view.length; from += ROWS_PER_WRITE) {
      yield formatExportRows(result.view.slice(from, from + ROWS_PER_WRITE), csv);
    }
  }
  if (commandContext.failures.length > 0) throw new FlightError('nothing was exported');
}

async function writeExportRows(commandContext: CommandContext, paths: string[], csv: boolean): Promise<void> {
  const texts = iterateRowChunks(commandContext, paths, csv);
  let chunks: AsyncIterable<string | Buffer> = texts;
  if (!commandContext.writesToFile) {
    // Writes to stdout cannot be undone, so the rows are spooled to a temporary file until every input is validated.
    const spool = new Spool(texts, 'gather the rows');
    await spool.fill(Infinity);
    chunks = createReadStream('', { fd: spool.descriptor, start: 0 });
  }
  for await (const chunk of chunks) await commandContext.write(chunk);
}

async function exportTrace(
  commandContext: CommandContext,
  recording: OpenRecording,
  content: boolean,
  batched: boolean,
): Promise<void> {
  const batches = new OtlpBatchWriter(batched ? BATCH_BYTES : Infinity);
  for await (const text of streamOtlpText(recording, { content, escape: escapeJsonText }, batches))
    await commandContext.write(text);
  if (batches.largestBytes <= COLLECTOR_LIMIT_BYTES) return;
  const size = `${(batches.largestBytes / 2 ** 20).toFixed(1)} MiB, over the 20 MiB that a collector takes by default`;
  printError(
    batched
      ? `one span alone makes a request of ${size}; raise the collector's max_request_body_size${content ? ', or leave out --content' : ''}`
      : `this request is ${size}; --to otlp-jsonl writes it in batches`,
  );
}

/** Returns the number of the only run that --where selects in a multi-run file. */
function findFilteredRunNumber(recording: OpenRecording): string | undefined {
  if (!recording.runFilter) return undefined;
  const runs = [...iterateRuns(recording)];
  if (runs.length !== 1)
    throw new FlightError(
      `--where matches ${runs.length} runs of ${recording.file}, but --to flight writes exactly one`,
    );
  return runs[0]?.partOf?.number.toString();
}

function exportSession(commandContext: CommandContext, file: string, session: string | undefined): Promise<void> {
  return useRecording(file, { ...commandContext.loadOptions, profile: PROFILES.copy }, async (recording) => {
    if (requireValid(recording).capabilities.records)
      throw new FlightError(`${recording.file} holds records, but --to flight requires events; use --to records`);
    if (recording.convertsToSession) commandContext.warnAboutSkippedItems(recording);
    const selected = session ?? findFilteredRunNumber(recording);
    await commandContext.writeJsonText(streamCopyText(recording, await createMaskingRedactor(recording), selected));
  });
}

export async function run(
  commandContext: CommandContext,
  { to, content = false, session }: ExportCommandOptions,
  paths: [string, ...string[]],
): Promise<void> {
  if (content && to !== 'otlp' && to !== 'otlp-jsonl')
    throw new FlightError(
      `--content requires --to otlp or otlp-jsonl; ${to} ${to === 'flight' ? 'always' : 'never'} holds content`,
    );
  if (session !== undefined && to !== 'flight') throw new FlightError('--session requires --to flight');
  if (to === 'csv' || to === 'ndjson') return writeExportRows(commandContext, paths, to === 'csv');
  const [file] = paths;
  if (paths.length > 1 || isDirectory(file))
    throw new FlightError(`--to ${to} takes one file; only ndjson and csv take several, or a directory`);
  commandContext.registerInputs(file);
  if (to === 'flight') return exportSession(commandContext, file, session);
  const profile = to === 'records' ? PROFILES.records : content ? PROFILES.content : PROFILES.steps;
  await useRecording(file, { ...commandContext.loadOptions, profile }, async (recording) => {
    commandContext.warnAboutSkippedItems(requireValid(recording));
    if (commandContext.isTerminal) commandContext.progress.stop();
    if (to !== 'records') return exportTrace(commandContext, recording, content, to === 'otlp-jsonl');
    for await (const text of streamSnapshotText(recording)) await commandContext.write(escapeJsonText(text));
  });
}
