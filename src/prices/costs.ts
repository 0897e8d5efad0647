// Gives each request its cost, from the first source that knows it.
import { getOwn } from '../common/collections.js';
import type { Prices } from '../generated/types.js';
import type { Recording } from '../model/recording.js';
import { countUnattributedTokens, type Request } from '../model/steps.js';
import { findBuiltInPrices } from './built-in.js';
import { type Charge, computeCharge } from './rates.js';
import { computeUserCharge } from './user-list.js';

/** The user's own list, or "recorded" for recorded costs alone. */
export type PriceSetting = Prices | 'recorded';

function computeBuiltInCharge(request: Request, time: number): Charge | undefined {
  const { serviceTier, oneHourCacheWriteTokens } = request;
  const { rates: standardRates, serviceTiers = {} } = findBuiltInPrices(request, time) ?? {};
  const tierRates = serviceTier === undefined ? standardRates : getOwn(serviceTiers, serviceTier);
  const rates = tierRates ?? standardRates;
  const charge = rates && computeCharge(request, rates);
  const lacksRate = !tierRates || (!!oneHourCacheWriteTokens && tierRates.oneHourCacheWrite === undefined);
  return charge && lacksRate ? { ...charge, partialCost: true } : charge;
}

function setCost(request: Request, prices: PriceSetting | undefined): void {
  const { estimatedCost, inputTokens, outputTokens, totalTokens } = request;
  if (prices !== 'recorded' && inputTokens !== null) {
    const userPricedCharge = prices && computeUserCharge(request, prices);
    // A request without a time is priced at today's rates.
    const charge = userPricedCharge ?? computeBuiltInCharge(request, request.start ?? Date.now());
    if (charge) {
      request.cost = charge.cost;
      request.inputCost = charge.inputCost;
      if (charge.cacheSavings) request.cacheSavings = charge.cacheSavings;
      request.costSource = userPricedCharge ? 'user' : 'built-in';
      if (charge.partialCost || countUnattributedTokens(request)) request.partialCost = true;
      return;
    }
    request.unpriced = outputTokens !== null;
  }
  // A zero cost without usage was computed from the missing usage, so it is treated as unknown.
  request.cost = estimatedCost === 0 && totalTokens === null ? null : estimatedCost;
  request.costSource = request.cost === null ? null : 'recorded';
}

export function setCosts({ requests, records }: Pick<Recording, 'requests' | 'records'>, prices?: PriceSetting): void {
  for (const request of requests) setCost(request, prices);
  if (records !== requests) for (const record of records ?? []) setCost(record, prices);
}

/** The request as it would have been billed at another time. Only the built-in list has dates. */
export function applyPricesAt(request: Request, time: number): Request {
  const charge = request.costSource === 'built-in' ? computeBuiltInCharge(request, time) : undefined;
  return charge && charge.cost !== request.cost ? { ...request, ...charge } : request;
}
