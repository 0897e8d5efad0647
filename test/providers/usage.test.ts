import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseUsage, reconcileUsage } from '../../src/providers/usage.js';
import { classifyUsageName } from '../../src/providers/usage-names.js';

test.each([
  ['cache_read.input_tokens', 'cacheReadTokens'],
  ['details.cache_read_tokens', 'cacheReadTokens'],
  ['cachedContentTokenCount', 'cacheReadTokens'],
  ['prompt_cache_hit_tokens', 'cacheReadTokens'],
  ['cacheWriteInputTokens', 'cacheWriteTokens'],
  ['input_token_details.cache_creation', 'cacheWriteTokens'],
  ['cache_creation.ephemeral_1h_input_tokens', 'oneHourCacheWriteTokens'],
  ['thoughtsTokenCount', 'reasoningTokens'],
  ['reasoning.output_tokens', 'reasoningTokens'],
  ['cache_creation.ephemeral_5m_input_tokens', undefined],
  ['inputTokenDetails.noCacheTokens', undefined],
  ['non_cached_input_tokens', undefined],
  ['prompt_cache_miss_tokens', undefined],
  ['prompt_tokens_details.audio_tokens', undefined],
  ['total_cost', undefined],
])('the name %s is %s', (name, field) => {
  expect(classifyUsageName(name)).toBe(field);
});

test('a total decides what the input and the output include', () => {
  const counts = fc.integer({ min: 1, max: 5000 });
  fc.assert(
    fc.property(
      counts,
      counts,
      counts,
      counts,
      fc.boolean(),
      fc.nat(2),
      (input, text, cache, reasoning, includesCache, reasoningCopies) => {
        // With equal counts, two readings have the same total.
        fc.pre(cache !== reasoning && cache !== 2 * reasoning);
        const totalTokens = input + cache + text + reasoning;
        const usage = reconcileUsage({
          inputTokens: input + (includesCache ? cache : 0),
          outputTokens: text + reasoningCopies * reasoning,
          cacheReadTokens: cache,
          reasoningTokens: reasoning,
          totalTokens,
        });
        expect(usage).toMatchObject({ inputTokens: input, outputTokens: text + reasoning, totalTokens });
      },
    ),
  );
});

test('a remainder is added to no part', () => {
  expect(parseUsage({ inputTokens: 10, outputTokens: 5, totalTokens: 900 })).toMatchObject({
    inputTokens: 10,
    outputTokens: 5,
    reasoningTokens: null,
    totalTokens: 900,
  });
});

test('any JSON value gives non-negative counts or no usage', () => {
  const names = fc.constantFrom(
    'input_tokens',
    'output_tokens',
    'total_tokens',
    'cached_tokens',
    'thoughtsTokenCount',
    'promptTokenCount',
  );
  fc.assert(
    fc.property(fc.dictionary(names, fc.oneof(fc.integer(), fc.jsonValue())), (object) => {
      for (const count of Object.values(parseUsage(object) ?? {})) expect(count ?? 0).toBeGreaterThanOrEqual(0);
    }),
  );
});
