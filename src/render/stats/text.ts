import { chooseMainMeasure, type Group, MEASURES } from '../../analysis/stats/groups.js';
import type { Stats, StatsSide } from '../../analysis/stats/stats.js';
import { sumValues } from '../../common/collections.js';
import { type Chart, type Column, renderPairs, renderTable } from '../table.js';
import { joinSections, type TextLayout } from '../text-layout.js';
import { measureWidth } from '../width.js';
import { buildCauseColumns, describeLargestCause, listCostChangePairs } from './change.js';
import { renderFailureChangesText } from './failure-changes.js';
import { buildMetricColumns, formatStatsFiles, listHeadlinePairs, listStatsNotes } from './parts.js';

const MIN_NAME_WIDTH = 14;
const MIN_BAR_WIDTH = 4;

/** Renders a bar that is `columns` wide, with a resolution of one eighth of a column. */
function renderBar(columns: number): string {
  const eighths = Math.ceil(columns * 8);
  return '█'.repeat(eighths >> 3) + ' ▏▎▍▌▋▊▉'.charAt(eighths & 7).trim();
}

/** A column's width with its gap, if its cells are cut to `limit`. */
function measureColumnWidth<Row>({ title, text }: Column<Row>, rows: Row[], limit = Infinity): number {
  return rows.reduce((max, row) => Math.max(max, Math.min(limit, measureWidth(text(row)))), title.length) + 2;
}

/** Narrow layout: prints each row's names on one line and its metrics on the next. */
function renderNamedTable<Row>(
  layout: TextLayout,
  names: Column<Row>[],
  metricColumns: Column<Row>[],
  rows: Row[],
  chart?: Chart<Row>,
): string[] {
  const getRequiredWidth = (column: Column<Row>): number => measureColumnWidth(column, rows, column.minWidth);
  const required = [...names, ...metricColumns.filter(({ optional }) => !optional)];
  if (sumValues(required.map(getRequiredWidth)) - 2 <= layout.width)
    return renderTable(layout, [...names, ...metricColumns], rows, chart);
  const [titles, ...lines] = renderTable(layout, [{ title: '', text: () => ' ' }, ...metricColumns], rows, chart);
  const formatNameLine = (row: Row): string => {
    const line = names.map(({ text }) => text(row)).join(' / ');
    // An untruncated name is not hard-wrapped, so it can be copied as one string.
    return names.every(({ minWidth }) => minWidth) ? layout.truncateText(line) : line;
  };
  return [
    layout.chalk.dim(names.map(({ title }) => title).join(' / ')),
    titles as string,
    ...rows.flatMap((row, index) => [formatNameLine(row), lines[index] as string]),
  ];
}

function renderStatsGroups(layout: TextLayout, stats: Stats): string[] {
  const { groups, by, sort } = stats;
  if (groups.length === 0) return [];
  const measure = sort === 'key' ? chooseMainMeasure(groups, by) : sort;
  const getGroupSize = (group: Group): number => MEASURES[measure](group) ?? 0;
  const largest = groups.reduce((max, group) => Math.max(max, getGroupSize(group)), 0);
  const names = by.map(
    (title): Column<Group> =>
      title === 'file' || title === 'run'
        ? { title, text: ({ keys }) => layout.escapeText(keys[title] ?? '') }
        : { title, text: ({ keys }) => layout.flattenText(keys[title] ?? '(none)'), minWidth: MIN_NAME_WIDTH },
  );
  const metricColumns = buildMetricColumns(stats);
  // Labels often differ only in their suffix, so the bar is omitted if that avoids truncating them.
  const remainingWidth =
    layout.width + 2 - sumValues([...names, ...metricColumns].map((column) => measureColumnWidth(column, groups)));
  if (by.includes('error')) return renderTable(layout, [...metricColumns, ...names], groups);
  if (by.includes('label') && remainingWidth >= 0 && remainingWidth < MIN_BAR_WIDTH + 2)
    return renderNamedTable(layout, names, metricColumns, groups);
  return renderNamedTable(layout, names, metricColumns, groups, {
    minWidth: MIN_BAR_WIDTH,
    title: (width) => (measure.length <= width ? measure : ''),
    draw: (group, width) => layout.chalk.cyan(renderBar((getGroupSize(group) / (largest || 1)) * width)),
  });
}

function renderCostChangeText(layout: TextLayout, stats: Stats, against: StatsSide): string[] {
  const columns = buildCauseColumns(stats);
  const largest = describeLargestCause(stats, (text) => layout.flattenText(text));
  return joinSections(
    renderPairs(layout, listCostChangePairs(stats, against)),
    renderNamedTable(layout, columns.slice(0, 1), columns.slice(1), stats.causes ?? []),
    largest ? [...layout.renderParagraph(largest.sentence), ...renderPairs(layout, largest.behind)] : [],
    renderFailureChangesText(layout, stats, against),
  );
}

export function renderStatsText(layout: TextLayout, stats: Stats): string[] {
  const { against, files } = stats;
  const opening = against
    ? renderCostChangeText(layout, stats, against)
    : renderPairs(layout, listHeadlinePairs(stats));
  const rows = renderStatsGroups(layout, stats);
  const shortened = layout.shortened ? ['Some names or columns did not fit; --format csv has them all.'] : [];
  const applyStyle = files.invalid > 0 || against?.files.invalid ? layout.chalk.red : layout.chalk.reset;
  return joinSections(opening, rows, [
    ...[...listStatsNotes(stats, (text) => layout.flattenText(text)), ...shortened].flatMap((note) =>
      layout.renderNote(note),
    ),
    ...layout.renderParagraph(formatStatsFiles(stats)).map((line) => applyStyle(line)),
  ]);
}
