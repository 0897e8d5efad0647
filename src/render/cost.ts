// Formats a cost with its price source and the models that have no price.
import type { Totals } from '../analysis/totals.js';
import { formatCount, formatInteger } from '../common/text-format.js';
import type { CostSource } from '../model/steps.js';
import { dollars, formatWithCoverage } from './numbers.js';

const SOURCES: Record<CostSource, string> = {
  user: 'at your prices',
  'built-in': 'at built-in prices',
  recorded: 'as recorded',
};
const NOTABLE_DIFFERENCE = 0.1;
const MAX_MODELS = 5;

/** Such as "at built-in prices", or "3 at your prices, 1 as recorded, partial for 1 request". */
export function formatCostSources({ costSources, requestsWithPartialCost }: Totals): string {
  const used = (Object.keys(SOURCES) as CostSource[]).filter((source) => costSources[source] > 0);
  return used
    .map((source) => `${used.length > 1 ? `${formatInteger(costSources[source])} ` : ''}${SOURCES[source]}`)
    .concat(requestsWithPartialCost > 0 ? `partial for ${formatCount(requestsWithPartialCost, 'request')}` : [])
    .join(', ');
}

/** Formats the recorded cost if it differs from `cost` by more than `NOTABLE_DIFFERENCE`. */
export function formatRecordedCost({ cost, estimatedCost, requestsWithEstimatedCost, requests }: Totals): string {
  if (cost === null || estimatedCost === null) return '';
  const differs = Math.abs(cost - estimatedCost) > NOTABLE_DIFFERENCE * cost;
  return differs ? formatWithCoverage(dollars(estimatedCost), requestsWithEstimatedCost, requests) : '';
}

/** `name` escapes a recorded name for the output format. */
export function formatUnpricedModels(models: string[], name: (text: string) => string): string {
  const more = models.length - MAX_MODELS;
  return models.slice(0, MAX_MODELS).map(name).join(', ') + (more > 0 ? ` and ${formatInteger(more)} more` : '');
}

export function listUnpricedPairs({ unpricedModels }: Totals, name: (text: string) => string): [string, string][] {
  return unpricedModels.length > 0 ? [['No price', formatUnpricedModels(unpricedModels, name)]] : [];
}

export function formatTotalCost(totals: Totals): string {
  const amount = formatWithCoverage(dollars(totals.cost), totals.requestsWithCost, totals.requests);
  const source = formatCostSources(totals);
  const recorded = formatRecordedCost(totals);
  if (!source) return amount;
  return `${amount}${/^\d/.test(source) ? ':' : ''} ${source}${recorded && `; recorded ${recorded}`}`;
}
