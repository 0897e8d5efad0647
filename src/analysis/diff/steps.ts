// The differences of one pair of steps, or of one step that has no counterpart.

import { addCount } from '../../common/collections.js';
import { isPlaceholder } from '../../model/placeholders.js';
import {
  getFinishKind,
  getReportedReason,
  hasFailed,
  type Request,
  type Step,
  type ToolCall,
} from '../../model/steps.js';
import { replaceIndexesWithWildcard } from '../values/canonical.js';
import type { ChangeLocation, Difference } from './changes.js';
import type { Comparison } from './comparison.js';
import type { ChangeKind } from './kinds.js';
import { createOutcomeDifference, describeRequestFailure } from './outcomes.js';
import { listPromptLines } from './prompts/lines.js';
import { getCallResult, isUnsuccessfulResult, resolveCallResults } from './results.js';
import { type ComparedRun, findFirstSender, isSameContent } from './run.js';
import { isTrace, isUncaptured } from './unknowns.js';
import { diffJsonPaths } from './values/paths.js';

/** More changes than this to the same field of a payload's rows are one change. */
const MAX_LISTED_ROWS = 3;

/** The date that a provider adds to the name of the model that answered. */
const MODEL_DATE_SUFFIX = /-\d{4}-?\d\d-?\d\d$/;

/** Returns the attributes of `step` that the run model stores outside its content. */
export function getStepAttributes(step: Step): Record<string, unknown> {
  if (step.kind === 'agent') return { outcome: step.outcome ?? 'not ended' };
  return step.kind === 'handoff' ? { handoffTo: step.target } : step.kind === 'retrieval' ? { store: step.name } : {};
}

/**
 * Agent text is nondeterministic, so these fields map to non-breaking kinds. Only actions and outcomes are breaking.
 */
export const AGENT_TEXT_CHANGE_KINDS = new Map<string | undefined, ChangeKind>([
  ['goal', 'prompt'],
  ['input', 'prompt'],
  ['thought', 'response'],
  ['reason', 'response'],
  ['output', 'response'],
  ['iterations', 'structure'],
]);

const getStepSubject = (step: Step): string | null =>
  step.kind === 'request' ? step.model : isPlaceholder(step.name) ? null : (step.name ?? null);

/**
 * Reports the paths at which `values` differ, with generated values as a separate kind. Returns true if any path
 * differs.
 */
function compareValues(
  comparison: Comparison,
  location: ChangeLocation,
  values: [unknown, unknown],
  end: boolean,
  describeDifference: (path: string) => Difference,
): boolean {
  const [a, b] = [location.before as Step, location.after as Step];
  const differences = diffJsonPaths(...values);
  const rows = new Map<string, number>();
  for (const { path } of differences) addCount(rows, replaceIndexesWithWildcard(path));
  for (const { path, name, before, after } of differences) {
    const relation = comparison.classifyLeaves(before, after, name, a, b, end);
    if (relation === 'same') continue;
    const difference: Difference = { subject: getStepSubject(b), path, before, after, ...describeDifference(path) };
    if (relation === 'generated') {
      const [subject, where] = b.kind === 'request' ? [null, path] : [difference.subject, path];
      comparison.changes.add(location, {
        ...difference,
        kind: 'generated-value',
        subject,
        path: where,
        group: `${end} ${replaceIndexesWithWildcard(path)}`,
      });
      continue;
    }
    if ((rows.get(replaceIndexesWithWildcard(path)) as number) > MAX_LISTED_ROWS)
      difference.group = `${b.index} ${replaceIndexesWithWildcard(path)}`;
    comparison.changes.add(location, difference);
    if (b.kind === 'request' || difference.group) continue;
    comparison.sides[0].changed.add(a.index, before, !end, name);
    comparison.sides[1].changed.add(b.index, after, !end, name);
  }
  return differences.length > 0;
}

