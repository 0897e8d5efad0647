// User-supplied patterns. They can backtrack exponentially, so they run under a timeout.
import { type Context, createContext, Script } from 'node:vm';
import { FlightError, wrapFileError } from '../common/errors.js';

const TIMEOUT_MS = 1000;
/** The timeout grows by 1 ms for this many characters of input. */
const CHARACTERS_PER_MS = 1000;
/** A timeout starts a thread, so shorter texts run without one. `probeBacktracking` covers those. */
const MIN_TIMED_LENGTH = 256;
const PROBE_REPETITIONS = 48;

let runner: { script: Script; context: Context } | undefined;

function runWithTimeout(pattern: RegExp, timeout: number, operation: () => void): void {
  runner ??= { script: new Script('operation()'), context: createContext() };
  runner.context.operation = operation;
  try {
    runner.script.runInContext(runner.context, { timeout });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ERR_SCRIPT_EXECUTION_TIMEOUT') throw error;
    throw new FlightError(
      `cannot use the pattern ${pattern.source}: matching exceeded ${timeout} ms; remove nested or unbounded repetition`,
    );
  } finally {
    runner.context.operation = undefined;
  }
}

/** Runs `search`, which applies `pattern` to `text`, and throws if it times out. */
export function runUserPattern(pattern: RegExp, text: string, search: () => void): void {
  if (text.length < MIN_TIMED_LENGTH) search();
  else runWithTimeout(pattern, TIMEOUT_MS + Math.floor(text.length / CHARACTERS_PER_MS), search);
}

/** Throws if `pattern` times out on repetitions of its own literals or of common character classes. */
function probeBacktracking(pattern: RegExp): void {
  const literals =
    pattern.source
      .replace(/\\[a-z]/gi, '(')
      .replaceAll('\\', '')
      .match(/[^()[\]{}|?*+^$]+/g) ?? [];
  const prefixes = new Set(['', ...literals.slice(0, 4)]);
  const units = new Set([...'aA1 -', 'a ', 'a1', ...literals.slice(0, 16)]);
  runWithTimeout(pattern, TIMEOUT_MS, () => {
    for (const prefix of prefixes)
      for (const unit of units) pattern.test(`${prefix}${unit.repeat(PROBE_REPETITIONS)}\0\n`);
  });
}

/** Parses a user's masking pattern, written as `/acme/i` or as `acme`. */
export function parseSecretPattern(text: string): RegExp {
  const [, source = text, flags = ''] = /^\/(.+)\/([imsu]*)$/s.exec(text) ?? [];
  const unicode = /\\p\{/i.test(source) && !flags.includes('u');
  const pattern = wrapFileError('use the pattern', () => new RegExp(source, unicode ? `${flags}u` : flags));
  probeBacktracking(pattern);
  return pattern;
}
