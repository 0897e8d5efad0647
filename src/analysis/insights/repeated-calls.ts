import { groupBy } from '../../common/collections.js';
import { formatInteger } from '../../common/text-format.js';
import type { ToolCall } from '../../model/steps.js';
import { type CallReader, computeCallKey, mayShareShape } from './call-keys.js';
import { findCycles } from './cycles.js';
import { buildTimelineArguments, type Finding, formatInsightToolName, type Spending } from './finding.js';

const MIN_REPEATED_CALLS = 3;
/** A result of at least this length is not treated as a polling status. */
const MAX_POLL_RESULT_LENGTH = 1000;
const MAX_LISTED_REQUESTS = 4;

/** Most runs have too few calls of one shape, which is quick to see. */
export function mayRepeat(calls: ToolCall[]): boolean {
  return mayShareShape(calls, MIN_REPEATED_CALLS, ({ inputShape }) => inputShape);
}

/** Finds calls that repeat immediately or after one other call, as polling does. */
function findPollingCalls(sequence: ToolCall[]): ToolCall[] {
  const keys = sequence.map((call) => computeCallKey(call, call.inputShape));
  const hasShortResult = (call: ToolCall): boolean => (call.outputCharacters ?? 0) < MAX_POLL_RESULT_LENGTH;
  return findCycles(keys, () => 2, 2).flatMap(({ start, end, period }) =>
    sequence.slice(start + period, end).filter(hasShortResult),
  );
}

function createRepeatedCallFinding(calls: ToolCall[], partial: boolean, spending: Spending): Finding {
  const first = calls[0] as ToolCall;
  const numbers = [...new Set(calls.flatMap(({ request }) => (request ? `#${request.number}` : [])))];
  const more = numbers.length > MAX_LISTED_REQUESTS ? ' and later' : '';
  const where = numbers.length > 0 ? `, at ${numbers.slice(0, MAX_LISTED_REQUESTS).join(', ')}${more}` : '';
  const times = `${partial ? 'at least ' : ''}${formatInteger(calls.length)} times`;
  const { share, cost } = spending.computeCallShare(calls.slice(1));
  return {
    kind: 'repeated-call',
    tool: first.name ?? null,
    request: first.request?.number ?? null,
    message: `${formatInsightToolName(first)} was called ${times} with the same arguments and the same result${where}`,
    share,
    cost,
    show: buildTimelineArguments([first]),
  };
}

export async function detectRepeatedCalls(
  sequences: ToolCall[][],
  looping: Set<unknown>,
  reader: CallReader,
  spending: Spending,
): Promise<Finding[]> {
  const candidates = sequences.flatMap((sequence) => {
    if (!mayRepeat(sequence)) return [];
    const polling = new Set(findPollingCalls(sequence));
    const calls = sequence.filter(
      (call) => call.inputShape !== undefined && call.success !== false && !looping.has(call) && !polling.has(call),
    );
    const groups = groupBy(
      calls,
      (call) => computeCallKey(call, call.inputShape) - (call.outputCharacters ?? 0) * 2 ** 20,
    );
    return [...groups.values()]
      .filter((group) => group.length >= MIN_REPEATED_CALLS)
      .map((group) => ({ sequence, group, distinct: new Set(group.map(({ inputHash }) => inputHash)).size }));
  });
  // Those with arguments that are known to repeat are read first, while the budget lasts.
  candidates.sort((a, b) => b.group.length - b.distinct - (a.group.length - a.distinct));
  const findings: Finding[] = [];
  const ofEqualLength: ToolCall[][] = [];
  for (const { sequence, group } of candidates) {
    const keys = await reader.readCallKeys(group, sequence, MIN_REPEATED_CALLS);
    if (new Set(keys.map(({ input }) => input)).size === keys.length) continue;
    for (const same of groupBy(keys.entries(), ([, { input, output }]) => `${input} ${output}`).values()) {
      const calls = same.map(([at]) => group[at] as ToolCall);
      if (calls.length < MIN_REPEATED_CALLS) continue;
      if (same[0]?.[1].output === undefined) ofEqualLength.push(calls);
      else findings.push(createRepeatedCallFinding(calls, keys.length < group.length, spending));
    }
  }
  for (const calls of ofEqualLength.length > 0 ? await reader.splitByResult(ofEqualLength) : [])
    if (calls.length >= MIN_REPEATED_CALLS) findings.push(createRepeatedCallFinding(calls, false, spending));
  return findings;
}
