import { existsSync } from 'node:fs';
import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Worker } from 'node:worker_threads';

export type TaskName = 'lookAhead' | 'viewFile' | 'searchFile';

/** Below this input size, starting a worker costs more time than it saves. */
export const MIN_THREADED_BYTES = 16 * 2 ** 20;
/** Excludes the main thread. Each worker uses about 25 MB. */
const MAX_WORKERS = 3;
const JOBS_PER_TURN = 8;
const YOUNG_GENERATION_MB = 24;

type WorkerResponse = { result: unknown } | undefined;

class WorkerState {
  private ready = false;
  private readonly waiting: ((response: WorkerResponse) => void)[] = [];

  constructor(private readonly worker: Worker) {
    worker.on('message', (response: WorkerResponse | 'ready') => {
      if (response === 'ready') this.ready = true;
      else this.waiting.shift()?.(response);
    });
    // If a worker dies, the main thread reruns its jobs and reports any real error.
    worker.on('error', () => {
      this.ready = false;
      for (const resolve of this.waiting.splice(0)) resolve(undefined);
    });
  }

  hasCapacity(jobs: number): boolean {
    return this.ready && this.waiting.length < jobs;
  }

  run(task: TaskName, job: unknown): Promise<WorkerResponse> {
    this.worker.postMessage({ task, job });
    return new Promise((resolve) => this.waiting.push(resolve));
  }

  stop(): void {
    void this.worker.terminate();
  }
}

async function startWorkers(): Promise<WorkerState[]> {
  const { availableParallelism } = await import('node:os');
  const { Worker } = await import('node:worker_threads');
  const options = { resourceLimits: { maxYoungGenerationSizeMb: YOUNG_GENERATION_MB } };
  const length = Math.min(MAX_WORKERS, availableParallelism() - 1);
  const workers: WorkerState[] = [];
  try {
    // Without flight's launcher in the same directory, this is an application's bundle, whose worker.cjs is unrelated.
    if (!existsSync(new URL('./launch.cjs', import.meta.url))) return [];
    const file = new URL('./worker.cjs', import.meta.url);
    while (workers.length < length) workers.push(new WorkerState(new Worker(file, options)));
  } catch {
    // A CommonJS bundle has no import.meta.url, and Node's permission model may forbid threads.
  }
  return workers;
}

/** A lazily started worker pool. A reused worker is much faster, because V8 has optimised its code. */
export class WorkerPool {
  private workers: Promise<WorkerState[]> | undefined;

  getWorkers(): Promise<WorkerState[]> {
    this.workers ??= startWorkers();
    return this.workers;
  }

  async stop(): Promise<void> {
    const { workers } = this;
    this.workers = undefined;
    for (const worker of (await workers) ?? []) worker.stop();
  }
}

export interface ParallelWork<Job, Result> {
  task: TaskName;
  /** The next job, or undefined when there are no more. */
  next(): Promise<Job | undefined> | Job | undefined;
  /** Runs a job on the calling thread. `inTurn` is true if all earlier results have been yielded. */
  runOnMainThread(job: Job, inTurn: boolean): Promise<Result> | Result;
  threaded: boolean;
  /** A pool that the caller owns and stops. If undefined, a temporary pool is started. */
  threads?: WorkerPool | undefined;
  /** The queue length per worker. A longer queue avoids idle time, but balances the last jobs less evenly. */
  jobsPerWorker: number;
  /** The maximum number of running jobs and buffered results per thread. */
  backlog: number;
}

interface QueuedJob<Job> {
  job: Job;
  response?: WorkerResponse;
  /** Undefined once the worker has returned a result or exited. */
  pending?: Promise<void>;
}

/** Distributes jobs over this thread and the workers, and yields the results in job order. */
export async function* runJobsInOrder<Job, Result>(work: ParallelWork<Job, Result>): AsyncGenerator<[Job, Result]> {
  const threads = work.threads ?? new WorkerPool();
  const workers = work.threaded ? await threads.getWorkers() : [];
  const queue: QueuedJob<Job>[] = [];
  let hasMoreJobs = true;
  let mainThreadJobCount = 0;
  try {
    while (hasMoreJobs || queue.length > 0) {
      const [head] = queue;
      if (head && !head.pending) {
        queue.shift();
        yield [head.job, head.response ? (head.response.result as Result) : await work.runOnMainThread(head.job, true)];
        continue;
      }
      if (!hasMoreJobs || queue.length >= work.backlog * (workers.length + 1)) {
        await head?.pending;
        continue;
      }
      const job = await work.next();
      if (job === undefined) {
        hasMoreJobs = false;
        continue;
      }
      const slot: QueuedJob<Job> = { job };
      const worker = workers.find((each) => each.hasCapacity(work.jobsPerWorker));
      queue.push(slot);
      if (worker) {
        slot.pending = worker.run(work.task, job).then((response) => {
          slot.response = response;
          slot.pending = undefined;
        });
      } else {
        slot.response = { result: await work.runOnMainThread(job, queue.length === 1) };
        // Yields to the event loop, for workers' results, signals and the spinner.
        if (workers.length > 0 || ++mainThreadJobCount % JOBS_PER_TURN === 0) await nextTurn();
      }
    }
  } finally {
    if (!work.threads) await threads.stop();
  }
}
