// Words the failure groups that are new or have grown, for text and Markdown.

import type { FailureChange } from '../../analysis/stats/failure-changes.js';
import type { Stats, StatsSide } from '../../analysis/stats/stats.js';
import { formatCount, formatInteger } from '../../common/text-format.js';
import { formatMarkdownCode } from '../escape.js';
import { fitCommand } from '../fit.js';
import type { TextLayout } from '../text-layout.js';
import type { NameFormatter } from './parts.js';

const MAX_LISTED_GROUPS = 5;
const MAX_MARKDOWN_MESSAGE_LENGTH = 200;

function formatFailedRuns({ totals, failureChanges = [] }: Stats, against: StatsSide): string {
  const [before, after] = [against.totals, totals].map(
    ({ failedRuns, runs }) => `${formatInteger(failedRuns)} of ${formatInteger(runs)}`,
  );
  const summary =
    failureChanges.length === 0 ? 'No failure group is new or has grown.' : 'New or more frequent failures:';
  return `Failed runs went from ${before} to ${after}. ${summary}`;
}

function formatGroupTitle(
  { change, kind, subject, reason, count, countBefore }: FailureChange,
  formatName: NameFormatter,
): string {
  const cause = [subject && formatName(subject), kind, reason && `(${formatName(reason)})`].filter(Boolean).join(' ');
  return `${change}: ${cause}, ${formatCount(count, 'time')}${countBefore ? ` (was ${formatInteger(countBefore)})` : ''}`;
}

function listOmittedNote({ failureChanges = [] }: Stats): string[] {
  const omittedCount = failureChanges.length - MAX_LISTED_GROUPS;
  return omittedCount > 0 ? [`… and ${formatCount(omittedCount, 'more group')}; --json lists them all.`] : [];
}

const listShownGroups = ({ failureChanges = [] }: Stats): FailureChange[] => failureChanges.slice(0, MAX_LISTED_GROUPS);
const hasFailedRuns = (stats: Stats, against: StatsSide): boolean =>
  stats.totals.failedRuns + against.totals.failedRuns > 0;

export function renderFailureChangesText(layout: TextLayout, stats: Stats, against: StatsSide): string[] {
  if (!hasFailedRuns(stats, against)) return [];
  return [
    ...layout.renderParagraph(formatFailedRuns(stats, against)),
    ...listShownGroups(stats).flatMap((group) => [
      ...layout.renderParagraph(
        formatGroupTitle(group, (name) => layout.flattenText(name)),
        2,
      ),
      ...(group.message ? [`    ${layout.truncateText(layout.formatPreview(group.message), layout.width - 4)}`] : []),
      ...fitCommand(`    ${layout.escapeText(group.command)}`, layout.width).map((line) => layout.chalk.dim(line)),
    ]),
    ...listOmittedNote(stats).flatMap((note) => layout.renderNote(note)),
  ];
}

export function renderFailureChangesMarkdown(stats: Stats, against: StatsSide): string[][] {
  if (!hasFailedRuns(stats, against)) return [];
  const items = listShownGroups(stats).map((group) => {
    const message = group.message?.slice(0, MAX_MARKDOWN_MESSAGE_LENGTH).toWellFormed();
    const title = formatGroupTitle(group, (name) => formatMarkdownCode(name));
    return `- ${title}${message ? `: ${formatMarkdownCode(message)}` : ''}. See ${formatMarkdownCode(group.command)}`;
  });
  return [[formatFailedRuns(stats, against)], items, listOmittedNote(stats)];
}
