// Builds the model of a file from an iterator of its runs.
import { addNullable } from '../common/collections.js';
import type { LoadProfile } from './load-profile.js';
import { type Capabilities, createEmptyModel, type Model, mergeCapabilities, type RunStream } from './recording.js';

function* iterateConcatenated<T>(first: T[], rest: Iterable<T>): Generator<T> {
  yield* first.splice(0);
  yield* rest;
}

function mergeRunModels(runs: Model[]): Model {
  if (runs.length === 1) return { ...(runs[0] as Model), runs };
  const sumField = (field: 'durationMs' | 'errorEvents'): number | null =>
    runs.reduce<number | null>((sum, run) => addNullable(sum, run[field]), null);
  return {
    ...createEmptyModel(),
    capabilities:
      runs.map(({ capabilities }) => capabilities).reduce<Capabilities | undefined>(mergeCapabilities, undefined) ??
      createEmptyModel().capabilities,
    start: runs[0]?.start ?? null,
    durationMs: sumField('durationMs'),
    errorEvents: sumField('errorEvents'),
    steps: runs.flatMap(({ steps }) => steps),
    requests: runs.flatMap(({ requests }) => requests),
    runs,
  };
}

/** With `profile.runByRun`, the runs of a file that has several stay unbuilt until `iterateRuns` reaches them. */
export function createFileModel(stream: RunStream, profile: LoadProfile): Model {
  const iterator = stream.runs[Symbol.iterator]();
  const firstRuns = [iterator.next(), iterator.next()].flatMap(({ done, value }): Model[] => (done ? [] : [value]));
  const isStreamed = profile.runByRun && firstRuns.length > 1;
  stream.runs = iterateConcatenated(firstRuns, { [Symbol.iterator]: () => iterator });
  if (isStreamed) return { ...createEmptyModel(), runs: [], stream };
  return { ...mergeRunModels([...stream.runs]), otherSpans: stream.otherSpans };
}
