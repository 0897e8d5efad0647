// Tracks content that a trace did not capture. It is reported as not compared, never as a change.
import { filterByKind, type Step } from '../../model/steps.js';
import type { ChangeCollector } from './changes.js';
import type { ComparedRun } from './run.js';

const STEP_KIND_LABELS: Partial<Record<Step['kind'], string>> = {
  tool: 'tool calls',
  agent: 'agent runs',
  'agent-step': 'steps of agents',
  handoff: 'handoffs',
  retrieval: 'retrievals',
  error: 'errors outside requests',
};

const STEP_PART_LABELS: Partial<Record<Step['kind'], [start: string, end: string]>> = {
  request: ['prompts', 'responses'],
  tool: ['tool arguments', 'tool results'],
  agent: ['inputs of agents', 'outputs of agents'],
  retrieval: ['queries', 'retrieved documents'],
};

/** A gate must not pass if one side has these and none could be compared. */
const REQUIRED_CONTENT_LABELS = new Set(['prompts', 'responses', 'tool arguments', 'tool calls']);

export const isTrace = ({ recording }: ComparedRun): boolean =>
  recording.capabilities.unsupportedStepKinds !== undefined;

export const isUncaptured = ({ uncaptured }: Step, end: boolean): boolean => !!uncaptured?.[end ? 'end' : 'start'];

/** Whether the runs were recorded in different ways, so that each has its own conventions and its own gaps. */
export const hasMixedProducers = (runs: ComparedRun[]): boolean =>
  new Set(runs.map(({ recording }) => recording.capabilities.producer)).size > 1;

const serializeAgentNames = ({ steps }: ComparedRun): string =>
  JSON.stringify(
    filterByKind(steps, 'agent')
      .map(({ name }) => name ?? '')
      .sort(),
  );

/** The step kinds, producers and agents that a set of runs captured. */
export class Coverage {
  private readonly unsupportedKinds: Set<Step['kind']>;
  private readonly present: Set<Step['kind']>;
  private readonly producers: Set<unknown>;
  private readonly agents: Set<string>;

  constructor(runs: ComparedRun[]) {
    this.unsupportedKinds = new Set(runs.flatMap(({ recording }) => recording.capabilities.unsupportedStepKinds ?? []));
    this.present = new Set();
    for (const { steps } of runs) for (const { kind } of steps) this.present.add(kind);
    this.producers = new Set(runs.map(({ recording }) => recording.capabilities.producer));
    this.agents = new Set(runs.map(serializeAgentNames));
  }

  /** The kinds of step that cannot be compared among these runs and the others. */
  findUncapturedKinds(other: Coverage): Set<Step['kind']> {
    const kinds = new Set(
      [...this.unsupportedKinds, ...other.unsupportedKinds].filter(
        (kind) => kind === 'tool' || this.present.has(kind) || other.present.has(kind),
      ),
    );
    const hasVariation = <T>(a: Set<T>, b: Set<T>): boolean => a.size > 1 || [...b].some((each) => !a.has(each));
    // Producers define and name agents differently.
    if (hasVariation(this.producers, other.producers) && hasVariation(this.agents, other.agents)) kinds.add('agent');
    return kinds;
  }
}

/** Collects what one comparison had to leave out. */
export class Unknowns {
  private readonly skipped = new Set<string>();
  private readonly compared = new Set<string>();
  /** Maps the label of content that only one side has to the side that lacks it. */
  private readonly missingSides = new Map<string, 0 | 1>();

  add(label: string, lackingSide?: 0 | 1): void {
    this.skipped.add(label);
    if (lackingSide !== undefined) this.missingSides.set(label, lackingSide);
  }

  addKinds(kinds: Set<Step['kind']>, runs: [ComparedRun, ComparedRun]): void {
    for (const kind of kinds) {
      const [a, b] = runs.map(({ recording }) => !!recording.capabilities.unsupportedStepKinds?.includes(kind));
      this.add(STEP_KIND_LABELS[kind] ?? kind, a === b ? undefined : a ? 0 : 1);
    }
  }

  /**
   * Whether both steps captured their start content, or their end content if `end` is true. `isEmpty` tests whether a
   * side's content is empty.
   */
  canCompare(steps: [Step, Step], end: boolean, isEmpty: (side: 0 | 1) => boolean): boolean {
    const { kind } = steps[0];
    const label = STEP_PART_LABELS[kind]?.[Number(end)] ?? kind;
    const a = isUncaptured(steps[0], end);
    const b = isUncaptured(steps[1], end);
    if (!a && !b) this.compared.add(label);
    else if (a !== b && !isEmpty(a ? 1 : 0)) this.add(label, a ? 0 : 1);
    else if (a && b && (kind === 'request' || kind === 'tool')) this.add(label);
    return !a && !b;
  }

  /** Returns whether anything was left out. */
  report(changes: ChangeCollector, before: ComparedRun, after: ComparedRun): boolean {
    // A run with no content at all is reported as such.
    for (const [path, side] of before.hasContent === after.hasContent ? this.missingSides : []) {
      if (!REQUIRED_CONTENT_LABELS.has(path) || this.compared.has(path)) continue;
      const [beforeSide, afterSide] = side === 0 ? ['no content', 'has content'] : ['has content', 'no content'];
      changes.add(
        { order: -2, request: { before: null, after: null } },
        { kind: 'content-missing', path, before: beforeSide, after: afterSide },
      );
    }
    const texts = before.hasContent && after.hasContent ? [] : Object.values(STEP_PART_LABELS).flat();
    const list = [...this.skipped].filter((label) => !texts.includes(label));
    if (list.length > 0)
      changes.notes.add(`Not compared where a run did not capture them, or did so in its own way: ${list.join(', ')}.`);
    return list.length > 0;
  }
}
