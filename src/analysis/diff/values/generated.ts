// Decides whether two values differ only because each run generated its own. A value's format alone is never
// sufficient.
import type { Step } from '../../../model/steps.js';
import { isSameKeyType, type Mask, parseMask } from '../../../secrets/masks.js';
import { hasCommonOffset } from '../../values/clock.js';
import { getPartIndex, type Occurrence, type StepPart } from '../../values/provenance.js';
import type { RunContent } from '../../values/run-content.js';
import { isRandomIdPair, splitShaped, WORD } from '../../values/words.js';

export type ValueRelation = 'same' | 'generated' | 'different';

export interface LocatedPart extends StepPart {
  content: RunContent;
}

type Partners = Map<Step, Step>;

function isFirstOccurrence(id: string, { step, end, content }: LocatedPart): boolean {
  const first = content.provenance.occurrences.get(id)?.[0];
  return first === undefined || (first.step === step && first.end === end);
}

function listEarlierOccurrences(id: string, part: LocatedPart): Occurrence[] {
  return (
    part.content.provenance.occurrences
      .get(id)
      ?.filter((occurrence) => getPartIndex(occurrence) < getPartIndex(part)) ?? []
  );
}

function isSameLocation(a: Occurrence, b: Occurrence, partners: Partners): boolean {
  if (a.end !== b.end || a.location !== b.location || a.step.kind !== b.step.kind) return false;
  if (a.step.kind === 'request' || partners.get(a.step) === b.step) return true;
  // If the baseline's source call is unpaired, any call of the same tool matches.
  return !partners.has(a.step) && a.step.name === (b.step as typeof a.step).name;
}

/** A different card, or a different match of the user's own pattern, is not a rotated key. */
const UNROTATED_KINDS = /^(?:card-|custom$)/;

function classifyMasks(before: Mask, after: Mask): ValueRelation {
  if (!isSameKeyType(before, after)) return 'different';
  // A mask without a number was already in the file, so its secret is unknown.
  if (before.number === undefined || after.number === undefined) return 'same';
  return UNROTATED_KINDS.test(before.kind) ? 'different' : 'generated';
}

function classifyWords(
  before: string,
  after: string,
  a: LocatedPart,
  b: LocatedPart,
  partners: Partners,
): ValueRelation {
  if (before === after) return 'same';
  const [beforeMask, afterMask] = [parseMask(before), parseMask(after)];
  if (beforeMask && afterMask) return classifyMasks(beforeMask, afterMask);
  const { baselineValues } = a.content;
  if (baselineValues.isConstant(before)) return 'different';
  if (
    hasCommonOffset(
      a.content.provenance.relateToClock(before, a.step),
      b.content.provenance.relateToClock(after, b.step),
    )
  )
    return 'generated';
  if (baselineValues.isConstant(after)) return 'different';
  if (isFirstOccurrence(before, a) && isFirstOccurrence(after, b))
    return isRandomIdPair(before, after) ? 'generated' : 'different';
  const sources = listEarlierOccurrences(after, b);
  // A tool's result may hold any sort of id, but any other source must have made a random one.
  const isOrigin = (x: Occurrence): boolean => (x.step.kind === 'tool' && x.end) || isRandomIdPair(before, after);
  return listEarlierOccurrences(before, a).some(
    (x) => isOrigin(x) && sources.some((y) => isSameLocation(x, y, partners)),
  )
    ? 'generated'
    : 'different';
}

/** Splits both strings with `split`, and classifies each pair of segments. */
function classifySegments(
  before: string,
  after: string,
  split: (text: string) => string[],
  classifyValues: (x: string, y: string, matched: boolean) => ValueRelation,
): ValueRelation {
  const [beforeSide, afterSide] = [split(before), split(after)];
  if (beforeSide.length !== afterSide.length) return 'different';
  let all: ValueRelation = 'same';
  for (const [index, piece] of beforeSide.entries()) {
    const relation =
      piece === afterSide[index] ? 'same' : classifyValues(piece, afterSide[index] as string, index % 2 === 1);
    if (relation === 'different') return relation;
    if (relation === 'generated') all = relation;
  }
  return all;
}

/** Two texts differ unless `classifyWordPair` accepts each pair of timestamps, masks or words in which they differ. */
export function classifyTexts(
  before: string,
  after: string,
  classifyWordPair: (x: string, y: string) => ValueRelation,
): ValueRelation {
  return classifySegments(before, after, splitShaped, (x, y, shaped) =>
    shaped
      ? classifyWordPair(x, y)
      : classifySegments(
          x,
          y,
          (text) => text.split(WORD),
          (v, w, isWord) => (isWord ? classifyWordPair(v, w) : 'different'),
        ),
  );
}

/** Classifies two leaf values whose key is `name`. */
export function classifyValues(
  before: unknown,
  after: unknown,
  name: string,
  a: LocatedPart,
  b: LocatedPart,
  partners: Partners,
): ValueRelation {
  if (typeof before !== typeof after || typeof before === 'object' || before === undefined) return 'different';
  const classifyWordPair = (x: string, y: string): ValueRelation => classifyWords(x, y, a, b, partners);
  const [beforeSide, afterSide] = [String(before), String(after)];
  if (a.content.provenance.isReturned(before, name) && b.content.provenance.isReturned(after, name))
    return classifyWordPair(beforeSide, afterSide);
  if (typeof before !== 'string') return beforeSide.length >= 8 ? classifyWordPair(beforeSide, afterSide) : 'different';
  return classifyTexts(beforeSide, afterSide, classifyWordPair);
}
