import Table from 'cli-table3';
import { sumValues } from '../common/collections.js';
import type { TextLayout } from './text-layout.js';
import { measureWidth } from './width.js';

export interface Column<Row> {
  title: string;
  /** Must return safe text without colour. */
  text(row: Row): string;
  paint?(text: string, row: Row): string;
  right?: boolean;
  /** Minimum width after truncation. If undefined, the column is never truncated. */
  minWidth?: number;
  /** Dropped, rightmost first, if the table does not fit. A number is a priority: higher values are dropped later. */
  optional?: boolean | number;
}

/** An optional last column that fills the remaining width. */
export interface Chart<Row> {
  /** The chart is omitted if the remaining width is smaller. */
  minWidth: number;
  title(width: number): string;
  draw(row: Row, width: number): string;
}

const GAP = 2;
const MAX_CHART_WIDTH = 80;
/** cli-table3 is quadratic in the row count, so rows are rendered in batches. */
const ROWS_PER_BATCH = 64;
const NO_BORDERS = Object.fromEntries(
  [
    'top',
    'top-mid',
    'top-left',
    'top-right',
    'bottom',
    'bottom-mid',
    'bottom-left',
    'bottom-right',
    'left',
    'left-mid',
    'mid',
    'mid-mid',
    'right',
    'right-mid',
  ].map((part) => [part, '']),
);
const PLAIN_STYLE = {
  chars: NO_BORDERS,
  style: { 'padding-left': 0, 'padding-right': 0, head: [], border: [], compact: true },
};

interface SizedColumn<Row> {
  column: Column<Row>;
  cells: string[];
  width: number;
}

const sumColumnWidths = <Row>(columns: SizedColumn<Row>[]): number =>
  sumValues(columns.map(({ width }) => width + GAP)) - GAP;

function computeColumnWidths<Row>(
  layout: TextLayout,
  columns: Column<Row>[],
  rows: Row[],
  reserve: number,
): SizedColumn<Row>[] {
  const sized = columns.map((column) => {
    const cells = rows.map((row) => column.text(row));
    return {
      column,
      cells,
      width: cells.reduce((max, cell) => Math.max(max, measureWidth(cell)), column.title.length),
    };
  });
  const getShrinkableWidth = ({ column, width }: SizedColumn<Row>): number =>
    Math.max(0, width - Math.max(column.minWidth ?? width, column.title.length));
  while (
    sumColumnWidths(sized) - sumValues(sized.map(getShrinkableWidth)) > layout.width &&
    sized.some(({ column }) => column.optional)
  ) {
    const ranks = sized.map(({ column: { optional } }) => (optional === true ? 0 : optional || Infinity));
    sized.splice(ranks.lastIndexOf(Math.min(...ranks)), 1);
    layout.shortened = true;
  }
  const availableWidth =
    sumColumnWidths(sized) - sumValues(sized.map(getShrinkableWidth)) + reserve <= layout.width
      ? layout.width - reserve
      : layout.width;
  for (const each of sized)
    each.width = Math.min(each.width, Math.max(layout.width, each.width - getShrinkableWidth(each)));
  while (sumColumnWidths(sized) > availableWidth) {
    const widest = sized.reduce((best, each) => (getShrinkableWidth(each) > getShrinkableWidth(best) ? each : best));
    if (getShrinkableWidth(widest) === 0) break;
    widest.width--;
  }
  return sized;
}

/** Pads and aligns a column's truncated cells. Each distinct cell narrower than the column is rendered once. */
function alignCells(cells: string[], width: number, right = false): string[] {
  const distinct = [...new Set(cells)].filter((cell) => measureWidth(cell) !== width);
  const padded = new Map<string, string>();
  for (let start = 0; start < distinct.length; start += ROWS_PER_BATCH) {
    const batch = distinct.slice(start, start + ROWS_PER_BATCH);
    const drawn = new Table({ ...PLAIN_STYLE, colWidths: [width], colAligns: [right ? 'right' : 'left'] });
    drawn.push(...batch.map((cell) => [cell]));
    for (const [index, line] of drawn.toString().split('\n').entries()) padded.set(batch[index] as string, line);
  }
  return cells.map((cell) => padded.get(cell) ?? cell);
}

/** Returns the heading line and then a line for each row. */
export function renderTable<Row>(
  layout: TextLayout,
  columns: (Column<Row> | false)[],
  rows: Row[],
  chart?: Chart<Row>,
): string[] {
  const sized = computeColumnWidths(
    layout,
    columns.filter((column) => column !== false),
    rows,
    chart ? chart.minWidth + GAP : 0,
  );
  const aligned = sized.map(({ column, cells, width }) => {
    const painted = rows.map((row, index) => {
      const text = layout.truncateText(cells[index] as string, width);
      return column.paint?.(text, row) ?? text;
    });
    return alignCells([layout.chalk.dim(column.title), ...painted], width, column.right);
  });
  const availableWidth = Math.min(MAX_CHART_WIDTH, layout.width - sumColumnWidths(sized) - GAP);
  const renderChartCell = (index: number): string =>
    !chart || availableWidth < chart.minWidth
      ? ''
      : index === 0
        ? layout.chalk.dim(chart.title(availableWidth))
        : chart.draw(rows[index - 1] as Row, availableWidth);
  return Array.from({ length: rows.length + 1 }, (_, index) =>
    [...aligned.map((cells) => cells[index]), renderChartCell(index)].join(' '.repeat(GAP)).trimEnd(),
  );
}

/** Labels and values, one pair a line. */
export function renderPairs(layout: TextLayout, entries: ([string, string] | false)[]): string[] {
  const shown = entries.filter((entry) => entry !== false);
  const indent = Math.max(...shown.map(([label]) => label.length)) + GAP;
  return shown.flatMap(([label, value]) =>
    layout
      .renderParagraph(value, indent)
      .map((line, index) => (index === 0 ? layout.chalk.bold(label) + line.slice(label.length) : line)),
  );
}
