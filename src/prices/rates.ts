// Tokens to dollars, at one model's rates.
import type { Request } from '../model/steps.js';

/** Dollars per million tokens. A tier's price applies to the whole of a request whose input is above its `start`. */
type Rate = number | { base: number; tiers: { start: number; price: number }[] };

export interface Rates {
  input: Rate;
  /** An embedding model has none. */
  output?: Rate;
  cacheRead?: Rate;
  cacheWrite?: Rate;
  oneHourCacheWrite?: Rate;
  /** Dollars per thousand requests. */
  request?: number;
}

export type BilledUsage = Pick<
  Request,
  'inputTokens' | 'outputTokens' | 'cacheReadTokens' | 'cacheWriteTokens' | 'oneHourCacheWriteTokens'
>;

export interface Charge {
  cost: number;
  inputCost: number;
  cacheSavings?: number;
  partialCost?: boolean;
}

function getTierPrice(rate: Rate, input: number): number {
  return typeof rate === 'number' ? rate : (rate.tiers.findLast(({ start }) => input > start)?.price ?? rate.base);
}

/** Undefined if a count or a rate is missing. Cache tokens without a rate of their own are billed as input. */
export function computeCharge(usage: BilledUsage, rates: Rates): Charge | undefined {
  const { inputTokens, outputTokens } = usage;
  if (inputTokens === null || (rates.output === undefined ? outputTokens : outputTokens === null)) return undefined;
  const read = usage.cacheReadTokens ?? 0;
  const written = usage.cacheWriteTokens ?? 0;
  const oneHourWritten = Math.min(written, usage.oneHourCacheWriteTokens ?? 0);
  const writeRate = rates.cacheWrite ?? rates.input;
  const totalInputTokens = inputTokens + read + written;
  const input =
    inputTokens * getTierPrice(rates.input, totalInputTokens) +
    read * getTierPrice(rates.cacheRead ?? rates.input, totalInputTokens) +
    (written - oneHourWritten) * getTierPrice(writeRate, totalInputTokens) +
    oneHourWritten * getTierPrice(rates.oneHourCacheWrite ?? writeRate, totalInputTokens);
  const output = (outputTokens ?? 0) * getTierPrice(rates.output ?? 0, totalInputTokens);
  const charge: Charge = { cost: (input + output) / 1e6 + (rates.request ?? 0) / 1000, inputCost: input / 1e6 };
  if (read + written > 0)
    charge.cacheSavings = (totalInputTokens * getTierPrice(rates.input, totalInputTokens) - input) / 1e6;
  return charge;
}
