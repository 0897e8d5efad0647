// Links each failed step to its retry. Failed attempts are compared only by count.
import { groupBy } from '../../common/collections.js';
import { hashJsonValue } from '../../common/hash.js';
import type { Recording } from '../../model/recording.js';
import {
  filterByKind,
  formatQualifiedName,
  hasFailed,
  type Request,
  type Step,
  type ToolCall,
} from '../../model/steps.js';
import { assignPhases } from './align/order.js';

/** The part of a `ComparedRun` that tells whether two steps had the same content. */
interface ContentKeys {
  readonly recording: Recording;
  readonly hasContent: boolean;
  getContentKey(step: Step, end?: boolean, byOrigin?: boolean): number;
  getSystemPromptKey(request: Request): number;
}

/**
 * Links a failed request to the next one with the same prompt, for retries that the run model missed: to another model,
 * or with a new timestamp in the prompt.
 */
function linkRequestRetries(requests: Request[], run: ContentKeys, links: Map<Step, Step>): void {
  let busyUntil = -1;
  for (const [k, failed] of requests.entries()) {
    const [next, later] = [requests[k + 1], requests[k + 2]];
    const isSequential =
      next && busyUntil < failed.index && failed.lastIndex < next.index && next.lastIndex < (later?.index ?? Infinity);
    busyUntil = Math.max(busyUntil, failed.lastIndex);
    if (!isSequential || !hasFailed(failed) || links.has(failed) || failed.hash === undefined) continue;
    const samePrompt =
      failed.hash === next.hash || (run.hasContent && run.getContentKey(failed) === run.getContentKey(next));
    if (samePrompt && run.getSystemPromptKey(failed) === run.getSystemPromptKey(next)) links.set(failed, next);
  }
}

/** Links a failed call to an identical call in the same conversation that starts after the failure. */
function linkCallRetries(calls: ToolCall[], run: ContentKeys, links: Map<Step, Step>): void {
  const failedCallsByKey = new Map<string, ToolCall>();
  for (const call of run.hasContent && calls.some(hasFailed) ? calls : []) {
    const key = `${call.request?.conversation} ${formatQualifiedName(call)} ${run.getContentKey(call, false, true)}`;
    const failed = failedCallsByKey.get(key);
    if (failed && (failed.endIndex as number) < call.index) {
      links.set(failed, call);
      failedCallsByKey.delete(key);
    }
    if (hasFailed(call)) failedCallsByKey.set(key, call);
  }
}

/**
 * Among concurrent failures of one prompt, the run model links the last to start. This selects the retried ones by
 * content instead, so that the start order does not matter, and maps each linked failure to its replacement.
 */
function selectRetriedFailures(steps: Step[], run: ContentKeys, links: Map<Step, Step>): Map<Step, Step> {
  const replacements = new Map<Step, Step>();
  const failures = filterByKind(steps, 'request').filter((request) => hasFailed(request) && request.hash !== undefined);
  if (failures.length < 2 || failures.every((failure) => links.has(failure))) return replacements;
  const phases = assignPhases(steps);
  const getGroupKey = (request: Request): string => `${phases.get(request)} ${request.agent?.index} ${request.hash}`;
  const getSenderKey = (request: Request): string => `${run.getSystemPromptKey(request)} ${request.model}`;
  const linkTargets = new Set(links.values());
  // A failure that is itself a retry is identified by its earlier attempts.
  const firstAttempts = failures.filter((failure) => !linkTargets.has(failure));
  for (const group of groupBy(firstAttempts, getGroupKey).values()) {
    const linked = group.filter((failure) => links.has(failure));
    const retryIndex = linked.reduce((min, failure) => Math.min(min, (links.get(failure) as Step).index), Infinity);
    const candidates = group.filter((failure) => links.has(failure) || failure.lastIndex < retryIndex);
    if (linked.length === 0 || linked.length === candidates.length) continue;
    const sorted = candidates
      .map((failure) => {
        const { temperature, maxTokens } = failure;
        const key = hashJsonValue([getSenderKey(failure), run.getContentKey(failure, true), temperature, maxTokens]);
        return { failure, key };
      })
      .sort((a, b) => a.key - b.key || Number(links.has(a.failure)) - Number(links.has(b.failure)))
      .map(({ failure }) => failure);
    // A failure with the system prompt and model of the retry takes precedence.
    const candidatesBySender = groupBy(sorted, getSenderKey);
    for (const failure of linked) {
      const replacement = candidatesBySender.get(getSenderKey(links.get(failure) as Request))?.pop();
      if (replacement) replacements.set(failure, replacement);
    }
    const selected = new Set(linked.map((failure) => replacements.get(failure)));
    const remaining = sorted.filter((failure) => !selected.has(failure));
    for (const failure of linked) if (!replacements.has(failure)) replacements.set(failure, remaining.pop() as Request);
  }
  return replacements;
}

/** Maps each successful request or call to its preceding failed attempts. */
export function findAttempts(steps: Step[], run: ContentKeys): Map<Step, Step[]> {
  const links = new Map<Step, Step>();
  const failuresByRetryNumber = new Map<number, Request>();
  for (const request of filterByKind(steps, 'request')) {
    const { previous, retriedAs, hash } = request;
    if (retriedAs) {
      links.set(request, run.recording.requests[retriedAs - 1] as Request);
      failuresByRetryNumber.set(retriedAs, request);
    }
    // Other conversations may go on between a failure and its retry.
    if (!previous || !hasFailed(previous) || previous.hash !== hash || links.has(previous)) continue;
    // One request retries only one of two concurrent failures.
    const linked = failuresByRetryNumber.get(request.number);
    const isConcurrent = linked && linked.index < previous.lastIndex && previous.index < linked.lastIndex;
    if (!isConcurrent) links.set(previous, request);
  }
  for (const agentSteps of groupBy(steps, ({ agent }) => agent).values()) {
    linkRequestRetries(filterByKind(agentSteps, 'request'), run, links);
    linkCallRetries(filterByKind(agentSteps, 'tool'), run, links);
  }
  const replacements = selectRetriedFailures(steps, run, links);
  const attempts = new Map<Step, Step[]>();
  for (const step of steps) {
    const next = links.get(step);
    if (!next && !hasFailed(step) && step.endIndex !== undefined) continue;
    const earlier = attempts.get(step) ?? [];
    attempts.delete(step);
    earlier.push(replacements.get(step) ?? step);
    if (next) attempts.set(next, earlier);
  }
  return attempts;
}
