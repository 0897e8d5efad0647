import type { RequestRow } from '../../analysis/requests.js';
import { sortRunsByPriority } from '../../analysis/runs.js';
import type { Summary } from '../../analysis/summary.js';
import { formatCount, formatInteger } from '../../common/text-format.js';
import { listUnpricedPairs } from '../cost.js';
import { fitLine } from '../fit.js';
import { duration, formatUtcTime } from '../numbers.js';
import { renderPairs } from '../table.js';
import { joinSections, type TextLayout } from '../text-layout.js';
import { listTotalsPairs } from '../totals.js';
import { renderBreakdowns } from './breakdowns.js';
import { renderFailures } from './failures.js';
import { renderGroupedFindings } from './groups.js';
import { renderRecorderHealth } from './health.js';
import { renderInsights } from './insights.js';
import { listFlaggedRequests, renderRequestTable } from './requests.js';
import { renderRunTable } from './runs.js';

function renderSummaryTitle(
  layout: TextLayout,
  { file, offers, run, runs, omittedRuns, session, sessionIds, startedAt, totals }: Summary,
): string[] {
  const name = layout.flattenText(session?.label || (file === '-' ? 'standard input' : file));
  const facts = [
    run && `run ${formatInteger(run.number)} of ${formatInteger(run.of)}`,
    runs && formatCount(runs.length + (omittedRuns?.count ?? 0), 'run'),
    session?.status,
    startedAt !== null && formatUtcTime(startedAt),
    totals.durationMs !== null && `${duration(totals.durationMs)}${runs ? ' in all' : ''}`,
    totals.events === null
      ? formatCount(totals.requests, offers.records ? 'record' : 'request')
      : formatCount(totals.events, 'event'),
    !runs && sessionIds.length > 1 && formatCount(sessionIds.length, 'session'),
  ]
    .filter(Boolean)
    .join(' · ');
  const tags = session?.tags.length
    ? [layout.chalk.dim(layout.truncateText(`tags: ${layout.formatPreview(session.tags.join(', '))}`))]
    : [];
  const oneLine = layout.renderParagraph(`${name} · ${facts}`).length === 1;
  return oneLine
    ? [`${layout.chalk.bold(name)} · ${facts}`, ...tags]
    : [layout.chalk.bold(layout.truncateText(name)), ...layout.renderParagraph(facts), ...tags];
}

function renderSummaryVerdict(layout: TextLayout, summary: Summary, all: boolean): string[] {
  const { failures, insights, matching, totals, partial } = summary;
  const multiRunFile = summary.runs && summary.file;
  if (summary.runs && !matching)
    return joinSections(
      renderGroupedFindings(layout, summary, { all, partial }),
      all ? renderFailures(layout, failures, all, multiRunFile) : [],
      all ? renderInsights(layout, insights, all, multiRunFile) : [],
    );
  const filter = matching
    ? layout.renderParagraph(
        `${formatInteger(matching.totals.requests)} of ${formatCount(totals.requests, 'request')} match; the figures below are theirs.`,
      )
    : [];
  const standOut = `${formatCount(insights.length, 'thing stands', 'things stand')} out`;
  const renderInsightSection = (heading: string): string[] =>
    insights.length > 0
      ? [
          ...layout.renderParagraph(heading).map((line) => layout.chalk.yellow.bold(line)),
          ...renderInsights(layout, insights, all, multiRunFile),
        ]
      : [];
  if (failures.length > 0)
    return joinSections(
      [...filter, ...renderFailures(layout, failures, all, multiRunFile)],
      renderInsightSection(standOut),
    );
  if (insights.length > 0)
    return [
      ...filter,
      ...renderInsightSection(`${standOut}, though no step ${partial ? 'that could be read ' : ''}failed`),
    ];
  if (matching?.totals.requests === 0)
    return layout.renderParagraph(`No request matches, of ${formatInteger(totals.requests)}.`);
  return [...filter, partial ? 'No failures in what could be read' : layout.chalk.green('No failures')];
}

function findCostliestRequest(requests: RequestRow[]): RequestRow | undefined {
  const getCostRank = ({ cost, totalTokens }: RequestRow): number => cost ?? (totalTokens ?? 0) * Number.EPSILON;
  return requests.reduce(
    (costliest, row) => (costliest && getCostRank(costliest) >= getCostRank(row) ? costliest : row),
    requests[0],
  );
}

/** Standard input has no path, and so no address. */
const formatRunHint = (layout: TextLayout, file: string, runNumber = 1): string =>
  file === '-'
    ? `To see one run, add its number or id, such as --session ${runNumber}`
    : `To see one run, give its address, such as ${layout.flattenText(file)}#${runNumber}`;

export function renderSummary(layout: TextLayout, summary: Summary, all: boolean): string[] {
  const { matching, health, offers, problems, problemCounts, runs, otherSpans = 0 } = summary;
  const { totals, latency } = matching ?? summary;
  const body = joinSections(
    renderSummaryTitle(layout, summary),
    renderSummaryVerdict(layout, summary, all),
    matching?.totals.requests === 0
      ? []
      : renderPairs(
          layout,
          listTotalsPairs(
            totals,
            latency,
            listUnpricedPairs(totals, (name) => layout.flattenText(name)),
          ),
        ),
    runs && !matching ? renderRunTable(layout, summary) : renderRequestTable(layout, summary, all),
    matching ? [] : renderBreakdowns(layout, summary, all),
    health ? renderRecorderHealth(layout, health, offers.records ? summary.totals.requests : undefined) : [],
  );
  const codes = [...new Set(problems.filter(({ severity }) => severity === 'warning').map(({ code }) => code))];
  const example = listFlaggedRequests(summary)[0] ?? findCostliestRequest(summary.requests)?.number;
  const uncounted =
    (runs?.filter(({ totals }) => totals.toolCalls === null).length ?? 0) +
    (summary.omittedRuns?.withUnknownCalls ?? 0);
  const notes = [
    problemCounts.warnings > 0 &&
      `The file has ${formatCount(problemCounts.warnings, 'warning')}${codes.length > 0 ? ` (${codes.join(', ')})` : ''}; flight validate explains.`,
    otherSpans > 0 &&
      `Passed over ${formatCount(otherSpans, 'other span')} in the file: no model call, tool call or agent.`,
    !offers.toolCalls && !offers.records && 'The trace does not show its tool calls, so their number is unknown.',
    offers.toolCalls &&
      uncounted > 0 &&
      `The count of tool calls leaves out ${formatCount(uncounted, 'run')} in which the trace does not show them.`,
    layout.shortened && 'Some text was shortened; --json has all of it.',
  ];
  const hint = runs
    ? formatRunHint(layout, summary.file, sortRunsByPriority(runs)[0]?.number)
    : example !== undefined && `To read one request whole, add --request ${example}`;
  return joinSections(body, [
    ...notes.flatMap((note) => (note ? layout.renderNote(note) : [])),
    ...(hint ? fitLine(hint, layout.width).map((line) => layout.chalk.dim(line)) : []),
  ]);
}
