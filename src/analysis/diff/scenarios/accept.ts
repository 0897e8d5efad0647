// Determines which scenarios `accept` must update for a set of runs.
import { parseBudget } from '../budgets.js';
import type { CompareOptions, Diff } from '../diff.js';
import type { Change, ChangeKind } from '../kinds.js';
import { type Gate, resolveGate } from '../options.js';
import { OpeningIndex } from './opening.js';
import { findRunLabel, groupIntoScenarios, type Sample } from './scenarios.js';
import { diffScenarios, type NamedRecording, readSamples } from './sets.js';

/** A scenario's baselines and current runs, by their names. Either list may be empty. */
export interface Pairing {
  label: string | null;
  baselines: string[];
  runs: string[];
  changed: boolean;
  /** Some run has a different opening request, so it is not another sample of these baselines. */
  reopened: boolean;
}

export interface AcceptedScenario {
  name: string;
  action: 'new' | 'updated' | 'extended' | 'unchanged' | 'absent' | 'pruned';
  baselines: { before: number; after: number };
  written: string[];
  removed: string[];
}

export interface Acceptance {
  dryRun: boolean;
  scenarios: AcceptedScenario[];
  outlines: { written: string[]; removed: string[] };
  /** How many credentials were masked. */
  masked: number;
  notes: string[];
}

/** Change kinds that differ in every new recording. */
const NOISE_CHANGE_KINDS = new Set<ChangeKind>(['generated-value', 'retry']);
/** Change kinds that come from configuration, never from model nondeterminism. */
const CONFIGURATION_CHANGE_KINDS = new Set<ChangeKind>([
  'model',
  'settings',
  'system-prompt',
  'tool-offered',
  'tool-withdrawn',
]);

function hasChanged(diff: Diff, failOn: Gate['failOn'] | undefined, limits: string[]): boolean {
  // With no gate named, a lone baseline is a snapshot, and several are samples of a model whose wording varies.
  const strict = failOn === 'any' || (failOn !== 'breaking' && failOn !== 'significant' && diff.baselines === 1);
  const isSignificant = ({ kind, severity, varies }: Change): boolean =>
    severity === 'breaking' ||
    (strict ? !NOISE_CHANGE_KINDS.has(kind) : CONFIGURATION_CHANGE_KINDS.has(kind) && !varies);
  // A new baseline resolves a failed percentage budget, but not a ceiling or an unknown metric.
  const exceedsRelativeBudget = limits.some((limit, index) => {
    const result = diff.budgets[index];
    return parseBudget(limit).percent && result?.passed === false && result.before !== null && result.after !== null;
  });
  return exceedsRelativeBudget || diff.changes.some(isSignificant);
}

/** Pairs as the diff does, except that a new opening request under a known label can be a scenario of its own. */
export async function buildPairings(
  before: NamedRecording[],
  after: NamedRecording[],
  options: CompareOptions & { add?: boolean },
): Promise<Pairing[]> {
  // A first run has nothing to be paired with, so its content need not be read.
  if (before.length === 0 && after.length === 1)
    return after.map(({ name, recording }) => ({
      label: findRunLabel({ recording }) ?? null,
      baselines: [],
      runs: [name],
      changed: false,
      reopened: false,
    }));
  const openings = new OpeningIndex();
  const [baselineSamples, currentSamples] = [await readSamples(before, openings), await readSamples(after, openings)];
  const results = await diffScenarios(baselineSamples, currentSamples, options);
  const [baselineNames, runNames] = [before, after].map(
    (side) => new Map(side.map(({ name, recording }) => [recording.file, name])),
  );
  const getRunName = (file: string): string => runNames?.get(file) as string;
  return results.flatMap(({ label, diffs, ...files }) => {
    const baselines = files.baselines.map((file) => baselineNames?.get(file) as string);
    const all = files.runs.map(getRunName);
    // Baselines with several openings are conversations whose user rewords the opening.
    const openings = new Set(baselines.map((name) => baselineSamples.get(name)?.opening.whole));
    const others = new Set(
      all.filter((name) => openings.size === 1 && !openings.has(currentSamples.get(name)?.opening.whole)),
    );
    // Without a label, a different prompt may be an unrelated scenario, so the existing baselines are kept.
    const isUnrelated = (name: string): boolean =>
      label === null &&
      currentSamples.get(name)?.opening.prompt !== baselineSamples.get(baselines[0] as string)?.opening.prompt;
    const separateRuns = new Set(
      [...others].filter(
        (name) => !baselines.includes(name) && (options.add || others.size < all.length || isUnrelated(name)),
      ),
    );
    const runs = all.filter((name) => !separateRuns.has(name));
    const reopened = runs.some((name) => others.has(name));
    const { failOn, budgets } = resolveGate({ ...options, failOn: options.failOn ?? 'never' }, label);
    const own = diffs.filter((diff) => !separateRuns.has(getRunName(diff.after)));
    // The user may have chosen to ignore what differs in the opening request.
    const reworded = reopened && own.some(({ changes }) => changes.some(({ kind }) => kind === 'prompt'));
    const changed = reworded || own.some((diff) => hasChanged(diff, failOn, budgets));
    const newPairings = groupIntoScenarios([...separateRuns].map((name) => currentSamples.get(name) as Sample)).map(
      ({ samples }) => ({
        label,
        baselines: [],
        runs: samples.map(({ run }) => getRunName(run.recording.file)),
        changed: false,
        reopened: false,
      }),
    );
    return [{ label, baselines, runs, changed, reopened }, ...newPairings];
  });
}
