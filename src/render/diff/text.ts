import { stripVTControlCharacters } from 'node:util';
import type { BudgetResult } from '../../analysis/diff/budgets.js';
import { formatCount } from '../../common/text-format.js';
import { escapeControlCharacters } from '../escape.js';
import { UNKNOWN } from '../numbers.js';
import { renderTable } from '../table.js';
import { joinSections, type TextLayout } from '../text-layout.js';
import { measureWidth } from '../width.js';
import { renderScenarioTableText } from './failing-scenarios.js';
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
import { buildMetricRows, formatBudgetResult, listCostNotes, type MetricRow } from './metrics.js';
import { type AnyDiff, type ChangeEntry, type Listing, selectChanges } from './selection.js';
import { describeSignificance } from './significance.js';
import type { DiffSegment } from './words.js';

const VALUE_COLUMNS = 60;
const ERROR_COLUMNS = 200;
const SEGMENT_COLUMNS = 160;
const MAX_TEXT_LINES = 6;
/** If less width remains beside the change kind, the sentence starts on the next line. */
const SENTENCE_COLUMNS = 32;

export function createShortQuoter(layout: TextLayout, all: boolean): Quote {
  return (text, as) =>
    all || as === 'path'
      ? layout.escapeText(text)
      : layout.truncateText(layout.formatPreview(text), as === 'error' ? ERROR_COLUMNS : VALUE_COLUMNS);
}

/** The two texts, one above the other. Removed and added words are bracketed, so they show without colour. */
export function renderWordDiff(
  layout: TextLayout,
  segments: DiffSegment[],
  all: boolean,
): { sign: '-' | '+'; text: string }[] {
  return (['before', 'after'] as const)
    .filter((side) => segments.some((segment) => segment.side === side))
    .map((side) => ({
      sign: side === 'before' ? '-' : '+',
      text: segments
        .filter((segment) => segment.side === side || segment.side === 'both')
        .map((segment) => {
          const text = all
            ? escapeControlCharacters(segment.text)
            : layout.truncateText(escapeControlCharacters(segment.text), SEGMENT_COLUMNS);
          return segment.side === 'both' ? text : side === 'before' ? `[-${text}-]` : `{+${text}+}`;
        })
        .join(''),
    }));
}

/** Formats an entry without colour or wrapping, for CI output. */
export function renderPlainEntry(layout: TextLayout, entry: ChangeEntry, all: boolean): string[] {
  const { change } = entry;
  const quote = createShortQuoter(layout, all);
  const rate = formatChangeRate(change, quote);
  return [
    `${formatChangeLocation(change) && `Request ${formatChangeLocation(change)}: `}${describeChangeEntry(entry, quote)}`,
    ...(rate ? [rate] : []),
    ...renderWordDiff(layout, findWordDiff(change) ?? [], all).map(({ sign, text }) => `${sign} ${text}`),
  ];
}

function renderChangeListing(layout: TextLayout, title: string, { entries, left }: Listing, all: boolean): string[] {
  if (entries.length === 0) return [];
  const { chalk } = layout;
  const quote = createShortQuoter(layout, all);
  const locationWidth = entries.reduce((max, { change }) => Math.max(max, formatChangeLocation(change).length), 0);
  const kindWidth = entries.reduce((max, { change }) => Math.max(max, change.kind.length), 0);
  const beside = layout.width - (locationWidth + kindWidth + 6) >= SENTENCE_COLUMNS;
  const indent = beside ? locationWidth + kindWidth + 6 : 4;
  const wordIndent = beside ? locationWidth + 4 : 4;
  const lines = entries.flatMap((entry, index) => {
    const { change } = entry;
    const sentence = layout.renderParagraph(describeChangeEntry(entry, quote), indent);
    const colour = change.severity === 'breaking' ? chalk.red : chalk.yellow;
    const head = beside
      ? `  ${chalk.dim(formatChangeLocation(change).padEnd(locationWidth))}  ${colour(change.kind.padEnd(kindWidth))}  ${sentence.shift()?.slice(indent)}`
      : `  ${colour(change.kind)}${formatChangeLocation(change) && `  ${chalk.dim(formatChangeLocation(change))}`}`;
    const rate = formatChangeRate(change, quote);
    const words = renderWordDiff(layout, findWordDiff(change) ?? [], all).flatMap(({ sign, text }) => {
      const shown = all ? text : layout.truncateText(text, (MAX_TEXT_LINES - 1) * (layout.width - wordIndent - 2));
      return layout
        .renderParagraph(`${sign} ${shown}`, wordIndent, 2)
        .map((line) => (sign === '-' ? chalk.red : chalk.green)(line));
    });
    const scenario = formatEntryScenario(entry, quote);
    const file =
      change.file && change.file !== entries[index - 1]?.change.file
        ? [
            ...(scenario && entry.scenario !== entries[index - 1]?.scenario
              ? layout.renderParagraph(scenario, 1).map((line) => chalk.bold(line))
              : []),
            ...layout.renderFileHeading(change.file, 1).map((line) => chalk.underline(line)),
          ]
        : [];
    return [...file, head, ...sentence, ...words, ...(rate ? layout.renderParagraph(rate, indent) : [])];
  });
  return [chalk.bold(title), ...lines, ...(left > 0 ? layout.renderNote(`  ${formatOmittedNote(left)}`) : [])];
}

