// Runs the command of `record` or `replay`, and passes its signals and exit status through.
import type { ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { constants } from 'node:os';
import { isatty } from 'node:tty';
import spawn from 'cross-spawn';
import { describeErrorCause, FlightError, getErrorCode } from '../common/errors.js';

const TERMINATION_SIGNALS: NodeJS.Signals[] = ['SIGINT', 'SIGTERM', 'SIGHUP'];
const FORWARDED_SIGNALS: NodeJS.Signals[] =
  process.platform === 'win32' ? TERMINATION_SIGNALS : [...TERMINATION_SIGNALS, 'SIGQUIT', 'SIGUSR2'];
/** A terminal sends these to the whole foreground process group, so forwarding would deliver them twice. */
const KEYBOARD_SIGNALS: NodeJS.Signals[] = ['SIGINT', 'SIGQUIT'];

export interface ExitStatus {
  /** For a command that a signal ended, 128 plus the signal's number. */
  code: number;
  signal: NodeJS.Signals | null;
}

/**
 * Resolves when the command exits. The signal handlers stay installed, so that a signal after that cannot interrupt
 * the writing of a recording.
 */
export async function runChildProcess(
  [file = '', ...args]: string[],
  env: Record<string, string>,
): Promise<ExitStatus> {
  let child: ChildProcess | undefined;
  for (const signal of FORWARDED_SIGNALS)
    process.on(signal, () => {
      if (!(KEYBOARD_SIGNALS.includes(signal) && isatty(0))) child?.kill(signal);
    });
  try {
    child = spawn(file, args, { stdio: 'inherit', env: { ...process.env, ...env } });
    const [code, signal] = (await once(child, 'exit')) as [number | null, NodeJS.Signals | null];
    return { code: signal ? 128 + constants.signals[signal] : (code as number), signal };
  } catch (error) {
    const cause = getErrorCode(error) === 'ENOENT' ? 'command not found' : describeErrorCause(error);
    throw new FlightError(`cannot run ${file}: ${cause}`);
  }
}

/** If a termination signal ended the command, it ends this process too, so that a calling shell stops its script. */
export function exitWithStatus({ code, signal }: ExitStatus): void {
  process.exitCode = code;
  if (!signal || !TERMINATION_SIGNALS.includes(signal) || process.platform === 'win32') return;
  process.removeAllListeners(signal);
  process.once('beforeExit', () => process.kill(process.pid, signal));
}
