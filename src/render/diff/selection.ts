// Selects the changes that a report lists, groups or only counts.
import type { Diff } from '../../analysis/diff/diff.js';
import type { Change } from '../../analysis/diff/kinds.js';
import type { ScenarioResult } from '../../analysis/diff/scenarios/sets.js';
import { replaceIndexesWithWildcard } from '../../analysis/values/canonical.js';
import { groupBy } from '../../common/collections.js';
import { hashJsonValue } from '../../common/hash.js';

/** A diff of two files or, if `scenarios` is set, of two directories. */
export interface AnyDiff extends Diff {
  scenarios?: ScenarioResult[];
  sharedFiles?: string[];
}

export const SHOWN_CHANGES = 20;
const SHOWN_ALIKE = 3;
const SHOWN_NOISE = 5;

/** A listed change that represents a group of similar changes. */
export interface ChangeEntry {
  change: Change;
  /** Its scenario, if the diff has several. */
  scenario?: ScenarioResult;
  /** For an identical change in several scenarios, their number. */
  scenarioCount?: number;
  /** How many runs of its scenario have a change of this kind, subject and path. */
  runs: number;
  /** How many more of this kind, subject and path in its scenario are not listed. */
  similarCount: number;
}

export interface Listing {
  entries: ChangeEntry[];
  /** The number of changes that no entry represents. */
  left: number;
}

export interface ChangeSelection {
  breaking: Listing;
  others: Listing;
  /** Counted, and not listed. */
  noise: Change[];
}

export function isNoise({ severity, kind, varies }: Change): boolean {
  return severity !== 'breaking' && (varies || kind === 'generated-value' || kind === 'retry');
}

/** Array indexes are replaced with a wildcard, so one field of all elements has one path. */
function getChangeGroupKey({ kind, subject, server, path, before, after, calls }: Change): string {
  const file = kind.startsWith('file-') && (before ?? after);
  return JSON.stringify([kind, subject, server, path && replaceIndexesWithWildcard(path), file, !!calls]);
}

/** The recording that a change is about, in a comparison of directories. */
export function getChangeFile({ kind, file, before, after }: Change): string | undefined {
  return file ?? (kind.startsWith('file-') ? String(before ?? after) : undefined);
}

/** Counts the failed runs of each failing scenario, and sorts by their ratio, highest first. */
export function rankFailingScenarios({ scenarios = [], changes, budgets }: AnyDiff) {
  const failedFiles = new Set([
    ...changes.filter(({ fails }) => fails).map(getChangeFile),
    ...budgets.filter(({ passed }) => !passed).map(({ file }) => file),
  ]);
  return scenarios
    .filter(({ passed }) => !passed)
    .map((scenario) => {
      const { runs } = scenario;
      const failedCount = runs.filter((file) => failedFiles.has(file)).length;
      return { ...scenario, failedCount, failureRatio: runs.length > 0 ? failedCount / runs.length : 1 };
    })
    .sort((a, b) => b.failureRatio - a.failureRatio);
}

/** Returns the changes in report order: those with no file, then by the rank of their scenario. */
export function sortChanges(diff: AnyDiff): Change[] {
  const ranked = rankFailingScenarios(diff);
  const rankByFile = new Map(ranked.flatMap(({ runs }, rank) => runs.map((file) => [file, rank] as const)));
  const getRank = ({ file }: Change): number => (file === undefined ? -1 : (rankByFile.get(file) ?? ranked.length));
  return diff.changes.toSorted((a, b) => getRank(a) - getRank(b));
}

/** The first breaking change, preferring one that fails the gate, or else the first change that is not noise. */
export function findLeadingChange(changes: Change[]): Change | undefined {
  const breaking = changes.filter(({ severity }) => severity === 'breaking');
  return breaking.find(({ fails }) => fails) ?? breaking[0] ?? changes.find((change) => !isNoise(change));
}

/** Returns the scenario of a change, or undefined unless the diff has several scenarios. */
type ScenarioResolver = (change: Change) => ScenarioResult | undefined;

function createScenarioResolver({ scenarios = [] }: AnyDiff): ScenarioResolver {
  const scenarioByFile = new Map<string | undefined, ScenarioResult>(
    scenarios.length > 1 ? scenarios.flatMap((scenario) => scenario.runs.map((run) => [run, scenario] as const)) : [],
  );
  return ({ file }) => scenarioByFile.get(file);
}

