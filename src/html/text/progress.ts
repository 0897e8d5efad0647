// The arrival times of a streamed response. A replay reveals a prefix of the masked response, so no token is stored.
import type { Request } from '../../model/steps.js';

/** Each entry has the increments since the previous entry, or since the start of the request. */
export type StoredProgress = [milliseconds: number, characters: number][];

/** Keeps at most `maxEntries` evenly spaced entries, including the last. */
export function encodeProgress({ progress, start }: Request, maxEntries: number): StoredProgress | undefined {
  if (!progress || start === null) return undefined;
  const { times, characters } = progress;
  const entryCount = Math.min(times.length, maxEntries);
  let [previousMs, previousCharacters] = [0, 0];
  return Array.from({ length: entryCount }, (_, entryIndex) => {
    const index = Math.ceil(((entryIndex + 1) * times.length) / entryCount) - 1;
    const milliseconds = Math.max(0, Math.round((times[index] as number) - start) - previousMs);
    const added = (characters[index] as number) - previousCharacters;
    previousMs += milliseconds;
    previousCharacters += added;
    return [milliseconds, added];
  });
}

/** The fraction of the response, from 0 to 1, that had arrived `elapsedMs` after the start of the request. */
export function computeStreamedFraction(progress: StoredProgress | undefined, elapsedMs: number): number {
  let [time, received, total] = [0, 0, 0];
  for (const [milliseconds, characters] of progress ?? []) {
    time += milliseconds;
    total += characters;
    if (time <= elapsedMs) received = total;
  }
  return total && received / total;
}
