import { getErrorCode } from '../../common/errors.js';
import { VALIDATE } from '../../render/validate/ci.js';
import { buildValidation, type FileVerdict } from '../../render/validate/results.js';
import { renderFileVerdict, renderValidationSummary } from '../../render/validate/text.js';
import { printCiReport } from '../ci-report.js';
import type { CommandContext } from '../command-context.js';
import { raiseExitCode } from '../exit.js';
import { iterateReadableFiles } from '../valid-files.js';

interface ValidateCommandOptions {
  strict?: boolean;
  quiet?: boolean;
}

export async function run(
  commandContext: CommandContext,
  { strict = false, quiet = false }: ValidateCommandOptions,
  paths: string[],
): Promise<void> {
  const { layout: page, format } = commandContext;
  const files: FileVerdict[] = [];
  for await (const { view } of iterateReadableFiles(commandContext, paths, 'check')) {
    const { file, errors, warnings } = view;
    const hidesWarnings = quiet && !strict;
    const problems = view.problems.filter(({ severity }) => severity === 'error' || !hidesWarnings);
    const verdict = { file, valid: errors === 0 && !(strict && warnings > 0), errors, warnings, problems };
    files.push(verdict);
    raiseExitCode('failed', !verdict.valid);
    if (format !== 'text') continue;
    // The exit code must cover every file, even if the output pipe has closed.
    await commandContext
      .printLines(renderFileVerdict(page, hidesWarnings ? { ...verdict, warnings: 0 } : verdict))
      .catch((error) => {
        if (getErrorCode(error) !== 'EPIPE') throw error;
      });
  }
  const validation = buildValidation(files, commandContext.failures);
  if (format === 'json') return commandContext.printJson(validation);
  if (format !== 'text') return printCiReport(commandContext, validation, VALIDATE);
  const passed = validation.summary.invalid === 0 && commandContext.failures.length === 0;
  if (!(quiet && passed)) await commandContext.printLines(renderValidationSummary(page, validation));
}
