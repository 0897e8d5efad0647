import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { createSessionFile } from './recordings.js';

/**
 * Adds recordings labelled `padding` to `directories`, so that `partitionFiles` splits the suite. There are 260 in all,
 * and they are stored in gzip without compression, so that 36 MB are estimated at over 256 MiB.
 */
export function addPaddingFiles(...directories: string[]): void {
  const text = JSON.stringify(createSessionFile([], { label: 'padding' })).padEnd(140_000);
  const bytes = gzipSync(text, { level: 0 });
  for (const directory of directories)
    for (let index = 0; index < 260 / directories.length; index++)
      writeFileSync(join(directory, `padding-${index}.flight.gz`), bytes);
}
