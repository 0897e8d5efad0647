import { buildSarifLog, type Checker, renderValidationGithub, renderValidationJunit } from '../render/validate/ci.js';
import type { ValidationReport } from '../render/validate/results.js';
import type { CommandContext } from './command-context.js';
import { createRepositoryPathResolver } from './repository.js';

/** Prints per-file results in the command's output format: github, sarif or junit. */
export function printCiReport(
  commandContext: CommandContext,
  validation: ValidationReport,
  checker: Checker,
): Promise<void> {
  if (commandContext.format === 'sarif')
    return commandContext.printJson(buildSarifLog(validation, createRepositoryPathResolver(), checker));
  return commandContext.printLines(
    (commandContext.format === 'github' ? renderValidationGithub : renderValidationJunit)(
      validation,
      createRepositoryPathResolver(),
      checker,
    ),
  );
}
