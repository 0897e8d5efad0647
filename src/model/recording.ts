import { findFirstIndex, getOrInsert } from '../common/collections.js';
import type { RecorderHealth, Session } from '../generated/types.js';
import type { Problem } from '../problems/catalogue.js';
import type { Contents } from './content.js';
import { type AttributeValue, matchesRunFilter, type RunAttributes, type RunFilter } from './run-filter.js';
import type { Request, Step } from './steps.js';

/** The version fields of a file, unmodified. */
export interface Versions {
  format: string | number | null;
  protocol: string | number | null;
  recordSchemas: (string | number)[];
}

export type { AttributeValue, RunAttributes };

export type SessionFields = Partial<Pick<Session, 'id' | 'label' | 'tags' | 'status' | 'startedAt' | 'endedAt'>>;

/** The kinds of data that a recording contains. Callers check these flags instead of the format name. */
export interface Capabilities {
  /** Prompts, responses, payloads and error texts. */
  content: boolean;
  /** Steps other than requests are recorded, so the absence of tool calls means that none were made. */
  toolCalls: boolean;
  /** Each request is a recorder's record, with its own turn, step and attempt. */
  records: boolean;
  /** The step kinds that the producer does not record. */
  unsupportedStepKinds?: Step['kind'][];
  /** The instrumentation that wrote a trace, unless flight did. Each has its own conventions and gaps. */
  producer?: string;
  /** Prompts were recorded as messages, and not parsed from `role:` lines. */
  structuredMessages?: boolean;
}

/** The format-independent model of a file. */
export interface Model {
  capabilities: Capabilities;
  versions: Versions;
  unknownTypes: string[];
  /** Null where the requests may come from several sessions. */
  session: SessionFields | null;
  /** Set for a single run, if `LoadProfile.attributes` selects any. */
  attributes?: RunAttributes;
  /** The conversation id of a trace's run, if it has one. */
  conversationId?: string;
  health: RecorderHealth | undefined;
  /** When the run began and how long it lasted. */
  start: number | null;
  durationMs: number | null;
  events: number | null;
  errorEvents: number | null;
  /** In the order in which they began. */
  steps: Step[];
  requests: Request[];
  /** The file's records, including those embedded in a session. Null if the file has no record list. */
  records: Request[] | null;
  /** For a format with multiple runs per file: the runs, oldest first. The fields above then aggregate all of them. */
  runs?: Model[];
  /** The number of spans in a trace that are not steps of a run. */
  otherSpans?: number;
  /** Set for a multi-run file with `LoadProfile.runByRun`. The fields above are then empty. */
  stream?: RunStream;
}

/** A single-use iterator that builds each run on demand. */
export interface RunStream {
  runs: Iterable<Model>;
  /** The unmasked labels and attribute values of the runs. */
  labels: string[];
  /** If the file has a run of this number, the other runs may be empty models, which saves building them. */
  selectedNumber?: number;
  /** Final only after all runs have been iterated. */
  otherSpans: number;
}

export type FormatName = 'session' | 'records' | 'trace' | 'chat';

/** A validated file, with the parts of its model that the `LoadProfile` selects. */
export interface Recording extends Model {
  file: string;
  /** For reports only. Null if the file is not a recording, or has an unsupported version. */
  kind: FormatName | null;
  /** Names the format in messages, such as "an OpenTelemetry trace". */
  formatDescription: string;
  /** The file may hold many runs, and a copy of it is a session written from one run's steps. */
  convertsToSession: boolean;
  /** Whether a format matched the file, even if its version is unsupported. */
  recognised: boolean;
  /** False if reading stopped at a syntax, encoding or I/O error. */
  readToEnd: boolean;
  /** At most 100; `errors` and `warnings` are exact. */
  problems: Problem[];
  errors: number;
  warnings: number;
  /** The number of items that were dropped as invalid. */
  leftOut: number;
  /** `iterateRuns` skips the runs that do not match it, and `steps` and `requests` omit theirs. */
  runFilter?: RunFilter;
  /** For one of the several runs of a file: that file, the run's number in it and, unless they are a stream, their count. */
  partOf?: { file: string; number: number; runs?: number };
}

