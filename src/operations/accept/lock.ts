// Mutual exclusion between accept processes, and cleanup after killed ones.
import { randomUUID } from 'node:crypto';
import { readdirSync, rmSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { FlightError, wrapFileError } from '../../common/errors.js';

const LOCK_NAME = /^(.*\.accept-lock-)(\d+)$/;
/** Earlier releases wrote no process id. */
const TEMPORARY_NAME = /^\.(?:(\d+)\.)?[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}\.tmp$/;

export const createTemporaryPath = (directory: string): string =>
  join(directory, `.${process.pid}.${randomUUID()}.tmp`);

function isOtherProcessRunning(pid: number): boolean {
  if (!pid || pid === process.pid) return false;
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'EPERM';
  }
}

/** Deletes temporary files whose process has exited. Does not follow symbolic links. */
function removeStaleFiles(directory: string, recursive: boolean): void {
  for (const entry of readdirSync(directory, { withFileTypes: true })) {
    const path = join(directory, entry.name);
    const match = TEMPORARY_NAME.exec(entry.name);
    if (entry.isDirectory()) {
      if (recursive) removeStaleFiles(path, true);
    } else if (match && !isOtherProcessRunning(Number(match[1]))) rmSync(path, { force: true });
  }
}

/**
 * Each process creates its own lock file before it lists the others, so at most one proceeds.
 * `onCreate` receives the path that the caller must delete, even if this function throws.
 */
export function acquireLock(golden: string, isFile: boolean, onCreate: (lockPath: string) => void): void {
  const directory = isFile ? dirname(golden) : golden;
  const prefix = `.${isFile ? basename(golden) : 'flight'}.accept-lock-`;
  wrapFileError(`write ${golden}`, () => {
    const lockPath = join(directory, `${prefix}${process.pid}`);
    writeFileSync(lockPath, '');
    onCreate(lockPath);
  });
  for (const name of wrapFileError(`read ${directory}`, () => readdirSync(directory))) {
    const [, lockPrefix, pidText] = LOCK_NAME.exec(name) ?? [];
    const pid = Number(pidText);
    if (lockPrefix !== prefix || pid === process.pid) continue;
    const path = join(directory, name);
    if (isOtherProcessRunning(pid))
      throw new FlightError(`another accept (process ${pid}) holds the lock ${path}; retry when it has finished`);
    wrapFileError(`remove ${path}`, () => rmSync(path, { force: true }));
  }
  wrapFileError(`remove temporary files in ${directory}`, () => removeStaleFiles(directory, !isFile));
}
