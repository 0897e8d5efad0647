// The invariants of a scenario's baselines.

import { getOrInsert } from '../../../common/collections.js';
import { findOwningRequest, type Step } from '../../../model/steps.js';
import { PathSet } from '../../values/path-set.js';
import { Matching } from '../align/matching.js';
import { SwapIndex } from '../align/swap-index.js';
import type { ComparedRun } from '../run.js';
import { Coverage } from '../unknowns.js';
import { classifyValues } from '../values/generated.js';
import { diffJsonPaths } from '../values/paths.js';
import { type Action, ActionIndex, getFailureKey } from './actions.js';
import { ValueShape } from './shape.js';

/** An action that every baseline has. */
export interface Requirement {
  /** One from each baseline. */
  members: Action[];
  shape: ValueShape;
  /** Paths whose ids or secrets have different provenance in different baselines. */
  varyingOrigins: PathSet;
}

export interface CountRange {
  min: number;
  max: number;
}

/** A constant tool argument is an invariant only if this many baselines, or all of them, call the tool. */
const MIN_BASELINES_FOR_SHAPE = 3;

export class Expectations {
  readonly baselines: ActionIndex[];
  readonly coverage: Coverage;
  readonly requirements: Requirement[] = [];
  readonly bySubject = new Map<string, Requirement[]>();
  private readonly byStep = new Map<Step | undefined, Requirement>();
  /** Matchings of the first baseline with each of the others. */
  private readonly matchings: Matching[];
  /** The subjects of required actions that swap order with another in some baseline. */
  private readonly reorderedSubjects = new Set<string | undefined>();
  /** Pairs of subjects that have been seen both in one response and in separate responses. */
  private readonly unorderedPairs = new Set<string>();
  private readonly shapes = new Map<string, ValueShape | undefined>();
  private readonly ranges = new Map<string | ValueShape, CountRange>();
  private readonly actions = new Map<string, Action[]>();
  private readonly narrowed = new Map<string, Expectations>();
  private readonly byRecording: Map<ComparedRun['recording'], ActionIndex>;
  /** For a step of another baseline, its partner in the first. */
  private readonly firstVersions = new Map<Step, Step>();

  /** The runs must have been read whole. */
  constructor(runs: ComparedRun[]) {
    this.baselines = runs.map((run) => new ActionIndex(run));
    this.byRecording = new Map(this.baselines.map((actions) => [actions.run.recording, actions]));
    this.coverage = new Coverage(runs);
    const [first, ...others] = this.baselines as [ActionIndex, ...ActionIndex[]];
    // A failed attempt that only some baselines make must not be paired with another baseline's successful call.
    const dropSporadicAttempts = ({ run, byStep }: ActionIndex): ComparedRun =>
      run.filterSteps((step) => {
        const action = byStep.get(step);
        return !action?.isAttempt || this.getCountRange(getFailureKey(action.exact)).min > 0;
      });
    const firstRun = dropSporadicAttempts(first);
    this.matchings = others.map((other) => new Matching(firstRun, dropSporadicAttempts(other)));
    for (const action of first.byStep.values()) {
      const members = [
        action,
        ...others.map(({ byStep }, k) => byStep.get(this.matchings[k]?.partners.get(action.step))),
      ];
      if (members.every((member): member is Action => member?.subject === action.subject)) this.addRequirement(members);
    }
    for (const [k, matching] of this.matchings.entries()) {
      this.learnOrder(matching, k + 1);
      for (const [step, partner] of matching.partners)
        if (matching.after.has(step)) this.firstVersions.set(step, partner);
    }
  }

  /** Returns the expectations computed without steps of `kinds`. */
  dropStepKinds(kinds: ReadonlySet<Step['kind']>): Expectations {
    if (kinds.size === 0) return this;
    const buildExpectations = (): Expectations =>
      new Expectations(this.baselines.map(({ run }) => run.dropStepKinds(kinds)));
    return getOrInsert(this.narrowed, [...kinds].sort().join(), buildExpectations);
  }

  getBaselineActions({ recording }: ComparedRun): ActionIndex {
    return this.byRecording.get(recording) as ActionIndex;
  }

  /** Returns the counterpart of `step` in the first baseline, or `step` itself. */
  getFirstVersion(step: Step): Step {
    return this.firstVersions.get(step) ?? step;
  }

  findRequirement(step: Step | undefined): Requirement | undefined {
    return this.byStep.get(step);
  }

  /** Lists the counterpart of `step` in each baseline that has one. */
  listVersions(step: Step): { run: ComparedRun; step: Step }[] {
    const first = this.getFirstVersion(step);
    const steps = [first, ...this.matchings.map(({ partners }) => partners.get(first))];
    return this.baselines.flatMap(({ run }, k) => (steps[k] && run.has(steps[k]) ? [{ run, step: steps[k] }] : []));
  }

  getCountRange(name: string): CountRange {
    return this.computeRange(name, (actions) => actions.getCount(name));
  }

