// Builds the summary of a diff, with the text report's sentences.
import type { BudgetResult } from '../../analysis/diff/budgets.js';
import type { Diff } from '../../analysis/diff/diff.js';
import type { Change } from '../../analysis/diff/kinds.js';
import { replaceIndexesWithWildcard } from '../../analysis/values/canonical.js';
import { formatCount } from '../../common/text-format.js';
import { describeHeadline } from '../../render/diff/headline.js';
import {
  describeChangeEntry,
  formatChangeLocation,
  formatChangeRate,
  formatDiffScope,
  formatDiffVerdict,
  formatNoiseCounts,
} from '../../render/diff/messages.js';
import { buildMetricRows, formatBudgetResult, listCostNotes } from '../../render/diff/metrics.js';
import { type AnyDiff, SHOWN_CHANGES, selectChanges } from '../../render/diff/selection.js';
import { describeSignificance } from '../../render/diff/significance.js';
import { escapeControlCharacters } from '../../render/escape.js';
import { formatHtmlValue, getChangeLevel } from './changes.js';
import type { ChangeAnnotation, DiffPageSummary, Findings, ShownBudget } from './data.js';

const MAX_LISTED_CHANGES = 200;
const MAX_VARYING_NAMES = 12;

/** A comparison's block id, and the annotation of each of its changes. */
export interface WrittenComparison {
  id: number;
  annotations: Map<Change, ChangeAnnotation>;
}

export function buildDiffFindings(diff: AnyDiff, annotations?: Map<Change, ChangeAnnotation | undefined>): Findings {
  const { breaking, others, noise } = selectChanges(diff, false);
  const entries = [...breaking.entries, ...others.entries];
  return {
    changes: entries.slice(0, MAX_LISTED_CHANGES).map((entry) => ({
      level: getChangeLevel(entry.change),
      kind: entry.change.kind,
      sentence: describeChangeEntry(entry, formatHtmlValue),
      location: formatChangeLocation(entry.change),
      rate: formatChangeRate(entry.change, formatHtmlValue),
      file: entry.change.file && escapeControlCharacters(entry.change.file),
      ...annotations?.get(entry.change),
    })),
    omittedCount: others.left + Math.max(0, entries.length - MAX_LISTED_CHANGES),
    noise: noise.length > 0 ? formatNoiseCounts(noise) : undefined,
    varies: listVaryingNames(diff.changes),
  };
}

export const toShownBudget = (budget: BudgetResult): ShownBudget => ({
  passed: budget.passed,
  sentence: escapeControlCharacters(formatBudgetResult(budget)),
  file: budget.file && escapeControlCharacters(budget.file),
});

function describeMetricSides({ scenarios, baselines, metrics: { before, after } }: AnyDiff): string | undefined {
  if (!scenarios) return baselines > 1 ? `This run against the closest of ${baselines} baselines` : undefined;
  const aggregate = before.recordings === after.recordings ? 'total' : 'mean';
  return `The ${aggregate} of ${formatCount(after.recordings, 'run')} against the ${aggregate} of ${formatCount(before.recordings, 'baseline')}`;
}

export function buildDiffPageSummary(diff: AnyDiff, annotations?: Map<Change, ChangeAnnotation>): DiffPageSummary {
  const [failed, passedBudgets] = [false, true].map((state) =>
    diff.budgets.filter(({ passed }) => passed === state),
  ) as [Diff['budgets'], Diff['budgets']];
  const listsPassedBudgets = !diff.scenarios && passedBudgets.length <= SHOWN_CHANGES;
  const budgets = [...failed, ...(listsPassedBudgets ? passedBudgets : [])].map(toShownBudget);
  if (!listsPassedBudgets && passedBudgets.length > 0)
    budgets.push({ passed: true, sentence: `${formatCount(passedBudgets.length, 'budget check')} held` });
  return {
    ...(diff.scenarios ? { changes: [], omittedCount: 0, varies: [] } : buildDiffFindings(diff, annotations)),
    before: escapeControlCharacters(diff.before),
    after: escapeControlCharacters(diff.after),
    passed: diff.passed,
    differs: diff.changed || diff.partial,
    verdict: formatDiffVerdict(diff),
    headline: describeHeadline(diff, formatHtmlValue),
    significance: describeSignificance(diff, formatHtmlValue),
    scope: formatDiffScope(diff),
    baselines: diff.baselines,
    metrics: buildMetricRows(diff),
    metricsCaption: describeMetricSides(diff),
    costNotes: listCostNotes(diff, formatHtmlValue),
    budgets,
    notes: [...diff.notes, ...(diff.hint && !diff.passed ? [diff.hint] : [])].map(escapeControlCharacters),
  };
}

function listVaryingNames(changes: Change[]): string[] {
  const formatVaryingName = ({ kind, subject, path }: Change): string =>
    kind.startsWith('request-')
      ? 'number of requests'
      : kind === 'tool-added' || kind === 'tool-removed'
        ? `calls to ${formatHtmlValue(subject ?? 'a tool')}`
        : kind.startsWith('tool-')
          ? formatHtmlValue(
              [subject, kind.slice('tool-'.length), path !== 'position' && path && replaceIndexesWithWildcard(path)]
                .filter(Boolean)
                .join(' '),
            )
          : formatHtmlValue(path ?? kind);
  const names = [...new Set(changes.filter(({ varies }) => varies).map(formatVaryingName))];
  return names.length > MAX_VARYING_NAMES
    ? [...names.slice(0, MAX_VARYING_NAMES), `${names.length - MAX_VARYING_NAMES} more`]
    : names;
}
