import type { Group } from '../../analysis/stats/groups.js';
import type { Stats, StatsSide } from '../../analysis/stats/stats.js';
import { formatMarkdownCode } from '../escape.js';
import { truncateToCommentLimit } from '../markdown.js';
import type { Column } from '../table.js';
import { joinSections } from '../text-layout.js';
import { buildCauseColumns, describeLargestCause, listCostChangePairs } from './change.js';
import { renderFailureChangesMarkdown } from './failure-changes.js';
import {
  buildMetricColumns,
  formatStatsFiles,
  listHeadlinePairs,
  listStatsNotes,
  type NameFormatter,
  type Pair,
} from './parts.js';

const code: NameFormatter = (text) => formatMarkdownCode(text);
const renderMarkdownPairs = (entries: Pair[]): string[] => entries.map(([label, value]) => `- **${label}:** ${value}`);

function renderMarkdownTable<Row>(columns: Column<Row>[], rows: Row[]): string[] {
  return [
    columns.map(({ title }) => title),
    columns.map(({ right }) => (right ? '---:' : '---')),
    ...rows.map((row) => columns.map(({ text }) => text(row))),
  ].map((cells) => `| ${cells.join(' | ')} |`);
}

function renderCostChangeMarkdown(stats: Stats, against: StatsSide): string[] {
  const largest = describeLargestCause(stats, code);
  return joinSections(
    renderMarkdownPairs(listCostChangePairs(stats, against)),
    renderMarkdownTable(buildCauseColumns(stats), stats.causes ?? []),
    ...(largest ? [[largest.sentence], renderMarkdownPairs(largest.behind)] : []),
    ...renderFailureChangesMarkdown(stats, against),
  );
}

export function renderStatsMarkdown(stats: Stats): string[] {
  const names = stats.by.map(
    (title): Column<Group> => ({ title, text: ({ keys }) => formatMarkdownCode(keys[title] ?? '(none)', true) }),
  );
  return truncateToCommentLimit(
    joinSections(
      stats.against ? renderCostChangeMarkdown(stats, stats.against) : renderMarkdownPairs(listHeadlinePairs(stats)),
      renderMarkdownTable([...names, ...buildMetricColumns(stats)], stats.groups),
      ...listStatsNotes(stats, code).map((note) => [note]),
      [formatStatsFiles(stats)],
    ),
  );
}
