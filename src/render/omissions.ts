import type { FileOmissions, RecordOmissions } from '../analysis/omissions.js';
import { formatCount, formatInteger, formatUnreadPaths } from '../common/text-format.js';
import { FLIGHT_LIMITS } from '../generated/facts.js';
import type { Omissions } from '../generated/types.js';
import { OMISSION_COUNTERS } from '../model/omissions.js';
import { joinSections, type TextLayout } from './text-layout.js';

const LIMITS: Record<keyof Omissions, [keyof typeof FLIGHT_LIMITS, string]> = {
  requestTools: ['tools', 'dropped'],
  promptTools: ['tools', 'dropped'],
  promptSections: ['promptSections', 'dropped'],
  promptContexts: ['promptContexts', 'dropped'],
  promptVariables: ['promptVariables', 'dropped'],
  messageRoles: ['messageCounterKeys', 'uncounted'],
  messageSources: ['messageCounterKeys', 'uncounted'],
  messageBlockTypes: ['messageCounterKeys', 'uncounted'],
  oversizedNames: ['nameCharacters', 'of those, for length'],
  truncatedToolSchemas: ['toolSchemaNodes', 'kept, partly counted'],
};

const COUNTER_WIDTH = Math.max(...OMISSION_COUNTERS.map(({ length }) => length));
const MAX_RECORDS = 50;
/** Below this width, a limit is printed under its counter. */
const TABLE_COLUMNS = 76;

/** One line for each positive counter, with the limit that caused it. */
export function renderOmissionCounters(layout: TextLayout, omissions: Omissions, indent: number): string[] {
  return OMISSION_COUNTERS.filter((counter) => omissions[counter] > 0).flatMap((counter) => {
    const [limit, effect] = LIMITS[counter];
    const bound = `${limit} ≤ ${formatInteger(FLIGHT_LIMITS[limit])}`;
    const text = `${counter.padEnd(COUNTER_WIDTH)} ${formatInteger(omissions[counter]).padStart(4)} ${effect.padEnd(20)}  ${bound}`;
    if (layout.width >= TABLE_COLUMNS) return layout.renderParagraph(text, indent);
    return [
      ...layout.renderParagraph(`${counter}: ${formatInteger(omissions[counter])} ${effect}`, indent, 2),
      ...layout.renderParagraph(bound, indent + 2).map((line) => layout.chalk.dim(line)),
    ];
  });
}

function renderRecordOmissions(
  layout: TextLayout,
  { number, id, turn, step, attempt, truncated, omissions }: RecordOmissions,
): string[] {
  const location = `turn ${turn}, step ${step}, attempt ${attempt}${truncated ? '' : ': whole'}`;
  const name = layout.truncateText(layout.flattenText(id), layout.width - location.length - String(number).length - 5);
  return [
    `${layout.chalk.bold(`#${number}`)}  ${layout.chalk.dim(name)}  ${location}`,
    ...renderOmissionCounters(layout, omissions, 2),
  ];
}

function describeTruncationHealth({ health, truncatedRecords, records }: FileOmissions): string[] {
  if (!health) return [];
  const stated = `health.truncatedRecords is ${formatInteger(health.truncatedRecords)}`;
  if (health.truncatedRecords === truncatedRecords) return [`${stated}, which agrees.`];
  const elsewhere = [
    health.evicted > 0 && `${formatInteger(health.evicted)} evicted`,
    health.retained > records.length &&
      `${formatInteger(health.retained - records.length)} filtered out of this snapshot`,
  ].filter(Boolean);
  if (health.truncatedRecords < truncatedRecords || elsewhere.length === 0)
    return [`${stated}, and no evicted or filtered record explains the difference.`];
  return [
    `${stated}: it covers the recorder's whole life, so also the records that are not here (${elsewhere.join(', ')}).`,
  ];
}

export function renderFileOmissions(layout: TextLayout, report: FileOmissions, all: boolean): string[] {
  const { file, source, records, truncatedRecords, omittedEntries, totals } = report;
  const rows = all ? records : records.filter(({ truncated }) => truncated).slice(0, MAX_RECORDS);
  const derived =
    'Only records state omissions. These are derived: what the limits drop when this file is exported as records.';
  const total = `${formatInteger(truncatedRecords)} of ${formatCount(records.length, source === 'derived' ? 'derived record' : 'record')} truncated, ${formatCount(omittedEntries, 'entry', 'entries')} dropped`;
  const applyStyle = truncatedRecords > 0 ? layout.chalk.yellow.bold : layout.chalk.green;
  const heading = [
    ...layout.renderFileHeading(file).map((line) => layout.chalk.bold(line)),
    ...(source === 'derived' ? layout.renderNote(derived) : []),
  ];
  const closing = [
    ...layout.renderLine(total, applyStyle),
    ...renderOmissionCounters(layout, totals, 2),
    ...describeTruncationHealth(report).flatMap((text) => layout.renderParagraph(text)),
  ];
  const more =
    rows.length < truncatedRecords
      ? layout.renderNote(`… and ${formatInteger(truncatedRecords - rows.length)} more; --all lists every record`)
      : [];
  return rows.length === 0
    ? [...heading, ...closing]
    : joinSections(heading, [...rows.flatMap((row) => renderRecordOmissions(layout, row)), ...more], closing);
}

interface OmissionGate {
  truncatedRecords: number;
  maxTruncated: number | undefined;
  over: boolean;
  /** Files with errors, and paths that could not be read. */
  leftOut: number;
  unread: number;
}

export function renderOmissionVerdict(layout: TextLayout, files: number, gate: OmissionGate): string[] {
  const { truncatedRecords, maxTruncated, over, leftOut, unread } = gate;
  const isComplete = leftOut + unread === 0;
  if (maxTruncated === undefined && files === 1 && isComplete) return [];
  const verdict = over ? 'over' : isComplete ? 'within' : 'not checked in full against';
  const line = [
    `${formatCount(truncatedRecords, 'truncated record')} in ${formatCount(files, 'file')}`,
    maxTruncated === undefined ? '' : `, ${verdict} the limit of ${formatInteger(maxTruncated)}`,
    leftOut > 0 ? `; ${formatInteger(leftOut)} left out` : '',
    formatUnreadPaths(unread),
  ].join('');
  return layout.renderParagraph(line).map((each) => (over || !isComplete ? layout.chalk.red(each) : each));
}
