// Content shared by the text and Markdown reports of `stats`.
import { chooseMainMeasure, type Group, MEASURES, type Measure } from '../../analysis/stats/groups.js';
import { type Dimension, findAttributeKey, isTimeDimension } from '../../analysis/stats/options.js';
import type { Stats, StatsSide } from '../../analysis/stats/stats.js';
import { formatCount, formatInteger, formatUnreadPaths } from '../../common/text-format.js';
import { formatUnpricedModels } from '../cost.js';
import { dollars, duration, formatCellWithCoverage, formatOptionalInteger, percent } from '../numbers.js';
import type { Column } from '../table.js';
import { listTotalsPairs } from '../totals.js';

export type Pair = [label: string, value: string];
/** Escapes a recorded name for the output format. */
export type NameFormatter = (formatCell: string) => string;

function formatSideFiles({ files: { read, duplicates, invalid, outsidePeriod } }: StatsSide): string {
  const outside = outsidePeriod ? ` (${formatInteger(outsidePeriod)} outside the period)` : '';
  return `${formatCount(read, 'file')} read${outside}, ${formatCount(duplicates, 'duplicate')}, ${formatInteger(invalid)} invalid`;
}

export function formatStatsFiles(stats: Stats): string {
  const against = stats.against ? `; against ${formatSideFiles(stats.against)}` : '';
  return formatSideFiles(stats) + against + formatUnreadPaths(stats.failures.length);
}

export function listPeriodPairs(label: string, { period }: StatsSide): Pair[] {
  if (!period) return [];
  const formatBound = (word: string, time: string | null, wholeDay: string): string[] =>
    time === null ? [] : [`${word} ${time.replace(wholeDay, '').replace('.000Z', 'Z')}`];
  const ends = [
    ...formatBound('since', period.since, 'T00:00:00.000Z'),
    ...formatBound('until', period.until, 'T23:59:59.999Z'),
  ];
  return [[label, `${ends.join(' ')} (UTC)`]];
}

export function listHeadlinePairs(stats: Stats): Pair[] {
  const { totals, latency } = stats;
  const { runs, failedRuns, runsWithCost, costPerRun } = totals;
  const known = runsWithCost < runs ? ` (${formatInteger(runsWithCost)} of ${formatInteger(runs)} runs)` : '';
  const perRun = costPerRun === null || runs === 1 ? '' : `, ${dollars(costPerRun)} a run${known}`;
  return [
    ...listPeriodPairs('Period', stats),
    [
      'Failed runs',
      `${formatInteger(failedRuns)} of ${formatInteger(runs)}${failedRuns > 0 ? ` (${percent(failedRuns / runs)})` : ''}`,
    ],
    ['Runs', formatInteger(runs) + perRun],
    ...listTotalsPairs(totals, latency).filter((pair) => pair !== false),
  ];
}

export interface MetricColumn extends Column<Group> {
  /** The `--sort` name of the column's metric. Defaults to its title. */
  name: string;
  value(group: Group): number | null;
}

function createGroupColumn(
  title: string,
  value: MetricColumn['value'],
  formatValue: (value: number | null) => string,
  known?: (group: Group) => number,
): MetricColumn {
  const formatCell = (group: Group): string =>
    known ? formatCellWithCoverage(formatValue(value(group)), known(group), group.requests) : formatValue(value(group));
  return { title, name: title, value, text: formatCell, right: true, optional: true };
}

export function createMeasureColumn(measure: Measure, by: Dimension[]): MetricColumn {
  const value = MEASURES[measure];
  const ofRequests = !by.includes('tool');
  if (measure === 'failures') return { ...createGroupColumn('failed', value, formatOptionalInteger), name: measure };
  if (measure === 'latency') return { ...createGroupColumn('p95', value, duration), name: measure };
  if (measure === 'cost')
    return createGroupColumn(measure, value, dollars, ofRequests ? (group) => group.requestsWithCost : undefined);
  return createGroupColumn(
    measure,
    value,
    formatOptionalInteger,
    ofRequests && measure === 'tokens' ? (group) => group.requestsWithUsage : undefined,
  );
}

