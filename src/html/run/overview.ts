// Builds the page overview: metrics, failures and insights.
import { basename } from 'node:path';
import { type Summary, summarizeRecording } from '../../analysis/summary.js';
import { formatCount, formatInteger } from '../../common/text-format.js';
import type { OpenRecording } from '../../model/recording.js';
import { formatCostSources, formatRecordedCost, formatUnpricedModels } from '../../render/cost.js';
import { dollars, duration, formatOptionalInteger, formatUtcTime } from '../../render/numbers.js';
import type { Overview, RunGroup } from './data.js';
import { type FindRoute, listGroupedFindings, listRunFindings, MAX_FINDINGS } from './findings.js';
import { joinNonEmpty, shortenName } from './plain.js';

function buildOverviewMetrics({ totals, latency, runs }: Summary): Overview['metrics'] {
  const { requests, outcomes, toolCalls, failedToolCalls, unpricedModels } = totals;
  const formatPart = (value: number | null, label: string): unknown => value && `${formatInteger(value)} ${label}`;
  const formatCoverage = (known: number): unknown =>
    known > 0 && known < requests && `${formatInteger(known)} of ${formatInteger(requests)} requests`;
  const recorded = formatRecordedCost(totals);
  const { median, p95 } = latency.firstChunkMs;
  return [
    { label: runs ? 'Time in all' : 'Time', value: duration(totals.durationMs) },
    {
      label: 'Requests',
      value: formatOptionalInteger(requests),
      note: joinNonEmpty(', ', ...Object.entries(outcomes).map(([outcome, number]) => formatPart(number, outcome))),
    },
    ...(toolCalls === null
      ? []
      : [
          {
            label: 'Tool calls',
            value: formatOptionalInteger(toolCalls),
            note: joinNonEmpty('', formatPart(failedToolCalls, 'failed')),
          },
        ]),
    {
      label: 'Tokens',
      value: formatOptionalInteger(totals.totalTokens),
      note: joinNonEmpty(
        ', ',
        formatPart(totals.inputTokens, 'in'),
        formatPart(totals.cacheReadTokens, 'cache read'),
        formatPart(totals.cacheWriteTokens, 'cache write'),
        formatPart(totals.outputTokens, 'out'),
        formatPart(totals.unattributedTokens, 'unattributed'),
        formatCoverage(totals.requestsWithUsage),
      ),
    },
    {
      label: 'Cost',
      value: dollars(totals.cost),
      note: joinNonEmpty(
        '; ',
        formatCostSources(totals),
        formatCoverage(totals.requestsWithCost),
        recorded && `recorded ${recorded}`,
        unpricedModels.length > 0 && `no price for ${formatUnpricedModels(unpricedModels, shortenName)}`,
      ),
    },
    ...(median === null
      ? []
      : [{ label: 'First chunk', value: duration(median), note: `median, ${duration(p95)} p95` }]),
  ];
}

function formatRunFacts({ run, runs, session, sessionIds, startedAt }: Summary): string {
  return joinNonEmpty(
    ' · ',
    run && `run ${formatInteger(run.number)} of ${formatInteger(run.of)}`,
    runs ? formatCount(runs.length, 'run') : sessionIds.length > 1 && formatCount(sessionIds.length, 'session'),
    session?.status,
    startedAt !== null && formatUtcTime(startedAt),
    session?.tags.length && `tags: ${shortenName(session.tags.join(', '))}`,
  );
}

function formatFileName({ partOf, file }: OpenRecording): string {
  const path = partOf?.file ?? file;
  return shortenName(path === '-' ? 'standard input' : basename(path));
}

/** The address of a run, without the directory of its file. */
export const formatRunAddress = (run: OpenRecording): string =>
  formatFileName(run) + (run.partOf ? `#${run.partOf.number}` : '');

export async function buildRunOverview(run: OpenRecording, findRoute: FindRoute): Promise<Overview> {
  const summary = await summarizeRecording(run, { detailedFailures: MAX_FINDINGS });
  const label = summary.session?.label;
  return {
    title: label ? shortenName(label) : formatRunAddress(run),
    facts: joinNonEmpty(' · ', label && run.partOf && formatRunAddress(run), formatRunFacts(summary)),
    metrics: buildOverviewMetrics(summary),
    ...listRunFindings(run, summary, findRoute),
  };
}

/** For a file of several runs. */
export async function buildFileOverview(
  recording: OpenRecording,
  findRoute: FindRoute,
): Promise<{ overview: Overview; fileName: string; groups: RunGroup[] }> {
  const summary = await summarizeRecording(recording);
  const fileName = formatFileName(recording);
  const { groups, ...findings } = listGroupedFindings(recording, summary, findRoute, fileName);
  const overview = {
    title: fileName,
    facts: formatRunFacts(summary),
    metrics: buildOverviewMetrics(summary),
    ...findings,
  };
  return { overview, fileName, groups };
}
