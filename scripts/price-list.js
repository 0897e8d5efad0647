// Turns the data of @pydantic/genai-prices into the built-in price list. Importing that package takes over 100 ms,
// so only the build does it.
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { waitForUpdate } from '@pydantic/genai-prices';

export const PRICE_PACKAGE = 'node_modules/@pydantic/genai-prices';

const RATES = {
  input: 'input_mtok',
  output: 'output_mtok',
  cacheRead: 'cache_read_mtok',
  cacheWrite: 'cache_write_mtok',
  oneHourCacheWrite: 'cache_write_1h_mtok',
  request: 'requests_kcount',
};
/** A recording does not say how much of the output was of these kinds, which can cost twenty times as much as text. */
const OTHER_OUTPUT = /^output_(?!mtok$)/;

const escapeRegExp = (text) => text.toLowerCase().replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');

/** The package's match logic as one regular expression, to be tried at the start of a lower-case name. */
function buildModelPattern(match) {
  if (match.or) return `(?:${match.or.map(buildModelPattern).join('|')})`;
  if (match.and) return match.and.map((each) => `(?=${buildModelPattern(each)})`).join('');
  if (match.equals) return `${escapeRegExp(match.equals)}$`;
  if (match.starts_with) return escapeRegExp(match.starts_with);
  if (match.ends_with) return `.*${escapeRegExp(match.ends_with)}$`;
  if (match.contains) return `.*${escapeRegExp(match.contains)}`;
  if (match.regex) return `.*(?:${match.regex})`;
  throw new Error(`unknown match logic: ${JSON.stringify(match)}`);
}

function listModelNames(match) {
  const name = match.equals ?? match.starts_with ?? match.ends_with ?? match.contains;
  return name ? [name] : ((match.or ?? match.and)?.flatMap(listModelNames) ?? []);
}

function convertRates(prices, id) {
  // A missing or zero price mostly marks a trial, or a model that is not billed by the token.
  if (!prices.input_mtok) return id.endsWith(':free') ? { input: 0, output: 0 } : undefined;
  if (Object.keys(prices).some((key) => OTHER_OUTPUT.test(key))) return undefined;
  return Object.fromEntries(Object.entries(RATES).map(([rate, key]) => [rate, prices[key]]));
}

function convertConstraint(constraint) {
  if (!constraint) return {};
  if (constraint.type === 'start_date') return { from: Date.parse(constraint.start_date) };
  if (constraint.type !== 'time_of_date') throw new Error(`unknown price constraint: ${constraint.type}`);
  return { daily: [constraint.start_time, constraint.end_time].map((time) => Date.parse(`1970-01-01T${time}`)) };
}

/**
 * The rates of each service tier in the period at `index`. A tier's first rates are dated by when they were verified, so
 * they apply to the whole period that contains that date, and to no earlier one.
 */
function convertServiceTiers(variants, periods, index, id) {
  const getStart = (each) => convertConstraint(each?.constraint).from ?? -Infinity;
  const laterStarts = periods
    .slice(index + 1)
    .map(getStart)
    .filter(Number.isFinite);
  const tiers = {};
  for (const variant of variants.toSorted((a, b) => getStart(a) - getStart(b) || 0)) {
    const tier = variant.when.service_tier ?? variant.when.processing;
    const isSuperseded = laterStarts.some((start) => start <= getStart(variant));
    if (!tier || !variant.prices.input_mtok || isSuperseded) continue;
    if (!tiers[tier] || getStart(variant) <= getStart(periods[index]))
      tiers[tier] = convertRates({ ...periods[index].prices, ...variant.prices }, id);
  }
  return Object.keys(tiers).length > 0 ? tiers : undefined;
}

const convertModel = ({ id, match, prices, price_variants: variants = [] }) => ({
  pattern: buildModelPattern(match),
  names: [...new Set([id, ...listModelNames(match)].map((name) => name.toLowerCase().replace(/[-@]$/, '')))],
  periods: (Array.isArray(prices) ? prices : [{ prices }]).map((each, index, periods) => ({
    ...convertConstraint(each.constraint),
    rates: convertRates(each.prices, id),
    serviceTiers: convertServiceTiers(variants, periods, index, id),
  })),
});

export const readPriceListVersion = () => JSON.parse(readFileSync(`${PRICE_PACKAGE}/package.json`, 'utf8')).version;

/** Each provider's models are a file of their own, which is not read until a recording names that provider. */
export async function generatePriceList() {
  // No update was asked for, so this is the data that the package ships.
  const listed = await waitForUpdate();
  mkdirSync('src/generated/prices');
  for (const { id, models } of listed) {
    const text = JSON.stringify(models.map(convertModel));
    writeFileSync(`src/generated/prices/${id}.cjs`, `module.exports = ${JSON.stringify(text)};\n`);
  }
  const providers = listed.map((provider) => ({
    id: provider.id,
    pattern: provider.provider_match && buildModelPattern(provider.provider_match),
    modelPattern: provider.model_match && buildModelPattern(provider.model_match),
    fallbacks: provider.fallback_model_providers ?? [],
  }));
  const entries = providers.map(
    (each) => `${JSON.stringify(each).slice(0, -1)}, models: () => require('./prices/${each.id}.cjs')}`,
  );
  writeFileSync('src/generated/price-list.ts', `export const loadPriceList = () => [\n${entries.join(',\n')}\n];\n`);
}
