// Pairs the steps of two runs, lane by lane, and detects reordered steps.
import { groupBy } from '../../../common/collections.js';
import { filterByKind, formatQualifiedName, type Request, type Step, type ToolCall } from '../../../model/steps.js';
import type { ComparedRun } from '../run.js';
import { type AlignmentItem, alignItems, type MatchLevel } from './align.js';
import {
  CALL_LEVELS,
  type ContentHasher,
  createContentHasher,
  describeCall,
  describeOther,
  describeRequest,
  getRequestLevels,
  OTHER_LEVELS,
  type StepMatchKeys,
} from './describe.js';
import { type Lane, matchLanes } from './lanes.js';
import { assignPhases, findLongestIncreasingSubsequence, type Phases } from './order.js';
import { shouldSwapSides } from './orientation.js';

/** A step's phase within its lane (`phase`) and across all lanes (`overall`). */
interface StepPosition {
  lane: Lane;
  phase: number;
  overall: number;
}

export class Matching {
  /** Each paired step's counterpart, in both directions. */
  readonly partners = new Map<Step, Step>();
  /** Steps of `before` whose position changed. */
  readonly moved = new Set<Step>();
  /** Maps a call of `before` to an earlier call that it followed, if one response in `after` makes both. */
  readonly merged = new Map<ToolCall, ToolCall>();
  /** True if a gap exceeded the size limit and was aligned in blocks. */
  coarse = false;
  private readonly positions = new Map<Step, StepPosition>();
  private readonly keys: [ContentHasher, ContentHasher];

  /** `isUnordered` returns true for calls whose position is ignored. */
  constructor(
    readonly before: ComparedRun,
    readonly after: ComparedRun,
    anyOrder = false,
    isUnordered: (call: ToolCall) => boolean = () => false,
  ) {
    this.keys = [createContentHasher(before, after), createContentHasher(after, before)];
    const { lanes, concurrent } = matchLanes(before, after);
    const overall = [assignPhases(before.steps, concurrent[0]), assignPhases(after.steps, concurrent[1])];
    for (const lane of lanes) {
      for (const [side, steps] of lane.entries())
        for (const [step, phase] of assignPhases(steps))
          this.positions.set(step, { lane, phase, overall: overall[side]?.get(step) as number });
      this.matchLane(lane, anyOrder);
    }
    this.matchAcrossLanes();
    const isOrdered = (step: Step): boolean =>
      step.kind === 'tool' ? !isUnordered(step) : step.kind !== 'request' && step.kind !== 'error';
    const ordered = before.steps.filter(
      (step) =>
        isOrdered(step) && this.positions.get(step)?.lane === this.positions.get(this.partners.get(step) as Step)?.lane,
    );
    this.findMoves(ordered);
  }

  /**
   * Returns -1 if `a` precedes `b`, 1 if it follows `b`, and 0 if they are concurrent. Both must be from the same side.
   */
  compareOrder(a: Step, b: Step): number {
    const [x, y] = [this.positions.get(a), this.positions.get(b)];
    return x && y ? Math.sign(x.lane === y.lane ? x.phase - y.phase : x.overall - y.overall) : 0;
  }

  /**
   * Returns the names of the agents that made `a` and `b`, if they differ. An unnamed agent is identified by its system
   * prompt.
   */
  findDifferingCallers(a: ToolCall, b: ToolCall): [string, string] | undefined {
    const [beforeSide, afterSide] = [this.before.findAgent(a)?.name, this.after.findAgent(b)?.name];
    if (beforeSide !== undefined && afterSide !== undefined)
      return beforeSide === afterSide ? undefined : [beforeSide, afterSide];
    const { before, after } = this;
    const [x, y] = [before.findCaller(a), after.findCaller(b)];
    // A system prompt present on only one side is an edit, not a different agent.
    if (!x || !y || x.key === y.key || !after.hasCaller(x.key) || !before.hasCaller(y.key)) return undefined;
    const getCallerName = (run: ComparedRun, opening: Request): string =>
      run.content.getContent(opening).systemPrompt?.split('\n', 1)[0] ?? `the agent of request ${opening.number}`;
    return [getCallerName(before, x.opening), getCallerName(after, y.opening)];
  }

  private linkSteps(a: Step, b: Step): void {
    this.partners.set(a, b).set(b, a);
  }

