import type { Change } from '../../analysis/diff/kinds.js';
import { groupBy } from '../../common/collections.js';
import { renderJunitReport, type TestCase } from '../junit.js';
import type { TextLayout } from '../text-layout.js';
import type { Locate } from '../validate/ci.js';
import { describeFirstChange, formatDiffVerdict, formatNoiseNote, formatOmittedNote } from './messages.js';
import { formatBudgetResult } from './metrics.js';
import { type AnyDiff, getChangeFile, selectChanges } from './selection.js';
import { describeSignificance } from './significance.js';
import { createShortQuoter, renderPlainEntry } from './text.js';

function buildDiffTestCase(layout: TextLayout, name: string, diff: AnyDiff, all: boolean): TestCase {
  const { breaking, others, noise } = selectChanges(diff, all);
  const overBudget = diff.budgets.filter(({ passed }) => !passed);
  const failing = diff.changes.filter(({ fails }) => fails);
  const addFilePrefix = (file: string | undefined, text: string): string => (file ? `${file}: ${text}` : text);
  const lines = [
    ...[...breaking.entries, ...others.entries].flatMap((entry) => {
      const [first, ...rest] = renderPlainEntry(layout, entry, all);
      return [addFilePrefix(entry.change.file, `${entry.change.severity} ${entry.change.kind}: ${first}`), ...rest];
    }),
    ...(others.left > 0 ? [formatOmittedNote(others.left)] : []),
    ...overBudget.map((budget) => addFilePrefix(budget.file, formatBudgetResult(budget))),
    ...(noise.length > 0 ? [formatNoiseNote(noise)] : []),
  ];
  const cause: Change | undefined = failing.find(({ severity }) => severity === 'breaking') ?? failing[0];
  if (!cause && !overBudget[0]) return { name, lines };
  const why = cause
    ? describeFirstChange(diff, createShortQuoter(layout, false))
    : overBudget.map(formatBudgetResult)[0];
  const failure = { type: cause?.kind ?? 'budget', message: [formatDiffVerdict(diff), why].filter(Boolean).join('. ') };
  return { name, failure, lines: diff.hint ? [...lines, diff.hint] : lines };
}

/** One test for each scenario, and for each recording that is in none. */
export function renderDiffJunit(layout: TextLayout, diff: AnyDiff, all: boolean, locate: Locate): string[] {
  const { scenarios } = diff;
  if (!scenarios) return renderJunitReport('diff', [buildDiffTestCase(layout, locate(diff.after), diff, all)]);
  const scenarioByFile = new Map(
    scenarios.flatMap((scenario) => [...scenario.baselines, ...scenario.runs].map((file) => [file, scenario] as const)),
  );
  const getOwner = (file = diff.after) => scenarioByFile.get(file) ?? file;
  const changes = groupBy(diff.changes, (change) => getOwner(getChangeFile(change)));
  const budgets = groupBy(diff.budgets, ({ file }) => getOwner(file));
  const tests = [...new Set([...scenarios, ...changes.keys(), ...budgets.keys()])].map((owner) => {
    const testResults = { changes: changes.get(owner) ?? [], budgets: budgets.get(owner) ?? [] };
    const name = typeof owner === 'string' ? locate(owner) : owner.name;
    return buildDiffTestCase(
      layout,
      name,
      { ...diff, ...testResults, scenarios: undefined, changed: testResults.changes.length > 0, ignored: 0 },
      all,
    );
  });
  const lines = describeSignificance(diff, createShortQuoter(layout, false));
  return renderJunitReport('diff', lines.length > 0 ? [{ name: 'significance', lines }, ...tests] : tests);
}
