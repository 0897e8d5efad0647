import type { Failure } from '../../analysis/failures.js';
import type { RequestRow } from '../../analysis/requests.js';
import type { Summary } from '../../analysis/summary.js';
import { groupBy } from '../../common/collections.js';
import { formatCount } from '../../common/text-format.js';
import { dollars, duration, formatOptionalInteger, UNKNOWN } from '../numbers.js';
import { type Chart, renderTable } from '../table.js';
import type { TextLayout } from '../text-layout.js';

const LAST_ROWS = 5;
const TRUNCATED_ROW_COUNT = 15;
const MAX_FLAGGED_ROWS = 8;
const MAX_REQUEST_ROWS = 20;
/** Minimum width for showing both the agent and the time to the first chunk. */
const MIN_WIDE_LAYOUT_WIDTH = 100;

/** The requests that failures and insights refer to, by descending priority. Retried failures come last. */
export function listFlaggedRequests({ failures, insights }: Summary): number[] {
  const filterByRetried = (isRetried: boolean): Failure[] =>
    failures.filter(({ retriedAs }) => (retriedAs !== null) === isRetried);
  return [
    ...new Set(
      [...filterByRetried(false), ...insights, ...filterByRetried(true)].flatMap(({ request }) => request ?? []),
    ),
  ];
}

/**
 * Row indexes to show, by priority: flagged requests, the request before an input jump, the last rows, the first rows.
 */
function selectRowIndexes(summary: Summary, all: boolean): number[] {
  const { requests, insights, runs } = summary;
  if (all || requests.length <= MAX_REQUEST_ROWS) return [...requests.keys()];
  const before = insights.flatMap(({ kind, request }) => (kind === 'context-growth' && request ? request - 1 : []));
  const named = new Set([
    ...listFlaggedRequests(summary).slice(0, MAX_FLAGGED_ROWS),
    ...insights.map(({ request }) => request),
    ...before,
  ]);
  const kept = new Set(requests.flatMap(({ number }, index) => (!runs && named.has(number) ? index : [])));
  for (let index = requests.length - LAST_ROWS; index < requests.length; index++) kept.add(index);
  for (let index = 0; index === 0 || kept.size < TRUNCATED_ROW_COUNT; index++) kept.add(index);
  // Show a single hidden row, since its placeholder would also take one line.
  for (const index of [...kept]) if (kept.has(index + 2)) kept.add(index + 1);
  return [...kept].sort((a, b) => a - b);
}

function formatToolNames(tools: string[]): string {
  return [...groupBy(tools, (name) => name)]
    .map(([name, { length }]) => (length > 1 ? `${name} ×${length}` : name))
    .join(', ');
}

/** Omits a normal finish reason when the tool names are listed. */
function formatRequestOutcome({ outcome, reason, tools }: RequestRow): string {
  const ending = outcome === 'finished' && reason ? reason : outcome;
  if (tools.length === 0) return ending;
  return `${/^(?:tool-calls?|stop|finished)$/.test(ending) ? '' : `${ending} `}→ ${formatToolNames(tools)}`;
}

function highlightOutcome({ chalk }: TextLayout, text: string, { outcome, reason }: RequestRow): string {
  if (outcome === 'threw' || outcome === 'incomplete') return chalk.red(text);
  return outcome === 'running' || reason === 'max-tokens' ? chalk.yellow(text) : text;
}

/** Draws a light bar until the first chunk and a solid bar after it. */
function createWaterfallChart(
  layout: TextLayout,
  { startedAt, totals }: Summary,
  rows: RequestRow[],
): Chart<RequestRow> {
  const start = startedAt ?? 0;
  const span = rows.reduce(
    (max, row) => Math.max(max, (row.startedAt ?? start) - start + (row.totalMs ?? 0)),
    totals.durationMs ?? 0,
  );
  return {
    minWidth: 8,
    title: (width) => `0${duration(span).padStart(width - 1)}`,
    draw(row, width) {
      if (row.startedAt === null) return '';
      const toColumn = (ms: number): number => Math.min(width, Math.max(0, Math.round((ms / (span || 1)) * width)));
      const from = Math.min(width - 1, toColumn(row.startedAt - start));
      const length = Math.max(1, toColumn(row.startedAt - start + (row.totalMs ?? 0)) - from);
      const waitingWidth = Math.min(length - 1, Math.round((length * (row.firstChunkMs ?? 0)) / (row.totalMs || 1)));
      const last = { finished: '█', threw: '✗', incomplete: '?', running: '→' }[row.outcome];
      const bar = '░'.repeat(waitingWidth) + '█'.repeat(length - waitingWidth - 1) + last;
      return (
        ' '.repeat(from) + (row.outcome === 'finished' ? layout.chalk.cyan(bar) : highlightOutcome(layout, bar, row))
      );
    },
  };
}

