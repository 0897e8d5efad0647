import { formatCount, formatInteger } from '../../common/text-format.js';
import type { RecorderHealth } from '../../generated/types.js';
import type { TextLayout } from '../text-layout.js';

const MISS_CAUSES: Record<keyof RecorderHealth['correlationMissesByReason'], string> = {
  'missing-signal': 'had no abort signal to match on',
  'missing-pending': 'matched no waiting request',
  'agent-mismatch': 'came from another agent',
  'session-mismatch': 'came from another session',
};

/** `recordCount` is the number of records in the file, or undefined if the report does not show records. */
export function renderRecorderHealth(
  layout: TextLayout,
  health: RecorderHealth,
  recordCount: number | undefined,
): string[] {
  const { captured, evicted, retained, correlationMisses, truncatedRecords, projectionFailures, subscriberFailures } =
    health;
  const causes = (Object.keys(MISS_CAUSES) as (keyof typeof MISS_CAUSES)[])
    .filter((cause) => health.correlationMissesByReason[cause] > 0)
    .map((cause) => `${formatInteger(health.correlationMissesByReason[cause])} ${MISS_CAUSES[cause]}`);
  const gaps = [
    evicted > 0 && `It evicted the oldest ${formatInteger(evicted)} to make room, so this is not the whole run.`,
    recordCount !== undefined &&
      retained > recordCount &&
      `It held ${formatCount(retained - recordCount, 'more record')} than this file, which is a filtered snapshot.`,
    correlationMisses > 0 && `It never captured ${formatCount(correlationMisses, 'model call')}: ${causes.join(', ')}.`,
    projectionFailures > 0 &&
      `It failed ${formatCount(projectionFailures, 'time')} to summarise a request or prompt, so some are missing.`,
    truncatedRecords > 0 &&
      `Its limits truncated ${formatCount(truncatedRecords, 'record')}; flight omissions says how.`,
    subscriberFailures > 0 &&
      `Its listeners threw ${formatCount(subscriberFailures, 'time')}, so a log that they wrote may have gaps.`,
  ].filter((gap) => typeof gap === 'string');
  const heading = `The recorder captured ${formatCount(captured, 'request')}${gaps.length === 0 ? ' and lost none' : ''}.`;
  return [
    ...layout.renderLine(heading, layout.chalk.bold),
    ...gaps.flatMap((gap) => layout.renderParagraph(gap, 2).map((line) => layout.chalk.yellow(line))),
  ];
}
