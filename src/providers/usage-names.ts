// Recognises token counts by the words in their names, since every provider and framework spells them differently.
import { addNullable, isObject } from '../common/collections.js';

/** Token counts as a producer states them, before `reconcileUsage`. Null or undefined means not reported. */
export type StatedUsage = Partial<Record<UsageField, number | null>>;

export type UsageField =
  | 'inputTokens'
  | 'outputTokens'
  | 'totalTokens'
  | 'reasoningTokens'
  | 'cacheReadTokens'
  | 'cacheWriteTokens'
  | 'oneHourCacheWriteTokens';

const MAX_USAGE_DEPTH = 3;
/** These mark a share of a count, its complement, or an amount that is not in tokens. */
const EXCLUDED_WORD = /\b(?:audio|image|video|text|5 ?m|no|non|miss|cost|price|budget|max|ms|duration|time)\b/;
/** The first pattern that matches the words of a name decides. */
const FIELD_PATTERNS: [RegExp, UsageField][] = [
  [/\b1 ?h\b/, 'oneHourCacheWriteTokens'],
  [/^(?=.*\bcached?\b).*\b(?:writes?|written|creation)\b/, 'cacheWriteTokens'],
  [/\bcached\b|^(?=.*\bcache\b).*\b(?:reads?|hits?)\b/, 'cacheReadTokens'],
  [/\b(?:reasoning|thinking|thoughts?)\b/, 'reasoningTokens'],
  [/^(?:input|prompt)(?: tokens?)?(?: count)?$/, 'inputTokens'],
  [/^(?:output|completion|candidates)(?: tokens?)?(?: count)?$/, 'outputTokens'],
  [/^total(?: tokens?)?(?: count)?$/, 'totalTokens'],
];

/** `name` is a path within a usage object, in any case style, such as `input_token_details.cache_read`. */
export function classifyUsageName(name: string): UsageField | undefined {
  const words = name
    .replace(/([a-z])([A-Z\d])/g, '$1 $2')
    .replace(/[^a-zA-Z\d]+/g, ' ')
    .toLowerCase();
  return EXCLUDED_WORD.test(words) ? undefined : FIELD_PATTERNS.find(([pattern]) => pattern.test(words))?.[1];
}

const toCount = (value: unknown): number | undefined =>
  Number.isSafeInteger(value) && (value as number) >= 0 ? (value as number) : undefined;

/** Keeps the first count of each field. A zero is replaced, since producers write it for a count that they lack. */
export function addStatedCount(usage: StatedUsage, field: UsageField | undefined, value: unknown): void {
  if (field && !usage[field]) usage[field] = toCount(value) ?? usage[field];
}

/** Collects the counts of a provider's or a framework's usage object. */
export function collectStatedUsage(object: unknown): StatedUsage {
  const usage: StatedUsage = {};
  function visitValue(value: unknown, path: string[]): void {
    if (typeof value === 'number') addStatedCount(usage, classifyUsageName(path.join('.')), value);
    else if (isObject(value) && path.length < MAX_USAGE_DEPTH)
      for (const key in value) visitValue(value[key], [...path, key]);
  }
  if (!isObject(object)) return usage;
  visitValue(object, []);
  // Gemini counts thoughts apart from the candidates, and the prompts of its own tools apart from the prompt.
  if ('promptTokenCount' in object || 'prompt_token_count' in object) {
    const toolTokens = toCount(object.toolUsePromptTokenCount ?? object.tool_use_prompt_token_count);
    usage.inputTokens = addNullable(usage.inputTokens ?? null, toolTokens);
    usage.outputTokens = addNullable(usage.outputTokens ?? null, usage.reasoningTokens);
  }
  return usage;
}

/** Anthropic and Bedrock have these names, and exclude cached tokens from their input. */
export const hasExclusiveCacheNames = (object: unknown): boolean =>
  isObject(object) && Object.keys(object).some((key) => /^cache_?(?:read|write|creation)_?input_?tokens$/i.test(key));