/** Compares the start content of two steps, or their end content if `end` is true. */
function compareParts(
  comparison: Comparison,
  location: ChangeLocation,
  end: boolean,
  describeDifference: (path: string) => Difference,
): void {
  const steps = [location.before, location.after] as [Step, Step];
  const isEmpty = (side: 0 | 1): boolean => {
    const value = comparison.sides[side].run.content.getPartValue({ step: steps[side], end });
    return (
      value === undefined ||
      (steps[side].kind !== 'tool' && Object.values(value as object).every((each) => each === ''))
    );
  };
  if (!comparison.unknowns.canCompare(steps, end, isEmpty) || isSameContent(...steps)) return;
  const values = comparison.sides.map(({ run }, side) => run.content.getPartValue({ step: steps[side] as Step, end }));
  if (steps[1].kind === 'request')
    // The prompt is compared separately, and an empty response equals a missing one.
    for (const value of values as Record<string, unknown>[])
      Object.assign(value, end ? { response: value.response ?? '' } : { prompt: undefined });
  if (
    !comparison.comparesContent ||
    !compareValues(comparison, location, values as [unknown, unknown], end, describeDifference)
  )
    return;
  comparison.recordChangedContent(steps[0], 0, end);
  comparison.recordChangedContent(steps[1], 1, end);
}

function compareRequests(comparison: Comparison, a: Request, b: Request, location: ChangeLocation): void {
  const { changes, sides, unknowns, acrossProducers } = comparison;
  const subject = b.model;
  const isUnknown = (field: 'model' | 'temperature' | 'maxTokens'): boolean =>
    acrossProducers && (a[field] === null) !== (b[field] === null);
  const isAlias =
    acrossProducers &&
    (a.model?.replace(MODEL_DATE_SUFFIX, '') === b.model || b.model?.replace(MODEL_DATE_SUFFIX, '') === a.model);
  if (isUnknown('model')) unknowns.add('models');
  else if (!isAlias) changes.compare(location, { kind: 'model', subject, before: a.model, after: b.model });
  for (const path of ['temperature', 'maxTokens'] as const)
    if (isUnknown(path)) unknowns.add('settings');
    else
      changes.compare(location, {
        kind: 'settings',
        subject,
        path,
        before: a[path] ?? undefined,
        after: b[path] ?? undefined,
      });
  const hidesSystem = [a, b].some((each) => isUncaptured(each, false) && each.systemCharacters === undefined);
  if (a.systemHash !== b.systemHash && comparison.comparesContent && !hidesSystem) {
    const [beforePrompt, afterPrompt] = [
      sides[0].run.content.getContent(a).systemPrompt,
      sides[1].run.content.getContent(b).systemPrompt,
    ];
    compareValues(comparison, location, [{ systemPrompt: beforePrompt }, { systemPrompt: afterPrompt }], false, () => ({
      kind: 'system-prompt',
      path: undefined,
    }));
  }
  compareParts(comparison, location, false, () => ({ kind: 'prompt' }));
  const getComparableReason = (request: Request): string | null =>
    (comparison.comparesContent && !isPlaceholder(a.reason) && !isPlaceholder(b.reason)) ||
    request.outcome === 'finished'
      ? getReportedReason(request)
      : null;
  // The calls determine whether a response ends in tool calls; some adapters report "stop" in both cases.
  const isUsual = (request: Request): boolean =>
    request.outcome === 'finished' &&
    (getFinishKind(request) === 'stop' || (getFinishKind(request) === 'tool-calls' && !!request.calls));
  const lacksReason = [a, b].some((each, side) => each.reason === null && isTrace(sides[side as 0 | 1].run));
  // Each client has its own names and words for an error.
  const ownErrors = acrossProducers && a.outcome === 'threw' && b.outcome === 'threw';
  if (ownErrors) {
    unknowns.add('errors of requests');
    return;
  }
  if (lacksReason && a.outcome === b.outcome) {
    if (a.reason !== b.reason) unknowns.add('finish reasons');
  } else if (!isUsual(a) || !isUsual(b))
    changes.compare(
      location,
      createOutcomeDifference(subject, [a.outcome, getComparableReason(a)], [b.outcome, getComparableReason(b)]),
    );
  // A response that is gone because the request failed is part of that change.
  if (a.outcome === b.outcome)
    compareParts(comparison, location, true, (path) => ({
      kind: 'response',
      path: { response: undefined, message: 'error' }[path],
    }));
  else for (const side of [0, 1] as const) comparison.recordChangedContent(side === 0 ? a : b, side);
}

