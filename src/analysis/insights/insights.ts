import { groupBy } from '../../common/collections.js';
import { formatShellCommand } from '../../common/shell-command.js';
import type { OpenRecording, Recording } from '../../model/recording.js';
import { filterByKind } from '../../model/steps.js';
import { CallReader, groupCallSequences } from './call-keys.js';
import { type Finding, type Insight, Spending } from './finding.js';
import { detectContextGrowth, mayHaveLargeGrowth } from './growth.js';
import { createLoopFinding, findLoops, mayLoop } from './loops.js';
import { detectRepeatedCalls, mayRepeat } from './repeated-calls.js';
import { detectRetryOverhead, detectSlowStep, findRetries, mayHaveTimeInsights } from './time.js';

const MAX_INSIGHTS_PER_KIND = 10;

/** A trace may hold thousands of short runs, and these quick tests rule out most of them. @internal */
export function mayHaveInsights(run: Recording): boolean {
  const calls = filterByKind(run.steps, 'tool');
  return mayLoop(calls) || mayRepeat(calls) || mayHaveLargeGrowth(run) || mayHaveTimeInsights(run);
}

/** @internal Returns the insights of one run, sorted by descending `share`. */
export async function computeInsights(recording: OpenRecording): Promise<Insight[]> {
  const { file, partOf } = recording;
  // Standard input has no path, and so no address.
  const target = partOf?.file === '-' ? ['-', '--session', String(partOf.number)] : [file];
  const spending = new Spending(recording);
  const sequences = groupCallSequences(recording);
  const reader = new CallReader(recording);
  const loops = await findLoops(sequences, reader);
  const looping = new Set(loops.flatMap(({ calls }) => calls));
  const retries = findRetries(recording, sequences, looping);
  const lostTime = detectRetryOverhead(recording, retries);
  const compareByShare = (a: Finding, b: Finding): number => b.share - a.share;
  const findings = [
    ...loops.map((loop) => createLoopFinding(loop, spending)),
    ...detectContextGrowth(recording, looping, spending),
    ...(await detectRepeatedCalls(sequences, looping, reader, spending)),
    ...detectSlowStep(recording, new Set(lostTime.length > 0 ? retries.map(({ failed }) => failed) : [])),
    ...lostTime,
  ].sort(compareByShare);
  if (findings.length === 0) return [];
  return [...groupBy(findings, ({ kind }) => kind).values()]
    .flatMap((ofAKind) => ofAKind.slice(0, MAX_INSIGHTS_PER_KIND))
    .sort(compareByShare)
    .map(({ show: [command, ...options], ...insight }) => ({
      ...insight,
      run: partOf?.number,
      command: formatShellCommand(['flight', command, ...target, ...options]),
    }));
}
