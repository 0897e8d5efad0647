import { setTimeout as sleep } from 'node:timers/promises';
import { compileGrepPattern } from '../../analysis/timeline/matcher.js';
import { type ShownEntry, streamTimeline } from '../../analysis/timeline/timeline.js';
import type { EntryType } from '../../analysis/timeline/types.js';
import { useRecording } from '../../io/load.js';
import { PROFILES } from '../../model/load-profile.js';
import { TimelineWriter } from '../../render/timeline.js';
import type { CommandContext } from '../command-context.js';
import { reportRecordingErrors } from '../partial.js';

interface TimelineCommandOptions {
  session?: string;
  type?: EntryType[];
  tool?: string[];
  failed?: boolean;
  since?: number;
  until?: number;
  grep?: string;
  context?: number;
  full?: boolean;
  tokens?: boolean;
  replay?: number | true;
}

const MAX_TIMEOUT_MS = 2 ** 31 - 1;

/** Yields each entry at its recorded time. Delays are relative to one start time, so timer drift does not accumulate. */
async function* replayEntries(batches: AsyncIterable<ShownEntry[]>, speed: number): AsyncGenerator<ShownEntry[]> {
  let origin: number | undefined;
  let run: number | undefined;
  for await (const batch of batches) {
    for (const entry of batch) {
      const dueMs = (entry.offsetMs ?? 0) / speed;
      if (entry.run !== run) origin = undefined;
      run = entry.run;
      origin ??= performance.now() - dueMs;
      const delayMs = origin + dueMs - performance.now();
      if (delayMs > 0) await sleep(Math.min(delayMs, MAX_TIMEOUT_MS));
      yield [entry];
    }
  }
}

async function printTimelineJson(
  commandContext: CommandContext,
  head: object,
  batches: AsyncIterable<ShownEntry[]>,
): Promise<void> {
  let separator = '';
  await commandContext.write(`${commandContext.layout.formatJson(head).slice(0, -2)},\n  "steps": [`);
  for await (const batch of batches) {
    if (batch.length === 0) continue;
    await commandContext.write(
      separator +
        batch.map(({ afterGap: _gap, ...entry }) => `\n    ${commandContext.layout.formatJson(entry, 0)}`).join(','),
    );
    separator = ',';
  }
  await commandContext.write('\n  ]\n}\n');
}

async function printTimelineText(
  commandContext: CommandContext,
  file: string,
  writer: TimelineWriter,
  batches: AsyncIterable<ShownEntry[]>,
): Promise<void> {
  let heading = [writer.renderHeading()];
  let run: number | undefined;
  const renderEntryLines = (entry: ShownEntry): string[] => {
    if (entry.run === run) return writer.renderEntry(entry);
    const gap = run === undefined ? [] : [''];
    run = entry.run;
    return [
      ...gap,
      commandContext.layout.chalk.bold(commandContext.layout.escapeText(`${file}#${run}`)),
      ...writer.renderEntry({ ...entry, afterGap: false }),
    ];
  };
  for await (const batch of batches) {
    if (batch.length === 0) continue;
    if (commandContext.isTerminal) commandContext.progress.stop();
    await commandContext.printLines([...heading, ...batch.flatMap(renderEntryLines)]);
    heading = [];
  }
  if (heading.length > 0) await commandContext.printLines(['No step to show.']);
  else if (commandContext.layout.shortened)
    await commandContext.printLines(
      commandContext.layout.renderNote('Some text was shortened; --full shows it whole.'),
    );
}

export function run(commandContext: CommandContext, options: TimelineCommandOptions, [file]: [string]): Promise<void> {
  commandContext.registerInputs(file);
  const { session, type: types, tool: tools, failed, since, until, context = 0, full = false, replay } = options;
  const unfoldTokens = options.tokens === true || types?.includes('token') === true;
  const grep = options.grep ? compileGrepPattern(options.grep) : undefined;
  return useRecording(
    file,
    { ...commandContext.loadOptions, profile: unfoldTokens ? PROFILES.tokenTimeline : PROFILES.timeline },
    async (recording) => {
      if (!(await reportRecordingErrors(commandContext, recording))) return;
      const entries = streamTimeline(recording, {
        session,
        types,
        tools,
        failed,
        since,
        until,
        grep,
        context,
        unfoldTokens,
      });
      const batches = replay === undefined ? entries : replayEntries(entries, replay === true ? 1 : replay);
      if (commandContext.format === 'json')
        return printTimelineJson(
          commandContext,
          { file: recording.file, kind: recording.kind, problems: recording.problems },
          batches,
        );
      return printTimelineText(
        commandContext,
        recording.partOf?.file ?? recording.file,
        new TimelineWriter(commandContext.layout, {
          full,
          grep,
          gaps: context > 0,
          durationMs: recording.durationMs ?? 0,
        }),
        batches,
      );
    },
  );
}
