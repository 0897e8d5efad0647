// Checks one run against its rules. A rule that cannot be evaluated fails.
import type { ExpectRule } from '../../generated/types.js';
import type { OpenRecording } from '../../model/recording.js';
import {
  filterByKind,
  findOwningRequest,
  formatQualifiedName,
  getFinishKind,
  type ToolCall,
} from '../../model/steps.js';
import type { Masker } from '../../secrets/masker.js';
import { checkCallCount, checkCallOrder, checkCallOutcomes, checkUserMessageCount } from './calls.js';
import type { CheckFailure } from './result.js';
import type { SchemaField, ValueSchema } from './value-schema.js';
import { checkCallPayloads, checkFinalAnswer } from './values.js';
import { createUndecidableViolation, type RuleViolation } from './violation.js';

export interface CheckRule extends Omit<ExpectRule, SchemaField>, Partial<Record<SchemaField, ValueSchema>> {
  /** The rule's path in the config, such as `expect[1]`. */
  name: string;
  /** The rule applies only to runs with this label. */
  label?: string;
}

/** `index` is the index of the failing item in the recording's list. */
export type UnlocatedCheckFailure = Omit<CheckFailure, 'pointer' | 'line' | 'column'> & { index?: number };

const filterCallsByTool = (calls: ToolCall[], tool: string): ToolCall[] =>
  calls.filter((call) => call.name === tool || formatQualifiedName(call) === tool);

function findTruncationReason({ readToEnd, leftOut, session }: OpenRecording): string | undefined {
  if (!readToEnd || leftOut > 0) return 'part of the file is damaged';
  return (session?.status ?? 'ended') === 'ended' ? undefined : 'the run had not ended when it was saved';
}

/** Returns the reason why the recording may be missing tool calls, or undefined if it is complete. */
function findIncompleteReason(recording: OpenRecording, calls: ToolCall[]): string | undefined {
  const { capabilities, requests } = recording;
  if (!capabilities.toolCalls) return 'this kind of file does not record tool calls';
  const truncationReason = findTruncationReason(recording);
  if (truncationReason) return truncationReason;
  if (calls.some(({ name }) => name === undefined)) return 'the file has a call whose tool is not named';
  if (calls.length === 0 && requests.some((request) => getFinishKind(request) === 'tool-calls'))
    return 'the model asked for tools, but no call was recorded';
  if (
    requests.some((each) => each.uncaptured?.end && !each.calls && getFinishKind(each) === 'tool-calls') ||
    (calls.length === 0 && requests.some((each) => each.uncaptured?.end && each.reason === null))
  )
    return 'the trace did not capture which tools a response asked for';
  return undefined;
}

async function checkToolRule(
  { tool = '', times, after, afterUserMessage, succeeds, input, output }: CheckRule,
  recording: OpenRecording,
  getMasker: () => Promise<Masker>,
): Promise<RuleViolation[]> {
  const allCalls = filterByKind(recording.steps, 'tool');
  const incomplete = findIncompleteReason(recording, allCalls);
  const calls = filterCallsByTool(allCalls, tool);
  const violations = [
    times ? checkCallCount(times, calls, !incomplete) : [],
    after === undefined
      ? []
      : checkCallOrder(after, filterCallsByTool(allCalls, after), calls, recording.capabilities.producer !== undefined),
    afterUserMessage === undefined ? [] : checkUserMessageCount(afterUserMessage, calls, recording),
    succeeds === undefined ? [] : await checkCallOutcomes(succeeds, calls, recording),
    input ? await checkCallPayloads(input, calls, recording, getMasker) : [],
    output ? await checkCallPayloads(output, calls, recording, getMasker) : [],
  ].flat();
  return incomplete && violations.length === 0 ? [createUndecidableViolation(incomplete)] : violations;
}

async function checkRule(
  rule: CheckRule,
  recording: OpenRecording,
  getMasker: () => Promise<Masker>,
): Promise<RuleViolation[]> {
  if (!rule.answer) return checkToolRule(rule, recording, getMasker);
  const reason = recording.capabilities.content
    ? findTruncationReason(recording)
    : 'the file does not record responses';
  return reason ? [createUndecidableViolation(reason)] : checkFinalAnswer(rule.answer, recording, getMasker);
}

/**
 * Rules apply to raw values, so open `recording` without masking. Every message is masked with the result of
 * `getMasker`, which is called only on a failure.
 */
export async function checkRecording(
  recording: OpenRecording,
  allRules: CheckRule[],
  getMasker: () => Promise<Masker>,
): Promise<UnlocatedCheckFailure[]> {
  const label = recording.session?.label;
  const rules = allRules.filter((rule) => rule.label === undefined || rule.label === label);
  if (rules.length === 0) {
    const reason = label ? `the label "${label}"` : 'a run without a label';
    const message = (await getMasker()).maskText(`no rule covers ${reason}; add one to "expect"`);
    return [{ code: 'no-rule', rule: null, tool: null, request: null, message }];
  }
  const findings: UnlocatedCheckFailure[] = [];
  for (const rule of rules) {
    const { name, tool } = rule;
    for (const { code, text, step } of await checkRule(rule, recording, getMasker)) {
      const resolvedMasker = await getMasker();
      const request = (step && findOwningRequest(step)?.number) ?? null;
      const message = resolvedMasker.maskText(
        `${tool ?? 'final answer'}${request === null ? '' : ` in request ${request}`}: ${text} (${name})`,
      );
      findings.push({
        code,
        rule: resolvedMasker.maskText(name),
        tool: tool === undefined ? null : resolvedMasker.maskText(tool),
        request,
        message,
        index: step?.index,
      });
    }
  }
  return findings;
}
