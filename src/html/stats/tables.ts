import type { FileMetrics } from '../../analysis/stats/file-metrics.js';
import { chooseMainMeasure } from '../../analysis/stats/groups.js';
import { DIMENSIONS } from '../../analysis/stats/options.js';
import { computeGrouping, type Stats, type StatsOptions } from '../../analysis/stats/stats.js';
import { getOrInsert } from '../../common/collections.js';
import { escapeControlCharacters } from '../../render/escape.js';
import { buildMetricColumns, createMeasureColumn, listGroupNotes } from '../../render/stats/parts.js';
import type { GroupTable } from './data.js';
import type { RunCatalog } from './runs.js';

/** The runs of each group, by its key. */
type GroupMembers = Map<string, Set<FileMetrics>>;

function buildGroupTable(stats: Stats, members: GroupMembers, catalog: RunCatalog): GroupTable {
  const { by, sort, groups } = stats;
  const columns = buildMetricColumns(stats);
  if (sort !== 'key' && !columns.some((column) => column.name === sort)) columns.push(createMeasureColumn(sort, by));
  return {
    by,
    sort,
    measure: chooseMainMeasure(groups, by),
    columns: columns.map((column) => ({ name: column.name, title: column.title })),
    rows: groups.map((group) => ({
      names: by.map((dimension) => escapeControlCharacters(group.keys[dimension] ?? '(none)')),
      cells: columns.map(({ text, value }) => [text(group), value(group)]),
      subset: catalog.addSubset(
        escapeControlCharacters(`${by.join(' / ')}: ${group.key}`),
        members.get(group.key) ?? [],
      ),
    })),
    notes: listGroupNotes(stats),
  };
}

/** The `--by` table, then one table for each other dimension that has a named group. */
export function buildGroupTables(
  stats: Stats,
  files: FileMetrics[],
  { prices, sort }: StatsOptions,
  catalog: RunCatalog,
): GroupTable[] {
  const others = DIMENSIONS.filter((dimension) => ![stats.by.join(), 'run', 'error'].includes(dimension));
  return [stats.by, ...others.map((dimension) => [dimension])].flatMap((by) => {
    const isRequested = by === stats.by;
    const members: GroupMembers = new Map();
    const grouping = computeGrouping(files, { by, prices, sort: isRequested ? sort : undefined }, (key, run) =>
      getOrInsert(members, key, () => new Set()).add(run),
    );
    const hasNames = grouping.groups.some(({ keys }) => Object.values(keys).some((key) => key !== null));
    return isRequested || hasNames ? buildGroupTable({ ...stats, ...grouping }, members, catalog) : [];
  });
}
