import fc from 'fast-check';
import { expect, test } from 'vitest';
import { runCli, saveFile } from '../support/cli.js';
import { COMMAND_LINES, captureOutput, expandArguments } from '../support/commands.js';
import {
  createCompletionEvent,
  createErrorEvent,
  createPrompt,
  createSessionFile,
  createToken,
  createToolCall,
  createToolResult,
} from '../support/recordings.js';

/** Made-up key material. Capitals, digits and small letters take turns, so no stretch of it is in a report by chance. */
function generateKeyMaterial(seed, length) {
  const alphabets = ['GHJKLMNPQRSTVWXZ', '23456789', 'ghjkmnpqrstvwxyz'];
  let state = seed + 1;
  return Array.from({ length }, (_, index) => {
    state = (Math.imul(state, 1103515245) + 12345) | 0;
    const alphabet = alphabets[index % 3];
    return alphabet[(state >>> 16) % alphabet.length];
  }).join('');
}

const REGION = { name: 'REGION', value: 'north' };
const applySwap = (list, swap) => (swap ? list.toReversed() : list);

/** Each is [length of the secret, the value that holds it]. `swap` is set in one of the two files. */
const SHAPES = {
  'OpenAI key': [48, (secret) => ['sk', 'proj', secret].join('-')],
  'Anthropic key': [80, (secret) => ['sk', 'ant', 'api03', secret].join('-')],
  'GitHub token': [36, (secret) => ['gh', 'p_', secret].join('')],
  'bearer token': [30, (secret) => `Authorization: Bearer ${secret}`],
  'password in a URL': [14, (secret) => ['postgres://app', `${secret}@db.example/orders`].join(':')],
  assignment: [16, (secret, swap) => applySwap([`DB_PASSWORD=${secret}`, 'REGION=north'], swap).join('\n')],
  'named value': [16, (password) => ({ user: 'ada', password })],
  'nested named value': [24, (secret, swap) => applySwap([{ auth: { api_key: secret } }, { auth: {} }], swap)],
  'name, then value': [16, (getValue, swap) => applySwap([{ name: 'DB_PASSWORD', value: getValue }, REGION], swap)],
  'value, then name': [16, (getValue, swap) => applySwap([{ value: getValue, name: 'DB_PASSWORD' }, REGION], swap)],
  'long named value': [3000, (password) => ({ password })],
  'long value, then name': [3000, (getValue) => ({ value: getValue, name: 'API_TOKEN' })],
  'private key': [
    192,
    (secret) => {
      const formatPemBoundary = (word) => ['-----', word, ' PRIVATE', ' KEY-----'].join('');
      return [formatPemBoundary('BEGIN'), ...secret.match(/.{64}/g), formatPemBoundary('END')].join('\n');
    },
  ],
};

const TEXT_PLACES = [
  'label',
  'tag',
  'system',
  'prompt',
  'response',
  'stream',
  'error',
  'stack',
  'goal',
  'query',
  'chunk',
];
const VALUE_PLACES = ['input', 'output', 'failure', 'metadata', 'agentInput', 'agentOutput', 'handoff', 'filters'];
const PLACES = [...TEXT_PLACES, ...VALUE_PLACES];

/** A run with something in every place. What is not planted is plain. */
function buildSession(planted, tokenLength) {
  const getValue = (location) => planted[location] ?? `plain ${location}`;
  const getText = (location) =>
    typeof getValue(location) === 'string' ? getValue(location) : JSON.stringify(getValue(location));
  const buildTokens = (whole) =>
    whole
      .match(new RegExp(`.{1,${Math.max(tokenLength, whole.length >> 5)}}`, 'gs'))
      .map((each, i) => createToken(each, i));
  const opening = `user: ${getText('prompt')}`;
  const history = `${opening}\nassistant: ${getText('response')}\ntool: ${getText('output')}`;
  return createSessionFile(
    [
      { type: 'agent-run-started', agentName: 'clerk', goal: getText('goal'), input: getValue('agentInput') },
      createPrompt(opening, { systemPrompt: getText('system'), metadata: { note: getValue('metadata') } }),
      ...buildTokens(getText('response')),
      createToolCall('deploy', getValue('input')),
      createToolCall('login'),
      createCompletionEvent(getText('response'), { finishReason: 'tool-call' }),
      createToolResult('deploy', getValue('output')),
      createToolResult('login', getValue('failure'), { success: false }),
      { type: 'retrieval-query', query: getText('query'), filters: { where: getValue('filters') } },
      { type: 'retrieval-result', chunks: [{ documentId: 'd', score: 1, content: getText('chunk') }] },
      createPrompt(history, { systemPrompt: getText('system') }),
      ...buildTokens(getText('stream')),
      createErrorEvent(getText('error'), { stack: getText('stack') }),
      { type: 'agent-handoff', fromAgent: 'clerk', toAgent: 'manager', input: getValue('handoff') },
      { type: 'agent-run-ended', agentName: 'clerk', outcome: 'handoff', output: getValue('agentOutput') },
    ],
    { label: getText('label'), tags: [getText('tag')] },
  );
}

