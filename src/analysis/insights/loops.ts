import { formatInteger } from '../../common/text-format.js';
import type { ToolCall } from '../../model/steps.js';
import { type CallKeys, type CallReader, computeCallKey, mayShareShape } from './call-keys.js';
import { type Cycle, findCycles } from './cycles.js';
import { buildTimelineArguments, type Finding, formatInsightToolName, type Spending } from './finding.js';

/** Polling takes up to four rounds, with or without a pause between them. */
const getMinRepetitions = (period: number): number => (period <= 2 ? 5 : 4);
/** The minimum number of consecutive calls to report when their arguments are unknown. */
const MIN_REPETITIONS_BY_NAME = 20;

export interface Loop {
  calls: ToolCall[];
  period: number;
  /** `partly` if it may go on beyond what was read. */
  checked: 'fully' | 'partly' | 'names';
}

const getCycleLength = ({ start, end }: Cycle): number => end - start;

/** Whether each round returned another result than the round before, as polling a job that advances does. */
function hasProgress({ start, end, period }: Cycle, calls: ToolCall[], keys: CallKeys[]): boolean {
  const isNewResult = (index: number): boolean => {
    const { success, outputCharacters } = calls[index] as ToolCall;
    // A failure is not progress, and a redacted result cannot show any.
    return success !== false && outputCharacters !== undefined && keys[index]?.output !== keys[index - period]?.output;
  };
  const comparedEnd = Math.min(end, keys.length);
  for (let round = start + period; round + period <= comparedEnd; round += period)
    if (!Array.from({ length: period }, (_, offset) => round + offset).some(isNewResult)) return false;
  return start + 2 * period <= comparedEnd;
}

async function confirmLoops(
  calls: ToolCall[],
  cycle: Cycle,
  sequence: ToolCall[],
  reader: CallReader,
): Promise<Loop[]> {
  const keys = await reader.readCallKeys(calls, sequence, cycle.period * getMinRepetitions(cycle.period));
  const findLoopsByKeys = (inputKeys: number[]): Loop[] =>
    findCycles(inputKeys, getMinRepetitions)
      .filter((found) => !hasProgress(found, calls, keys))
      .map(({ start, end, period }) => ({
        calls: calls.slice(start, end),
        period,
        checked: end === inputKeys.length && end < calls.length ? 'partly' : 'fully',
      }));
  const exact = findLoopsByKeys(calls.map((call) => computeCallKey(call, call.inputHash)));
  const read = findLoopsByKeys(keys.map(({ input }) => input));
  const countLoopCalls = (loops: Loop[]): number => loops.reduce((count, loop) => count + loop.calls.length, 0);
  return countLoopCalls(read) > countLoopCalls(exact) ? read : exact;
}

/** Redacted arguments differ whenever an id in them does, so these loops are detected by tool name alone. */
function findLoopsByName(sequence: ToolCall[], found: Set<ToolCall>): Loop[] {
  const hasUnknownArguments = (call: ToolCall): boolean =>
    call.inputShape === call.inputHash && call.outputCharacters === undefined && !found.has(call);
  if (sequence.length < MIN_REPETITIONS_BY_NAME || !sequence.some(hasUnknownArguments)) return [];
  const keys = sequence.map((call) => computeCallKey(call, hasUnknownArguments(call) ? -1 : undefined));
  return findCycles(keys, () => MIN_REPETITIONS_BY_NAME, 1).map(({ start, end }) => ({
    calls: sequence.slice(start, end),
    period: 1,
    checked: 'names',
  }));
}

/** Parallel calls from one response are a batch, not a loop, so this counts distinct requests. */
function isSequentialLoop({ calls, period, checked }: Loop): boolean {
  const requests = new Set(calls.map((call) => call.request ?? call)).size;
  return checked === 'names'
    ? requests >= MIN_REPETITIONS_BY_NAME
    : checked === 'partly' || requests >= getMinRepetitions(period);
}

const getCallShape = (call: ToolCall): number | undefined =>
  call.inputShape ?? (call.outputCharacters === undefined ? undefined : -1);

export function mayLoop(calls: ToolCall[]): boolean {
  return calls.length >= MIN_REPETITIONS_BY_NAME || mayShareShape(calls, getMinRepetitions(Infinity), getCallShape);
}

export async function findLoops(sequences: ToolCall[][], reader: CallReader): Promise<Loop[]> {
  const candidates = sequences.flatMap((sequence) =>
    findCycles(
      sequence.length < getMinRepetitions(1) ? [] : sequence.map((call) => computeCallKey(call, getCallShape(call))),
      getMinRepetitions,
    ).map((cycle) => ({ sequence, cycle })),
  );
  const loops: Loop[] = [];
  for (const { sequence, cycle } of candidates.sort((a, b) => getCycleLength(b.cycle) - getCycleLength(a.cycle)))
    for (const loop of await confirmLoops(sequence.slice(cycle.start, cycle.end), cycle, sequence, reader))
      loops.push(loop);
  const found = new Set(loops.flatMap(({ calls }) => calls));
  return [...loops, ...sequences.flatMap((sequence) => findLoopsByName(sequence, found))].filter(isSequentialLoop);
}

export function createLoopFinding({ calls, period, checked }: Loop, spending: Spending): Finding {
  const round = calls.slice(0, period);
  const first = calls[0] as ToolCall;
  const [from, to] = [first.request?.number, calls.at(-1)?.request?.number];
  const { share, cost, clause } = spending.computeCallShare(calls);
  const times = `${checked === 'partly' ? 'at least ' : ''}${formatInteger(Math.floor(calls.length / period))} times in a row`;
  const subject =
    period === 1
      ? `${formatInsightToolName(first)} was called`
      : `the cycle ${round.map(formatInsightToolName).join(' → ')} ran`;
  const how = checked === 'names' ? '(its arguments are not in the file)' : 'with the same arguments';
  return {
    kind: 'loop',
    tool: first.name ?? null,
    request: from ?? null,
    message: `${subject} ${times} ${how}${from && to ? `, from #${from} to #${to}` : ''}${clause}`,
    share,
    cost,
    show: buildTimelineArguments(round),
  };
}
