// Loads many files, on several threads if they are large enough, and keeps only a small view of each.

import { computeRunDigests } from '../analysis/files-summary.js';
import { computeFileOmissions } from '../analysis/omissions.js';
import { computeMetrics } from '../analysis/stats/file-metrics.js';
import { computeMetricsWithResults, readMetricsWithFailures } from '../analysis/stats/results.js';
import { FlightError } from '../common/errors.js';
import { listExportRows } from '../export/rows.js';
import { PROFILES } from '../model/load-profile.js';
import { iterateRuns, type OpenRecording, type Recording } from '../model/recording.js';
import type { CheckedRecording } from '../model/validity.js';
import { planFileJobs } from './file-jobs.js';
import { type LoadOptions, loadRecording, useRecording } from './load.js';
import { runJobsInOrder } from './threads.js';

function mapEachRun<T>(view: (run: Recording) => T): (recording: Recording) => T[] {
  return (recording) => Array.from(iterateRuns(recording), (run) => view(run));
}

const FILE_VIEWS = {
  check: { profile: PROFILES.validate, of: (recording: Recording) => recording },
  metrics: { profile: PROFILES.metrics, of: mapEachRun(computeMetrics) },
  metricsWithResults: { profile: PROFILES.metrics, of: mapEachRun(computeMetricsWithResults) },
  metricsWithFailures: { profile: PROFILES.metrics, of: readMetricsWithFailures, readsContent: true },
  digests: { profile: PROFILES.summary, of: computeRunDigests, readsContent: true },
  omissions: { profile: PROFILES.records, of: computeFileOmissions },
  rows: { profile: PROFILES.metrics, of: listExportRows },
};

export type ViewName = keyof typeof FILE_VIEWS;

type FileViewSettings = Pick<LoadOptions, 'rules' | 'secrets' | 'prices' | 'labelFrom' | 'attributes' | 'runFilter'>;

interface FileJob<V extends ViewName> {
  path: string;
  view: V;
  settings: FileViewSettings;
}

export type FileResult<V extends ViewName> =
  | { file: string; failure: string }
  | (CheckedRecording &
      Pick<Recording, 'leftOut' | 'readToEnd'> & {
        failure?: undefined;
        view: Awaited<ReturnType<(typeof FILE_VIEWS)[V]['of']>>;
      });

export async function loadFileView<V extends ViewName>(
  { path, view, settings }: FileJob<V>,
  threads = false,
  onProgress?: (fraction: number) => void,
): Promise<FileResult<V>> {
  try {
    const options = { ...settings, profile: FILE_VIEWS[view].profile, threads, onProgress };
    const toResult = async (recording: Recording): Promise<FileResult<V>> => {
      const { file, kind, errors, problems, leftOut, readToEnd } = recording;
      const result = await FILE_VIEWS[view].of(recording as OpenRecording);
      return { file, kind, errors, problems, leftOut, readToEnd, view: result } as FileResult<V>;
    };
    // Only a view that reads content needs the file to stay open.
    return await ('readsContent' in FILE_VIEWS[view]
      ? useRecording(path, options, toResult)
      : toResult(await loadRecording(path, options)));
  } catch (error) {
    if (error instanceof FlightError) return { file: path, failure: error.message };
    throw error;
  }
}

/** Yields a result for each path, in order. `onProgress` receives the fraction of completed files. */
export async function* iterateFileViews<V extends ViewName>(
  paths: string[],
  view: V,
  { rules, secrets, prices, labelFrom, attributes, runFilter, onProgress }: LoadOptions,
): AsyncGenerator<FileResult<V>> {
  const plan = planFileJobs(paths);
  let started = 0;
  let done = 0;
  const results = runJobsInOrder<FileJob<V>, FileResult<V>>({
    task: 'viewFile',
    ...plan,
    next: () =>
      started < paths.length
        ? {
            path: paths[started++] as string,
            view,
            settings: { rules, secrets, prices, labelFrom, attributes, runFilter },
          }
        : undefined,
    runOnMainThread: (job) =>
      loadFileView(job, !plan.threaded, (fraction) => onProgress?.((done + fraction) / paths.length)),
  });
  for await (const [, result] of results) {
    done++;
    yield result;
  }
}