/** Renders a table, or one line per metric if the table does not fit. */
function renderMetricTable(layout: TextLayout, rows: MetricRow[]): string[] {
  const createColumn = (title: keyof MetricRow, right = true) => ({
    title: title === 'name' ? '' : title,
    text: (row: MetricRow) => row[title],
    right,
  });
  const lines = renderTable(
    layout,
    [createColumn('name', false), createColumn('before'), createColumn('after'), createColumn('change')],
    rows,
  );
  if (lines.every((line) => measureWidth(stripVTControlCharacters(line)) <= layout.width)) return lines;
  return rows.flatMap(({ name, before, after, change }) =>
    layout.renderParagraph(
      `${name.replace('  ', 'tokens ')}: ${before} to ${after}${change === UNKNOWN ? '' : `, ${change}`}`,
      0,
      2,
    ),
  );
}

export function renderDiffText(layout: TextLayout, diff: AnyDiff, all: boolean): string[] {
  const { chalk } = layout;
  const { breaking, others, noise } = selectChanges(diff, all);
  const colour = !diff.passed ? chalk.red : diff.changed || diff.partial ? chalk.yellow : chalk.green;
  const passedBudgets = diff.budgets.filter(({ passed }) => passed);
  const heldListed = all || !diff.scenarios;
  const renderBudget = (budget: BudgetResult): string[] =>
    layout
      .renderParagraph(`${budget.file ? `${layout.escapeText(budget.file)}: ` : ''}${formatBudgetResult(budget)}`, 0, 2)
      .map((line) => (budget.passed ? chalk.green : chalk.red)(line));
  const body = joinSections(
    [
      ...describeSignificance(diff, createShortQuoter(layout, false)).flatMap((text, index) =>
        layout.renderParagraph(text, 0, 2).map((line) => (index === 0 ? colour.bold(line) : line)),
      ),
      ...layout.renderParagraph(formatDiffVerdict(diff)).map((line) => colour.bold(line)),
      ...[describeHeadline(diff, createShortQuoter(layout, false)), formatDiffScope(diff)].flatMap((text) =>
        text ? layout.renderParagraph(text, 0, 2) : [],
      ),
    ],
    renderScenarioTableText(layout, diff),
    renderChangeListing(layout, 'Breaking', breaking, all),
    diff.budgets.filter(({ passed }) => !passed).flatMap(renderBudget),
    diff.hint && !diff.passed ? layout.renderParagraph(layout.escapeText(diff.hint)) : [],
    renderChangeListing(layout, 'Changed', others, all),
    noise.length > 0 ? layout.renderNote(formatNoiseNote(noise)) : [],
    [
      ...renderMetricTable(layout, buildMetricRows(diff)),
      ...listCostNotes(diff, (name) => layout.flattenText(name)).flatMap((note) => layout.renderNote(note)),
    ],
    heldListed ? passedBudgets.flatMap(renderBudget) : [],
  );
  const notes = [
    ...(!heldListed && passedBudgets.length > 0
      ? [`Budgets apply to each recording, and ${formatCount(passedBudgets.length, 'check')} held; --all lists them.`]
      : []),
    ...diff.notes.map((note) => layout.escapeText(note)),
    ...(layout.shortened && !all ? ['Some values were shortened; --all shows them whole.'] : []),
  ];
  return joinSections(
    body,
    notes.flatMap((note) => layout.renderNote(note)),
  );
}
