// Builds the main block of a diff's page, with the scenarios of a directory diff.
import type { Diff } from '../../analysis/diff/diff.js';
import type { Change } from '../../analysis/diff/kinds.js';
import type { FolderDiff } from '../../analysis/diff/scenarios/directory-diff.js';
import { groupBy } from '../../common/collections.js';
import { formatDiffVerdict } from '../../render/diff/messages.js';
import { type AnyDiff, getChangeFile } from '../../render/diff/selection.js';
import { formatAdditionalRuns } from '../../render/diff/significance.js';
import { escapeControlCharacters } from '../../render/escape.js';
import type { DiffPageScenario, DiffPageSummary } from './data.js';
import { buildDiffFindings, buildDiffPageSummary, toShownBudget, type WrittenComparison } from './summary.js';

function describeScenarioSignificance(
  { significance, suspects }: FolderDiff,
  name: string,
  changes: Change[],
): DiffPageScenario['significance'] {
  if (!significance?.baselinesDisagree) return undefined;
  if (significance.scenarios.includes(name))
    return {
      state: 'significant',
      sentence: "This scenario carries a change that exceeds the baselines' own variation.",
    };
  const suspect = suspects?.find(({ scenario }) => scenario === name);
  if (suspect) return { state: 'suspect', sentence: `Undecided: it needs ${formatAdditionalRuns(suspect)}.` };
  return changes.some(({ severity, fails }) => severity === 'breaking' && !fails)
    ? { state: 'within variation', sentence: 'Its breaking changes are not significant, so they do not fail the gate.' }
    : undefined;
}

const getScenarioRank = ({ passed, significance }: DiffPageScenario): number =>
  !passed ? 0 : significance?.state === 'suspect' ? 1 : 2;

/** Failed scenarios come first, then suspects. */
function buildPageScenarios(directoryDiff: FolderDiff, written: Map<Diff, WrittenComparison>): DiffPageScenario[] {
  const diffByFile = new Map(directoryDiff.files.map((diff) => [diff.after, diff]));
  const changesByFile = groupBy(directoryDiff.changes, getChangeFile);
  const budgetsByFile = groupBy(directoryDiff.budgets, ({ file }) => file);
  const scenarios = directoryDiff.scenarios.map((scenario): DiffPageScenario => {
    const { name, baselines, runs, passed } = scenario;
    const files = runs.length > 0 ? runs : baselines;
    const changes = files.flatMap((file) => changesByFile.get(file) ?? []);
    const diffs = runs.flatMap((file) => diffByFile.get(file) ?? []);
    const scenarioDiff: AnyDiff = {
      ...directoryDiff,
      scenarios: [scenario],
      changes,
      changed: changes.length > 0,
      partial: diffs.some(({ partial }) => partial),
      budgets: files.flatMap((file) => budgetsByFile.get(file) ?? []),
      ignored: 0,
    };
    // The directory diff's changes are copies of each run's changes, in the same order.
    const annotations = new Map(
      diffs.flatMap((diff) =>
        (changesByFile.get(diff.after) ?? []).map(
          (copy, index) => [copy, written.get(diff)?.annotations.get(diff.changes[index] as Change)] as const,
        ),
      ),
    );
    return {
      ...buildDiffFindings(scenarioDiff, annotations),
      name: escapeControlCharacters(name),
      state: baselines.length === 0 ? 'new' : runs.length === 0 ? 'missing' : 'compared',
      passed,
      verdict: formatDiffVerdict(scenarioDiff),
      baselines: baselines.length,
      runs: runs.map((file) => {
        const diff = diffByFile.get(file);
        return {
          file: escapeControlCharacters(file),
          id: diff && written.get(diff)?.id,
          passed: diff?.passed ?? passed,
          verdict: diff ? formatDiffVerdict(diff) : 'No baseline',
        };
      }),
      failedBudgets: scenarioDiff.budgets.filter((budget) => !budget.passed).map(toShownBudget),
      significance: describeScenarioSignificance(directoryDiff, name, changes),
    };
  });
  return scenarios.sort((a, b) => getScenarioRank(a) - getScenarioRank(b));
}

/** A directory diff of one run has no list of scenarios: its page is that run's comparison. */
export function buildDiffData(
  diff: Diff | FolderDiff,
  written: Map<Diff, WrittenComparison>,
): { summary: DiffPageSummary; scenarios?: DiffPageScenario[] } {
  const summary = buildDiffPageSummary(diff, written.get(diff)?.annotations);
  if (!('scenarios' in diff)) return { summary };
  const [run] = diff.files;
  if (!run || diff.files.length > 1 || diff.scenarios.length > 1 || diff.changes.length > run.changes.length)
    return { summary, scenarios: buildPageScenarios(diff, written) };
  const { significance, notes } = summary;
  return { summary: { ...buildDiffPageSummary(run, written.get(run)?.annotations), significance, notes } };
}
