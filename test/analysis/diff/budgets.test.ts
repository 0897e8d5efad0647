import { describe, expect, test } from 'vitest';
import { checkBudget, parseBudget } from '../../../src/analysis/diff/budgets.js';
import { Tally } from '../../../src/analysis/totals.js';
import { normalizeWhitespace, runCli, saveFile } from '../../support/cli.js';
import {
  createCompletionEvent,
  createErrorEvent,
  createPrompt,
  createSessionFile,
  createToken,
  createToolCall,
  loadDocument,
} from '../../support/recordings.js';

const USAGE = { promptTokens: 80, completionTokens: 20, totalTokens: 100 };
const createText = (length) => 'x'.repeat(length);
const createTurnWithUsage = (estimatedCost = 0.1) => [
  createPrompt(createText(100)),
  createCompletionEvent('ok', { ...USAGE, estimatedCost }),
];
const createTurnWithoutUsage = (length = 100) => [createPrompt(createText(length)), createCompletionEvent('ok')];
const unpriced = [createPrompt(createText(100)), createCompletionEvent('ok', USAGE)];
const halfCounted = [createPrompt(createText(100)), createCompletionEvent('ok', { completionTokens: 20 })];
const refused = [createPrompt(createText(100)), createErrorEvent('429')];
const zeros = [
  createPrompt(),
  createCompletionEvent('ok', { promptTokens: 0, completionTokens: 0, totalTokens: 0, estimatedCost: 0 }),
];
const createStreamedTurn = (length) => [
  createPrompt(),
  createToken(createText(length)),
  createCompletionEvent('', { response: undefined }),
];
const createWriteTurn = (length) => [
  createPrompt(),
  createToolCall('write', { body: createText(length) }),
  createCompletionEvent(''),
];
const textless = [createPrompt('', { prompt: undefined }), createCompletionEvent('ok')];

const buildTally = (requests) => Tally.fromRecording(loadDocument(createSessionFile(requests.flat())));

describe.each([
  ['a rise at the limit', 'cost=20%', [createTurnWithUsage()], [createTurnWithUsage(0.12)], true],
  ['a rise over the limit', 'cost=20%', [createTurnWithUsage()], [createTurnWithUsage(0.13)], false],
  ['a refused request under a ceiling', 'cost=5', [createTurnWithUsage()], [refused, createTurnWithUsage()], true],
  ['a refused request in a rise', 'tokens=20%', [createTurnWithUsage()], [refused, createTurnWithUsage()], true],
  [
    'a rerun that lacks usage',
    'cost=20%',
    [createTurnWithUsage(), createTurnWithoutUsage()],
    [createTurnWithUsage(), createTurnWithoutUsage(110)],
    true,
  ],
  ['a rerun with no usage at all', 'tokens=20%', [createTurnWithoutUsage()], [createTurnWithoutUsage(110)], true],
  [
    'longer prompts without usage',
    'cost=20%',
    [createTurnWithUsage(), createTurnWithoutUsage()],
    [createTurnWithUsage(), createTurnWithoutUsage(1200)],
    false,
  ],
  ['a longer stream without usage', 'tokens=20%', [createStreamedTurn(100)], [createStreamedTurn(1200)], false],
  ['longer arguments without usage', 'tokens=20%', [createWriteTurn(100)], [createWriteTurn(1200)], false],
  [
    'a dearer known part',
    'cost=20%',
    [createTurnWithUsage(), createTurnWithoutUsage()],
    [createTurnWithUsage(1), createTurnWithoutUsage()],
    false,
  ],
  [
    'usage that is now reported',
    'cost=20%',
    [createTurnWithUsage(), createTurnWithoutUsage()],
    [createTurnWithUsage(), createTurnWithUsage()],
    true,
  ],
  [
    'a price that was lost',
    'cost=20%',
    [createTurnWithUsage(), createTurnWithUsage()],
    [createTurnWithUsage(), unpriced],
    'unknown for 1 of 2',
  ],
  ['no prices at all', 'cost=20%', [unpriced], [unpriced], 'neither run'],
  [
    'neither usage nor text',
    'cost=20%',
    [createTurnWithUsage(), textless],
    [createTurnWithUsage(), textless],
    'no text',
  ],
  [
    'a ceiling over a gap',
    'cost=5',
    [createTurnWithUsage()],
    [createTurnWithUsage(), createTurnWithoutUsage()],
    'unknown for 1 of 2',
  ],
  [
    'a ceiling that the known part exceeds',
    'cost=0.05',
    [createTurnWithUsage()],
    [createTurnWithUsage(), createTurnWithoutUsage()],
    false,
  ],
  [
    'a ceiling that is just met',
    'cost=0.25',
    [createTurnWithUsage()],
    [createTurnWithUsage(0.12), createTurnWithUsage(0.13)],
    true,
  ],
  ['a ceiling with no figure', 'cost=9', [createTurnWithUsage()], [createTurnWithoutUsage()], 'no figure'],
  ['half a count under a ceiling', 'tokens=500', [createTurnWithUsage()], [halfCounted], 'unknown for 1 of 1'],
  [
    'zero usage beside text',
    'tokens=500',
    [createTurnWithUsage()],
    [createTurnWithUsage(), zeros],
    'unknown for 1 of 2',
  ],
  [
    'the zero cost of zero usage',
    'cost=5',
    [createTurnWithUsage()],
    [createTurnWithUsage(), zeros],
    'unknown for 1 of 2',
  ],
])('%s', (_name, budget, before, after, outcome) => {
  test(`${budget} ${outcome === true ? 'holds' : 'fails'}`, () => {
    expect(checkBudget(parseBudget(budget), buildTally(before), buildTally(after))).toMatchObject({
      passed: outcome === true,
      reason: typeof outcome === 'string' ? expect.stringContaining(outcome) : null,
    });
  });
});

test('a response is counted once, though it came as tokens and whole', () => {
  const events = [
    createPrompt('12345'),
    createToken('ab'),
    createToken('cd', 1),
    createToolCall('f', [1]),
    createCompletionEvent('abcd'),
  ];
  expect(buildTally([events]).gaps.characters).toBe(5 + 4 + '[1]'.length);
});

test('the report gives the characters of a rise, and says when it cannot tell', () => {
  const files = [98, 1198].map((length) =>
    saveFile(createSessionFile([...createTurnWithUsage(), ...createTurnWithoutUsage(length)])),
  );
  const { status, stdout } = runCli(
    'diff',
    ...files,
    '--fail-on',
    'never',
    '--budget',
    'cost=20%',
    '--budget',
    'cost=5',
  );
  expect(status).toBe(1);
  expect(normalizeWhitespace(stdout)).toContain('202 to 1,302 characters');
  expect(normalizeWhitespace(stdout)).toContain('cannot tell: cost is unknown for 1 of 2 requests');
});
