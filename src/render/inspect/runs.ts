import type { RunRow } from '../../analysis/runs.js';
import type { Summary } from '../../analysis/summary.js';
import { formatCount } from '../../common/text-format.js';
import { dollars, duration, formatOptionalInteger, formatUtcTime, UNKNOWN } from '../numbers.js';
import { renderTable } from '../table.js';
import type { TextLayout } from '../text-layout.js';

export const SHOWN_RUNS = 20;
const ID_COLUMNS = 8;

/** `formatAddress` names each run by its file, instead of by its number and id. */
export function renderRunTable<Row extends RunRow>(
  layout: TextLayout,
  { runs: shown = [], omittedRuns, startedAt }: Pick<Summary, 'omittedRuns' | 'startedAt'> & { runs?: Row[] },
  formatAddress?: (row: Row) => string,
): string[] {
  const starts = new Map(shown.map((run) => [run, formatUtcTime(run.startedAt)]));
  // The report title already shows the first run's date.
  const firstDay = `${formatUtcTime(startedAt ?? 0).split(' ')[0]} `;
  const oneDay = [...starts.values()].every((start) => start.startsWith(firstDay));
  const lines = renderTable<Row>(
    layout,
    [
      { title: 'run', text: formatAddress ?? (({ number }) => String(number)), right: !formatAddress },
      !formatAddress && {
        title: 'id',
        text: ({ id }) => layout.flattenText(id?.slice(0, ID_COLUMNS) ?? UNKNOWN),
        optional: 2,
      },
      shown.some(({ label, agent }) => label ?? agent) && {
        title: 'name',
        text: ({ label, agent }) => layout.flattenText(label ?? agent ?? UNKNOWN),
        minWidth: 8,
        optional: 1,
      },
      {
        title: 'start',
        text: (run) => (starts.get(run) as string).slice(oneDay ? firstDay.length : 0).replace(' UTC', ''),
        optional: 3,
      },
      { title: 'took', text: ({ totals }) => duration(totals.durationMs), right: true, optional: 4 },
      { title: 'requests', text: ({ totals }) => formatOptionalInteger(totals.requests), right: true },
      { title: 'tokens', text: ({ totals }) => formatOptionalInteger(totals.totalTokens), right: true, optional: 5 },
      { title: 'cost', text: ({ totals }) => dollars(totals.cost), right: true, optional: 6 },
      {
        title: 'failures',
        text: ({ failures }) => formatOptionalInteger(failures),
        right: true,
        paint: (text, { failures }) => (failures > 0 ? layout.chalk.red(text) : text),
      },
    ],
    shown,
  );
  const hidden = omittedRuns?.count ?? 0;
  if (hidden === 0) return lines;
  return [
    ...lines,
    ...layout.renderNote(`… ${formatCount(hidden, 'more run')}; failed and costly ones are shown, and --all lists all`),
  ];
}
