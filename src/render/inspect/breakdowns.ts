import type { Activity, Breakdowns } from '../../analysis/breakdowns.js';
import { formatInteger } from '../../common/text-format.js';
import { formatQualifiedName } from '../../model/steps.js';
import { dollars, duration, formatCellWithCoverage, formatOptionalInteger, UNKNOWN } from '../numbers.js';
import { type Column, renderTable } from '../table.js';
import { joinSections, type TextLayout } from '../text-layout.js';

const MAX_ROWS = 6;

export function renderBreakdowns(
  layout: TextLayout,
  { models, tools, servers, retrieval, agents }: Breakdowns,
  all: boolean,
): string[] {
  const renderListing = <Row>(rows: Row[], columns: (Column<Row> | false)[]): string[] => {
    const shown = all ? rows : rows.slice(0, MAX_ROWS);
    const more =
      rows.length > shown.length
        ? layout.renderNote(`… and ${formatInteger(rows.length - shown.length)} more; --all lists them`)
        : [];
    return rows.length > 0 ? [...renderTable(layout, columns, shown), ...more] : [];
  };
  const name = <Row>(title: string, formatLabel: (row: Row) => string | null): Column<Row> => ({
    title,
    text: (row) => layout.flattenText(formatLabel(row) ?? UNKNOWN),
    minWidth: 12,
  });
  const createMetricColumn = <Row>(title: string, text: (row: Row) => string): Column<Row> => ({
    title,
    text,
    right: true,
    optional: true,
  });
  const createFailureColumn = <Row>(title: string, formatLabel: (row: Row) => number): Column<Row> => ({
    ...createMetricColumn(title, (row) => formatOptionalInteger(formatLabel(row))),
    paint: (text, row) => (formatLabel(row) > 0 ? layout.chalk.red(text) : text),
  });
  const createUnansweredColumn = (rows: Activity[], title: string): Column<Activity> | false =>
    rows.some((row) => row.unanswered > 0) && createFailureColumn(title, (row) => row.unanswered);
  const times = [
    createMetricColumn<Activity>('median', (row) => duration(row.medianMs)),
    createMetricColumn<Activity>('total', (row) => duration(row.totalMs)),
  ];

  return joinSections(
    // With one model, its row would only repeat the totals.
    renderListing(models.length > 1 ? models : [], [
      name('model', (row) => row.model),
      models.some((row) => row.provider !== null) && name('provider', (row) => row.provider),
      createMetricColumn('requests', (row) => formatOptionalInteger(row.requests)),
      createFailureColumn('failed', ({ outcomes }) => outcomes.threw + outcomes.incomplete),
      createMetricColumn('tokens', (row) =>
        formatCellWithCoverage(formatOptionalInteger(row.totalTokens), row.requestsWithUsage, row.requests),
      ),
      models.some((row) => row.cost !== null) &&
        createMetricColumn('cost', (row) =>
          formatCellWithCoverage(dollars(row.cost), row.requestsWithCost, row.requests),
        ),
      createMetricColumn('median', (row) => duration(row.latency.totalMs.median)),
    ]),
    renderListing(tools, [
      name('tool', formatQualifiedName),
      createMetricColumn('calls', (row) => formatOptionalInteger(row.count)),
      createFailureColumn('failed', (row) => row.failed),
      createUnansweredColumn(tools, 'no result'),
      ...times,
    ]),
    renderListing(servers, [
      name('MCP server', (row) => row.name),
      { title: 'transport', text: (row) => row.transport ?? UNKNOWN },
      createMetricColumn('tools', (row) => formatOptionalInteger(row.tools)),
      createMetricColumn('calls', (row) => formatOptionalInteger(row.calls)),
      createFailureColumn('failed', (row) => row.failed),
      {
        title: 'at the end',
        text: ({ connected }) => (connected === null ? UNKNOWN : connected ? 'connected' : 'disconnected'),
        optional: true,
      },
    ]),
    renderListing(retrieval, [
      name('retrieval store', (row) => row.name),
      createMetricColumn('queries', (row) => formatOptionalInteger(row.count)),
      createMetricColumn('chunks', (row) => formatOptionalInteger(row.chunks)),
      createMetricColumn('empty', (row) => formatOptionalInteger(row.empty)),
      createUnansweredColumn(retrieval, 'no result'),
      ...times,
    ]),
    renderListing(agents, [
      name('agent', (row) => row.name),
      createMetricColumn('runs', (row) => formatOptionalInteger(row.count)),
      createFailureColumn('failed', (row) => row.failed),
      createMetricColumn('steps', (row) => formatOptionalInteger(row.steps)),
      createMetricColumn('handoffs', (row) => formatOptionalInteger(row.handoffs)),
      createMetricColumn('total', (row) => duration(row.totalMs)),
      { title: 'last outcome', text: (row) => row.lastOutcome ?? UNKNOWN, optional: true },
    ]),
  );
}
