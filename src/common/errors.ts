/** An expected failure, with a message written for the user. */
export class FlightError extends Error {
  override name = 'FlightError';
}

const SYSTEM_ERROR_MESSAGES: Record<string, string> = {
  EACCES: 'permission denied',
  EDQUOT: 'the disk quota is used up',
  EFBIG: 'the file would be too large',
  EISDIR: 'it is a directory, not a file',
  ELOOP: 'its links form a loop',
  ENOENT: 'no such file or directory',
  ENOSPC: 'the disk is full',
  ENOTDIR: 'part of the path is not a directory',
  EPERM: 'permission denied',
  EROFS: 'the file system is read-only',
};

export function getErrorCode(error: unknown): string | undefined {
  return (error as NodeJS.ErrnoException | undefined)?.code;
}

export function describeErrorCause(error: unknown): string {
  return SYSTEM_ERROR_MESSAGES[getErrorCode(error) ?? ''] ?? (error instanceof Error ? error.message : String(error));
}

/** Returns `error` if it is a FlightError, and otherwise one with the message "cannot <action>: <cause>". */
export function toFileError(action: string, error: unknown): FlightError {
  return error instanceof FlightError
    ? error
    : new FlightError(`cannot ${action}: ${describeErrorCause(error)}`, { cause: error });
}

/** Runs `operation`, and throws its failure as `toFileError` converts it. */
export function wrapFileError<T>(action: string, operation: () => T): T {
  try {
    return operation();
  } catch (error) {
    throw toFileError(action, error);
  }
}
