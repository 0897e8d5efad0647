// The differences between two records.
import { getOwn, groupBy } from '../../../common/collections.js';
import type { FlightRecord, Omissions } from '../../../generated/types.js';
import { OMISSION_COUNTERS } from '../../../model/omissions.js';
import type { ChangeCollector, ChangeLocation, Difference } from '../changes.js';

type SizedEntry = { name: string; size: number | true };

interface NamedList {
  path: string;
  /** The counter that says whether the list is complete. */
  counter: keyof Omissions;
  listEntries(record: FlightRecord): SizedEntry[] | undefined;
}

const toSizedParts = (list?: { name: string; characters: number }[]): SizedEntry[] | undefined =>
  list?.map(({ name, characters }) => ({ name, size: characters }));
const toSizedNames = (list?: string[]): SizedEntry[] | undefined => list?.map((name) => ({ name, size: true }));

const RECORD_LISTS: NamedList[] = [
  {
    path: 'tools',
    counter: 'requestTools',
    listEntries: ({ request }) => request.tools.map(({ name, parameterNodes }) => ({ name, size: parameterNodes })),
  },
  {
    path: 'prompt.sections',
    counter: 'promptSections',
    listEntries: ({ promptAssembly }) => toSizedParts(promptAssembly?.sections),
  },
  {
    path: 'prompt.contexts',
    counter: 'promptContexts',
    listEntries: ({ promptAssembly }) => toSizedParts(promptAssembly?.contexts),
  },
  {
    path: 'prompt.variables',
    counter: 'promptVariables',
    listEntries: ({ promptAssembly }) => toSizedNames(promptAssembly?.variables),
  },
  {
    path: 'prompt.tools',
    counter: 'promptTools',
    listEntries: ({ promptAssembly }) => toSizedNames(promptAssembly?.tools),
  },
];

const ASSEMBLY_COUNTERS = RECORD_LISTS.slice(1).map(({ counter }) => counter);

/** Names may repeat. Sizes that both sides have cancel out, and the rest pair up in order. */
function* iterateSizeDifferences(
  before: SizedEntry[],
  after: SizedEntry[],
): Generator<{ name: string; before?: SizedEntry['size']; after?: SizedEntry['size'] }> {
  const [beforeSide, afterSide] = [groupBy(before, ({ name }) => name), groupBy(after, ({ name }) => name)];
  for (const name of new Set([...beforeSide.keys(), ...afterSide.keys()])) {
    const added = (afterSide.get(name) ?? []).map(({ size }) => size);
    const removed = (beforeSide.get(name) ?? [])
      .map(({ size }) => size)
      .filter((size) => !added.includes(size) || !added.splice(added.indexOf(size), 1));
    for (let index = 0; index < Math.max(removed.length, added.length); index++)
      yield { name, before: removed[index], after: added[index] };
  }
}

function createSettingDifference(
  { request: a }: FlightRecord,
  { request: b }: FlightRecord,
  path: keyof typeof a,
): Difference {
  return { kind: 'settings', subject: b.model, path, before: a[path] ?? undefined, after: b[path] ?? undefined };
}

/** Compares the fields that both sessions and records have. */
export function compareSharedFields(
  a: FlightRecord,
  b: FlightRecord,
  location: ChangeLocation,
  changes: ChangeCollector,
): void {
  const subject = b.request.model;
  changes.compare(location, { kind: 'model', subject, before: a.request.model, after: subject });
  for (const path of ['temperature', 'maxTokens'] as const)
    changes.compare(location, createSettingDifference(a, b, path));
  const [before, after] = [a.request.systemCharacters, b.request.systemCharacters];
  changes.compare(location, { kind: 'system-prompt', subject, path: 'systemCharacters', before, after });
}

export function compareRecordFields(
  a: FlightRecord,
  b: FlightRecord,
  location: ChangeLocation,
  changes: ChangeCollector,
): void {
  const addIfDifferent = (difference: Difference): void => changes.compare(location, difference);
  const subject = b.request.model;
  compareSharedFields(a, b, location, changes);
  addIfDifferent({ kind: 'model', subject, path: 'provider', before: a.request.provider, after: b.request.provider });
  for (const path of ['reasoningEffort', 'stopCount'] as const) addIfDifferent(createSettingDifference(a, b, path));
  addIfDifferent({
    kind: 'structure',
    path: 'messages.total',
    before: a.request.messages.total,
    after: b.request.messages.total,
  });
  for (const map of ['byRole', 'bySource', 'byBlockType'] as const) {
    const [beforeSide, afterSide] = [a.request.messages[map], b.request.messages[map]];
    for (const key of new Set([...Object.keys(beforeSide), ...Object.keys(afterSide)])) {
      addIfDifferent({
        kind: 'structure',
        path: `messages.${map}.${key}`,
        before: getOwn(beforeSide, key) ?? 0,
        after: getOwn(afterSide, key) ?? 0,
      });
    }
  }

  const offerChanges = new Set<string>();
  for (const { path, listEntries } of RECORD_LISTS) {
    const [beforeSide, afterSide] = [listEntries(a), listEntries(b)];
    for (const { name, before, after } of beforeSide && afterSide
      ? iterateSizeDifferences(beforeSide, afterSide)
      : []) {
      const presence = before === undefined || after === undefined;
      if (path === 'tools' && presence) {
        offerChanges.add(name);
        addIfDifferent({
          kind: after === undefined ? 'tool-withdrawn' : 'tool-offered',
          subject: name,
          path: 'parameterNodes',
          before,
          after,
        });
      } else if (path !== 'prompt.tools' || !offerChanges.has(name))
        addIfDifferent({ kind: 'structure', subject: name, path, before, after });
    }
  }

  const bothAssembled = a.promptAssembly && b.promptAssembly;
  if (!bothAssembled && (a.promptAssembly || b.promptAssembly)) {
    changes.notes.add(
      'Prompt sections, contexts and variables were not compared where only one side observed them, as on a retry.',
    );
  }
  // Without a prompt assembly, its counters are 0 because nothing was observed, which also lowers `oversizedNames`.
  const unobserved =
    !bothAssembled && [a, b].some((each) => ASSEMBLY_COUNTERS.some((name) => each.omissions[name] > 0));
  for (const counter of OMISSION_COUNTERS) {
    if (unobserved && (ASSEMBLY_COUNTERS.includes(counter) || counter === 'oversizedNames')) continue;
    addIfDifferent({
      kind: 'structure',
      path: `omissions.${counter}`,
      before: a.omissions[counter],
      after: b.omissions[counter],
    });
  }
}
