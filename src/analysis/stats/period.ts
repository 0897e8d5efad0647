import { computeRequestsDuration } from '../../model/steps.js';
import type { FileMetrics } from './file-metrics.js';

/** In milliseconds since 1970. Both ends are included. */
export interface Period {
  since?: number;
  until?: number;
}

/** Keeps the requests that began in the period, so that its totals are the sum of its rows by day. */
export function filterByPeriod(files: FileMetrics[], { since, until }: Period): FileMetrics[] {
  if (since === undefined && until === undefined) return files;
  const isInPeriod = ({ start }: { start: number | null }): boolean =>
    start !== null && start >= (since ?? -Infinity) && start <= (until ?? Infinity);
  return files.flatMap((metrics) => {
    const requests = metrics.requests.filter(isInPeriod);
    const looseCalls = metrics.standaloneCalls.filter(isInPeriod);
    const [kept, all] = [requests.length + looseCalls.length, metrics.requests.length + metrics.standaloneCalls.length];
    if (all === 0 ? !isInPeriod(metrics) : kept === 0) return [];
    if (kept === all) return metrics;
    // Events and errors are counted for a whole run, and cannot be shared out.
    const durationMs = computeRequestsDuration(requests);
    return { ...metrics, requests, standaloneCalls: looseCalls, events: null, errorEvents: null, durationMs };
  });
}
