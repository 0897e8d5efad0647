import { readSync } from 'node:fs';
import { wrapFileError } from '../common/errors.js';

/** Fills `target` from `position`, unless the file ends first, and returns the number of bytes read. */
export function readAt(descriptor: number, position: number, target: Buffer, operation: string): number {
  let filled = 0;
  while (filled < target.length) {
    const read = wrapFileError(operation, () =>
      readSync(descriptor, target, filled, target.length - filled, position + filled),
    );
    if (read === 0) break;
    filled += read;
  }
  return filled;
}
