// Finds a model's rates in the list that scripts/price-list.js generates.

import { getOrInsert } from '../common/collections.js';
import { DAY_MS } from '../common/duration.js';
import type { Request } from '../model/steps.js';
import { BEDROCK_PREFIX, parseModelName, qualifyResponseModel } from './model-names.js';
import {
  findPriceProvider,
  getPriceProviders,
  matchesNamePattern,
  type PriceProvider,
  UNLISTED_HOST,
} from './providers.js';
import type { Rates } from './rates.js';

export interface PricePeriod {
  from?: number;
  /** The part of each day that it applies to, in milliseconds from midnight UTC. */
  daily?: [start: number, end: number];
  rates?: Rates;
  serviceTiers?: Record<string, Rates>;
}

interface ListedModel {
  pattern: string;
  names: string[];
  periods: PricePeriod[];
}

const MAX_MODEL_NAME_LENGTH = 200;
/** What may follow a listed name: a date, a revision or a release channel. */
const MODEL_VERSION_SUFFIX =
  /^([-@](20\d{6}|20\d\d-\d\d-\d\d|\d\d-(20)?\d\d|\d{4}|00\d|v\d(:\d)?|latest|preview)){0,3}(:0)?$/;
/** Many hosts sell these at prices of their own, so the name alone does not tell the price. */
const OPEN_WEIGHTS = /gpt-oss|gemma/;
/** In a name such as `mistralai/mixtral`, these are the publishers of open weights, and do not name the host. */
const WEIGHTS_PUBLISHERS = new Set(['mistralai', 'moonshotai', 'deepseek-ai', 'minimaxai']);
/** These labels often name only the protocol, which other providers implement too. */
const PROTOCOL_PROVIDERS = new Set<string | undefined>(['openai', 'anthropic', undefined]);

const modelsByProvider = new Map<PriceProvider, ListedModel[]>();

function findFirstMatchingModel(provider: PriceProvider, name: string): ListedModel | undefined {
  for (const seller of [provider, ...provider.fallbacks.flatMap((id) => findPriceProvider(id) ?? [])]) {
    const models = getOrInsert(modelsByProvider, seller, () => JSON.parse(seller.models()) as ListedModel[]);
    const model = models.find(({ pattern }) => matchesNamePattern(pattern, name));
    // A reseller has the maker's standard rates, but not its service tiers.
    if (model)
      return seller === provider
        ? model
        : { ...model, periods: model.periods.map((period) => ({ ...period, serviceTiers: undefined })) };
  }
  return undefined;
}

/** The list's patterns also match fine-tunes and look-alikes, so the name must be a listed one, apart from its version. */
function findProviderModel(provider: PriceProvider | undefined, name: string): ListedModel | undefined {
  if (!provider) return undefined;
  const model =
    findFirstMatchingModel(provider, name) ??
    findFirstMatchingModel(provider, name.replace(/-(20\d\d)(\d\d)(\d\d)$/, '-$1-$2-$3'));
  const forms = [name, name.replace(BEDROCK_PREFIX, ''), name.replace(BEDROCK_PREFIX, '$1')];
  const isListed = (listed: string): boolean =>
    forms.some((form) => form.startsWith(listed) && MODEL_VERSION_SUFFIX.test(form.slice(listed.length)));
  return model?.names.some(isListed) ? model : undefined;
}

function findVendorModel(name: string): ListedModel | undefined {
  if (OPEN_WEIGHTS.test(name)) return undefined;
  const vendor = getPriceProviders().find(({ modelPattern }) => matchesNamePattern(modelPattern, name));
  return findProviderModel(vendor, name);
}

function findModel(label: string, recordedName: string): ListedModel | undefined {
  if (recordedName.length > MAX_MODEL_NAME_LENGTH || UNLISTED_HOST.test(label)) return undefined;
  const { name, isOnBedrock } = parseModelName(recordedName);
  if (isOnBedrock) return findProviderModel(findPriceProvider('aws'), name);
  const provider = findPriceProvider(label.slice(0, MAX_MODEL_NAME_LENGTH));
  const model = findProviderModel(provider, name);
  if (model) return model;
  // Gateways write "provider/model".
  const [, route, rest = ''] = /^([^/]+)\/(.+)$/.exec(name) ?? [];
  const routedProvider = route === undefined ? undefined : findPriceProvider(route);
  if (provider && routedProvider === provider) return findProviderModel(provider, rest);
  if (!PROTOCOL_PROVIDERS.has(provider?.id) || WEIGHTS_PUBLISHERS.has(route ?? '')) return undefined;
  if (!routedProvider) return UNLISTED_HOST.test(route ?? '') ? undefined : findVendorModel(name);
  const isMakerOfOpenWeights = OPEN_WEIGHTS.test(rest) && ['openai', 'google'].includes(routedProvider.id);
  return isMakerOfOpenWeights ? undefined : findProviderModel(routedProvider, rest);
}

function isPeriodActive({ from = -Infinity, daily }: PricePeriod, time: number): boolean {
  if (!daily) return time >= from;
  const [start, end] = daily;
  const clock = time % DAY_MS;
  return start <= end ? clock >= start && clock < end : clock >= start || clock < end;
}

const modelCache = new Map<string, ListedModel | null>();

export type PricedModel = Pick<Request, 'provider' | 'model' | 'responseModel'>;

function findRequestModel({ provider, model, responseModel }: PricedModel): ListedModel | undefined {
  const label = provider?.trim().toLowerCase() ?? '';
  const answeringModel =
    responseModel === undefined ? undefined : findModel(label, qualifyResponseModel(responseModel, model ?? ''));
  return answeringModel ?? (model === null ? undefined : findModel(label, model));
}

/** The prices in force at `time` of the model that answered, or else of the requested one, if the list knows it. */
export function findBuiltInPrices(request: PricedModel, time: number): PricePeriod | undefined {
  const key = `${request.provider}\n${request.model}\n${request.responseModel}`;
  const periods = getOrInsert(modelCache, key, () => findRequestModel(request) ?? null)?.periods;
  return periods?.findLast((period) => isPeriodActive(period, time)) ?? periods?.[0];
}