/** Selects one representative run of a scenario, or one for each value of a breaking tool input. */
function buildChangeEntries(similarChanges: Change[], scenario: ScenarioResult | undefined): ChangeEntry[] {
  const getRepresentativeKey = ({ severity, kind, after }: Change): number =>
    severity === 'breaking' && kind === 'tool-input' ? hashJsonValue(after) : 0;
  return [...groupBy(similarChanges, getRepresentativeKey).values()].flatMap((changes) => {
    const runs = [...groupBy(changes, ({ file }) => file).values()];
    return (runs[0] ?? []).map((change) => ({ change, scenario, runs: runs.length, similarCount: 0 }));
  });
}

/**
 * Lists the first change of up to `maxGroups` groups, then repeats while the total is below `maxEntries`. A group never
 * spans scenarios, and each distinct group key is listed before a second scenario's group with the same key.
 */
function buildListing(
  changes: Change[],
  getScenario: ScenarioResolver,
  maxEntries: number,
  maxGroups = maxEntries,
): Listing {
  const groups = [...groupBy(changes, getChangeGroupKey).values()]
    .flatMap((similar) =>
      [...groupBy(similar, getScenario)].map(([scenario, group], rank) => ({ scenario, group, rank })),
    )
    .sort((a, b) => a.rank - b.rank);
  let remainingEntries = Math.max(0, maxEntries - groups.length);
  const listed = new Map<Change, ChangeEntry>();
  for (const { scenario, group } of groups.slice(0, maxGroups)) {
    const entries = buildChangeEntries(group, scenario);
    const shown = entries.slice(0, Math.min(SHOWN_ALIKE, 1 + remainingEntries));
    remainingEntries -= shown.length - 1;
    (shown.at(-1) as ChangeEntry).similarCount = entries.length - shown.length;
    for (const entry of shown) listed.set(entry.change, entry);
  }
  return {
    entries: changes.flatMap((change) => listed.get(change) ?? []),
    left: groups.slice(maxGroups).flatMap(({ group }) => group).length,
  };
}

/** Lists non-breaking changes. One that is identical in several scenarios comes first, once, and has no file. */
function buildChangedListing(changes: Change[], getScenario: ScenarioResolver): Listing {
  const hashChange = ({ kind, subject, server, path, before, after, fails }: Change): number =>
    hashJsonValue([kind, subject, server, path, before, after, fails]);
  const shared = [...groupBy(changes.filter(getScenario), hashChange).values()]
    .map((group) => ({ group, scenarioCount: new Set(group.map(getScenario)).size }))
    .filter(({ scenarioCount }) => scenarioCount > 1)
    .sort((a, b) => b.scenarioCount - a.scenarioCount)
    .slice(0, SHOWN_CHANGES / 2);
  const represented = new Set(shared.flatMap(({ group }) => group));
  const remaining = changes.filter((change) => !represented.has(change));
  const { entries, left } = buildListing(remaining, getScenario, SHOWN_CHANGES - shared.length);
  const sharedEntries = shared.map(({ group, scenarioCount }) => ({
    change: { ...(group[0] as Change), file: undefined, count: 1, request: { before: null, after: null } },
    scenarioCount,
    runs: 1,
    similarCount: 0,
  }));
  return { entries: [...sharedEntries, ...entries], left };
}

export function selectChanges(diff: AnyDiff, all: boolean): ChangeSelection {
  const sorted = sortChanges(diff);
  const breaking = sorted.filter(({ severity }) => severity === 'breaking');
  const rest = sorted.filter(({ severity }) => severity !== 'breaking');
  const getScenario = createScenarioResolver(diff);
  if (all) {
    const listAllChanges = (changes: Change[]): Listing => ({
      entries: changes.map((change) => ({ change, scenario: getScenario(change), runs: 1, similarCount: 0 })),
      left: 0,
    });
    return { breaking: listAllChanges(breaking), others: listAllChanges(rest), noise: [] };
  }
  const noise = rest.filter(isNoise);
  const others = rest.filter((change) => !isNoise(change));
  const changed = buildChangedListing(others, getScenario);
  // If only noise fails the gate, list that noise so the report shows the cause.
  if (![...breaking, ...others].some(({ fails }) => fails))
    changed.entries.push(
      ...buildListing(
        noise.filter(({ fails }) => fails),
        getScenario,
        SHOWN_NOISE,
      ).entries,
    );
  return {
    breaking: buildListing(breaking, getScenario, SHOWN_CHANGES, Number.POSITIVE_INFINITY),
    others: changed,
    noise,
  };
}
