// Converts a change to its report sentence and the segments to highlight on each side.
import type { Change, ChangeKind } from '../../analysis/diff/kinds.js';
import { stringifyWithBigInts } from '../../common/exact-json.js';
import { formatPayload } from '../../model/payload-text.js';
import { describeChange, findWordDiff, type Quote } from '../../render/diff/messages.js';
import { isNoise } from '../../render/diff/selection.js';
import type { DiffSegment } from '../../render/diff/words.js';
import { escapeControlCharacters } from '../../render/escape.js';
import type { ChangeLevel, MarkedChange } from './data.js';

const VALUE_CHARACTERS = 80;
const ERROR_CHARACTERS = 200;
const SEGMENT_CHARACTERS = 1200;

/** Change kinds whose before and after values are shown. For other kinds, the sentence is sufficient. */
const WITH_VALUES = new Set<ChangeKind>([
  'tool-input',
  'tool-output',
  'generated-value',
  'retrieval',
  'response',
  'prompt',
]);

function truncateWithEllipsis(text: string, maxLength: number): string {
  return text.length <= maxLength ? text : `${text.slice(0, maxLength).replace(/[\ud800-\udbff]$/, '')}…`;
}

/** The start of a payload, on one line. */
export function formatPayloadPreview(value: unknown, maxLength: number): string {
  return escapeControlCharacters(
    truncateWithEllipsis(
      truncateWithEllipsis(formatPayload(value), 4 * maxLength)
        .replace(/\s+/g, ' ')
        .trim(),
      maxLength,
    ),
  );
}

export const formatHtmlValue: Quote = (text, as) =>
  as === 'path'
    ? escapeControlCharacters(text)
    : formatPayloadPreview(text, as === 'error' ? ERROR_CHARACTERS : VALUE_CHARACTERS);

export const getChangeLevel = (change: Change): ChangeLevel => (isNoise(change) ? 'noise' : change.severity);

function listChangeSegments(change: Change): DiffSegment[] | undefined {
  const words = findWordDiff(change);
  if (words || change.masked || !WITH_VALUES.has(change.kind)) return words;
  return (['before', 'after'] as const)
    .filter((side) => side !== change.absent)
    .map((side) => ({ side, text: stringifyWithBigInts(change[side]) }));
}

export function toMarkedChange(change: Change): MarkedChange {
  return {
    level: getChangeLevel(change),
    kind: change.kind,
    sentence: describeChange(change, formatHtmlValue),
    path: change.path === null ? undefined : formatHtmlValue(change.path),
    segments: listChangeSegments(change)?.map(({ side, text }) => ({
      side,
      text: escapeControlCharacters(truncateWithEllipsis(text, SEGMENT_CHARACTERS)),
    })),
  };
}
