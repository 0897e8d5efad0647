// The failures and insights of many runs, grouped by cause.
import type { FailureGroup } from '../../analysis/failure-groups.js';
import type { InsightGroup } from '../../analysis/insights/groups.js';
import { sumValues } from '../../common/collections.js';
import { formatCount, formatInteger } from '../../common/text-format.js';
import { fitCommand } from '../fit.js';
import { dollars, duration } from '../numbers.js';
import { joinSections, type TextLayout } from '../text-layout.js';
import { describeFailure } from './failures.js';
import { INSIGHT_LABELS } from './insights.js';

const SHOWN_FAILURE_GROUPS = 6;
const SHOWN_INSIGHT_GROUPS = 3;
/** The limit of a description without `--all`: two lines at the default width. */
const DESCRIPTION_COLUMNS = 130;

interface GroupedFindings {
  runCount: number;
  failedRuns: number;
  failureGroups: FailureGroup[];
  insightGroups: InsightGroup[];
}

interface GroupStyle<Group> {
  limit: number;
  describe(group: Group): string;
  paint(text: string): string;
}

/** Renders each group as its count, its description and its command. */
function renderGroupList<Group extends FailureGroup | InsightGroup>(
  layout: TextLayout,
  groups: Group[],
  { limit, describe, paint }: GroupStyle<Group>,
): string[] {
  const shown = groups.slice(0, limit);
  const countWidth = `${formatInteger(groups[0]?.count ?? 0)}×`.length;
  const indent = countWidth + 4;
  const lines = shown.flatMap((group) => {
    const runNote = group.runCount < group.count ? ` (in ${formatCount(group.runCount, 'run')})` : '';
    const [first = '', ...rest] = layout.renderParagraph(describe(group) + runNote, indent);
    const command = fitCommand(' '.repeat(indent) + layout.escapeText(group.command), layout.width);
    return [
      `  ${paint(`${formatInteger(group.count)}×`.padStart(countWidth))}  ${first.slice(indent)}`,
      ...rest,
      ...command.map((line) => layout.chalk.dim(line)),
    ];
  });
  const hiddenCount = groups.length - shown.length;
  if (hiddenCount === 0) return lines;
  return [...lines, ...layout.renderNote(`… and ${formatCount(hiddenCount, 'more group')}; --all lists them`)];
}

export function describeInsightGroup(layout: TextLayout, { kind, count, cost, timeMs, message }: InsightGroup): string {
  const sample = layout.formatPreview(message);
  if (count === 1) return `${INSIGHT_LABELS[kind]}: ${sample}.`;
  const impact = cost !== null ? dollars(cost) : timeMs !== null ? duration(timeMs) : undefined;
  return `${INSIGHT_LABELS[kind]}${impact ? `, ${impact} in all` : ''}. For example, ${sample}.`;
}

const countFindings = (groups: { count: number }[]): number => sumValues(groups.map(({ count }) => count));

export function formatFailureHeading({ runCount, failedRuns, failureGroups }: GroupedFindings): string {
  const failureCounts = `${formatCount(countFindings(failureGroups), 'failure')} with ${formatCount(failureGroups.length, 'cause')}`;
  return `${formatInteger(failedRuns)} of ${formatCount(runCount, 'run')} failed: ${failureCounts}`;
}

export const formatInsightHeading = (insightCount: number): string =>
  `${formatCount(insightCount, 'thing stands', 'things stand')} out`;

export function renderGroupedFindings(
  layout: TextLayout,
  findings: GroupedFindings,
  { all, partial }: { all: boolean; partial: boolean },
): string[] {
  const { chalk } = layout;
  const { failureGroups, insightGroups } = findings;
  const failureLines = renderGroupList(layout, failureGroups, {
    limit: all ? Infinity : SHOWN_FAILURE_GROUPS,
    paint: chalk.red,
    describe(group) {
      const text = describeFailure(layout, { ...group, detail: group.message }, all);
      return all ? text : layout.truncateText(text, DESCRIPTION_COLUMNS);
    },
  });
  const insightLines = renderGroupList(layout, insightGroups, {
    limit: all ? Infinity : SHOWN_INSIGHT_GROUPS,
    paint: chalk.yellow,
    describe: (group) => describeInsightGroup(layout, group),
  });
  const insightHeading = formatInsightHeading(countFindings(insightGroups));
  return joinSections(
    failureLines.length > 0
      ? [...layout.renderParagraph(formatFailureHeading(findings)).map((line) => chalk.red.bold(line)), ...failureLines]
      : [partial ? 'No failures in what could be read' : chalk.green('No failures')],
    insightLines.length > 0 ? [chalk.yellow.bold(insightHeading), ...insightLines] : [],
  );
}
