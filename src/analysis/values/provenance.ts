// Tracks the provenance of the timestamps and ids in one run.
import { getOrInsert } from '../../common/collections.js';
import { combineHashes, hashJsonValue, hashText } from '../../common/hash.js';
import { isCallIdName } from '../../model/call-id-arguments.js';
import { isPlaceholder } from '../../model/placeholders.js';
import type { Step } from '../../model/steps.js';
import { type PathKey, visitLeaves } from './canonical.js';
import { type ClockRange, type ClockRelation, findLocalDate, relateToClock } from './clock.js';
import { isCounter, isIdName, isMask, isReturnedId, listCandidateWords, MAX_ID_LENGTH } from './words.js';

/** The start content of `step`, or its end content if `end` is true. */
export interface StepPart {
  step: Step;
  end: boolean;
}

export interface Occurrence extends StepPart {
  /** The dotted path and the id's index in that string, as `path#index`. */
  location: string;
  /** It is a tool argument whose name marks it as generated, such as a request id. */
  isCallId: boolean;
}

/** A value with its times and ids taken out. */
export interface ValueTemplate {
  hash: number;
  words: string[];
}

/** The maximum number of occurrences stored for one id. */
const MAX_OCCURRENCES = 16;
const MAX_SEARCHED_LEAF_LENGTH = 4096;
const BLANK = '\0';

export const getPartIndex = ({ step, end }: StepPart): number => (end ? (step.endIndex ?? step.index) : step.index);
export const findLeafName = (keys: PathKey[]): PathKey | undefined => keys.findLast((key) => typeof key === 'string');

/** Tests the keys above `id`, its own prefix, and a name just before it in `leaf`, as in a header or a URL. */
function isCallId(id: string, leaf: unknown, keys: PathKey[]): boolean {
  const offset = typeof leaf === 'string' && leaf.length <= MAX_SEARCHED_LEAF_LENGTH ? leaf.indexOf(id) : 0;
  const inlineName = /([\w-]+)["':= ]{1,4}$/.exec(String(leaf).slice(Math.max(0, offset - 48), offset))?.[1];
  return /^(?:req|idem|trace|nonce)[-_]/.test(id) || isCallIdName([...keys, inlineName].join(' '));
}

export class ValueProvenance {
  /** By id: its first occurrence, and each later tool result that contains it while the call's input does not. */
  readonly occurrences = new Map<string, Occurrence[]>();
  /** Times and masks, which have no origin but may be the same in several runs. */
  readonly timesAndMasks = new Set<string>();
  /** Dates and scheduled times, which may be fixed or relative to the run's date. */
  readonly dates = new Map<string, ClockRelation>();
  /** Those of `dates` that are in a tool argument or in the first request of a conversation. */
  readonly inputDates = new Set<string>();
  private readonly returned = new Set<string>();
  private readonly inputIdsByStep = new Map<Step, Set<string>>();

  constructor(readonly period: ClockRange) {}

  /** Must be called for every tool result before any `buildTemplate` call. */
  recordResult(output: unknown): void {
    visitLeaves(output, (leaf, keys) => {
      if (isReturnedId(leaf, findLeafName(keys))) this.returned.add(String(leaf));
    });
  }

  /** A system prompt usually states today's date, in the time zone that the run's other dates use. */
  recordSystemPrompt(systemPrompt: string): void {
    for (const { word, isShaped } of listCandidateWords(systemPrompt))
      if (isShaped) this.period.localDate ??= findLocalDate(word, this.period);
  }

  relateToClock(word: string, { start, endTime }: Step): ClockRelation | undefined {
    return relateToClock(word, this.period, start === null ? undefined : { start, end: endTime ?? start });
  }

  private recordTime(word: string, step: Step): boolean {
    const relation = this.relateToClock(word, step);
    if (relation?.isCalendar) this.dates.set(word, relation);
    return relation !== undefined;
  }

  /** Whether a whole leaf is an id that a tool returned. */
  isReturned(leaf: unknown, name: PathKey | undefined): boolean {
    if (typeof leaf === 'string' && leaf.length > MAX_ID_LENGTH) return false;
    if (typeof leaf === 'object' || !this.returned.has(String(leaf))) return false;
    return isIdName(name) || (typeof leaf === 'string' ? /\d/.test(leaf) && leaf.length > 3 : isCounter(leaf));
  }

  /** Returns `leaf` with each timestamp and id replaced by the result of `replace`. */
  replaceGeneratedValues(
    leaf: unknown,
    name: PathKey | undefined,
    step: Step,
    replace: (word: string, isId: boolean) => string,
  ): unknown {
    if (isPlaceholder(leaf)) return BLANK;
    if (this.isReturned(leaf, name)) return replace(String(leaf), true);
    if (typeof leaf === 'number')
      return leaf > 2e7 && this.recordTime(String(leaf), step) ? replace(String(leaf), false) : leaf;
    if (typeof leaf !== 'string' || leaf.length < 4) return leaf;
    let replaced = '';
    let copiedLength = 0;
    for (const { word, offset, isShaped, isRandom } of listCandidateWords(leaf)) {
      const isId = !isShaped || !(isMask(word) || this.recordTime(word, step));
      if (isId && !isRandom && !this.returned.has(word)) continue;
      replaced += leaf.slice(copiedLength, offset) + replace(word, isId);
      copiedLength = offset + word.length;
    }
    return replaced + leaf.slice(copiedLength);
  }

  /** Records each id's occurrences, so parts must be passed in run order. */
  buildTemplate(value: unknown, part: StepPart): ValueTemplate {
    const words: string[] = [];
    let hash = 0;
    const { step, end } = part;
    const isArgument = step.kind === 'tool' && !end;
    const isInput = isArgument || (step.kind === 'request' && !end && !step.previous);
    visitLeaves(value, (leaf, keys) => {
      const path = keys.join('.');
      let ids = 0;
      const blanked = this.replaceGeneratedValues(leaf, findLeafName(keys), part.step, (word, isId) => {
        words.push(word);
        if (isId)
          this.addOccurrence(word, {
            step,
            end,
            location: `${path}#${ids++}`,
            isCallId: isArgument && isCallId(word, leaf, keys),
          });
        else this.timesAndMasks.add(word);
        if (isInput && this.dates.has(word)) this.inputDates.add(word);
        return BLANK;
      });
      hash = combineHashes([hash, hashText(path), hashJsonValue(blanked)]);
    });
    return { hash, words };
  }

  private addOccurrence(id: string, occurrence: Occurrence): void {
    const { step, end } = occurrence;
    const earlier = getOrInsert(this.occurrences, id, () => []);
    if (step.kind === 'tool' && !end) getOrInsert(this.inputIdsByStep, step, () => new Set()).add(id);
    const returned = step.kind === 'tool' && end && !this.inputIdsByStep.get(step)?.has(id);
    if (earlier.length === 0 || (returned && earlier.length < MAX_OCCURRENCES)) earlier.push(occurrence);
  }
}
