// The failures and insights of a page: listed for one run, and grouped as in `inspect` for many.
import { getFailureGroupKey } from '../../analysis/failure-groups.js';
import { listFailedSteps } from '../../analysis/failures.js';
import type { Insight } from '../../analysis/insights/finding.js';
import { getInsightGroupKey } from '../../analysis/insights/groups.js';
import type { Summary } from '../../analysis/summary.js';
import { getOrInsert } from '../../common/collections.js';
import { formatCount, formatInteger } from '../../common/text-format.js';
import { listRuns, type OpenRecording } from '../../model/recording.js';
import { formatQualifiedName, type Step } from '../../model/steps.js';
import { describeFailure } from '../../render/inspect/failures.js';
import { describeInsightGroup, formatFailureHeading, formatInsightHeading } from '../../render/inspect/groups.js';
import { INSIGHT_LABELS } from '../../render/inspect/insights.js';
import { formatOffset } from '../../render/numbers.js';
import type { Overview, OverviewFinding, PageRoute, RunGroup } from './data.js';
import { joinNonEmpty, plainLayout } from './plain.js';

export const MAX_FINDINGS = 50;
const MAX_FAILURE_COLUMNS = 160;

/** Returns null for a step that the page does not have. */
export type FindRoute = (step: Step | undefined) => PageRoute | null;
export type Findings = Pick<Overview, 'failures' | 'insights'>;

const formatFailure = (failure: Parameters<typeof describeFailure>[1]): string =>
  plainLayout.truncateText(describeFailure(plainLayout, failure, false), MAX_FAILURE_COLUMNS);

const findInsightStep = ({ steps }: OpenRecording, { request, tool }: Insight): Step | undefined =>
  steps.find((step) =>
    step.kind === 'request' ? step.number === request : request === null && formatQualifiedName(step) === tool,
  );

export function listRunFindings(run: OpenRecording, { failures, insights }: Summary, findRoute: FindRoute): Findings {
  const failedSteps = listFailedSteps(run);
  return {
    failures: {
      heading: formatCount(failures.length, 'failure'),
      total: failures.length,
      findings: failures.slice(0, MAX_FINDINGS).map((failure, index) => ({
        label: joinNonEmpty(' ', failure.request && `#${failure.request}`, formatOffset(failure.offsetMs)),
        text: joinNonEmpty(' ', formatFailure(failure), failure.retriedAs && `(retried as #${failure.retriedAs})`),
        route: findRoute(failedSteps[index]),
      })),
    },
    insights: {
      heading: formatInsightHeading(insights.length),
      total: insights.length,
      findings: insights.slice(0, MAX_FINDINGS).map((insight) => ({
        label: INSIGHT_LABELS[insight.kind],
        text: `${plainLayout.formatPreview(insight.message)}.`,
        route: findRoute(findInsightStep(run, insight)),
      })),
    },
  };
}

/** A group of one run leads to its step, and any other group to the list of its runs. */
export function listGroupedFindings(
  recording: OpenRecording,
  summary: Summary,
  findRoute: FindRoute,
  fileName: string,
): Findings & { groups: RunGroup[] } {
  const { failures, insights, failureGroups, insightGroups } = summary;
  const runs = listRuns(recording);
  const runsByNumber = new Map(runs.map((run) => [run.partOf?.number, run]));
  const routesByKey = new Map<string, Map<number | undefined, PageRoute>>();
  const addRoute = (key: string, route: PageRoute | null): void => {
    if (!route) return;
    const routesByRun = getOrInsert(routesByKey, key, () => new Map());
    if (!routesByRun.has(route.run)) routesByRun.set(route.run, route);
  };
  const failedSteps = runs.flatMap((run) => listFailedSteps(run));
  for (const [index, failure] of failures.entries())
    addRoute(getFailureGroupKey(failure), findRoute(failedSteps[index]));
  for (const insight of insights) {
    const run = runsByNumber.get(insight.run) as OpenRecording;
    const runRoute = findRoute(run.steps[0]);
    addRoute(
      getInsightGroupKey(insight),
      findRoute(findInsightStep(run, insight)) ?? (runRoute && { run: runRoute.run }),
    );
  }

  const groups: RunGroup[] = [];
  const buildFinding = (
    { count, runCount }: { count: number; runCount: number },
    key: string,
    text: string,
  ): OverviewFinding => {
    const routes = [...(routesByKey.get(key)?.values() ?? [])];
    const [first] = routes;
    const label = `${formatInteger(count)}× in ${first && runCount === 1 ? `${fileName}#${first.run}` : formatCount(runCount, 'run')}`;
    if (!first || runCount === 1) return { label, text, route: first ?? null };
    return { label, text, route: { group: groups.push({ title: text, routes }) } };
  };
  return {
    groups,
    failures: {
      heading: formatFailureHeading(summary),
      total: failureGroups.length,
      findings: failureGroups.slice(0, MAX_FINDINGS).map((group) => {
        const failure = { ...group, detail: group.message };
        return buildFinding(group, getFailureGroupKey(failure), formatFailure(failure));
      }),
    },
    insights: {
      heading: formatInsightHeading(insights.length),
      total: insightGroups.length,
      findings: insightGroups
        .slice(0, MAX_FINDINGS)
        .map((group) => buildFinding(group, getInsightGroupKey(group), describeInsightGroup(plainLayout, group))),
    },
  };
}
