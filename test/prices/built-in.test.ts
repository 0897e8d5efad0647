import { calcPrice, waitForUpdate } from '@pydantic/genai-prices';
import { expect, test } from 'vitest';
import { findBuiltInPrices } from '../../src/prices/built-in.js';
import { computeCharge } from '../../src/prices/rates.js';

const TIMES = ['2024-06-01T12:00Z', '2025-06-09T23:59Z', '2026-03-20T02:00Z', '2026-12-01T20:00Z'].map(Date.parse);
const USAGES = [
  [1200, 340, 0, 0],
  [900, 50, 30_000, 4000],
  [200_000, 10, 0, 0],
  [150_000, 8000, 160_000, 1],
];

const findBuiltInRates = (provider, model, time) => findBuiltInPrices({ provider, model }, time)?.rates;

function computeActualCost(provider, model, time, [inputTokens, outputTokens, cacheReadTokens, cacheWriteTokens]) {
  const rates = findBuiltInRates(provider, model, time);
  return rates && computeCharge({ inputTokens, outputTokens, cacheReadTokens, cacheWriteTokens }, rates);
}

function computeReferenceCost(providerId, model, time, [input, output, read, written]) {
  const usage = {
    input_tokens: input + read + written,
    output_tokens: output,
    cache_read_tokens: read,
    cache_write_tokens: written,
  };
  return calcPrice(usage, model, { providerId, timestamp: new Date(time) });
}

test('every cost agrees with the package that the list comes from', async () => {
  let compared = 0;
  const differing = [];
  for (const { id: provider, models } of await waitForUpdate())
    for (const [index, { id, prices }] of models.entries())
      for (const [turn, time] of TIMES.entries())
        for (const usage of Array.isArray(prices) ? USAGES : [USAGES[(index + turn) % USAGES.length]]) {
          const charge = computeActualCost(provider, id, time, usage);
          const expected = charge && computeReferenceCost(provider, id, time, usage);
          if (!charge) continue;
          compared++;
          const isClose = (a, b) => Math.abs(a - b) < 1e-9;
          if (!isClose(charge.cost, expected?.total_price) || !isClose(charge.inputCost, expected?.input_price))
            differing.push(`${provider} ${id}`);
        }
  expect(differing).toEqual([]);
  expect(compared).toBeGreaterThan(5000);
});

test.each([
  [null, 'GPT-4.1-mini', 'openai', 'gpt-4.1-mini'],
  [null, 'gpt-4o-2024-05-13', 'openai', 'gpt-4o-2024-05-13'],
  [null, 'openai/gpt-4o', 'openai', 'gpt-4o'],
  [null, 'o3-20250416', 'openai', 'o3'],
  [null, 'claude-sonnet-4-20250514', 'anthropic', 'claude-sonnet-4-0'],
  [null, 'claude-3-5-haiku-latest', 'anthropic', 'claude-3-5-haiku'],
  [null, 'claude-sonnet-4-5-20250929', 'anthropic', 'claude-sonnet-4-5'],
  [null, 'models/gemini-2.0-flash', 'google', 'gemini-2.0-flash'],
  [null, 'gemini-2.0-flash-001', 'google', 'gemini-2.0-flash'],
  [null, 'gemini-2.5-pro-preview-05-06', 'google', 'gemini-2.5-pro'],
  [null, 'gemini-3-pro-preview', 'google', 'gemini-3-pro-preview'],
  [null, 'grok-3', 'x-ai', 'grok-3'],
  [null, 'mistral-large-latest', 'mistral', 'mistral-large'],
  [null, 'us.anthropic.claude-sonnet-4-20250514-v1:0', 'aws', 'us.anthropic.claude-sonnet-4-20250514-v1:0'],
  ['bedrock', 'amazon.nova-pro-v1:0', 'aws', 'amazon.nova-pro-v1:0'],
  ['vertex', 'claude-3-5-sonnet-v2@20241022', 'google', 'claude-3-5-sonnet'],
  ['azure.ai.openai', 'azure/gpt-4o', 'openai', 'gpt-4o'],
  ['anthropic', 'anthropic/claude-sonnet-4-5', 'anthropic', 'claude-sonnet-4-5'],
  ['anthropic', 'us.anthropic.claude-sonnet-4-5-20250929-v1:0', 'aws', 'us.anthropic.claude-sonnet-4-5-20250929-v1:0'],
  ['gcp.vertex.agent', 'bedrock/global.anthropic.claude-sonnet-4-6', 'aws', 'global.anthropic.claude-sonnet-4-6'],
  [
    'AwsBedrock',
    'arn:aws:bedrock:eu-west-1:1:inference-profile/eu.anthropic.claude-sonnet-4-6',
    'aws',
    'eu.anthropic.claude-sonnet-4-6',
  ],
  ['gcp.vertex_ai', 'gemini-2.0-flash', 'google', 'gemini-2.0-flash'],
  ['x_ai', 'grok-3', 'x-ai', 'grok-3'],
  ['litellm', 'groq/openai/gpt-oss-120b', 'groq', 'openai/gpt-oss-120b'],
  ['azure', 'gpt-4o', 'openai', 'gpt-4o'],
  ['openai', 'deepseek-chat', 'deepseek', 'deepseek-chat'],
  ['deepseek-official', 'deepseek-reasoner', 'deepseek', 'deepseek-reasoner'],
  ['groq', 'llama-3.3-70b-versatile', 'groq', 'llama-3.3-70b-versatile'],
])('%s %s is priced as %s %s', (provider, model, seller, listed) => {
  const expected = computeReferenceCost(seller, listed, TIMES[3], USAGES[0]).total_price;
  expect(computeActualCost(provider, model, TIMES[3], USAGES[0])?.cost).toBeCloseTo(expected, 10);
});

test.each([
  [null, 'my-gpt-4o-clone'],
  [null, 'ft:gpt-4o-2024-08-06:acme::abc123'],
  ['openai', 'ft:gpt-4-0613:acme::abc123'],
  [null, 'claude-sonnet-4-5-distilled'],
  [null, 'claude-opus-4-10'],
  [null, 'acme-gemini-1.5-pro'],
  [null, 'gemini-1.5-flash-8b'],
  [null, 'deepseek-r1:7b'],
  [null, 'deepseek-r1-distill-llama-70b'],
  [null, 'gpt-oss-120b'],
  [null, 'llama-3.3-70b-versatile'],
  [null, 'gpt-realtime'],
  ['openai', 'omni-moderation-latest'],
  ['google', 'gemma-3'],
  ['ollama', 'mistral-7b'],
  ['groq', 'gpt-4o'],
  ['groq', 'openai/gpt-4o'],
  ['togetherai', 'deepseek-chat'],
  ['deepinfra', 'deepseek-chat'],
  ['openai', 'mistralai/mistral-7b'],
  [null, 'openai/gpt-oss-120b'],
  [null, 'ollama/gemini-2.0-flash'],
  [null, ''],
])('%s %s has no price', (provider, model) => {
  expect(findBuiltInRates(provider, model, TIMES[3])).toBeUndefined();
});
