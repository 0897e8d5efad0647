// Compares two prompts by message and part.
import { diffArrays } from 'diff';
import type { MessagePart } from '../../../model/message.js';
import type { Request } from '../../../model/steps.js';
import type { ChangeLocation } from '../changes.js';
import type { Comparison } from '../comparison.js';
import { formatMediaSource, listPromptLines, type PromptLine } from './lines.js';

type SidePair<T> = [T, T];

interface LabelledLine extends PromptLine {
  /** Structure that `text` does not show: the line continues a message, or starts a failed tool result. */
  label: string;
}

const mapSides = <T>(convert: (side: 0 | 1) => T): SidePair<T> => [convert(0), convert(1)];

/** The maximum edit distance for the line diff. Above it, no lines are matched. */
const MAX_EDITS = 500;

/** Whether `line` repeats a response or a tool result, whose generated values were compared with that step. */
const isReplayedLine = ({ role, part }: PromptLine): boolean =>
  (role === 'tool' || role === 'assistant') && part?.type !== 'tool-call' && part?.type !== 'media';

/** Returns the index pairs of a longest common subsequence of `before` and `after`. */
function findCommonLines(before: unknown[], after: unknown[]): SidePair<number>[] {
  const [inBefore, inAfter] = [new Set(before), new Set(after)];
  const a = [...before.keys()].filter((index) => inAfter.has(before[index]));
  const b = [...after.keys()].filter((index) => inBefore.has(after[index]));
  const isSameLine = (i: number, j: number): boolean => before[i] === after[j];
  if (a.length === b.length && a.every((i, k) => isSameLine(i, b[k] as number)))
    return a.map((i, k) => [i, b[k] as number]);
  const pairs: SidePair<number>[] = [];
  let [i, j] = [0, 0];
  for (const { added, removed, count } of diffArrays(a, b, { comparator: isSameLine, maxEditLength: MAX_EDITS }) ??
    []) {
    if (!added && !removed) for (let k = 0; k < count; k++) pairs.push([a[i + k] as number, b[j + k] as number]);
    if (!added) i += count;
    if (!removed) j += count;
  }
  return pairs;
}

/** Lists each side's lines, with only the details that both sides record. */
function listComparableLines(
  { sides, acrossProducers }: Comparison,
  chains: SidePair<Request[]>,
): SidePair<LabelledLine[]> {
  const isStructured = sides.every(({ run }) => run.recording.capabilities.structuredMessages);
  const hasSameDialect = isStructured && !acrossProducers;
  // A flat prompt has no calls or media sources, and some producers omit them.
  const isRecordedByBoth = (matches: (part: MessagePart) => boolean): boolean =>
    hasSameDialect ||
    sides.every(
      ({ run }, side) =>
        !run.redacted &&
        chains[side]?.some((request) =>
          run.content.getContent(request).messages?.some(({ parts }) => parts.some(matches)),
        ),
    );
  const details = {
    calls: isRecordedByBoth(({ type }) => type === 'tool-call'),
    media: isRecordedByBoth((part) => part.type === 'media' && formatMediaSource(part) !== undefined),
  };
  const getStructureLabel = ({ prefixLength, part }: PromptLine): string => {
    if (prefixLength === 0) return isStructured ? '(in the same message) ' : '';
    return hasSameDialect && part?.type === 'tool-result' && part.failed ? '(failed) ' : '';
  };
  return mapSides((side) =>
    listPromptLines(chains[side], sides[side].run, details).map((line) => ({
      ...line,
      label: getStructureLabel(line),
    })),
  );
}

/** Compares the messages that two chains append to their histories, omitting echoes of changes that are already reported. */
export function comparePrompts(comparison: Comparison, chains: SidePair<Request[]>, location: ChangeLocation): void {
  const { sides, matching, changes } = comparison;
  const requests = mapSides((side) => chains[side].at(-1) as Request);
  const lines = listComparableLines(comparison, chains);
  const isEqualAt = (index: number): boolean =>
    lines[0][index]?.text === lines[1][index]?.text && lines[0][index]?.label === lines[1][index]?.label;
  let commonCount = 0;
  while (commonCount < lines[0].length && isEqualAt(commonCount)) commonCount++;
  for (const each of lines) each.splice(0, commonCount);
  const keys = mapSides((side) =>
    lines[side].map(({ text, label, part, request }) =>
      // A digest looks like a generated id, but identifies the content.
      part?.type === 'media' && part.digest ? text : label + sides[side].run.content.normalizeLeaf(text, request),
    ),
  );
  const unmatchedLines = mapSides((side) => new Set(lines[side]));
  const stripEchoes = (line: PromptLine, side: 0 | 1): string[] | undefined =>
    sides[side].changed.stripEchoes(line, requests[side].index);

  for (const [i, j] of findCommonLines(...keys)) {
    const [a, b] = [lines[0][i], lines[1][j]] as SidePair<LabelledLine>;
    const relation =
      a.text === b.text || isReplayedLine(b)
        ? 'same'
        : comparison.classifyLeaves(a.text, b.text, '', a.request, b.request, false);
    if (relation === 'different') continue;
    unmatchedLines[0].delete(a);
    unmatchedLines[1].delete(b);
    if (relation === 'generated' && stripEchoes(b, 1)?.length !== 0)
      changes.add(location, {
        kind: 'generated-value',
        path: 'prompt',
        before: a.text,
        after: b.text,
        group: 'prompt',
      });
  }

  const changedLines = mapSides((side) =>
    [...unmatchedLines[side]].flatMap((line) => {
      // An unpaired request is reported with its lines, unless it is a failed attempt with this same prompt.
      const isReported = line.request.hash !== requests[side].hash && !matching.partners.has(line.request);
      const words = isReported ? [] : stripEchoes(line, side);
      return words?.length === 0 ? [] : { ...line, key: words?.join(' ') ?? `\0${line.label}${line.text}` };
    }),
  );
  const [beforeKeys, afterKeys] = mapSides((side) => String(changedLines[side].map(({ key }) => key)));
  if (beforeKeys === afterKeys) return;
  const [before, after] = mapSides((side) => {
    // Shows a label only where it is the sole difference between two lines.
    const otherLabels = new Map(changedLines[1 - side]?.map(({ text, label }) => [text, label]));
    const texts = changedLines[side].map(({ text, label }) =>
      (otherLabels.get(text) ?? label) === label ? text : label + text,
    );
    return texts.length > 0 ? texts.join('\n') : undefined;
  });
  // A prompt change causes the other changes of its request, so it sorts before them.
  changes.add(
    { ...location, order: location.order - 0.1 },
    { kind: 'prompt', subject: requests[1].model, before, after },
  );
}