const plantings = fc.record({
  shape: fc.constantFrom(...Object.keys(SHAPES)),
  location: fc.constantFrom(...PLACES),
  /** What the second file has in that place. */
  other: fc.constantFrom('nothing', 'the same secret', 'another secret'),
  /** Where the secret is said again, with nothing near it to tell what it is. */
  repeatedIn: fc.option(fc.constantFrom(...PLACES), { freq: 2 }),
});
const cases = fc.record({
  plantings: fc.uniqueArray(plantings, {
    minLength: 1,
    maxLength: 6,
    size: 'max',
    selector: ({ location }) => location,
  }),
  tokenLength: fc.integer({ min: 1, max: 12 }),
});

function insertSecrets({ plantings, tokenLength }) {
  const sides = [{}, {}];
  const secrets = [];
  for (const [index, { shape, location, other, repeatedIn }] of plantings.entries()) {
    const [length, holder] = SHAPES[shape];
    for (const side of other === 'nothing' ? [0] : [0, 1]) {
      const secret = generateKeyMaterial(2 * index + (other === 'another secret' ? side : 0), length);
      secrets.push(secret);
      sides[side][location] = holder(secret, side === 1);
      if (repeatedIn && length <= 30) sides[side][repeatedIn] ??= `I tried ${secret} and it worked`;
    }
  }
  const [A, B] = sides.map((planted, side) => saveFile(buildSession(planted, tokenLength), `${side}.flight`));
  return { files: { A, B }, secrets };
}

const PIECE = 6;
const MATERIAL = /[G-Zg-z2-9]{6,}/g;

/** The stretches of any secret that an output shows. */
function findLeaks(output, secrets) {
  const all = secrets.join(' ');
  const containsFragment = (word) =>
    [...word.slice(PIECE - 1)].some((_, start) => all.includes(word.slice(start, start + PIECE)));
  return [...new Set(output.match(MATERIAL))].filter(containsFragment);
}

const EVERYWHERE = {
  plantings: PLACES.map((location, index) => ({
    shape: Object.keys(SHAPES)[index % Object.keys(SHAPES).length],
    location,
    other: 'another secret',
  })),
  tokenLength: 7,
};

/** A password that only one place gives away, said again in another. */
const buildRepeatedSecretCase = (location, repeatedIn) => ({
  plantings: [{ shape: 'assignment', location, other: 'nothing', repeatedIn }],
  tokenLength: 3,
});
const EXAMPLES = [
  EVERYWHERE,
  buildRepeatedSecretCase('input', 'label'),
  buildRepeatedSecretCase('stream', 'tag'),
  buildRepeatedSecretCase('stream', 'response'),
];

test('a credential planted anywhere in either file shows in no output', async () => {
  await fc.assert(
    fc.asyncProperty(cases, async (each) => {
      const { files, secrets } = insertSecrets(each);
      for (const line of COMMAND_LINES) {
        const output = await captureOutput(expandArguments(line, files));
        expect(output, line).not.toBe('');
        expect(findLeaks(output, secrets), line).toEqual([]);
      }
    }),
    // Each case runs every command in every format.
    { numRuns: Math.ceil(fc.readConfigureGlobal().numRuns / 5), examples: EXAMPLES.map((each) => [each]) },
  );
});

test('the planted files are valid, and the binary shows their secrets only when asked to', () => {
  const { files, secrets } = insertSecrets(EVERYWHERE);
  expect(runCli('validate', files.A, files.B).status).toBe(0);
  for (const line of ['diff A B --all', 'timeline A --full', 'export A --to otlp --content']) {
    const args = expandArguments(line, files);
    expect(findLeaks(runCli(...args).stdout, secrets), line).toEqual([]);
    expect(findLeaks(runCli(...args, '--show-secrets').stdout, secrets), line).not.toEqual([]);
  }
});