  private matchLane(lane: Lane, anyOrder: boolean): void {
    const { chosen } = this.before;
    this.matchSteps(
      lane,
      (steps) => filterByKind(steps, 'request'),
      (request, keys) => describeRequest(request, keys, anyOrder, chosen !== undefined),
      getRequestLevels(anyOrder),
    );
    const getOwnerKey = ({ request }: ToolCall, side: number): number => {
      const partner = request && this.partners.get(request);
      return !request ? 0 : partner ? 1 + (side === 0 ? request : partner).index : -1 - side;
    };
    this.matchSteps(
      lane,
      (steps) => filterByKind(steps, 'tool'),
      (call, keys, side) => describeCall(call, keys, getOwnerKey(call, side), anyOrder),
      CALL_LEVELS,
    );
    this.matchOnlyCalls(lane);
    this.matchSteps(
      lane,
      (steps) => steps.filter((step) => step.kind !== 'request' && step.kind !== 'tool'),
      describeOther,
      OTHER_LEVELS,
    );
  }

  private matchSteps<T extends Step>(
    lane: Lane,
    select: (steps: Step[]) => T[],
    describe: (step: T, keys: ContentHasher, side: number) => StepMatchKeys,
    levels: MatchLevel[],
  ): void {
    const [before, after] = lane.map((steps, side) =>
      select(steps).map((step): AlignmentItem<T> => {
        const { keys, family, traits } = describe(step, this.keys[side] as ContentHasher, side);
        return { step, phase: this.positions.get(step)?.phase as number, keys, family, traits, partner: undefined };
      }),
    ) as [AlignmentItem<T>[], AlignmentItem<T>[]];
    if (before.length === 0 || after.length === 0) return;
    const swaps = shouldSwapSides(before, after);
    if (swaps ? alignItems(after, before, levels) : alignItems(before, after, levels)) this.coarse = true;
    for (const { step, partner } of before) if (partner) this.linkSteps(step, partner.step);
  }

  /** Pairs the calls of a tool that each side calls exactly once, regardless of position and arguments. */
  private matchOnlyCalls(lane: Lane): void {
    const [beforeSide, afterSide] = lane.map((steps) => groupBy(filterByKind(steps, 'tool'), formatQualifiedName));
    for (const [name, [call, ...more]] of beforeSide ?? []) {
      const [other, ...others] = afterSide?.get(name) ?? [];
      if (call && other && more.length + others.length === 0 && !this.partners.has(call)) this.linkSteps(call, other);
    }
  }

  /** Pairs identical calls that different agents made. */
  private matchAcrossLanes(): void {
    const [beforeSide, afterSide] = [this.before, this.after].map(({ steps }, side) =>
      groupBy(
        filterByKind(steps, 'tool').filter((call) => !this.partners.has(call)),
        (call) => `${formatQualifiedName(call)} ${this.keys[side]?.start(call)}`,
      ),
    );
    for (const [key, calls] of beforeSide ?? []) {
      for (const call of calls) {
        const isElsewhere = (each: ToolCall): boolean =>
          this.after.findAgent(each)?.name !== this.before.findAgent(call)?.name ||
          this.findDifferingCallers(call, each) !== undefined;
        const other = afterSide?.get(key)?.find((each) => !this.partners.has(each) && isElsewhere(each));
        if (other) this.linkSteps(call, other);
      }
    }
  }

  private findMoves(steps: Step[]): void {
    const filterInOrder = (group: Step[], scale: 'phase' | 'overall'): Step[] => {
      const getPhases = (step: Step): Phases =>
        [step, this.partners.get(step) as Step].map((each) => this.positions.get(each)?.[scale]) as [number, number];
      const kept = findLongestIncreasingSubsequence(group, getPhases);
      for (const step of group) if (!kept.has(step)) this.moved.add(step);
      return group.filter((step) => kept.has(step));
    };
    // Tool calls and other steps are ordered separately, so that one move is not reported again for the surrounding
    // agent steps.
    for (const stepsOfKind of groupBy(steps, ({ kind }) => kind === 'tool').values()) {
      const lanes = [...groupBy(stepsOfKind, (step) => this.positions.get(step)?.lane).values()].map((group) =>
        filterInOrder(group, 'phase'),
      );
      if (lanes.length > 1) filterInOrder(lanes.flat(), 'overall');
      for (const lane of lanes) this.findMerges(filterByKind(lane, 'tool'));
    }
  }

  private findMerges(calls: ToolCall[]): void {
    const byResponse = groupBy(calls, (call) => (this.partners.get(call) as ToolCall).request);
    byResponse.delete(undefined);
    for (const [first, ...rest] of byResponse.values())
      for (const call of rest)
        if (first && call.request !== first.request && this.compareOrder(first, call) < 0) this.merged.set(call, first);
  }
}
