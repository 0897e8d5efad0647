// How much of a file is kept in memory while it is validated. Callers choose one of `PROFILES`.
import type { RunFilter } from './run-filter.js';

export interface LoadProfile {
  /** Keeps the steps. */
  readonly steps: boolean;
  /** Keeps the steps only if the format is copied by converting it to a session. */
  readonly conversionSteps: boolean;
  /** Builds each run of a file only when `iterateRuns` reaches it, so that memory holds one at a time. */
  readonly runByRun: boolean;
  /** Skips the hashes of tool calls that find loops and repeats. */
  readonly withoutInsights: boolean;
  /** Skips loading the price list. */
  readonly withoutCosts: boolean;
  /** Hashes all content, for comparison. */
  readonly hashes: boolean;
  /** Counts the messages of each prompt, to derive records. */
  readonly outlines: boolean;
  /** Keeps the names of the tools that each record offers. */
  readonly offeredTools: boolean;
  /** Searches for credentials while loading, which saves a second read when all content will be shown. */
  readonly search: boolean;
  /** Keeps the token events of requests without a recorded response (`needed`), or of all requests, with their texts. */
  readonly tokens: 'needed' | 'all' | undefined;
  /** Sets the `toolsHash` of each request, as `hashes` does. */
  readonly toolsHashes?: boolean;
  /** Keeps the `progress` of each streamed response. */
  readonly streamProgress?: boolean;
  /** Keeps all attributes of each run, or those with these keys. Masking them may need a second read. */
  readonly attributes?: 'all' | readonly string[];
  /** The attribute that holds a run's label. */
  readonly labelFrom?: string;
}

const validate: LoadProfile = {
  steps: false,
  conversionSteps: false,
  runByRun: false,
  withoutInsights: false,
  withoutCosts: false,
  hashes: false,
  outlines: false,
  offeredTools: false,
  search: false,
  tokens: undefined,
};
const steps: LoadProfile = { ...validate, steps: true, withoutInsights: true };
const request: LoadProfile = { ...steps, tokens: 'needed' };
const content: LoadProfile = { ...request, search: true, withoutInsights: false };
const timeline: LoadProfile = { ...request, search: true, withoutCosts: true, offeredTools: true };
const copy: LoadProfile = { ...validate, conversionSteps: true, search: true, tokens: 'all', attributes: 'all' };

export const PROFILES = {
  validate,
  /** All steps with their costs. */
  steps,
  /** As `steps`, one run at a time. */
  metrics: { ...steps, runByRun: true },
  summary: { ...steps, runByRun: true, withoutInsights: false },
  records: { ...steps, withoutCosts: true, outlines: true },
  /** Two runs, of which only the steps that differ are read. */
  diff: { ...request, hashes: true },
  /** Runs whose content is all read, to learn from baselines. */
  suiteDiff: { ...request, hashes: true, search: true },
  /** The content of a few steps. */
  request,
  /** As `request`, for one run of a file that may hold thousands. */
  requestOfRun: { ...request, runByRun: true },
  /** The content of all steps. */
  content,
  /** As `content`, with offered tools and the times that a replay needs. */
  runPage: { ...content, streamProgress: true, toolsHashes: true },
  timeline,
  /** The content of all steps, one run at a time. Only the few steps that are shown need masking. */
  search: { ...timeline, runByRun: true, search: false },
  tokenTimeline: { ...timeline, tokens: 'all' },
  /** The runs of a file that converts to sessions, and no more of any other file than its session fields. */
  runs: { ...validate, conversionSteps: true, attributes: 'all' },
  /** Every credential, including those split across tokens. */
  secrets: { ...copy, conversionSteps: false },
  /** A copy without text. */
  redactedCopy: { ...copy, tokens: undefined },
  /** A copy with masked text. */
  copy,
  /** As `copy`, with the steps that tell which tool a result belongs to. */
  copyWithSteps: { ...copy, steps: true },
} satisfies Record<string, LoadProfile>;

export interface ProfileOptions extends Pick<LoadProfile, 'attributes' | 'labelFrom'> {
  profile?: LoadProfile;
  runFilter?: RunFilter;
}

/** Adds the caller's settings to `profile`, which passes them to every thread. */
export function resolveProfile({
  profile = validate,
  runFilter,
  attributes = profile.attributes ?? runFilter?.keys,
  labelFrom,
}: ProfileOptions): LoadProfile {
  return { ...profile, attributes, labelFrom };
}
