// Reads a request span's token counts and service tier, from its attributes and from any usage object in them.
import { isObject, memoizeByObject } from '../../common/collections.js';
import { parseIfJson } from '../../json/embedded.js';
import type { Request } from '../../model/steps.js';
import { reconcileUsage } from '../../providers/usage.js';
import {
  addStatedCount,
  classifyUsageName,
  collectStatedUsage,
  hasExclusiveCacheNames,
  type StatedUsage,
  type UsageField,
} from '../../providers/usage-names.js';
import type { StepSpan } from './dialects/index.js';

export const USAGE_FIELDS = [
  'inputTokens',
  'outputTokens',
  'totalTokens',
  'reasoningTokens',
  'cacheReadTokens',
  'cacheWriteTokens',
] as const;

/** Captures the name of a count in a key such as `gen_ai.usage.details.cache_read_tokens`. */
const COUNT_KEY = /(?:^|\.)(?:usage|token_count)\.(.{1,100})$/;
const USAGE_OBJECT_KEY = /(?:^|\.)(?:usage(?:\.raw|_metadata|_details)?|\w{1,20}_token_details|providerMetadata)$/;
/** OpenInference keeps the response and the request's settings as JSON text. */
const TIER_JSON_KEYS = ['output.value', 'llm.invocation_parameters'];
const TIER_JSON_PATTERN = /"service_tier": ?"(\w+)"/;
const SERVICE_TIER_PATTERN = /^[\w-]{1,32}$/;
const STANDARD_TIERS = new Set(['default', 'standard', 'standard_only', 'auto', 'on_demand']);

/** Selects the relevant keys once for all spans that have the same keys. */
const classifyKeys = memoizeByObject((keys: readonly string[]) => ({
  counts: keys.flatMap((key): [string, UsageField][] => {
    const name = COUNT_KEY.exec(key)?.[1];
    const field = name === undefined ? undefined : classifyUsageName(name);
    return field ? [[key, field]] : [];
  }),
  objects: keys.filter((key) => USAGE_OBJECT_KEY.test(key)),
  // A provider may serve a request in another tier than the requested one.
  tiers: keys
    .filter((key) => /service_?tier$/i.test(key))
    .sort((a, b) => Number(a.includes('request')) - Number(b.includes('request'))),
}));

function listUsageObjects(step: StepSpan, keys: string[]): unknown[] {
  const objects = [parseIfJson(step.get('usage'))];
  for (const key of keys) {
    const value = parseIfJson(step.span.get(key));
    if (!key.endsWith('providerMetadata')) objects.push(value);
    // The AI SDK's metadata has one object for each provider.
    else
      for (const metadata of isObject(value) ? Object.values(value) : [])
        if (isObject(metadata)) objects.push(metadata.usage ?? metadata.usageMetadata, metadata);
  }
  return objects.filter(isObject);
}

/** Returns undefined for the standard tier. */
function readServiceTier({ span }: StepSpan, keys: string[], objects: unknown[]): string | undefined {
  let tier = [
    ...objects.map((each) => isObject(each) && (each.service_tier ?? each.serviceTier)),
    span.getText(keys),
  ].find((each) => typeof each === 'string');
  for (const key of TIER_JSON_KEYS) tier ??= TIER_JSON_PATTERN.exec(span.getText(key) ?? '')?.[1];
  const name = tier?.toLowerCase();
  return name && SERVICE_TIER_PATTERN.test(name) && !STANDARD_TIERS.has(name) ? name : undefined;
}

/** Sets the counts as the span states them. `reconcileSpanUsage` must follow, once the span's scope is known. */
export function readSpanUsage(request: Request, step: StepSpan): void {
  const keys = classifyKeys(step.span.keys);
  const stated: StatedUsage = {};
  for (const field of USAGE_FIELDS) stated[field] = step.getNumber(field);
  for (const [key, field] of keys.counts) addStatedCount(stated, field, step.span.getNumber(key));
  const objects = listUsageObjects(step, keys.objects);
  let excludesCache = false;
  for (const object of objects) {
    const counts = collectStatedUsage(object);
    for (const [field, count] of Object.entries(counts)) addStatedCount(stated, field as UsageField, count);
    excludesCache ||=
      hasExclusiveCacheNames(object) && counts.totalTokens == null && counts.inputTokens === stated.inputTokens;
  }
  // The input is the provider's own count, so a total that the producer computed from it lacks the cache.
  if (excludesCache) stated.totalTokens = reconcileUsage({ ...stated, totalTokens: null }, true).totalTokens;
  for (const field of USAGE_FIELDS) request[field] = stated[field] ?? null;
  if (stated.oneHourCacheWriteTokens) request.oneHourCacheWriteTokens = stated.oneHourCacheWriteTokens;
  const serviceTier = readServiceTier(step, keys.tiers, objects);
  if (serviceTier) request.serviceTier = serviceTier;
}

/**
 * `scope` matters only where the counts cannot decide. Bedrock's instrumentations copy its input, which excludes the
 * cache. OpenLLMetry's for Anthropic in JavaScript does the same, and excludes the cache from the total too.
 */
export function reconcileSpanUsage(request: Request, scope = ''): void {
  const totalExcludesCache = scope === '@traceloop/instrumentation-anthropic';
  if (totalExcludesCache) request.totalTokens = null;
  const usage = reconcileUsage(request, totalExcludesCache || scope.includes('bedrock'));
  // Zero usage for a finished request means that usage was not reported.
  const isUnreported = usage.totalTokens === 0 && request.outcome === 'finished';
  for (const field of USAGE_FIELDS) request[field] = isUnreported ? null : usage[field];
}