export function buildMetricColumns({ by, groups, totals }: Stats): MetricColumn[] {
  const createColumn = (measure: Measure, optional = true): MetricColumn => ({
    ...createMeasureColumn(measure, by),
    optional,
  });
  if (by.includes('error'))
    return [{ ...createColumn('failures', false), title: 'count' }, createColumn('runs', false)];
  if (by.includes('tool')) {
    const priced = chooseMainMeasure(groups, by) === 'cost';
    return [
      createColumn('calls', false),
      createColumn('failures'),
      createColumn('characters', priced),
      createColumn('cost', !priced),
      createColumn('latency'),
    ];
  }
  // Omits per-run columns when a group is a fraction of a run (model, agent) or usually one run (file).
  const ofRuns = by.every(
    (each) => each === 'label' || findAttributeKey(each) || each === 'tag' || isTimeDimension(each),
  );
  const recorded = createGroupColumn(
    'recorded',
    (group) => group.estimatedCost,
    dollars,
    (group) => group.requestsWithEstimatedCost,
  );
  return [
    ...(ofRuns ? [createColumn('runs', false)] : []),
    ...(ofRuns && totals.failedRuns > 0
      ? [createGroupColumn('failed runs', (group) => group.failedRuns, formatOptionalInteger)]
      : []),
    createColumn('requests', ofRuns),
    createColumn('failures'),
    createColumn('tokens'),
    createColumn('cost', false),
    ...(totals.recomputedCost === undefined ? [] : [recorded]),
    ...(ofRuns ? [createGroupColumn('per run', (group) => group.costPerRun, dollars)] : []),
    createColumn('latency'),
  ];
}

function listUnpricedNotes({ totals, against, unpricedModels = [] }: Stats, name: NameFormatter): string[] {
  const unknown = new Set([...totals.unpricedModels, ...(against?.totals.unpricedModels ?? [])]);
  const unlisted = unpricedModels.filter((model) => !unknown.has(model));
  const formatNote = (words: string, models: string[]): string[] =>
    models.length > 0 ? [`${words}: ${formatUnpricedModels(models, name)}`] : [];
  return [...formatNote('No price for', [...unknown]), ...formatNote('Not in your price list', unlisted)];
}

/** Notes on the data that the totals exclude. */
export function listTotalsNotes(stats: Stats, name: NameFormatter): string[] {
  const { runsWithUnknownToolCalls: unknown, totals } = stats;
  if (!unknown) return listUnpricedNotes(stats, name);
  const calls =
    totals.toolCalls === null
      ? 'No run shows its tool calls, so their number is unknown.'
      : `Tool calls are unknown for ${formatInteger(unknown)} of ${formatCount(totals.runs, 'run')}, so there may be more.`;
  return [calls, ...listUnpricedNotes(stats, name)];
}

/** Explanatory notes for the group table. */
export function listGroupNotes(stats: Stats): string[] {
  const { groups, by, moreGroups, against } = stats;
  const byError = by.includes('error');
  const byTool = by.includes('tool') && !byError;
  const partial =
    !byError &&
    groups.some((group) =>
      [group.requestsWithUsage, group.requestsWithCost].some((known) => known && known < group.requests),
    );
  return [
    moreGroups > 0 && `… and ${formatCount(moreGroups, 'more group')}; raise --top to see them.`,
    against && groups.length > 0 && `The table by ${by.join(' and ')} shows the runs after the change.`,
    against &&
      !byTool &&
      [stats, against].some(({ totals }) => totals.requestsWithCost < totals.outcomes.finished) &&
      'Some requests have no cost, so the change leaves them out. --by tool also counts characters.',
    byError && groups.length + moreGroups === 0 && 'No failure was found.',
    byError &&
      groups.length > 0 &&
      'Errors that differ only in ids, numbers or times are one group, named after its first.',
    by.includes('day') && 'Days are in UTC.',
    by.includes('week') && 'Weeks begin on Monday, in UTC.',
    by.includes('tag') && 'A run counts under each of its tags, so rows can overlap.',
    partial && !byTool && '(3/4) means that only 3 of 4 requests have the figure.',
    byTool &&
      groups.length > 0 &&
      "A tool's characters and cost are those of its results, in every later prompt that carried them.",
    byTool && groups.length + moreGroups === 0 && 'No tool call was found. Records do not hold them.',
  ].filter((formatNote) => typeof formatNote === 'string');
}

export function listStatsNotes(stats: Stats, name: NameFormatter): string[] {
  return [...listGroupNotes(stats), ...listTotalsNotes(stats, name)];
}
