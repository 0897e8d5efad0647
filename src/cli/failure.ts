import { CommanderError } from 'commander';
import { describeErrorCause, FlightError, getErrorCode } from '../common/errors.js';
import { raiseExitCode } from './exit.js';
import { createStreamOutput, hasWrittenStandardOutput } from './output.js';
import { formatSafeMessage, printError } from './terminal.js';

/** Reads the raw arguments, because a usage error stops commander before it has parsed them all. */
function isJsonRequested(args: string[]): boolean {
  const options = args.slice(0, args.includes('--') ? args.indexOf('--') : undefined);
  return options.some(
    (option, index) =>
      option === '--json' || option === '--format=json' || (option === '--format' && options[index + 1] === 'json'),
  );
}

async function printJsonError(message: string): Promise<void> {
  if (!isJsonRequested(process.argv.slice(2)) || hasWrittenStandardOutput()) return;
  // A failed write is ignored: standard error already has the message.
  await createStreamOutput()
    .write(`${JSON.stringify({ error: formatSafeMessage(message) }, null, 2)}\n`)
    .catch(() => {});
}

/** Reports why the command failed. EPIPE, as when `head` closes the pipe, is not a failure. */
export async function reportFailure(error: unknown): Promise<void> {
  if (error instanceof CommanderError ? error.exitCode === 0 : getErrorCode(error) === 'EPIPE') return;
  raiseExitCode('error');
  // commander prints its own errors.
  if (error instanceof CommanderError) return printJsonError(error.message.replace(/^error: /, ''));
  const message = error instanceof FlightError ? error.message : `unexpected failure: ${describeErrorCause(error)}`;
  printError(message);
  await printJsonError(message);
}
