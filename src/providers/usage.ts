// Reconciles stated token counts with their total, since producers disagree on what the input and the output include.
import { addNullable } from '../common/collections.js';
import type { Request } from '../model/steps.js';
import { collectStatedUsage, hasExclusiveCacheNames, type StatedUsage, type UsageField } from './usage-names.js';

/**
 * `inputTokens` excludes cached tokens, and `outputTokens` includes reasoning tokens. `totalTokens` also includes any
 * unattributed tokens. Null means not reported.
 */
export type Usage = Pick<Request, UsageField>;

/**
 * Chooses the reading of `stated` whose parts add up to its total. `excludesCache` is the reading of the input to use
 * if the counts do not decide. A remainder is added to no part.
 */
export function reconcileUsage(stated: StatedUsage, excludesCache = false): Usage {
  const { inputTokens = null, outputTokens = null, totalTokens = null, reasoningTokens = null } = stated;
  const { cacheReadTokens = null, oneHourCacheWriteTokens } = stated;
  const cacheWriteTokens = oneHourCacheWriteTokens
    ? Math.max(stated.cacheWriteTokens ?? 0, oneHourCacheWriteTokens)
    : (stated.cacheWriteTokens ?? null);
  const cacheTokens = (cacheReadTokens ?? 0) + (cacheWriteTokens ?? 0);
  const listInputReadings = (input: number): number[] =>
    input < cacheTokens ? [input] : excludesCache ? [input, input - cacheTokens] : [input - cacheTokens, input];
  // The output may omit reasoning tokens, or a producer may add them to an output that has them already.
  const listOutputReadings = (output: number, reasoning: number): number[] =>
    [output, output + reasoning, output - reasoning].filter((each) => each >= reasoning);
  const inputs = inputTokens === null ? [] : listInputReadings(inputTokens);
  const outputs = outputTokens === null ? [] : listOutputReadings(outputTokens, reasoningTokens ?? 0);
  const computeOutput = (input: number): number => (totalTokens ?? Number.NaN) - input - cacheTokens;
  const matchingInput = inputs.find((input) => outputs.includes(computeOutput(input)));
  const input = matchingInput ?? inputs[0] ?? null;
  const output = matchingInput === undefined ? (outputs[0] ?? null) : computeOutput(matchingInput);
  const sum = addNullable(addNullable(input, output), cacheTokens || null);
  return {
    inputTokens: input,
    outputTokens: output,
    totalTokens: sum === null ? totalTokens : Math.max(sum, totalTokens ?? 0),
    reasoningTokens,
    cacheReadTokens,
    cacheWriteTokens,
    oneHourCacheWriteTokens: oneHourCacheWriteTokens || undefined,
  };
}

/** `object` is the `usage` or `usageMetadata` of a response. Returns undefined if it has no input or output count. */
export function parseUsage(object: unknown): Usage | undefined {
  const usage = reconcileUsage(collectStatedUsage(object), hasExclusiveCacheNames(object));
  return usage.inputTokens === null && usage.outputTokens === null ? undefined : usage;
}
