// Reduces a run to actions, which are counted across baselines.
import { addCount, getOrInsert } from '../../../common/collections.js';
import { hashJsonValue } from '../../../common/hash.js';
import { formatQualifiedName, getFinishKind, type Request, type Step } from '../../../model/steps.js';
import { getCallResult, isUnsuccessfulResult } from '../results.js';
import type { ComparedRun } from '../run.js';
import { AGENT_TEXT_CHANGE_KINDS, getStepAttributes } from '../steps.js';
import { isTrace } from '../unknowns.js';
import type { LeafHashes } from './shape.js';

/** A step other than a request: a tool call, a run or a step of an agent, a handoff or an error. */
export interface Action {
  step: Step;
  /** Identifies the agent, step kind and name, without the arguments. */
  subject: string;
  /** `subject` plus a hash of the arguments, excluding generated values. */
  exact: string;
  value: unknown;
  leaves: LeafHashes;
  /** The call failed or has no result. */
  failed: boolean;
  /** The call returned a failure, and so is assumed to have had no effect. */
  isAttempt: boolean;
}

export const getFailureKey = (name: string): string => `failed\n${name}`;

/** Returns a key for the request's ending, or undefined for a normal ending. */
export function findUnusualEnding(request: Request, run: ComparedRun): string | undefined {
  const reason = request.outcome === 'finished' ? getFinishKind(request) : request.outcome;
  if (reason === 'unknown' && isTrace(run)) return undefined;
  return reason === 'stop' || reason === 'tool-calls'
    ? undefined
    : `ending\n${run.findAgent(request)?.name}\n${reason}`;
}

function createAction(step: Exclude<Step, Request>, run: ComparedRun): Action {
  const { notes: _, message, ...content } = run.content.getContent(step);
  const actionFields = Object.entries(content).filter(([field]) => !AGENT_TEXT_CHANGE_KINDS.has(field));
  const value =
    step.kind === 'tool' ? content.input : { ...getStepAttributes(step), ...Object.fromEntries(actionFields) };
  const leaves = run.content.hashLeaves(value, step);
  // Strips digits, since error messages often contain counts or measurements.
  const actionName =
    step.kind === 'error'
      ? String(run.content.normalizeLeaf(message, step)).replace(/\d+/g, '')
      : formatQualifiedName(step);
  const subject = [
    run.findAgent(step)?.name,
    step.kind,
    actionName,
    content.action,
    'target' in step ? step.target : undefined,
  ].join('\n');
  const result = step.kind === 'tool' ? getCallResult(step, run) : 'unknown';
  return {
    step,
    subject,
    value,
    leaves,
    exact: `${subject}\n${hashJsonValue([...leaves])}`,
    failed: isUnsuccessfulResult(result),
    isAttempt: result === 'failed',
  };
}

export class ActionIndex {
  readonly byStep = new Map<Step | undefined, Action>();
  /** Excludes failed attempts. */
  readonly bySubject = new Map<string, Action[]>();
  private readonly counts = new Map<string, number>();

  constructor(readonly run: ComparedRun) {
    for (const step of run.steps) {
      if (step.kind === 'request') {
        const ending = findUnusualEnding(step, run);
        if (ending) addCount(this.counts, ending);
      } else if (step.kind !== 'retrieval') this.add(createAction(step, run));
    }
  }

  /** `name` is a subject, an exact action key, the failure key of either, or an unusual ending. Only a failure key counts failed attempts. */
  getCount(name: string): number {
    return this.counts.get(name) ?? 0;
  }

  /** Whether a value is an id that first appears in this action, and that baselines do not share. */
  isGeneratedId({ step }: Action, value: unknown): boolean {
    const { provenance: origins, baselineValues } = this.run.content;
    const first =
      typeof value === 'string' && !baselineValues.isConstant(value) ? origins.occurrences.get(value)?.[0] : undefined;
    return first?.step === step && !first.end;
  }

  private add(action: Action): void {
    this.byStep.set(action.step, action);
    if (!action.isAttempt) getOrInsert(this.bySubject, action.subject, () => []).push(action);
    const failureCount = Number(action.failed) + (this.run.attempts.get(action.step)?.length ?? 0);
    for (const name of [action.subject, action.exact]) {
      if (!action.isAttempt) addCount(this.counts, name);
      if (failureCount > 0) addCount(this.counts, getFailureKey(name), failureCount);
    }
  }
}
