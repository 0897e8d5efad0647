import { isObject } from '../common/collections.js';
import type { Content, Contents } from '../model/content.js';
import { formatPayload } from '../model/payload-text.js';
import type { Recording } from '../model/recording.js';
import {
  computeElapsedMs,
  findOwningRequest,
  getReportedReason,
  hasFailed,
  isUnsuccessful,
  type Step,
} from '../model/steps.js';

export type FailureKind =
  | 'request-threw'
  | 'request-incomplete'
  | 'request-running'
  | 'answer-truncated'
  | 'tool-failed'
  | 'tool-unanswered'
  | 'retrieval-unanswered'
  | 'agent-failed'
  | 'agent-unfinished'
  | 'error';

export interface Failure {
  kind: FailureKind;
  /** The number of its run, in a file of several. */
  run?: number;
  /** The number of the request that it happened in. */
  request: number | null;
  offsetMs: number | null;
  /** The model, tool, store or agent. */
  subject: string | null;
  /** The error's code or kind, the finish reason, or the agent's outcome. */
  reason: string | null;
  /** The error's message, or what the failed tool or agent returned. */
  detail: string | null;
  retriedAs: number | null;
}

export function listFailedSteps({ steps, capabilities }: Recording): Step[] {
  const getSortOrder = (step: Step): number =>
    step.kind === 'agent' ? (step.endIndex ?? Number.MAX_SAFE_INTEGER) : step.index;
  const failed = steps.filter(
    (step) => isUnsuccessful(step) || (step.kind === 'request' && step.outcome === 'running'),
  );
  // An agent fails at its end, after whatever made it fail.
  return capabilities.records || failed.length < 2 ? failed : failed.sort((a, b) => getSortOrder(a) - getSortOrder(b));
}

function getFailureKind(step: Step): FailureKind {
  switch (step.kind) {
    case 'request':
      return step.outcome === 'finished' ? 'answer-truncated' : `request-${step.outcome}`;
    case 'tool':
      return hasFailed(step) ? 'tool-failed' : 'tool-unanswered';
    case 'agent':
      return hasFailed(step) ? 'agent-failed' : 'agent-unfinished';
    case 'retrieval':
      return 'retrieval-unanswered';
    default:
      return 'error';
  }
}

/** Extracts the error text from `output`, using the shapes common among tools and MCP servers. */
function extractErrorText(output: unknown): unknown {
  if (!isObject(output)) return output;
  const inner = output.error ?? output.message ?? (Array.isArray(output.content) ? output.content[0]?.text : undefined);
  return typeof inner === 'string' || isObject(inner) ? extractErrorText(inner) : output;
}

export function formatFailureDetail(content: Content | undefined): string | null {
  const detail = content?.message ?? extractErrorText(content?.output);
  return detail == null ? null : formatPayload(detail);
}

function createFailure(step: Step, run: Recording): Failure {
  return {
    kind: getFailureKind(step),
    run: run.partOf?.number,
    request: findOwningRequest(step)?.number ?? null,
    offsetMs: computeElapsedMs(
      run.start ?? step.start,
      step.start === null ? null : step.start + (step.kind === 'agent' && !step.orphan ? (step.durationMs ?? 0) : 0),
    ),
    subject: (step.kind === 'request' ? step.model : step.kind === 'error' ? null : step.name) ?? null,
    reason:
      (step.kind === 'request'
        ? getReportedReason(step)
        : step.kind === 'agent'
          ? step.outcome
          : step.kind === 'error'
            ? step.name
            : null) ?? null,
    detail: null,
    retriedAs: (step.kind === 'request' && step.retriedAs) || null,
  };
}

/** @internal Collects failures, and reads the text of only the first `maxDetailedFailures`. */
export class FailureList {
  private readonly failures: Failure[] = [];
  private readonly withText = new Map<Step, Failure>();

  constructor(private readonly maxDetailedFailures: number) {}

  /** The result has its `detail` after `readFailures`. */
  add(step: Step, run: Recording): Failure {
    const failure = createFailure(step, run);
    if (this.failures.push(failure) <= this.maxDetailedFailures && hasFailed(step)) this.withText.set(step, failure);
    return failure;
  }

  /** Without `contents`, the file has no text. */
  async readFailures(contents: Contents | undefined): Promise<Failure[]> {
    const read = await contents?.readContents([...this.withText.keys()], { part: 'end', notes: false });
    for (const [step, failure] of this.withText) failure.detail = formatFailureDetail(read?.get(step));
    return this.failures;
  }
}
