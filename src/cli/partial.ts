import type { Recording } from '../model/recording.js';
import { renderPartialNotice } from '../render/problems.js';
import type { CommandContext } from './command-context.js';
import { raiseExitCode } from './exit.js';

/**
 * Prints the errors of `recording`, for commands that display invalid files. Returns whether it has any content to
 * display.
 */
export async function reportRecordingErrors(commandContext: CommandContext, recording: Recording): Promise<boolean> {
  const { file, kind, errors, problems } = recording;
  raiseExitCode('failed', errors > 0 || kind === null);
  if (errors === 0) commandContext.warnAboutSkippedItems(recording);
  const notice = commandContext.format === 'text' ? renderPartialNotice(commandContext.layout, recording) : [];
  await commandContext.printLines(kind !== null && notice.length > 0 ? [...notice, ''] : notice);
  if (kind === null && commandContext.format === 'json') await commandContext.printJson({ file, kind, problems });
  return kind !== null;
}
