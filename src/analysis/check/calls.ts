// The conditions on the number, order and outcome of a tool's calls.
import { formatCount } from '../../common/text-format.js';
import type { ExpectRule } from '../../generated/types.js';
import { countPrecedingUserMessages } from '../../model/dialogue.js';
import { isPlaceholder } from '../../model/placeholders.js';
import type { OpenRecording } from '../../model/recording.js';
import type { ToolCall } from '../../model/steps.js';
import { createUndecidableViolation, type RuleViolation } from './violation.js';

export function checkCallCount(
  { min = 0, max = Infinity }: ExpectRule['times'] & {},
  calls: ToolCall[],
  isComplete: boolean,
): RuleViolation[] {
  const called = calls.length === 0 ? 'never called' : `called ${formatCount(calls.length, 'time')}`;
  if (calls.length > max)
    return [{ code: 'times', text: `${called}, expected ${max === 0 ? 'never' : `at most ${max}`}`, step: calls[max] }];
  return isComplete && calls.length < min ? [{ code: 'times', text: `${called}, expected at least ${min}` }] : [];
}

export function checkCallOrder(tool: string, others: ToolCall[], calls: ToolCall[], isTrace: boolean): RuleViolation[] {
  // Event indexes stay ordered even if the clock jumps. If one item holds both a call and its result, compares
  // timestamps instead.
  const inOrder = others.some(({ index, endIndex }) => endIndex !== index);
  const earliest = others.reduce(
    (least, { endIndex, endTime }) =>
      endIndex === undefined ? least : Math.min(least, (inOrder ? endIndex : endTime) ?? Infinity),
    Infinity,
  );
  const text = others.length === 0 ? `called without ${tool}, which must come first` : `called before ${tool} returned`;
  const [first] = others;
  return calls.flatMap((call): RuleViolation[] => {
    // A call recovered from a trace's messages has no timestamps of its own.
    if (
      isTrace &&
      call.request &&
      first?.request === call.request &&
      [first, call].some(({ durationMs }) => durationMs === null)
    )
      return [
        createUndecidableViolation(
          `one response asked for it and for ${tool}, and the trace does not say which ran first`,
          call,
        ),
      ];
    if (call.orphan) return [createUndecidableViolation('the file has its result, but not the call', call)];
    return (inOrder ? earliest < call.index : earliest <= (call.start ?? 0))
      ? []
      : [{ code: 'after', text, step: call }];
  });
}

export async function checkCallOutcomes(
  succeeds: boolean,
  calls: ToolCall[],
  { contents }: OpenRecording,
): Promise<RuleViolation[]> {
  // MCP reports a failure inside the output of a successful reply, where redaction hides it.
  const replies = calls.filter(({ server, success }) => server !== undefined && success);
  const hidden = new Set<ToolCall>();
  for await (const batch of contents.streamContents(replies.map((step) => ({ step, part: 'end' as const }))))
    for (const [{ step }, { output }] of batch) if (isPlaceholder(output)) hidden.add(step);
  const text = succeeds ? 'failed, expected it to succeed' : 'succeeded, expected it to fail';
  return calls.flatMap((call): RuleViolation[] => {
    if (call.success === undefined)
      return [createUndecidableViolation('the outcome of the call is not in the file', call)];
    if (hidden.has(call)) return [createUndecidableViolation('its result is redacted', call)];
    return call.success === succeeds ? [] : [{ code: 'succeeds', text, step: call }];
  });
}

export function checkUserMessageCount(minCount: number, calls: ToolCall[], recording: OpenRecording): RuleViolation[] {
  return calls.flatMap((call): RuleViolation[] => {
    const count = countPrecedingUserMessages(call, recording);
    if (count === undefined)
      return [createUndecidableViolation('the prompt that led to the call is missing or redacted', call)];
    const text = `called after ${formatCount(count, 'user message')}, expected at least ${minCount}`;
    return count < minCount ? [{ code: 'after-user-message', text, step: call }] : [];
  });
}
