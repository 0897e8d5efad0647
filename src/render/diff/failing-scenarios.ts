// The table of failing scenarios that opens the report of a large suite.
import { groupBy } from '../../common/collections.js';
import { formatInteger } from '../../common/text-format.js';
import { formatMarkdownCode } from '../escape.js';
import { formatAnnotation } from '../github.js';
import { renderTable } from '../table.js';
import type { TextLayout } from '../text-layout.js';
import { type AnyDiff, findLeadingChange, getChangeFile, rankFailingScenarios } from './selection.js';

const MIN_SCENARIO_COUNT = 5;
const TITLE = 'Failing scenarios';

interface ScenarioRow {
  name: string;
  /** Such as `2 of 3`. */
  failedRuns: string;
  /** The kind of the first failing change, or `budget`. */
  kind: string;
  subject: string;
}

/** Empty if the suite is small or passed. */
function buildScenarioRows(diff: AnyDiff): ScenarioRow[] {
  const { scenarios = [], changes, budgets } = diff;
  if (diff.passed || scenarios.length < MIN_SCENARIO_COUNT) return [];
  const changesByFile = groupBy(
    changes.filter(({ fails }) => fails),
    getChangeFile,
  );
  const budgetByFile = new Map(budgets.filter(({ passed }) => !passed).map((budget) => [budget.file, budget]));
  return rankFailingScenarios(diff).map(({ name, baselines, runs, failedCount }) => {
    const files = runs.length > 0 ? runs : baselines;
    const failing = files.flatMap((file) => changesByFile.get(file) ?? []);
    const change = findLeadingChange(failing) ?? failing[0];
    const [budget] = files.flatMap((file) => budgetByFile.get(file) ?? []);
    const subject = change ? (change.kind.startsWith('file-') ? null : change.subject) : budget?.metric;
    return {
      name,
      failedRuns: runs.length > 0 ? `${formatInteger(failedCount)} of ${formatInteger(runs.length)}` : 'no runs',
      kind: change?.kind ?? (budget ? 'budget' : ''),
      subject: subject ?? '',
    };
  });
}

export function renderScenarioTableText(layout: TextLayout, diff: AnyDiff): string[] {
  const rows = buildScenarioRows(diff);
  if (rows.length === 0) return [];
  return [
    layout.chalk.bold(TITLE),
    ...renderTable<ScenarioRow>(
      layout,
      [
        { title: 'scenario', text: ({ name }) => layout.formatPreview(name), minWidth: 16 },
        { title: 'failed runs', text: ({ failedRuns }) => failedRuns, right: true },
        { title: 'first change', text: ({ kind }) => kind, paint: (text) => layout.chalk.red(text), optional: 1 },
        { title: 'subject', text: ({ subject }) => layout.formatPreview(subject), minWidth: 16, optional: true },
      ],
      rows,
    ),
  ];
}

export function renderScenarioTableMarkdown(layout: TextLayout, diff: AnyDiff): string[] {
  const formatCell = (text: string): string => text && formatMarkdownCode(layout.formatPreview(text), true);
  const lines = buildScenarioRows(diff).map(
    ({ name, failedRuns, kind, subject }) =>
      `| ${formatCell(name)} | ${failedRuns} | ${kind} | ${formatCell(subject)} |`,
  );
  if (lines.length === 0) return [];
  return [
    `#### ${TITLE}`,
    '',
    '| scenario | failed runs | first change | subject |',
    '| --- | ---: | --- | --- |',
    ...lines,
  ];
}

/** A notice, so that it does not use one of the ten errors that GitHub shows. */
export function renderScenarioTableGithub(layout: TextLayout, diff: AnyDiff): string[] {
  const lines = buildScenarioRows(diff).map(({ name, failedRuns, kind, subject }) =>
    `${layout.formatPreview(name)} (${failedRuns}): ${kind} ${layout.formatPreview(subject)}`.trimEnd(),
  );
  return lines.length > 0 ? [formatAnnotation('notice', { title: TITLE }, lines.join('\n'))] : [];
}
