import { describe, expect, test } from 'vitest';
import { diffFolders } from '../../../src/library/index.js';
import { buildAgentRun } from '../../support/agent-turns.js';
import { normalizeWhitespace, runCli, saveDirectory } from '../../support/cli.js';

/** Saves `baselineCount` runs of `buildTurns(index)` and one of `currentTurns`, all of one scenario. */
function saveScenario(buildTurns, currentTurns, baselineCount = 5) {
  const buildRun = (turns) => {
    const file = buildAgentRun(turns.map(([tool, input, output = { ok: true }]) => [tool, input, output]));
    return { ...file, session: { ...file.session, label: 'scenario' } };
  };
  const baselines = Array.from({ length: baselineCount }, (_, index) => [
    `${index}.flight`,
    buildRun(buildTurns(index)),
  ]);
  return [saveDirectory(Object.fromEntries(baselines)), saveDirectory({ 'run.flight': buildRun(currentTurns) })];
}

async function listBreakingChanges(...scenario) {
  const { changes } = await diffFolders(...saveScenario(...scenario), { failOn: 'breaking', config: false });
  return changes.filter(({ severity }) => severity === 'breaking');
}
const listBreakingPaths = async (...scenario) => (await listBreakingChanges(...scenario)).map(({ path }) => path);

describe.each([2, 5])('with %i baselines, a varying argument', (baselineCount) => {
  const buildInput = (index) => ({
    litres: 30 + index,
    price: `${12 + index}.50`,
    note: `Tank ${'abcde'[index]}`,
    valves: [{ rate: 0.2 + index / 100 }, { rate: 0.3 }],
  });
  const checkEdit = (edit) =>
    listBreakingPaths(
      (index) => [['pump', buildInput(index)]],
      [['pump', { ...buildInput(1), ...edit }]],
      baselineCount,
    );

  test.each([
    ['litres', { litres: 3100 }],
    ['litres', { litres: 0.31 }],
    ['litres', { litres: -31 }],
    ['litres', { litres: 0 }],
    ['litres', { litres: '31' }],
    ['litres', { litres: null }],
    ['price', { price: '1350.00' }],
    ['price', { price: 'NaN' }],
    ['note', { note: ' ' }],
    ['note', { note: undefined }],
    ['valves.0.rate', { valves: [{ rate: 21 }, { rate: 0.3 }] }],
  ])('breaks at %s with %j', async (path, edit) => expect(await checkEdit(edit)).toEqual([path]));

  test.each([{ litres: 95 }, { litres: 8.5 }, { price: '40' }, { note: 'A much longer note about another tank.' }])(
    'allows %j',
    async (edit) => expect(await checkEdit(edit)).toEqual([]),
  );
});

test('a constraint that one baseline does not meet is not enforced', async () => {
  const inputs = [
    { level: 1, note: 'a', tag: 'x' },
    { level: 'max', note: '', tag: 'y' },
    { level: 2, note: 'b' },
  ];
  expect(
    await listBreakingPaths((index) => [['pump', inputs[index]]], [['pump', { level: true, note: ' ' }]], 3),
  ).toEqual([]);
});

test('a numeric id has no magnitude', async () => {
  expect(
    await listBreakingPaths((index) => [['close', { ticketId: index + 3 }]], [['close', { ticketId: 900 }]]),
  ).toEqual([]);
});

test('a required read is checked, and an added read is not', async () => {
  const buildTurns = (index) => [['search', { text: `leak ${'abcde'[index]}` }]];
  expect(await listBreakingPaths(buildTurns, [['search', { text: '' }]])).toEqual(['text']);
  expect(
    await listBreakingPaths(buildTurns, [
      ['search', { text: '' }],
      ['search', { text: 'drip' }],
    ]),
  ).toEqual([]);
});

test('two calls of one tool have separate ranges', async () => {
  const buildTurns = (small, large) => [
    ['pump', { tank: 'a', litres: small }],
    ['pump', { tank: 'b', litres: large }],
  ];
  expect(await listBreakingPaths((index) => buildTurns(5 + index, 900 + index), buildTurns(700, 910))).toEqual([
    'litres',
  ]);
});

test('an optional write is checked against all calls of its tool', async () => {
  const buildTurns = (index) => (index < 3 ? [['pump', { litres: 30 + index }]] : []);
  expect(await listBreakingChanges(buildTurns, [['pump', { litres: 3000 }]])).toMatchObject([{ subject: 'pump' }]);
  expect(await listBreakingChanges(buildTurns, [['pump', { litres: 50 }]])).toEqual([]);
});

describe.each([
  ['a field', (level) => ({ tank: { level }, capacity: 50 })],
  ['a text', (level) => `Level: ${level.toLocaleString('en-US')} of 50`],
])('an argument that is copied from %s', (_, buildOutput) => {
  const buildTurns = (level, litres) => [
    ['get_level', {}, buildOutput(level)],
    ['drain', { litres }],
  ];
  const checkRun = (level, litres) =>
    listBreakingPaths((index) => buildTurns(30 + index, 30 + index), buildTurns(level, litres));

  test('may follow its source to any magnitude', async () => expect(await checkRun(7200, 7200)).toEqual([]));
  test('breaks if it differs from its source', async () => expect(await checkRun(36, 37)).toEqual(['litres']));
  test('breaks if it keeps the value of a baseline', async () => expect(await checkRun(7200, 30)).toEqual(['litres']));
});

test('an argument may come from any row only if the baselines use different rows', async () => {
  const buildTurns = (index, row) => {
    const tanks = ['north', 'south', 'west'].map((name) => ({ name: `${name} ${'abcdef'[index]}` }));
    return [
      ['list_tanks', {}, { tanks }],
      ['drain', { tank: tanks[row]?.name ?? 'east' }],
    ];
  };
  expect(await listBreakingPaths((index) => buildTurns(index, 0), buildTurns(5, 2))).toEqual(['tank']);
  expect(await listBreakingPaths((index) => buildTurns(index, index % 2), buildTurns(5, 2))).toEqual([]);
  expect(await listBreakingPaths((index) => buildTurns(index, index % 2), buildTurns(5, 3))).toEqual(['tank']);
});

describe('a list of 6,000 rows', () => {
  const buildRows = (index) =>
    Array.from({ length: 6000 }, (_, row) => ({ tank: `tank ${row}`, litres: 20 + ((row + index * 7) % 60) }));
  const buildTurns = (index) => [['pump', { rows: buildRows(index) }]];

  test('has no constant cell in a column that varies', async () => {
    const buildRowsWithConstant = (index) => buildRows(index).with(9, { tank: 'tank 9', litres: 33 });
    const buildTurnsWithConstant = (index) => [['pump', { rows: buildRowsWithConstant(index) }]];
    expect(await listBreakingPaths(buildTurnsWithConstant, buildTurns(5), 2)).toEqual([]);
  });

  test('reports the one row that is out of range', async () => {
    const rows = buildRows(5).with(4321, { tank: 'tank 4321', litres: 5000 });
    expect(await listBreakingPaths(buildTurns, [['pump', { rows }]])).toEqual(['rows.4321.litres']);
  });
});

test('the report states what the baselines have in common', () => {
  const directories = saveScenario((index) => [['pump', { litres: 30 + index }]], [['pump', { litres: 3000 }]]);
  const { status, stdout } = runCli('diff', ...directories, '--fail-on', 'breaking');
  expect(status).toBe(1);
  expect(normalizeWhitespace(stdout)).toContain('every baseline has a number from 30 to 34');
});
