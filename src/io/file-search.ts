// Searches many files: one large file as a stream, and many small files on several threads.
import { type SearchMatch, type SearchQuery, streamRunMatches } from '../analysis/search.js';
import { FlightError } from '../common/errors.js';
import { PROFILES } from '../model/load-profile.js';
import { iterateRuns } from '../model/recording.js';
import { describeInvalidity } from '../model/validity.js';
import { planFileJobs } from './file-jobs.js';
import { type LoadOptions, openRecording } from './load.js';
import { runJobsInOrder } from './threads.js';

/** A batch of matches, or the reason that all or part of a file was not searched. */
export type SearchEvent = { matches: SearchMatch[] } | { failure: string };

interface SearchJob {
  path: string;
  query: SearchQuery;
  options: LoadOptions;
}

async function* streamFileEvents({ path, query, options }: SearchJob): AsyncGenerator<SearchEvent> {
  const profile = query.types?.includes('token') ? PROFILES.tokenTimeline : PROFILES.search;
  try {
    const recording = await openRecording(path, { ...options, profile });
    try {
      const failure = describeInvalidity(recording);
      if (failure) yield { failure };
      if (recording.kind === null) return;
      for await (const matches of streamRunMatches(iterateRuns(recording), recording.contents, query))
        if (matches.length > 0) yield { matches };
    } finally {
      recording.close();
    }
  } catch (error) {
    if (!(error instanceof FlightError)) throw error;
    yield { failure: error.message };
  }
}

export async function collectFileEvents(job: SearchJob): Promise<SearchEvent[]> {
  const events: SearchEvent[] = [];
  for await (const event of streamFileEvents(job)) events.push(event);
  return events;
}

/** Yields the events of each path in order. `onProgress` receives the fraction of completed files. */
export async function* streamSearchEvents(
  paths: string[],
  query: SearchQuery,
  { rules, secrets, labelFrom, runFilter, onProgress }: LoadOptions,
): AsyncGenerator<SearchEvent> {
  const plan = planFileJobs(paths);
  const options = { rules, secrets, labelFrom, runFilter, threads: !plan.threaded };
  if (!plan.threaded) {
    for (const [doneCount, path] of paths.entries()) {
      const onFileProgress = (fraction: number): void => onProgress?.((doneCount + fraction) / paths.length);
      yield* streamFileEvents({ path, query, options: { ...options, onProgress: onFileProgress } });
    }
    return;
  }
  let [startedCount, doneCount] = [0, 0];
  const results = runJobsInOrder<SearchJob, SearchEvent[]>({
    ...plan,
    task: 'searchFile',
    next: () => (startedCount < paths.length ? { path: paths[startedCount++] as string, query, options } : undefined),
    runOnMainThread: collectFileEvents,
  });
  for await (const [, events] of results) {
    onProgress?.(++doneCount / paths.length);
    yield* events;
  }
}
