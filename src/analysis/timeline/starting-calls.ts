// Finds the tool call that started each sub-agent. A trace states it; a session has only the order of its events.

import { formatPayload } from '../../model/payload-text.js';
import type { OpenRecording } from '../../model/recording.js';
import type { AgentRun, Step, ToolCall } from '../../model/steps.js';
import { compileGrepPattern } from './matcher.js';

/** These bound the work where calls never end, or where thousands of agents are concurrent. */
const MAX_OPEN_CALLS = 32;
const MAX_AMBIGUOUS_AGENTS = 1000;
const MAX_GOAL_LENGTH = 200;

const getEndIndex = ({ endIndex }: Step): number => endIndex ?? Infinity;

/** Maps each agent to its parent call, or else to the calls of its outer agent that last through its whole run. */
function listCandidateCalls(steps: Step[]): Map<AgentRun, ToolCall[]> {
  const candidates = new Map<AgentRun, ToolCall[]>();
  let openCalls: ToolCall[] = [];
  for (const step of steps) {
    if (step.kind !== 'tool' && step.kind !== 'agent') continue;
    openCalls = openCalls.filter((call) => getEndIndex(call) > step.index).slice(-MAX_OPEN_CALLS);
    if (step.kind === 'tool') openCalls.push(step);
    else if (step.parent?.kind === 'tool') candidates.set(step, [step.parent]);
    else
      candidates.set(
        step,
        openCalls.filter(
          (call) => call.agent === step.agent && call.endIndex !== undefined && getEndIndex(call) >= getEndIndex(step),
        ),
      );
  }
  return candidates;
}

/** Of several candidates, selects the only call that contains the agent's goal, or else its name. */
export async function findStartingCalls({ contents }: OpenRecording, steps: Step[]): Promise<Map<Step, ToolCall>> {
  const candidates = [...listCandidateCalls(steps)];
  const ambiguous = candidates.filter(([, calls]) => calls.length > 1).slice(0, MAX_AMBIGUOUS_AGENTS);
  const selectors = [...new Set(ambiguous.flat(2))]
    .sort((a, b) => a.index - b.index)
    .map((step) => ({ step, part: 'start' as const }));
  const texts = new Map<Step, string>();
  for await (const batch of contents.streamContents(selectors, { unmasked: true }))
    for (const [{ step }, { goal, input }] of batch)
      texts.set(step, step.kind === 'agent' ? (goal ?? '') : `${step.name} ${formatPayload(input)}`);

  const filterByText = (calls: ToolCall[], text = ''): ToolCall[] => {
    if (calls.length < 2 || text.trim() === '') return calls;
    const pattern = compileGrepPattern(text.trim().slice(0, MAX_GOAL_LENGTH));
    const matching = calls.filter((call) => pattern.test(texts.get(call) ?? ''));
    return matching.length > 0 ? matching : calls;
  };
  const startingCalls = new Map<Step, ToolCall>();
  for (const [agent, calls] of candidates) {
    const [call, other] = texts.has(agent) ? filterByText(filterByText(calls, texts.get(agent)), agent.name) : calls;
    if (call && !other) startingCalls.set(agent, call);
  }
  return startingCalls;
}
