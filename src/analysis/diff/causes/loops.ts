// Finds a tool that the later run calls repeatedly, and the calls that are missing in the same range of steps.
import { addCount, groupBy } from '../../../common/collections.js';
import { findOwningRequest, type Step } from '../../../model/steps.js';
import type { ChangeLocation } from '../changes.js';
import type { Change, ChangeKind } from '../kinds.js';

/** The minimum number of requests with an added call of one tool. Parallel calls of one request are no loop. */
const MIN_LOOP_REQUESTS = 4;

const getStep = ({ before, after }: ChangeLocation): Step => (after ?? before) as Step;

const findChange = ({ found }: ChangeLocation, kind: ChangeKind): Change | undefined =>
  found?.find(({ change }) => change.kind === kind)?.change;

const getToolName = (step: Step | undefined): string | null | undefined =>
  step?.kind === 'tool' ? step.name : undefined;

/** Groups the added calls by tool, and keeps the groups that span at least `MIN_LOOP_REQUESTS` requests. */
function findLoops(calls: ChangeLocation[]): ChangeLocation[][] {
  const added = calls.filter((location) => findChange(location, 'tool-added'));
  return [...groupBy(added, ({ after }) => getToolName(after)).values()].filter(
    (group) => new Set(group.map(getStep).map((step) => findOwningRequest(step) ?? step)).size >= MIN_LOOP_REQUESTS,
  );
}

/** Splits `calls` at each call that both runs make, unless its tool is one that the later run repeats. */
function splitAtSharedCalls(calls: ChangeLocation[]): ChangeLocation[][] {
  const repeatedTools = new Set(findLoops(calls).map(([first]) => getToolName(first?.after)));
  let rangeIndex = 0;
  const getRangeIndex = ({ before, after }: ChangeLocation): number =>
    before && after && !repeatedTools.has(getToolName(after)) ? ++rangeIndex : rangeIndex;
  return [...groupBy(calls, getRangeIndex).values()];
}

/** Sets `calls` on the first change of each loop and `cause` on the calls it displaced. Maps the latter to the former. */
export function linkLoops(locations: ChangeLocation[]): Map<Change, Change> {
  const calls = locations.filter((location) => getStep(location)?.kind === 'tool');
  const callCounts = { before: new Map<unknown, number>(), after: new Map<unknown, number>() };
  for (const location of calls)
    for (const side of ['before', 'after'] as const) addCount(callCounts[side], getToolName(location[side]));
  const loopByDisplaced = new Map<Change, Change>();
  const callsByAgent = groupBy(calls, (location) => getStep(location).agent?.name);
  for (const range of [...callsByAgent.values()].flatMap(splitAtSharedCalls)) {
    const loopChanges = findLoops(range).flatMap((loop) => {
      const changes = loop.map((location) => findChange(location, 'tool-added') as Change);
      const change = changes.find(({ severity }) => severity === 'breaking') ?? (changes[0] as Change);
      const toolName = getToolName(loop[0]?.after);
      const [before = 0, after = 0] = [callCounts.before.get(toolName), callCounts.after.get(toolName)];
      // Calls that replace as many calls of the same tool are no loop.
      if (after - before < MIN_LOOP_REQUESTS) return [];
      change.calls = { before, after };
      return change;
    });
    const [loopChange] = loopChanges;
    if (!loopChange) continue;
    for (const removed of range.flatMap((location) => findChange(location, 'tool-removed') ?? [])) {
      if (removed.cause || removed.subject === loopChange.subject) continue;
      removed.cause = { kind: 'loop', subject: loopChange.subject, path: null, request: loopChange.request.after };
      loopByDisplaced.set(removed, loopChange);
    }
  }
  return loopByDisplaced;
}