/** A recording whose file is still open, so that its content can be read. */
export interface OpenRecording extends Recording {
  contents: Contents;
}

export const hasManyRuns = ({ runs = [], stream }: Model): boolean => runs.length > 1 || stream !== undefined;

const runsByRecording = new WeakMap<Recording, Recording[]>();

function createRunRecording(recording: Recording, run: Model, number: number, runs?: number): Recording {
  const { file } = recording;
  // Several times faster than spread syntax, which creates a new hidden class for each object.
  const runRecording = Object.assign({}, recording, run);
  runRecording.runs = runRecording.stream = undefined;
  runRecording.file = `${file}#${number}`;
  runRecording.partOf = { file, number, runs };
  return runRecording;
}

/**
 * Lists each run of a file as a separate recording. In a multi-run file, a run is named by file and number, as in
 * `a.json#2`.
 */
export function listRuns<T extends Recording>(recording: T): T[] {
  const { runs = [] } = recording;
  if (runs.length < 2) return [recording];
  const splitRuns = (): Recording[] =>
    runs.map((run, index) => createRunRecording(recording, run, index + 1, runs.length));
  return getOrInsert(runsByRecording, recording, splitRuns) as T[];
}

/** Yields the runs that match `recording.runFilter`, also of a file that was loaded run by run. They keep their numbers. */
export function* iterateRuns<T extends Recording>(recording: T): Generator<T> {
  const { runFilter } = recording;
  if (!recording.stream) return yield* listRuns(recording).filter((run) => matchesRunFilter(run, runFilter));
  let number = 0;
  for (const run of recording.stream.runs) {
    number++;
    if (matchesRunFilter(run, runFilter)) yield createRunRecording(recording, run, number) as T;
  }
}

export function applyRunFilter(recording: Recording, runFilter: RunFilter): void {
  recording.runFilter = runFilter;
  if (recording.stream) return;
  const runs = [...iterateRuns(recording)];
  if (runs.length === listRuns(recording).length) return;
  recording.steps = runs.flatMap(({ steps }) => steps);
  recording.requests = runs.flatMap(({ requests }) => requests);
  recording.records &&= [];
}

/** Merges the capabilities `b` of one run into `a`, those of the file's previous runs. */
export function mergeCapabilities(a: Capabilities | undefined, b: Capabilities): Capabilities {
  return {
    content: b.content || a?.content === true,
    toolCalls: b.toolCalls || a?.toolCalls === true,
    records: false,
    unsupportedStepKinds: a
      ? a.unsupportedStepKinds?.filter((kind) => b.unsupportedStepKinds?.includes(kind))
      : b.unsupportedStepKinds,
  };
}

export function createEmptyModel(): Model {
  return {
    capabilities: { content: false, toolCalls: false, records: false },
    versions: { format: null, protocol: null, recordSchemas: [] },
    unknownTypes: [],
    session: null,
    health: undefined,
    start: null,
    durationMs: null,
    events: null,
    errorEvents: null,
    steps: [],
    requests: [],
    records: null,
  };
}

/** Returns the version `value` if its type can be displayed, and otherwise null. */
export function parseStatedVersion(value: unknown): string | number | null {
  return typeof value === 'string' || typeof value === 'number' ? value : null;
}

/** Returns a function that finds the run that contains a step. */
export function createRunLookup<T extends Recording>(recording: T): (step: Step) => T {
  if (!hasManyRuns(recording)) return () => recording;
  // Step indexes increase from one run to the next.
  const runs = listRuns(recording).filter(({ steps }) => steps.length > 0);
  const starts = runs.map(({ steps }) => (steps[0] as Step).index);
  return ({ index }) => runs[findFirstIndex(starts.length, (k) => (starts[k] as number) > index) - 1] ?? recording;
}
