export const EXIT_CODES = { ok: 0, failed: 1, error: 2 } as const;

/**
 * Raises the exit code, and never lowers it. Commands call this before they write, so that the verdict stands even
 * if the reader closes the pipe.
 */
export function raiseExitCode(outcome: keyof typeof EXIT_CODES, condition = true): void {
  if (condition) process.exitCode = Math.max(Number(process.exitCode ?? 0), EXIT_CODES[outcome]);
}
