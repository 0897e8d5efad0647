// The report of `inspect` on directories and several files.
import type { FileRunRow, FilesSummary } from '../../analysis/files-summary.js';
import { formatCount } from '../../common/text-format.js';
import { listUnpricedPairs } from '../cost.js';
import { formatUtcTime } from '../numbers.js';
import { renderPairs } from '../table.js';
import { joinSections, type TextLayout } from '../text-layout.js';
import { listTotalsPairs } from '../totals.js';
import { renderGroupedFindings } from './groups.js';
import { renderRunTable } from './runs.js';

/** The width that the run table's other required columns need. */
const RESERVED_COLUMNS = 22;

export function renderFilesSummary(layout: TextLayout, summary: FilesSummary, all: boolean): string[] {
  const { fileCount, runCount, duplicateRuns, invalidFiles, startedAt, totals, latency } = summary;
  const title = [
    `${formatCount(runCount, 'run')} in ${formatCount(fileCount, 'file')}`,
    ...(startedAt === null ? [] : [`from ${formatUtcTime(startedAt)}`]),
    formatCount(totals.requests, 'request'),
  ].join(' · ');
  const formatAddress = ({ file, sharesFile, number }: FileRunRow): string =>
    layout.shortenPath(sharesFile ? `${file}#${number}` : file, layout.width - RESERVED_COLUMNS);
  const unpricedPairs = listUnpricedPairs(totals, (name) => layout.flattenText(name));
  const body = joinSections(
    layout.renderParagraph(title).map((line) => layout.chalk.bold(line)),
    renderGroupedFindings(layout, summary, { all, partial: invalidFiles.length > 0 }),
    renderPairs(layout, listTotalsPairs(totals, latency, unpricedPairs)),
    runCount > 0 ? renderRunTable(layout, summary, formatAddress) : [],
  );
  const notes = [
    invalidFiles.length > 0 &&
      `Left out ${formatCount(invalidFiles.length, 'invalid file')}; flight validate explains.`,
    duplicateRuns > 0 && `Left out ${formatCount(duplicateRuns, 'copy', 'copies')} of a run that is already counted.`,
    layout.shortened && 'Some text was shortened; --json has all of it.',
  ];
  return joinSections(
    body,
    notes.flatMap((note) => (note ? layout.renderNote(note) : [])),
  );
}