  /** Returns the range of `count` over the baselines, memoized by `key`. */
  computeRange(key: string | ValueShape, count: (actions: ActionIndex) => number): CountRange {
    return getOrInsert(this.ranges, key, () => {
      const counts = this.baselines.map(count);
      return { min: Math.min(...counts), max: Math.max(...counts) };
    });
  }

  /** How many calls matching `shape` a run must make. If that count varies, repeats of a call are optional. */
  getRequiredCount(shape: ValueShape, subject: string): number {
    const { min, max } = this.computeRange(shape, (actions) => countMatchingActions(actions, subject, shape));
    if (min === max) return min;
    const firstVersions = (this.bySubject.get(subject) ?? []).map(({ members }) => members[0] as Action);
    const matching = firstVersions.filter(({ leaves }) => shape.listViolations(leaves).length === 0);
    return Math.min(min, new Set(matching.map(({ exact }) => exact)).size);
  }

  listActions(subject: string): Action[] {
    return getOrInsert(this.actions, subject, () =>
      this.baselines.flatMap(({ bySubject }) => bySubject.get(subject) ?? []),
    );
  }

  /** Returns the common shape of the actions of `subject`, or undefined if too few baselines have any. */
  findShape(subject: string): ValueShape | undefined {
    if (!this.shapes.has(subject)) {
      const enough =
        this.baselines.filter((each) => each.getCount(subject) > 0).length >=
        Math.min(MIN_BASELINES_FOR_SHAPE, this.baselines.length);
      this.shapes.set(
        subject,
        enough ? new ValueShape(this.listActions(subject).map(({ leaves }) => leaves)) : undefined,
      );
    }
    return this.shapes.get(subject);
  }

  /** Whether `step` is required, and a required action with its subject swaps order in some baseline. */
  isReordered(step: Step): boolean {
    return this.reorderedSubjects.has(this.byStep.get(step)?.members[0]?.subject);
  }

  /** Whether `a` and `b` are sequential, in the same order, in every baseline. */
  hasStableOrder(a: Step, b: Step): boolean {
    const [x, y] = [this.byStep.get(a), this.byStep.get(b)];
    if (!x || !y || this.unorderedPairs.has(getPairKey(x, y))) return false;
    const orders = x.members.map(({ step }, k) =>
      this.matchings[Math.max(0, k - 1)]?.compareOrder(step, y.members[k]?.step as Step),
    );
    return orders.every((order) => order !== 0 && order === orders[0]);
  }

  private addRequirement(members: Action[]): void {
    const [first, ...others] = members as [Action, ...Action[]];
    const varyingOrigins = new PathSet();
    for (const [k, other] of others.entries()) {
      const { before, after, partners } = this.matchings[k] as Matching;
      const [a, b] = [
        { step: first.step, end: false, content: before.content },
        { step: other.step, end: false, content: after.content },
      ];
      for (const each of diffJsonPaths(first.value, other.value))
        if (classifyValues(each.before, each.after, each.name, a, b, partners) === 'different')
          varyingOrigins.add(each.path);
    }
    const requirement: Requirement = {
      members,
      shape: new ValueShape(members.map(({ leaves }) => leaves)),
      varyingOrigins,
    };
    this.requirements.push(requirement);
    getOrInsert(this.bySubject, first.subject, () => []).push(requirement);
    for (const { step } of members) this.byStep.set(step, requirement);
  }

  private learnOrder(matching: Matching, k: number): void {
    const requiredSteps = matching.before.steps.filter((step) => this.byStep.has(step));
    const movedSteps = requiredSteps.filter((step) => matching.moved.has(step));
    if (movedSteps.length > 0) {
      const [requiredIndex, movedIndex] = [new SwapIndex(matching, requiredSteps), new SwapIndex(matching, movedSteps)];
      for (const step of requiredSteps)
        if ((matching.moved.has(step) ? requiredIndex : movedIndex).findNearestSwappedStep(step))
          this.reorderedSubjects.add(this.byStep.get(step)?.members[0]?.subject);
    }
    // A model that sometimes makes two calls together may do so wherever it calls those tools.
    const required = this.requirements.filter(({ members }) => members[0]?.step.kind === 'tool');
    for (const [index, x] of required.entries()) {
      const y = required[index + 1];
      if (y && isInSameResponse(x, y, 0) !== isInSameResponse(x, y, k)) this.unorderedPairs.add(getPairKey(x, y));
    }
  }
}

export function countMatchingActions(actions: ActionIndex, subject: string, shape: ValueShape): number {
  return actions.bySubject.get(subject)?.filter(({ leaves }) => shape.listViolations(leaves).length === 0).length ?? 0;
}

/** Whether one response made both calls, in one of the baselines. */
function isInSameResponse(a: Requirement, b: Requirement, baseline: number): boolean {
  const [x, y] = [a, b].map(({ members }) => findOwningRequest((members[baseline] as Action).step));
  return x === y;
}

function getPairKey(a: Requirement, b: Requirement): string {
  return [a, b]
    .map(({ members }) => members[0]?.subject)
    .sort()
    .join('\0');
}
