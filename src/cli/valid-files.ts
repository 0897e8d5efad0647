import { type FileResult, iterateFileViews, type ViewName } from '../io/file-views.js';
import { describeInvalidity } from '../model/validity.js';
import type { CommandContext } from './command-context.js';
import { raiseExitCode } from './exit.js';
import { printError } from './terminal.js';

type ReadableFileResult<V extends ViewName> = Exclude<FileResult<V>, { failure: string }>;

/** Yields the readable files, and reports each unreadable file without stopping. */
export async function* iterateReadableFiles<V extends ViewName>(
  commandContext: CommandContext,
  paths: string[],
  view: V,
  onUnreadable?: (file: string) => void,
): AsyncGenerator<ReadableFileResult<V>> {
  const files = await commandContext.findInputFiles(paths);
  for await (const result of iterateFileViews(files, view, commandContext.loadOptions)) {
    if (result.failure === undefined) yield result as ReadableFileResult<V>;
    else {
      commandContext.reportError(result.failure);
      onUnreadable?.(result.file);
    }
  }
}

/** Yields the views of valid files. Each invalid file is reported and added to `invalid`. */
export async function* iterateValidViews<V extends ViewName>(
  commandContext: CommandContext,
  paths: string[],
  view: V,
  invalid: string[],
): AsyncGenerator<ReadableFileResult<V>['view']> {
  for await (const result of iterateReadableFiles(commandContext, paths, view, (file) => invalid.push(file))) {
    const invalidity = describeInvalidity(result);
    if (invalidity) {
      printError(`left out ${invalidity}`);
      raiseExitCode('failed');
      invalid.push(result.file);
    } else {
      commandContext.warnAboutSkippedItems(result);
      yield result.view;
    }
  }
}
