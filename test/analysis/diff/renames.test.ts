import { describe, expect, test } from 'vitest';
import { diffFiles } from '../../../src/library/index.js';
import { buildTurnEvents } from '../../support/agent-turns.js';
import { runCli, saveDirectory, saveFile } from '../../support/cli.js';
import { createSessionFile } from '../../support/recordings.js';
import { buildTrace, DIALECTS, LOOP } from '../../support/traces.js';

const buildSession = (turns, offeredNames) =>
  createSessionFile(
    [
      ...(offeredNames
        ? [{ type: 'mcp-tools-listed', serverName: 'shop', tools: offeredNames.map((name) => ({ name })), at: 0 }]
        : []),
      ...buildTurnEvents(turns),
    ],
    { label: 'orders' },
  );
const buildTurns = (name, note = 'first') => [
  ['list_orders', {}, { count: 4 }],
  ...[1, 2, 3, 4].map((order) => [name, { order, note }, { saved: order }]),
];
const saveBaselines = (sessions) => saveDirectory(Object.fromEntries(sessions.map((each, k) => [`${k}.flight`, each])));
const diffSessions = async (before, after, options) =>
  (await diffFiles(saveFile(before), saveFile(after), options)).changes;
const listKinds = (changes) => [...new Set(changes.map(({ kind }) => kind))].sort();
const RENAME = {
  kind: 'tool-renamed',
  severity: 'breaking',
  subject: 'save_order',
  before: 'save_order',
  after: 'store_order',
};

describe('with one baseline', () => {
  const baseline = buildSession(buildTurns('save_order'));
  const renamed = buildSession(buildTurns('store_order'));

  test('a renamed tool is one change', async () => {
    expect(await diffSessions(baseline, renamed)).toMatchObject([{ ...RENAME, count: 4 }]);
    const { stdout } = runCli('diff', saveFile(baseline), saveFile(renamed));
    expect(stdout).toContain('now calls store_order instead of save_order');
  });

  test('the change includes the renamed tool definition', async () => {
    const [before, after] = ['save_order', 'store_order'].map((name) => buildSession(buildTurns(name), [name]));
    expect(await diffSessions(before, after)).toMatchObject([RENAME]);
  });

  test('tools with equal inputs are paired by their results', async () => {
    const [before, after] = [
      [
        ['open', {}, 'opened'],
        ['close', {}, 'closed'],
      ],
      [
        ['finish', {}, 'closed'],
        ['begin', {}, 'opened'],
      ],
    ].map((turns) => buildSession(turns));
    const changes = await diffSessions(before, after);
    const renames = changes.filter(({ kind }) => kind === 'tool-renamed').map((each) => [each.before, each.after]);
    expect(renames).toEqual([
      ['close', 'finish'],
      ['open', 'begin'],
    ]);
    expect(listKinds(changes)).toContain('tool-order');
  });

  test.each([
    ['other arguments', baseline, buildSession(buildTurns('store_order', 'second'))],
    [
      'other results',
      buildSession([['approve', { id: 1 }, 'approved']]),
      buildSession([['reject', { id: 1 }, 'rejected']]),
    ],
    [
      'a name that the baseline was offered',
      ...['save_order', 'store_order'].map((name) => buildSession(buildTurns(name), ['save_order', 'store_order'])),
    ],
  ])('a tool with %s is not a rename', async (_, before, after) => {
    expect(listKinds(await diffSessions(before, after))).toEqual(['tool-added', 'tool-removed']);
  });

  test.each([
    [['save_order'], 'breaking'],
    [['store_order'], 'breaking'],
    [['*_order'], 'changed'],
  ])('with the optional tools %j, a rename is %s', async (optional, severity) => {
    expect(await diffSessions(baseline, renamed, { optional })).toMatchObject([{ ...RENAME, severity }]);
  });

  test('ignoring the rename passes the gate', async () => {
    expect(await diffSessions(baseline, renamed, { ignore: ['tool-renamed'] })).toEqual([]);
  });
});

describe('with several baselines', () => {
  const diffWithBaselines = async (baselineTurns, turns) => {
    const baselines = saveBaselines(baselineTurns.map((each) => buildSession(each)));
    const { stdout } = runCli('diff', baselines, saveFile(buildSession(turns)), '--json');
    return JSON.parse(stdout).changes;
  };
  const filterBreaking = (changes) => changes.filter(({ severity }) => severity === 'breaking');
  const baselineTurns = ['first', 'second', 'third'].map((note) => buildTurns('save_order', note));

  test('an argument that varies does not prevent a rename', async () => {
    const changes = await diffWithBaselines(baselineTurns, buildTurns('store_order', 'fourth'));
    expect(filterBreaking(changes)).toMatchObject([{ ...RENAME, count: 4 }]);
  });

  test('the calls of a renamed tool are still judged', async () => {
    const turns = buildTurns('store_order', 'fourth');
    const changes = await diffWithBaselines(baselineTurns, [...turns, turns.at(-1)]);
    expect(listKinds(filterBreaking(changes))).toEqual(['tool-added', 'tool-renamed']);
  });

  test.each([
    ['find_order', 'changed'],
    ['delete_order', 'breaking'],
  ])('renaming an optional read to %s is %s', async (name, severity) => {
    const buildRead = (toolName) => [[toolName, { order: 1 }, 'ok']];
    const changes = await diffWithBaselines([buildRead('get_order'), buildRead('get_order'), []], buildRead(name));
    expect(changes).toMatchObject([{ kind: 'tool-renamed', severity }]);
  });
});

// The official instrumentation records no tool calls.
test.each(DIALECTS.filter((dialect) => dialect !== 'official'))(
  'a rename in a %s trace is not reported again for the history or the offered tools',
  async (dialect) => {
    const { name } = LOOP.requests[0].calls[0];
    const renamedRun = JSON.parse(JSON.stringify(LOOP).replaceAll(`"${name}"`, '"renamed_tool"'));
    const changes = await diffSessions(buildTrace(dialect, LOOP), buildTrace(dialect, renamedRun));
    expect(changes).toMatchObject([{ kind: 'tool-renamed', before: name, after: 'renamed_tool' }]);
  },
);
