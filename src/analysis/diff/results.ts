// Determines the result of a tool call. A call recovered from a trace's messages has no recorded status.

import { formatPayload } from '../../model/payload-text.js';
import type { ToolCall } from '../../model/steps.js';
import { isFailureResult } from '../../model/tool-failure.js';
import type { ComparedRun } from './run.js';
import { isTrace } from './unknowns.js';

type ToolCallResult = 'succeeded' | 'failed' | 'no result' | 'unknown';

/** Matches the error text that frameworks send to a model when a tool throws. */
const ERROR_TEXT = /^(?:\w*(?:Error|Exception):|Error (?:executing|invoking|calling)\b|An error occurred\b)/i;

const isErrorOutput = (output: unknown): boolean =>
  isFailureResult(output) || (typeof output === 'string' && ERROR_TEXT.test(output));

const isResultUnrecorded = (call: ToolCall, run: ComparedRun): boolean =>
  call.success === undefined && call.endIndex !== undefined && isTrace(run);

export function getCallResult(call: ToolCall, run: ComparedRun): ToolCallResult {
  if (isResultUnrecorded(call, run)) return isErrorOutput(run.content.getContent(call).output) ? 'failed' : 'unknown';
  return call.endIndex === undefined ? 'no result' : call.success === false ? 'failed' : 'succeeded';
}

export const isUnsuccessfulResult = (result: ToolCallResult): boolean => result === 'failed' || result === 'no result';

/** Returns the results of two paired calls. An unrecorded status is inferred by comparing the outputs, if possible. */
export function resolveCallResults(
  a: ToolCall,
  b: ToolCall,
  before: ComparedRun,
  after: ComparedRun,
): [ToolCallResult, ToolCallResult] {
  const results: [ToolCallResult, ToolCallResult] = [getCallResult(a, before), getCallResult(b, after)];
  if (isResultUnrecorded(a, before) === isResultUnrecorded(b, after) && results[0] === results[1]) return results;
  const outputs = [before.content.getContent(a).output, after.content.getContent(b).output];
  const texts = outputs.map((output) => formatPayload(output));
  for (const [side, other] of [[0, 1] as const, [1, 0] as const]) {
    if (!(side === 0 ? isResultUnrecorded(a, before) : isResultUnrecorded(b, after)) || outputs[side] === undefined)
      continue;
    if (texts[other] && texts[side] === texts[other]) results[side] = results[other];
    else if (results[side] === 'unknown' && results[other] === 'failed' && texts[other])
      results[side] = texts[side]?.includes(texts[other] as string) ? 'failed' : 'succeeded';
  }
  return results;
}
