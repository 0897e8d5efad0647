import type { Failure, FailureKind } from '../../analysis/failures.js';
import { groupBy } from '../../common/collections.js';
import { formatCount, formatInteger } from '../../common/text-format.js';
import { formatOffset } from '../numbers.js';
import type { TextLayout } from '../text-layout.js';
import { truncateToWidth } from '../width.js';

export const SHOWN_FAILURES = 8;
const NAME_COLUMNS = 32;
const LINES_PER_FAILURE = 2;
/** Minimum width of a description, so that a narrow terminal still shows the cause. */
const MIN_FAILURE_COLUMNS = 96;

const FAILURE_LABELS: Record<FailureKind, { unnamed: string; verb: string; noun: [string, string?] }> = {
  'request-threw': { unnamed: 'a request', verb: 'threw', noun: ['failed request'] },
  'request-incomplete': { unnamed: 'a request', verb: 'never finished', noun: ['unfinished request'] },
  'request-running': { unnamed: 'a request', verb: 'was still running', noun: ['running request'] },
  'answer-truncated': { unnamed: 'a request', verb: 'was cut off at the token limit', noun: ['truncated answer'] },
  'tool-failed': { unnamed: 'a tool', verb: 'failed', noun: ['failed tool call'] },
  'tool-unanswered': { unnamed: 'a tool call', verb: 'got no result', noun: ['unanswered tool call'] },
  'retrieval-unanswered': {
    unnamed: 'a search',
    verb: 'got no result',
    noun: ['unanswered search', 'unanswered searches'],
  },
  'agent-failed': { unnamed: 'an agent', verb: 'failed', noun: ['failed agent run'] },
  'agent-unfinished': { unnamed: 'an agent', verb: 'never ended', noun: ['unfinished agent run'] },
  error: { unnamed: 'application', verb: 'error', noun: ['application error'] },
};

export function describeFailure(
  layout: TextLayout,
  { kind, subject, reason, detail }: Pick<Failure, 'kind' | 'subject' | 'reason' | 'detail'>,
  all: boolean,
): string {
  const { unnamed, verb } = FAILURE_LABELS[kind];
  const name =
    subject === null ? unnamed : truncateToWidth(layout.flattenText(subject), all ? 10 * NAME_COLUMNS : NAME_COLUMNS);
  const showsReason =
    reason !== null && kind !== 'answer-truncated' && reason !== 'failure' && (reason !== 'error' || detail === null);
  const text = detail && (all ? layout.flattenText(detail) : layout.formatPreview(detail));
  return `${kind.startsWith('agent') && subject !== null ? 'agent ' : ''}${name} ${verb}${showsReason ? ` (${layout.formatPreview(reason)})` : ''}${text ? `: ${text}` : ''}`;
}

/** With `multiRunFile`, each row starts with the address of its run in that file. */
export function renderFailures(layout: TextLayout, failures: Failure[], all: boolean, multiRunFile?: string): string[] {
  const { chalk } = layout;
  if (failures.length === 0) return [];
  const shown = all ? failures : failures.slice(0, SHOWN_FAILURES);
  const locations = shown.map(
    ({ request, offsetMs }) => [request === null ? '' : `#${request}`, formatOffset(offsetMs)] as const,
  );
  const [numberWidth = 0, offsetWidth = 0] = [0, 1].map((side) =>
    locations.reduce((max, location) => Math.max(max, location[side]?.length ?? 0), 0),
  );
  const indent = numberWidth + offsetWidth + 6;
  const lines = shown.flatMap((failure, index) => {
    const retry = failure.retriedAs === null ? '' : ` (retried as #${failure.retriedAs})`;
    const text = describeFailure(layout, failure, all);
    const availableWidth =
      Math.max(MIN_FAILURE_COLUMNS, LINES_PER_FAILURE * (layout.width - indent)) - retry.length - 12;
    const address = multiRunFile === undefined ? '' : `${layout.flattenText(multiRunFile)}#${failure.run}: `;
    const [first = '', ...rest] = layout.renderParagraph(
      address + (all ? text : layout.truncateText(text, availableWidth)) + retry,
      indent,
    );
    const [number, time] = locations[index] as readonly [string, string];
    return [
      `  ${chalk.red(number.padEnd(numberWidth))}  ${chalk.dim(time.padStart(offsetWidth))}  ${first.slice(indent)}`,
      ...rest,
    ];
  });
  const heading = chalk.red.bold(formatCount(failures.length, 'failure'));
  if (shown.length === failures.length) return [heading, ...lines];
  const kinds = [...groupBy(failures, ({ kind }) => kind)].map(([kind, each]) =>
    formatCount(each.length, ...FAILURE_LABELS[kind].noun),
  );
  const retried = failures.filter(({ retriedAs }) => retriedAs !== null).length;
  const more = `… and ${formatInteger(failures.length - shown.length)} more; --all lists them. In all: ${kinds.join(', ')}${retried > 0 ? `; ${formatInteger(retried)} retried` : ''}.`;
  return [heading, ...lines, ...layout.renderParagraph(more, 2).map((line) => chalk.dim(line))];
}
