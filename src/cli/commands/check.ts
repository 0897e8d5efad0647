import { buildCheckResult, checkPaths, compileCheckRules } from '../../operations/check.js';
import { CHECK, renderCheckReport, toValidation } from '../../render/check.js';
import { printCiReport } from '../ci-report.js';
import type { CommandContext } from '../command-context.js';
import { raiseExitCode } from '../exit.js';
import { printError } from '../terminal.js';

export async function run(commandContext: CommandContext, _options: object, paths: string[]): Promise<void> {
  const rules = await compileCheckRules(commandContext.config);
  const files = await checkPaths(
    await commandContext.findInputFiles(paths),
    rules,
    commandContext.loadOptions,
    ({ message }) => commandContext.reportError(message),
  );
  const check = buildCheckResult(files, commandContext.failures, commandContext.config);
  for (const note of check.notes) printError(note);
  raiseExitCode('failed', !check.passed);
  if (commandContext.format === 'json') return commandContext.printJson(check);
  if (commandContext.format === 'text')
    return commandContext.printLines(renderCheckReport(commandContext.layout, check));
  return printCiReport(commandContext, toValidation(check), CHECK);
}
