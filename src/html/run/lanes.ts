// Assigns each step to the lane of its agent.
import { getOrInsert } from '../../common/collections.js';
import { formatCount } from '../../common/text-format.js';
import type { Recording } from '../../model/recording.js';
import { type AgentRun, filterByKind, type Step } from '../../model/steps.js';
import { shortenName } from './plain.js';

const MAX_LANES = 24;

/** Labels each agent by its name. Concurrent agents of one name get a number, which a later agent may reuse. */
export function labelAgents(steps: Step[]): Map<AgentRun | undefined, string> {
  const endIndexesByName = new Map<string, number[]>();
  const slots = filterByKind(steps, 'agent').map((agent) => {
    const name = shortenName(agent.name ?? 'unnamed');
    const endIndexes = getOrInsert(endIndexesByName, name, () => []);
    const freeSlot = endIndexes.slice(0, MAX_LANES).findIndex((endIndex) => endIndex < agent.index);
    const slot = freeSlot < 0 ? endIndexes.length : freeSlot;
    endIndexes[slot] = agent.endIndex ?? Infinity;
    return { agent, name, slot, endIndexes };
  });
  return new Map(
    slots.map(({ agent, name, slot, endIndexes }) => [agent, endIndexes.length > 1 ? `${name} (${slot + 1})` : name]),
  );
}

/** Each agent label has a lane. Without agents, each session of a file of records has one. */
export function assignLanes(
  { session, capabilities }: Recording,
  steps: Step[],
  agentLabels: Map<AgentRun | undefined, string>,
): { lanes: string[]; lane: number[] } {
  const bySession = capabilities.records && !session;
  const lanes = new Map<string | undefined, number>();
  const lane = steps.map((step) => {
    const name =
      agentLabels.get(step.kind === 'agent' ? step : step.agent) ??
      (bySession && step.kind === 'request' ? step.sessionId : undefined);
    return Math.min(
      MAX_LANES,
      getOrInsert(lanes, name, () => lanes.size),
    );
  });
  const names = [...lanes.keys()].slice(0, MAX_LANES).map((name) => name ?? (lanes.size > 1 ? 'no agent' : 'run'));
  const others = lanes.size > MAX_LANES ? [formatCount(lanes.size - MAX_LANES, 'other')] : [];
  return { lanes: [...(bySession ? names.map(shortenName) : names), ...others], lane };
}
