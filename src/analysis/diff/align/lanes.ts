// Splits two runs into lanes, one for each agent or conversation that they share, so that no comparison crosses them.
import { getOrInsert, groupBy } from '../../../common/collections.js';
import { combineHashes } from '../../../common/hash.js';
import { type AgentRun, filterByKind, findOwningRequest, type Request, type Step } from '../../../model/steps.js';
import type { ComparedRun } from '../run.js';

export type Lane = [before: Step[], after: Step[]];

/** The steps of one run of an agent, or of one conversation whose agent is unknown. */
interface StepGroup {
  agent: AgentRun | undefined;
  steps: Step[];
  opening: number | undefined;
  system: number | undefined;
  /** Order-independent hash of the group's tool calls. */
  calls: number;
  /** The group overlaps another conversation. */
  concurrent: boolean;
}

const getLastEventIndex = (steps: Step[]): number =>
  steps.reduce((last, step) => Math.max(last, step.endIndex ?? step.index), 0);
const isHistoryExtension = (step: Step): boolean =>
  step.kind === 'request' && step.previous !== undefined && step.previous.hash !== step.hash;

function buildStepGroups(run: ComparedRun, byAgent: boolean): StepGroup[] {
  const owners = groupBy(run.steps, (step) => (byAgent && step.agent) || findOwningRequest(step)?.conversation);
  const groups: StepGroup[] = [];
  for (const [owner, steps] of owners) {
    const agent = typeof owner === 'object' ? owner : undefined;
    if (!agent && !(owner && steps.some(isHistoryExtension))) continue;
    const first = steps.find((step): step is Request => step.kind === 'request');
    const opening = first ?? agent;
    const calls = combineHashes(
      filterByKind(steps, 'tool')
        .map((call) => run.getContentKey(call))
        .sort(),
    );
    groups.push({
      agent,
      steps,
      calls,
      opening: opening && run.getContentKey(opening),
      system: first && run.getSystemPromptKey(first),
      concurrent: false,
    });
  }
  let furthest: { group: StepGroup; end: number } | undefined;
  for (const group of groups) {
    if (furthest && (group.steps[0] as Step).index < furthest.end) group.concurrent = furthest.group.concurrent = true;
    if (getLastEventIndex(group.steps) > (furthest?.end ?? -1))
      furthest = { group, end: getLastEventIndex(group.steps) };
  }
  return groups;
}

/** Key functions, from most to least specific. `undefined` skips the group at that level. */
const LANE_KEY_FUNCTIONS: ((group: StepGroup) => string | undefined)[] = [
  ({ agent, opening, system, calls }) => `${agent?.name} ${opening} ${system} ${calls}`,
  ({ agent, opening, system }) => `${agent?.name} ${opening} ${system}`,
  ({ agent, opening }) => `${agent?.name} ${opening}`,
  ({ agent, calls }) => agent && `${agent.name} ${calls}`,
  ({ agent }) => agent && `${agent.name}`,
  ({ opening, system }) => (system === undefined ? undefined : `${opening} ${system}`),
  ({ agent, system, concurrent }) => (!agent && concurrent ? `${system}` : undefined),
  ({ agent, concurrent }) => (!agent && concurrent ? '' : undefined),
];

export interface Lanes {
  lanes: Lane[];
  /** For each side, maps the first step of each concurrent conversation to its last event index. */
  concurrent: [Map<Step, number>, Map<Step, number>];
}

export function matchLanes(before: ComparedRun, after: ComparedRun): Lanes {
  const byAgent = [before, after].every((run) => run.steps.some((step) => run.findAgent(step)));
  const [left, right] = [new Set(buildStepGroups(before, byAgent)), new Set(buildStepGroups(after, byAgent))];
  const lanes: Lane[] = [];
  const concurrent: Lanes['concurrent'] = [new Map(), new Map()];
  for (const getKey of LANE_KEY_FUNCTIONS) {
    const unmatchedGroups = new Map<string | undefined, StepGroup[]>();
    for (const group of [...right].reverse()) getOrInsert(unmatchedGroups, getKey(group), () => []).push(group);
    unmatchedGroups.delete(undefined);
    for (const group of left) {
      const other = unmatchedGroups.get(getKey(group))?.pop();
      if (!other) continue;
      left.delete(group);
      right.delete(other);
      const pair = [group, other];
      // A trimmed history makes one conversation look like two, so non-concurrent conversations stay in one lane.
      if (!pair.some((each) => each.agent || each.concurrent)) continue;
      lanes.push([group.steps, other.steps]);
      for (const [side, { agent, steps }] of pair.entries())
        if (!agent && pair[side]?.concurrent) concurrent[side]?.set(steps[0] as Step, getLastEventIndex(steps));
    }
  }
  const taken = lanes.length > 0 ? [0, 1].map((side) => new Set(lanes.flatMap((lane) => lane[side] as Step[]))) : [];
  lanes.push([before.steps.filter((step) => !taken[0]?.has(step)), after.steps.filter((step) => !taken[1]?.has(step))]);
  return { lanes, concurrent };
}