export function renderRequestTable(layout: TextLayout, summary: Summary, all: boolean): string[] {
  const { requests, offers, sessionIds, runs, totals } = summary;
  if (requests.length === 0) return [];
  const kept = selectRowIndexes(summary, all);
  const rows = kept.map((index) => requests[index] as RequestRow);
  const flaggedNumbers = new Set(runs ? [] : summary.insights.map(({ request }) => request));
  const wide = layout.width >= MIN_WIDE_LAYOUT_WIDTH;
  const agents = new Set(requests.map(({ agent }) => agent));
  const showsAgent = agents.size > 1 || (wide && !agents.has(null));

  const sessionNumbers = new Map((runs?.map(({ id }) => id) ?? sessionIds).map((id, index) => [id, index + 1]));
  const [heading = '', ...drawn] = renderTable<RequestRow>(
    layout,
    [
      {
        title: '#',
        text: ({ number }) => String(number),
        right: true,
        paint: (text, row) => (flaggedNumbers.has(row.number) ? layout.chalk.yellow.bold(text) : text),
      },
      sessionIds.length > 1 && {
        title: runs ? 'run' : 's',
        text: ({ sessionId }) => String(sessionNumbers.get(sessionId)),
      },
      offers.records && { title: 't.s.a', text: ({ turn, step, attempt }) => `${turn}.${step}.${attempt}` },
      showsAgent && {
        title: 'agent',
        text: ({ agent }) => layout.flattenText(agent ?? UNKNOWN),
        minWidth: 8,
        optional: 3,
      },
      {
        title: 'model',
        text: ({ model }) => layout.flattenText(model ?? UNKNOWN),
        minWidth: showsAgent ? 10 : 14,
        optional: 2,
      },
      {
        title: 'outcome',
        text: (row) => layout.flattenText(formatRequestOutcome(row)),
        paint: (text, row) => highlightOutcome(layout, text, row),
        minWidth: rows.some(({ tools }) => tools.length > 0) ? 14 : 10,
      },
      (wide || !showsAgent) && {
        title: 'first',
        text: ({ firstChunkMs }) => duration(firstChunkMs),
        right: true,
        optional: 1,
      },
      { title: 'total', text: ({ totalMs }) => duration(totalMs), right: true },
      { title: 'tokens', text: ({ totalTokens }) => formatOptionalInteger(totalTokens), right: true, optional: 5 },
      totals.cacheReadTokens !== null && {
        title: 'cached',
        text: ({ cacheReadTokens }) => formatOptionalInteger(cacheReadTokens),
        right: true,
        optional: true,
      },
      (!offers.records || rows.some(({ cost }) => cost !== null)) && {
        title: 'cost',
        text: ({ cost }) => dollars(cost),
        right: true,
        optional: 4,
      },
    ],
    rows,
    runs || summary.startedAt === null ? undefined : createWaterfallChart(layout, summary, rows),
  );
  const countHiddenBefore = (row: number): number => (kept[row] as number) - (kept[row - 1] ?? -1) - 1;
  const lastGap = kept.findLastIndex((_, row) => countHiddenBefore(row) > 0);
  const lines = [
    heading,
    ...drawn.flatMap((line, row) => {
      const advice = row === lastGap ? '; --all lists them, or try --failed or --slow' : '';
      return countHiddenBefore(row) > 0
        ? [...layout.renderNote(`… ${formatCount(countHiddenBefore(row), 'more request')}${advice}`), line]
        : line;
    }),
  ];
  if (!offers.records) return lines;
  const shownSessions = sessionIds.length > 1 ? [...new Set(rows.map(({ sessionId }) => sessionId))] : [];
  const legend = shownSessions.map((id) =>
    layout.chalk.dim(layout.truncateText(`s ${sessionNumbers.get(id)} is ${layout.flattenText(id)}`)),
  );
  return [...lines, ...layout.renderNote('t.s.a is turn.step.attempt'), ...legend];
}
