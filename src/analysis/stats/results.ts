import { addNullable } from '../../common/collections.js';
import { iterateRuns, type OpenRecording, type Recording } from '../../model/recording.js';
import type { Step } from '../../model/steps.js';
import { computeContextGrowth } from '../context.js';
import { FailureList } from '../failures.js';
import {
  computeMetrics,
  type FailureObserver,
  type FailureSample,
  type FileMetrics,
  type ToolResultMetrics,
} from './file-metrics.js';

/** Computes a run's metrics, with each tool result's size and cost in all prompts that include it. */
export function computeMetricsWithResults(recording: Recording, onFailure?: FailureObserver): FileMetrics {
  const results = new Map<Step, ToolResultMetrics>();
  for (const { unit, sent, sources } of computeContextGrowth(recording)) {
    for (const { step, amount, cost } of sources) {
      // A result is a source again where a conversation branches.
      const earlier = results.get(step);
      const characters = step.outputCharacters ?? (unit === 'characters' ? amount : null);
      const computeTotalSent = (size: number | null): number | null => (size === null ? null : Math.round(size * sent));
      results.set(step, {
        cost: addNullable(earlier?.cost, cost),
        tokens: addNullable(earlier?.tokens, computeTotalSent(unit === 'tokens' ? amount : null)),
        characters: addNullable(earlier?.characters, computeTotalSent(characters)),
      });
    }
  }
  return computeMetrics(recording, results, onFailure);
}

/** As `computeMetricsWithResults` for each run of a file, and also reads the text of each failure. */
export async function readMetricsWithFailures(recording: OpenRecording): Promise<FileMetrics[]> {
  const list = new FailureList(Infinity);
  const samples: FailureSample[] = [];
  const metrics = Array.from(iterateRuns(recording), (run) =>
    computeMetricsWithResults(run, (step, sample) => {
      list.add(step, run);
      samples.push(sample);
    }),
  );
  const failures = samples.length > 0 ? await list.readFailures(recording.contents) : [];
  for (const [index, sample] of samples.entries()) sample.failure = failures[index];
  return metrics;
}
