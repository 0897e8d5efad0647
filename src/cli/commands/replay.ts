import { FlightError } from '../../common/errors.js';
import { formatCount } from '../../common/text-format.js';
import { findFiles } from '../../io/paths.js';
import { replayProgram } from '../../operations/proxy-session.js';
import { formatRecordedSummary, NOTHING_REPLAYED_MESSAGE } from '../../render/proxy.js';
import { exitWithStatus, runChildProcess } from '../child-process.js';
import type { CommandContext } from '../command-context.js';
import { EXIT_CODES } from '../exit.js';
import { assertNotInputFile } from '../output.js';
import { printError } from '../terminal.js';

interface ReplayCommandOptions {
  output?: string;
  onMismatch: 'fail' | 'live';
}

/** commander drops the `--`, so its index is taken from the raw arguments. */
function splitAtSeparator(args: string[]): [paths: string[], command: string[]] {
  const separatorIndex = process.argv.indexOf('--');
  const command = separatorIndex === -1 ? [] : process.argv.slice(separatorIndex + 1);
  if (command.length === 0 || command.length >= args.length)
    throw new FlightError(
      'expected recordings, then -- and a command, as in: flight replay run.flight -- node agent.js',
    );
  return [args.slice(0, -command.length), command];
}

export async function run(
  commandContext: CommandContext,
  { output: outputPath, onMismatch }: ReplayCommandOptions,
  args: string[],
): Promise<void> {
  const [paths, command] = splitAtSeparator(args);
  if (outputPath === '-')
    throw new FlightError('-o requires a file or a directory, since standard output belongs to the command');
  if (outputPath !== undefined) assertNotInputFile(outputPath, (await findFiles(paths)).files);
  const options = { outputPath, onMismatch, loadOptions: commandContext.loadOptions, onNotice: printError };
  const result = await replayProgram(paths, options, ({ env }) => {
    commandContext.progress.stop();
    return runChildProcess(command, env);
  });
  const { value: status, requestCount, mismatches, unfinished, outputPaths } = result;
  const unansweredCount = onMismatch === 'fail' ? mismatches.length : 0;
  for (const message of unfinished) printError(message);
  if (outputPaths.length > 0) printError(formatRecordedSummary(requestCount - unansweredCount, outputPaths));
  if (requestCount === 0) {
    printError(NOTHING_REPLAYED_MESSAGE);
    status.code ||= EXIT_CODES.failed;
  } else if (unansweredCount > 0)
    printError(
      `replay failed: ${formatCount(unansweredCount, 'request')} had no match. Record again, or add --on-mismatch live to continue with the provider.`,
    );
  else if (mismatches.length + unfinished.length === 0) printError(`replayed ${formatCount(requestCount, 'request')}`);
  if (unansweredCount + unfinished.length > 0) status.code = EXIT_CODES.failed;
  exitWithStatus(status);
}
