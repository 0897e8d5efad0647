import { calcPrice } from '@pydantic/genai-prices';
import { expect, test } from 'vitest';
import { runCli, saveFile } from '../../support/cli.js';
import { serializeTraceLines } from '../../support/traces.js';
import { createSpan } from './support.js';

const CLAUDE = 'claude-sonnet-4-6';
const REQUEST_TIME = new Date(1_790_000_000_000);

/** Keys of `counts` are names below `gen_ai.usage`. */
function saveRequest(counts, attributes, scope) {
  const fields = {
    'gen_ai.operation.name': 'chat',
    'gen_ai.request.model': CLAUDE,
    ...Object.fromEntries(Object.entries(counts).map(([name, count]) => [`gen_ai.usage.${name}`, count])),
    ...attributes,
  };
  return saveFile(serializeTraceLines([[createSpan(fields, { scope })]]));
}
const readTotals = (file, ...options) => runCli('inspect', '--json', file, ...options).json.totals;
const COUNTS = { input_tokens: 900, output_tokens: 20 };
const computeReferenceCost = (model, providerId, usage = COUNTS, options) =>
  calcPrice(usage, model, { providerId, timestamp: REQUEST_TIME, ...options }).total_price;

test.each([
  ['no total', { 'details.cache_read_tokens': 600 }, {}, 300],
  ['a total that includes the cache once', { cache_read_input_tokens: 600, total_tokens: 920 }, {}, 300],
  ['a total that adds the cache', { cache_read_input_tokens: 600, total_tokens: 1520 }, {}, 900],
  ['an object of details', { input_token_details: '{"cache_read":600}' }, {}, 300],
  [
    "the provider's own usage object",
    { total_tokens: 920 },
    { 'ai.response.providerMetadata': '{"anthropic":{"usage":{"input_tokens":900,"cache_read_input_tokens":600}}}' },
    900,
  ],
])('cached tokens are separated from the input, given %s', (_, counts, attributes, inputTokens) => {
  expect(readTotals(saveRequest({ ...COUNTS, ...counts }, attributes))).toMatchObject({
    inputTokens,
    cacheReadTokens: 600,
    totalTokens: inputTokens + 620,
    unattributedTokens: null,
    requestsWithPartialCost: 0,
  });
});

test('unattributed tokens are shown, are not billed, and fail a cost ceiling', () => {
  const file = saveRequest({ ...COUNTS, total_tokens: 5920 });
  expect(readTotals(file).cost).toBeCloseTo(computeReferenceCost(CLAUDE, 'anthropic'), 10);
  const { stdout } = runCli('inspect', file);
  expect(stdout).toContain('900 in, 20 out, 5,000 unattributed');
  expect(stdout).toContain('at built-in prices, partial for 1 request');
  expect(runCli('diff', file, file, '--budget', 'cost=10').status).toBe(1);
});

test.each([
  ['azure.ai.openai', 'gpt-4', 'gpt-4o-mini-2024-07-18', 'gpt-4o-mini', 'openai'],
  ['openai', 'gpt-4o', 'unlisted-model', 'gpt-4o', 'openai'],
  ['anthropic', `global.anthropic.${CLAUDE}`, CLAUDE, `global.anthropic.${CLAUDE}`, 'aws'],
  ['anthropic', `us.anthropic.${CLAUDE}`, CLAUDE, `us.anthropic.${CLAUDE}`, 'aws'],
])('%s %s, answered by %s, is priced as %s', (provider, model, responseModel, listedModel, seller) => {
  const attributes = {
    'gen_ai.provider.name': provider,
    'gen_ai.request.model': model,
    'gen_ai.response.model': responseModel,
  };
  expect(readTotals(saveRequest(COUNTS, attributes)).cost).toBeCloseTo(computeReferenceCost(listedModel, seller), 10);
});

test("the user's list is searched for the answering model first", () => {
  const prices = saveFile({ deployment: { input: 9, output: 9 }, actual: { input: 1000, output: 0 } }, 'prices.json');
  const file = saveRequest(COUNTS, { 'gen_ai.request.model': 'deployment', 'gen_ai.response.model': 'actual' });
  expect(readTotals(file, '--prices', prices).cost).toBeCloseTo(0.9, 10);
});

test.each([
  ['openai', 'priority', 'priority', 0],
  ['openai', 'default', 'default', 0],
  ['openai', 'scale', 'default', 1],
  ['azure', 'priority', 'default', 1],
])('at %s, the tier %s has the %s rate', (provider, tier, pricedTier, requestsWithPartialCost) => {
  const totals = readTotals(
    saveRequest(COUNTS, {
      'gen_ai.provider.name': provider,
      'gen_ai.request.model': 'gpt-4o',
      'openai.request.service_tier': 'flex',
      'openai.response.service_tier': tier,
    }),
  );
  const options = { timestamp: new Date('2026-10-20'), priceContext: { service_tier: pricedTier } };
  expect(totals.cost).toBeCloseTo(computeReferenceCost('gpt-4o', 'openai', COUNTS, options), 10);
  expect(totals.requestsWithPartialCost).toBe(requestsWithPartialCost);
});

const ONE_HOUR_COUNTS = {
  ...COUNTS,
  cache_creation_input_tokens: 500,
  'cache_creation.ephemeral_1h_input_tokens': 300,
};

test('one-hour cache writes have their own rate, or else make the cost partial', () => {
  const usage = { ...COUNTS, cache_write_tokens: 500, cache_write_1h_tokens: 300 };
  const totals = readTotals(saveRequest(ONE_HOUR_COUNTS));
  expect(totals.cost).toBeCloseTo(computeReferenceCost(CLAUDE, 'anthropic', usage), 10);
  expect(totals).toMatchObject({ cacheWriteTokens: 500, requestsWithPartialCost: 0 });
  expect(readTotals(saveRequest(ONE_HOUR_COUNTS, { 'gen_ai.request.model': 'gpt-4o' })).requestsWithPartialCost).toBe(
    1,
  );
});

test('a nested span without cache counts does not count cached tokens twice', () => {
  const fields = {
    'gen_ai.operation.name': 'chat',
    'gen_ai.usage.input_tokens': 900,
    'gen_ai.usage.output_tokens': 20,
  };
  const outer = createSpan({ ...fields, 'gen_ai.usage.cache_read_tokens': 600 });
  const inner = createSpan(fields, { scope: 'client', spanId: 'cd'.repeat(8), parentSpanId: outer.span.spanId });
  const totals = readTotals(saveFile(serializeTraceLines([[outer, inner]])));
  expect(totals).toMatchObject({ requests: 1, inputTokens: 300, cacheReadTokens: 600 });
});

test.each(['export --to otlp', 'export --to flight', 'redact'])(
  '%s keeps everything that the cost depends on',
  (commandLine) => {
    const file = saveRequest(
      { ...ONE_HOUR_COUNTS, total_tokens: 5920 },
      {
        'gen_ai.request.model': 'deployment',
        'gen_ai.response.model': CLAUDE,
        'anthropic.response.service_tier': 'batch',
      },
    );
    const { cost } = readTotals(file);
    expect(cost).toBeGreaterThan(0);
    expect(readTotals(saveFile(runCli(...commandLine.split(' '), file).stdout))).toMatchObject({
      cost,
      outputTokens: 20,
      unattributedTokens: 5000,
      requestsWithPartialCost: 1,
    });
  },
);
