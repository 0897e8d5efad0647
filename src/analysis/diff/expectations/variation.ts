// Pools, for each tool, the ways in which the baselines of any scenario differ. A few baselines of one scenario often
// agree by chance. The result references no recording, so it can be collected one part of a suite at a time.
import { getOrInsert } from '../../../common/collections.js';
import { countPrecedingUserMessages } from '../../../model/dialogue.js';
import { formatQualifiedName, type Step } from '../../../model/steps.js';
import { replaceIndexesWithWildcard } from '../../values/canonical.js';
import { PathSet } from '../../values/path-set.js';
import { type Action, getFailureKey } from './actions.js';
import { getRangeWidth } from './counts.js';
import type { Expectations } from './expectations.js';

export interface ToolVariation {
  /** Some baseline calls the tool, successfully or not. */
  isCalled: boolean;
  /** A baseline lacks the tool, or lacks a call that at least half of its scenario's baselines make. */
  isOmitted: boolean;
  /** A call comes before another step in one baseline, and after it in another. */
  isReordered: boolean;
  /** A call follows different numbers of user messages. */
  crossesUserMessage: boolean;
  /** The paths, with wildcard indexes, at which corresponding calls have different arguments. */
  argumentPaths: PathSet;
  /** The widest ranges, in any scenario, of the numbers of calls and of failed attempts. */
  callCountWidth: number;
  failureCountWidth: number;
}

const createToolVariation = (): ToolVariation => ({
  isCalled: false,
  isOmitted: false,
  isReordered: false,
  crossesUserMessage: false,
  argumentPaths: new PathSet(),
  callCountWidth: 0,
  failureCountWidth: 0,
});

function isOmittedInSomeBaseline({ subject, exact }: Action, expected: Expectations): boolean {
  const { min, max } = expected.getCountRange(subject);
  if (min === max) return false;
  if (min === 0) return true;
  // A call that only a few baselines make is an extra call, and no evidence that a usual one may be skipped.
  const { baselines } = expected;
  const callerCount = baselines.filter((each) => each.getCount(exact) > 0).length;
  return callerCount < baselines.length && 2 * callerCount >= baselines.length;
}

export class SuiteVariation {
  private readonly byTool = new Map<string | null, ToolVariation>();

  /** A step other than a tool call has no pooled variation. */
  getToolVariation(step: Step): ToolVariation {
    if (step.kind !== 'tool') return createToolVariation();
    return getOrInsert(this.byTool, formatQualifiedName(step), createToolVariation);
  }

  addScenario(expected: Expectations): void {
    for (const { byStep } of expected.baselines)
      for (const action of byStep.values()) {
        const tool = this.getToolVariation(action.step);
        const getCountWidth = (key: string): number => getRangeWidth(expected.getCountRange(key));
        tool.isCalled = true;
        tool.isOmitted ||= isOmittedInSomeBaseline(action, expected);
        tool.callCountWidth = Math.max(tool.callCountWidth, getCountWidth(action.subject));
        tool.failureCountWidth = Math.max(tool.failureCountWidth, getCountWidth(getFailureKey(action.subject)));
      }
    // If baselines make different subsets of a tool's calls, the arguments that distinguish those calls vary.
    for (const subject of expected.bySubject.keys()) {
      const omitted = expected.listActions(subject).find((action) => isOmittedInSomeBaseline(action, expected));
      if (omitted) this.addArgumentPaths(omitted, expected.findShape(subject)?.varying ?? []);
    }
    for (const { members, shape } of expected.requirements) {
      const tool = this.getToolVariation((members[0] as Action).step);
      tool.isReordered ||= expected.isReordered((members[0] as Action).step);
      const messageCounts = expected.baselines.flatMap(
        ({ run }, index) => countPrecedingUserMessages((members[index] as Action).step, run.recording) ?? [],
      );
      tool.crossesUserMessage ||= new Set(messageCounts).size > 1;
      this.addArgumentPaths(members[0] as Action, shape.varying);
    }
  }

  private addArgumentPaths({ step }: Action, paths: Iterable<string>): void {
    const { argumentPaths } = this.getToolVariation(step);
    for (const path of paths) argumentPaths.add(replaceIndexesWithWildcard(path));
  }
}
