// Decides how many files are spread over the threads.
import { sumValues } from '../common/collections.js';
import { STDIN } from './input-file.js';
import { estimateDecompressedBytes } from './load.js';
import { tryStat } from './paths.js';
import { MIN_THREADED_BYTES } from './threads.js';

const SMALL_FILE_BYTES = 2 ** 19;
const SAMPLED_FILES = 100;

/** Estimates from a sample of `paths`, because a stat call per small file is a significant share of the read time. */
export function estimateTotalBytes(paths: string[]): number {
  const step = Math.ceil(paths.length / SAMPLED_FILES);
  const sample = paths.filter((_, index) => index % step === 0);
  const bytes = sumValues(
    sample.map((path) => estimateDecompressedBytes(tryStat(path)?.size ?? 0, /\.gz$/i.test(path))),
  );
  return (bytes * paths.length) / sample.length;
}

/** Decides whether whole files go to the worker threads, and how many are queued. */
export function planFileJobs(paths: string[]): { threaded: boolean; jobsPerWorker: number; backlog: number } {
  const bytes = paths.length < 2 ? 0 : estimateTotalBytes(paths);
  // Large files are parallelised by chunk, which uses less memory than loading several at once.
  const threaded = bytes >= MIN_THREADED_BYTES && bytes / paths.length < MIN_THREADED_BYTES && !paths.includes(STDIN);
  return { threaded, jobsPerWorker: bytes / paths.length < SMALL_FILE_BYTES ? 4 : 2, backlog: 16 };
}
