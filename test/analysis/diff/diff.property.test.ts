import fc from 'fast-check';
import { expect, test } from 'vitest';
import { diffFiles } from '../../../src/library/index.js';
import { saveFile } from '../../support/cli.js';
import { buildRecording, runs } from '../../support/runs.js';

const seeds = fc.tuple(fc.nat(), fc.nat());

function diffRuns(before, after, [first, second]) {
  return diffFiles(
    saveFile(buildRecording(before, first), 'a.flight'),
    saveFile(buildRecording(after, second), 'b.flight'),
  );
}

test('new ids, times, chunking and interleaving make no change', async () => {
  await fc.assert(
    fc.asyncProperty(runs, seeds, async (run, seed) => {
      expect((await diffRuns(run, run, seed)).changes).toEqual([]);
    }),
  );
});

/** Each edit changes a step in place and returns the kind of change that it should make, or nothing if it does not apply. */
const setField = (kind, holder, field, value = 'edited') => {
  if (holder?.[field] === undefined) return undefined;
  holder[field] = value;
  return kind;
};
const getFirstCall = (step) => step.calls?.[0];
const EDITS = [
  (step) => setField('model', step, 'model'),
  (step) => setField('system-prompt', step, 'system'),
  (step) => setField('settings', step, 'temperature', 0.5),
  (step) => setField('prompt', step, 'prompt'),
  (step) => setField('response', step, 'response'),
  (step) => setField('outcome', step, 'ending', 'unknown'),
  (step) => setField('retrieval', step, 'query'),
  (step) => setField('retrieval', step, 'content'),
  (step) => setField('agent', step, 'action'),
  (step) =>
    setField('tool-added', getFirstCall(step), 'name') &&
    setField('tool-added', getFirstCall(step), 'input', { edited: 1 }),
  (step) => setField('tool-input', getFirstCall(step), 'input', { edited: 1 }),
  (step) => setField('tool-output', getFirstCall(step), 'output', { edited: 1 }),
  (step) =>
    setField(
      getFirstCall(step)?.success ? 'tool-failed' : 'tool-recovered',
      getFirstCall(step),
      'success',
      !getFirstCall(step)?.success,
    ),
  (step) => step.calls?.pop() && 'tool-removed',
  (step) => step.calls?.push({ name: 'edited', input: {}, output: {}, success: true }) && 'tool-added',
];

test('any single edit to behaviour is a change of its kind', async () => {
  await fc.assert(
    fc.asyncProperty(runs, seeds, fc.nat(), fc.constantFrom(...EDITS), async (run, seed, which, edit) => {
      const edited = structuredClone(run);
      const steps = edited.flat();
      const kind = edit(steps[which % steps.length]);
      // What a failed attempt did is not compared once a retry has made it good.
      fc.pre(kind !== undefined && !steps.some(({ ending }) => ending === 'error'));
      const { changes } = await diffRuns(run, edited, seed);
      expect(changes.map((change) => change.kind)).toContain(kind);
    }),
  );
});

test('one inserted request is one change', async () => {
  const extra = {
    kind: 'request',
    model: 'small',
    system: 's',
    prompt: 'new',
    response: 'new',
    ending: 'stop',
    calls: [],
  };
  await fc.assert(
    fc.asyncProperty(runs, seeds, fc.nat(), async (run, seed, where) => {
      const { changes } = await diffRuns(run, run.toSpliced(where % (run.length + 1), 0, [extra]), seed);
      expect(changes).toMatchObject([{ kind: 'request-added', count: 1 }]);
    }),
  );
});

test('swapping the sides swaps added and removed', async () => {
  const countChanges = ({ changes }, suffix) =>
    ['tool', 'request', 'error'].map((noun) =>
      changes.filter(({ kind }) => kind === `${noun}-${suffix}`).reduce((total, change) => total + change.count, 0),
    );
  await fc.assert(
    fc.asyncProperty(runs, runs, runs, seeds, async (shared, one, other, [first, second]) => {
      const [a, b] = [
        [...one, ...shared],
        [...shared, ...other],
      ];
      const forwards = await diffRuns(a, b, [first, second]);
      const backwards = await diffRuns(b, a, [second, first]);
      expect(countChanges(backwards, 'removed')).toEqual(countChanges(forwards, 'added'));
      expect(countChanges(backwards, 'added')).toEqual(countChanges(forwards, 'removed'));
    }),
  );
});

const RETRY = { kind: 'request', model: 'small', system: 's', prompt: 'p', response: 'ok', ending: 'stop', calls: [] };
const createFailure = (fields) => ({ ...RETRY, ending: 'error', ...fields });

test.each([
  ['response', [{ response: 'one' }, { response: 'two' }]],
  ['temperature', [{ temperature: 0 }, { temperature: 1 }]],
  ['system prompt', [{ system: 'one' }, { system: 'two' }]],
  ['model', [{ model: 'small' }, { model: 'large' }]],
  ['response, of three', [{ response: 'one' }, { response: 'two' }, { response: 'three' }]],
])('the start order of concurrent failures that differ in %s makes no change', async (_name, variants) => {
  const calls = [{ name: 'search', input: {}, output: {}, success: true }];
  const run = [variants.map(createFailure), [{ ...RETRY, calls }], [{ ...RETRY, prompt: 'next' }]];
  await fc.assert(
    fc.asyncProperty(seeds, async (seed) => {
      expect((await diffRuns(run, run, seed)).changes).toEqual([]);
    }),
  );
});

test('one retry covers only one of two concurrent failures', async () => {
  const failures = [{ response: 'one' }, { response: 'two' }].map(createFailure);
  const { changes } = await diffRuns([[failures[0]], [RETRY]], [failures, [RETRY]], [1, 2]);
  expect(changes.map(({ kind }) => kind)).toContain('request-added');
});
