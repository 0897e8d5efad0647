import type { FileOmissions } from '../../analysis/omissions.js';
import { sumValues } from '../../common/collections.js';
import { renderFileOmissions, renderOmissionVerdict } from '../../render/omissions.js';
import { joinSections } from '../../render/text-layout.js';
import type { CommandContext } from '../command-context.js';
import { raiseExitCode } from '../exit.js';
import { iterateValidViews } from '../valid-files.js';

interface OmissionsCommandOptions {
  all?: boolean;
  maxTruncated?: number;
}

export async function run(
  commandContext: CommandContext,
  { all = false, maxTruncated }: OmissionsCommandOptions,
  paths: string[],
): Promise<void> {
  const { layout: page } = commandContext;
  const files: FileOmissions[] = [];
  const invalid: string[] = [];
  for await (const view of iterateValidViews(commandContext, paths, 'omissions', invalid)) files.push(view);
  const truncatedRecords = sumValues(files.map((file) => file.truncatedRecords));
  const over = truncatedRecords > (maxTruncated ?? Infinity);
  raiseExitCode('failed', over);
  if (commandContext.format === 'json')
    return commandContext.printJson({
      files,
      invalidFiles: invalid,
      truncatedRecords,
      maxTruncated: maxTruncated ?? null,
    });
  const gate = {
    truncatedRecords,
    maxTruncated,
    over,
    leftOut: invalid.length,
    unread: commandContext.failures.length,
  };
  await commandContext.printLines(
    joinSections(
      ...files.map((file) => renderFileOmissions(page, file, all)),
      renderOmissionVerdict(page, files.length, gate),
    ),
  );
}
