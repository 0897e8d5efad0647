import type { BudgetResult } from '../../analysis/diff/budgets.js';
import { formatCount } from '../../common/text-format.js';
import { escapeMarkdownText, formatMarkdownCode } from '../escape.js';
import { formatAnnotation, SHOWN_ANNOTATIONS } from '../github.js';
import { truncateToCommentLimit } from '../markdown.js';
import { joinSections, type TextLayout } from '../text-layout.js';
import type { Locate } from '../validate/ci.js';
import { renderScenarioTableGithub, renderScenarioTableMarkdown } from './failing-scenarios.js';
import { describeHeadline } from './headline.js';
import {
  describeChangeEntry,
  findWordDiff,
  formatChangeLocation,
  formatChangeRate,
  formatDiffScope,
  formatDiffVerdict,
  formatEntryScenario,
  formatNoiseNote,
  formatOmittedNote,
  type Quote,
} from './messages.js';
import { buildMetricRows, formatBudgetResult, listCostNotes } from './metrics.js';
import { type AnyDiff, getChangeFile, type Listing, SHOWN_CHANGES, selectChanges } from './selection.js';
import { describeSignificance } from './significance.js';
import { createShortQuoter, renderPlainEntry, renderWordDiff } from './text.js';

const formatOptionAsCode = (text: string): string => text.replace('--all', '`--all`');

export function renderDiffMarkdown(layout: TextLayout, diff: AnyDiff, all: boolean): string[] {
  const quote: Quote = (text, as) => formatMarkdownCode(createShortQuoter(layout, all)(text, as));
  const renderListing = (title: string, { entries, left }: Listing): string[] => {
    const items = entries.flatMap((entry) => {
      const { change } = entry;
      // GitHub would turn #3 into a link to an issue.
      const location = formatChangeLocation(change).replace('was ', 'formerly ').replace('#', 'no. ');
      const where = [
        formatEntryScenario(entry, quote),
        change.file && quote(change.file, 'path'),
        location && `request ${location}`,
      ]
        .filter(Boolean)
        .join(', ');
      const words = renderWordDiff(layout, findWordDiff(change) ?? [], all).map(
        ({ sign, text }) => `  ${sign} ${text}`,
      );
      const sentence = [describeChangeEntry(entry, quote), formatChangeRate(change, quote)].filter(Boolean).join('; ');
      return [
        `- **${change.kind}**${where && ` (${where})`}: ${sentence}`,
        ...(words.length > 0 ? ['  ```diff', ...words, '  ```'] : []),
      ];
    });
    const more = left > 0 ? [`- ${formatOptionAsCode(formatOmittedNote(left))}`] : [];
    return entries.length > 0 ? [`#### ${title}`, '', ...items, ...more] : [];
  };
  const { breaking, others, noise } = selectChanges(diff, all);
  const headline = describeHeadline(diff, quote)?.replace(/^(First [a-z ]+ at request )#/, '$1no. ');
  const formatBudgets = (results: BudgetResult[]): string[] =>
    results.map(
      (budget) =>
        `- ${budget.file ? `${quote(budget.file, 'path')}: ` : ''}${budget.passed ? formatBudgetResult(budget) : `**${formatBudgetResult(budget)}**`}`,
    );
  const renderBlockquote = (text: string): string[] => [`> ${escapeMarkdownText(layout.escapeText(text))}`];
  const passedBudgets = diff.budgets.filter(({ passed }) => passed);
  const lines = joinSections(
    [`### flight diff: ${formatDiffVerdict(diff)}`],
    ...describeSignificance(diff, quote).map((line) => [line]),
    headline ? [headline] : [],
    [
      [`${quote(diff.before, 'path')} → ${quote(diff.after, 'path')}`, formatDiffScope(diff)]
        .filter(Boolean)
        .join(', '),
    ],
    renderScenarioTableMarkdown(layout, diff),
    renderListing('Breaking', breaking),
    formatBudgets(diff.budgets.filter(({ passed }) => !passed)),
    diff.hint && !diff.passed ? renderBlockquote(diff.hint) : [],
    renderListing('Changed', others),
    noise.length > 0 ? [formatOptionAsCode(formatNoiseNote(noise))] : [],
    [
      '| | before | after | change |',
      '| --- | ---: | ---: | ---: |',
      ...buildMetricRows(diff).map(
        (row) => `| ${row.name.replace('  ', 'tokens ')} | ${row.before} | ${row.after} | ${row.change} |`,
      ),
    ],
    listCostNotes(diff, (name) => formatMarkdownCode(name)),
    all || passedBudgets.length <= SHOWN_CHANGES
      ? formatBudgets(passedBudgets)
      : [`${formatCount(passedBudgets.length, 'budget check')} held.`],
    ...diff.notes.map(renderBlockquote),
    layout.shortened && !all ? ['Some values were shortened; `--all` shows them whole.'] : [],
  );
  return truncateToCommentLimit(lines);
}

/** A change is an error if it fails the gate, and else a warning. */
export function renderDiffGithub(layout: TextLayout, diff: AnyDiff, all: boolean, locate: Locate): string[] {
  const { breaking, others, noise } = selectChanges(diff, all);
  const sharedFiles = new Set(diff.sharedFiles);
  const annotateRun = (level: 'error' | 'warning', name: string, title: string, text: string): string => {
    const [, file = ''] = /^(.*)#(\d+)$/s.exec(name) ?? [];
    return sharedFiles.has(file)
      ? formatAnnotation(level, { file: locate(file), title }, `${name}: ${text}`)
      : formatAnnotation(level, { file: locate(name), title }, text);
  };
  const annotateListing = ({ entries }: Listing): string[] =>
    entries.map((entry) =>
      annotateRun(
        entry.change.fails ? 'error' : 'warning',
        getChangeFile(entry.change) ?? diff.after,
        entry.change.kind,
        [...renderPlainEntry(layout, entry, all), formatEntryScenario(entry, createShortQuoter(layout, all))]
          .filter(Boolean)
          .join('\n'),
      ),
    );
  const budgets = diff.budgets
    .filter(({ passed }) => !passed)
    .map((budget) => annotateRun('error', budget.file ?? diff.after, 'budget', formatBudgetResult(budget)));
  const annotations = [...annotateListing(breaking), ...budgets, ...annotateListing(others)];
  const notices = [
    annotations.length > SHOWN_ANNOTATIONS &&
      `${formatDiffVerdict(diff)}. GitHub shows ten of each; the log has the rest.`,
    others.left > 0 && formatOmittedNote(others.left),
    !diff.passed && diff.hint,
    noise.length > 0 && formatNoiseNote(noise),
    ...diff.notes,
  ].flatMap((note) => (note ? formatAnnotation('notice', { title: 'flight diff' }, note) : []));
  const significance = describeSignificance(diff, createShortQuoter(layout, false)).join(' ');
  const opening = significance
    ? [formatAnnotation(diff.passed ? 'notice' : 'error', { title: 'flight diff' }, significance)]
    : [];
  return [...opening, ...renderScenarioTableGithub(layout, diff), ...annotations, ...notices, formatDiffVerdict(diff)];
}