function compareCalls(comparison: Comparison, a: ToolCall, b: ToolCall, location: ChangeLocation): void {
  const [caller, now] = comparison.matching.findDifferingCallers(a, b) ?? [];
  if (caller !== undefined) {
    comparison.changes.add(location, { kind: 'agent', subject: b.name, path: 'caller', before: caller, after: now });
    comparison.recordChangedContent(a, 0);
    comparison.recordChangedContent(b, 1);
  }
  compareParts(comparison, location, false, () => ({ kind: 'tool-input' }));
  const { matching, unknowns, acrossProducers } = comparison;
  const [before, after] = resolveCallResults(a, b, matching.before, matching.after);
  const unknown = before === 'unknown' || after === 'unknown';
  if (unknown) unknowns.add('outcomes of tool calls');
  if (before === after || unknown) {
    if (acrossProducers && before === 'failed' && a.endHash !== b.endHash) unknowns.add('errors of tools');
    else compareParts(comparison, location, true, () => ({ kind: 'tool-output' }));
    return;
  }
  comparison.changes.add(location, {
    kind: after === 'succeeded' ? 'tool-recovered' : 'tool-failed',
    subject: b.name,
    before,
    after,
  });
  comparison.recordChangedContent(a, 0);
  comparison.recordChangedContent(b, 1);
}

export function comparePair(comparison: Comparison, a: Step, b: Step, location: ChangeLocation): void {
  if (a.kind === 'request') compareRequests(comparison, a, b as Request, location);
  else if (a.kind === 'tool') compareCalls(comparison, a, b as ToolCall, location);
  else {
    const describeDifference = (path: string): Difference => ({
      kind:
        a.kind === 'retrieval'
          ? 'retrieval'
          : a.kind === 'error'
            ? 'error-added'
            : (AGENT_TEXT_CHANGE_KINDS.get(path.split('.')[0]) ?? 'agent'),
    });
    // Across producers, compares only whether an agent failed, and ignores store names, which are seldom recorded.
    const attributes = [a, b].map((step) =>
      !comparison.acrossProducers || step.kind === 'handoff'
        ? getStepAttributes(step)
        : step.kind === 'agent'
          ? { outcome: step.outcome === 'failure' || !step.outcome ? getStepAttributes(step).outcome : 'success' }
          : {},
    );
    compareValues(comparison, location, attributes as [unknown, unknown], true, describeDifference);
    for (const end of [false, true]) compareParts(comparison, location, end, describeDifference);
  }
}

/** Summarizes the prompt of `request` by its last non-blank line or, if it ends in a tool result, that result's first line. */
function summarizePrompt(request: Request, run: ComparedRun): { text: string; isToolResult: boolean } {
  const lines = listPromptLines([findFirstSender(request)], run);
  const last = lines.findLast(({ text }) => text.trim() !== '');
  const isToolResult = last?.part?.type === 'tool-result';
  const line = isToolResult ? lines.find(({ part }) => part === last.part) : last;
  return { text: line?.text.trimEnd() ?? '', isToolResult };
}

/** Reports a step that only `side` has. */
export function reportUnpairedStep(comparison: Comparison, step: Step, side: 0 | 1, location: ChangeLocation): void {
  const added = side === 1;
  const { run } = comparison.sides[side];
  const { notes: _, ...content } = run.content.getContent(step);
  const subject = getStepSubject(step);
  const reportChange = (kind: ChangeKind, value: unknown, rest?: Partial<Difference>) =>
    comparison.changes.add(location, { kind, subject, [added ? 'after' : 'before']: value, ...rest });
  const errorKind = added ? 'error-added' : 'error-removed';
  const group = run.getContentKey(step, false, true);
  comparison.recordChangedContent(step, side);
  if (step.kind === 'request') {
    const { text, isToolResult } = summarizePrompt(step, run);
    reportChange(added ? 'request-added' : 'request-removed', text, { group: isToolResult ? 'result' : undefined });
    if (hasFailed(step)) reportChange(errorKind, content.message ?? describeRequestFailure(step));
  } else if (step.kind === 'tool') {
    const change = reportChange(added ? 'tool-added' : 'tool-removed', content.input ?? null, {
      server: step.server,
      group,
    });
    if (added && change?.severity === 'changed' && isUnsuccessfulResult(getCallResult(step, run)))
      reportChange('tool-failed', getCallResult(step, run));
  } else if (step.kind === 'error') reportChange(errorKind, content.message ?? '', { group });
  else if (step.kind === 'retrieval') reportChange('retrieval', content.query ?? '');
  else
    reportChange(
      'agent',
      { ...getStepAttributes(step), ...content },
      { path: step.kind === 'agent' ? 'run' : step.kind === 'handoff' ? 'handoff' : 'step' },
    );
}
