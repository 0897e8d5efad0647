import { FlightError } from '../../common/errors.js';
import { recordProgram } from '../../operations/proxy-session.js';
import { formatRecordedSummary, NOTHING_RECORDED_MESSAGE } from '../../render/proxy.js';
import { exitWithStatus, runChildProcess } from '../child-process.js';
import type { CommandContext } from '../command-context.js';
import { EXIT_CODES } from '../exit.js';
import { printError } from '../terminal.js';

interface RecordCommandOptions {
  output?: string;
  label?: string;
  otlp?: boolean;
}

export async function run(
  commandContext: CommandContext,
  { output: outputPath, label, otlp }: RecordCommandOptions,
  command: string[],
): Promise<void> {
  if (!outputPath || outputPath === '-')
    throw new FlightError(
      'record requires -o with a file or a directory, as in: flight record -o run.flight -- node agent.js',
    );
  commandContext.progress.stop();
  const options = { outputPath, label, secrets: commandContext.loadOptions.secrets, onNotice: printError };
  const recordCommand = (otlpEnv = {}) =>
    recordProgram(options, ({ env }) => runChildProcess(command, { ...env, ...otlpEnv }));
  const {
    value: status,
    requestCount,
    outputPaths,
  } = await (otlp
    ? (await import('../../operations/record-trace.js')).recordWithTrace(options, recordCommand)
    : recordCommand());
  if (outputPaths.length > 0) printError(formatRecordedSummary(requestCount, outputPaths));
  else {
    printError(NOTHING_RECORDED_MESSAGE);
    status.code ||= EXIT_CODES.failed;
  }
  exitWithStatus(status);
}
