// Converts statistics to page data, with the text report's wording.

import {
  computeStatisticsWithRuns,
  type Selection,
  type Stats,
  type StatsOptions,
  type StatsSide,
} from '../../analysis/stats/stats.js';
import { formatCount, formatInteger } from '../../common/text-format.js';
import { escapeControlCharacters } from '../../render/escape.js';
import { UNKNOWN } from '../../render/numbers.js';
import {
  buildCauseColumns,
  describeLargestCause,
  listCauseContributors,
  listCostChangePairs,
} from '../../render/stats/change.js';
import {
  formatStatsFiles,
  listHeadlinePairs,
  listPeriodPairs,
  listTotalsNotes,
  type Pair,
} from '../../render/stats/parts.js';
import { MAIN_BLOCK } from '../blocks.js';
import type { PageWriter } from '../document.js';
import type { CostChangeData, Headline, StatsData } from './data.js';
import { buildFailureRows } from './failures.js';
import { RunCatalog } from './runs.js';
import { buildGroupTables } from './tables.js';
import { buildStatsTimeline } from './timeline.js';

const FIRST_ROWS = 30;

/** Splits a line into its leading value and the note that follows. */
function parseHeadline([label, text]: Pair): Headline {
  const [, value = '', note] = /^(\S+?)[,:;]?(?: (.*))?$/.exec(text) ?? [];
  return { label, value, note: note?.replace(/^\(([^()]*)\)/, '$1') };
}

/** The paths of each side, with credentials masked. */
export interface SidePaths {
  earlier: string[];
  later: string[];
}

function describeSide(side: StatsSide, paths: string[]): string {
  const otherPaths = paths.length > 1 ? ` and ${formatCount(paths.length - 1, 'other path')}` : '';
  const source = [paths[0] + otherPaths, ...listPeriodPairs('', side).map(([, text]) => text)].join(', ');
  const { runs, failedRuns } = side.totals;
  return escapeControlCharacters(`${source}: ${formatCount(runs, 'run')}, ${formatInteger(failedRuns)} failed`);
}

function buildCostChange(stats: Stats, against: StatsSide, paths: SidePaths): CostChangeData {
  const columns = buildCauseColumns(stats);
  return {
    sides: [
      ['Before', describeSide(against, paths.earlier)],
      ['After', describeSide(stats, paths.later)],
    ],
    metrics: listCostChangePairs(stats, against).map(([label, text]) =>
      /^[+-]?\$/.test(text) ? parseHeadline([label, text]) : { label, value: UNKNOWN, note: text },
    ),
    sentence: describeLargestCause(stats, escapeControlCharacters)?.sentence,
    causes: (stats.causes ?? []).map((cause) => {
      const [title = '', before = '', after = '', effect = ''] = columns.map(({ text }) => text(cause));
      return {
        title,
        before,
        after,
        effect: [effect, cause.cost],
        behind: listCauseContributors(stats, cause, escapeControlCharacters),
      };
    }),
  };
}

function listExcludedFiles(stats: Stats): StatsData['leftOut'] {
  const collectBothSides = (field: 'invalidFiles' | 'duplicateFiles'): string[] => [
    ...new Set([...stats[field], ...(stats.against?.[field] ?? [])]),
  ];
  const buildSection = (entries: string[], noun: string, words: string, isProblem: boolean): StatsData['leftOut'] =>
    entries.length > 0
      ? [
          {
            title: `${formatCount(entries.length, noun)} ${words}`,
            isProblem,
            entries: entries.map((entry) => escapeControlCharacters(entry)),
          },
        ]
      : [];
  return [
    ...buildSection(collectBothSides('invalidFiles'), 'invalid file', 'left out', true),
    ...buildSection(stats.failures, 'path', 'could not be read', true),
    ...buildSection(collectBothSides('duplicateFiles'), 'duplicate file', 'left out', false),
  ];
}

/**
 * The page includes every group so that the viewer can sort them. `top` is the initial row count. Returns whether it
 * holds recorded text.
 */
export async function addStats(
  page: PageWriter,
  selection: Selection,
  { top = FIRST_ROWS, ...options }: StatsOptions,
  paths: SidePaths,
): Promise<boolean> {
  const [stats, files] = computeStatisticsWithRuns(selection, options);
  const { against } = stats;
  const formatRunCount = ({ totals }: StatsSide): string => formatCount(totals.runs, 'run');
  const period = listPeriodPairs('Period', stats).map(([, text]) => text);
  const catalog = new RunCatalog(files);
  const data: StatsData = {
    title: against ? `${formatRunCount(stats)} against ${formatRunCount(against)}` : formatRunCount(stats),
    period: period[0],
    files: formatStatsFiles(stats),
    metrics: listHeadlinePairs(stats).slice(period.length).map(parseHeadline),
    notes: listTotalsNotes(stats, escapeControlCharacters),
    leftOut: listExcludedFiles(stats),
    change: against && buildCostChange(stats, against, paths),
    failures: buildFailureRows(stats, files, catalog),
    hasErrorTexts: stats.by.includes('error'),
    runs: catalog.rows,
    runSubsets: catalog.subsets,
    timeline: buildStatsTimeline(stats, files, catalog),
    tables: buildGroupTables(stats, files, options, catalog),
    top,
  };
  await page.add(MAIN_BLOCK, data);
  return data.hasErrorTexts;
}
