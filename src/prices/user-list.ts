import { getOwn } from '../common/collections.js';
import { FlightError } from '../common/errors.js';
import type { Prices } from '../generated/types.js';
import type { Request } from '../model/steps.js';
import { getProblemMessage } from '../problems/log.js';
import { listSchemaProblems } from '../problems/schema.js';
import { type BilledUsage, type Charge, computeCharge } from './rates.js';

export function checkPrices(value: unknown, file: string): Prices {
  const [problem] = listSchemaProblems('prices', value);
  if (!problem) return value as Prices;
  const example = '{ "gpt-4o": { "input": 2.5, "output": 10 } }';
  throw new FlightError(
    `${file} is not a price list: at "${problem.path}", ${getProblemMessage(problem)}\nIt should look like ${example}`,
  );
}

type ModelUsage = BilledUsage & Pick<Request, 'model' | 'responseModel'>;

const CACHE_RATES = [
  ['cacheReadTokens', 'cacheRead'],
  ['cacheWriteTokens', 'cacheWrite'],
] as const;

/** Names match exactly: matching by prefix is how recorded costs came to be wrong. `missing` collects what the list lacks. */
export function computeUserCharge(request: ModelUsage, prices: Prices, missing?: Set<string>): Charge | undefined {
  const findPrice = (model?: string | null): Prices[string] | undefined =>
    model == null ? undefined : getOwn(prices, model);
  const price = findPrice(request.responseModel) ?? findPrice(request.model);
  if (typeof price !== 'object') return void missing?.add(request.model ?? '(unknown)');
  const missingRate = CACHE_RATES.find(([tokens, rate]) => request[tokens] && price[rate] === undefined);
  return missingRate ? void missing?.add(`${request.model} (${missingRate[1]})`) : computeCharge(request, price);
}
