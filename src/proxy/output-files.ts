// File operations on the output of a recorder.
import { renameSync, rmSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { isDirectory } from '../io/paths.js';

/** A path with a trailing separator names a directory, even if that does not exist yet. */
export const isOutputDirectory = (path: string): boolean => /[/\\]$/.test(path) || isDirectory(path);

/** Calls `write` with a temporary path, which then replaces `path`. */
export async function replaceFile(path: string, write: (tempPath: string) => unknown): Promise<void> {
  const tempPath = join(dirname(path), `.${basename(path).slice(0, 64)}.${process.pid}.tmp`);
  try {
    await write(tempPath);
    renameSync(tempPath, path);
  } finally {
    rmSync(tempPath, { force: true });
  }
}
