// Identifies a run's opening request. A date in it may be fixed or may move with the run, and neither changes the scenario.
import { getOrInsert } from '../../../common/collections.js';
import { combineHashes, hashJsonValue } from '../../../common/hash.js';
import { filterParts } from '../../../model/message.js';
import { GENERATED_SYMBOL } from '../../values/baseline-values.js';
import { type ClockRelation, hasCommonOffset } from '../../values/clock.js';
import { type ComparedRun, findFirstSender } from '../run.js';

/** Bounds the search among openings that differ only in their dates. */
const MAX_OPENING_CANDIDATES = 512;

interface OpeningText {
  /** Excludes ids, dates and times. */
  hash: number;
  times: { word: string; relation: ClockRelation }[];
}

/** The hashes of the prompt alone, and of the prompt with the system prompt and media. */
export interface OpeningHashes {
  prompt: number;
  whole: number;
}

function readOpening(run: ComparedRun): Record<keyof OpeningHashes, OpeningText> {
  const { opening, content } = run;
  if (!opening || !run.hasContent) return { prompt: { hash: 0, times: [] }, whole: { hash: 0, times: [] } };
  const { prompt = '', messages = [] } = content.getContent(findFirstSender(opening));
  const times: OpeningText['times'] = [];
  const normalizeText = (text: string | undefined): unknown =>
    content.provenance.replaceGeneratedValues(text, undefined, opening, (word, isId) => {
      const relation = isId ? undefined : content.provenance.relateToClock(word, opening);
      if (relation) times.push({ word, relation });
      // A plain number, such as that of an order, tells scenarios apart even if it could be an id.
      return isId && /^\d{8,}$/.test(word) ? word : GENERATED_SYMBOL;
    });
  const promptText = { hash: hashJsonValue(normalizeText(prompt)), times: times.slice() };
  // `prompt` excludes media, so that it also matches a baseline that has only the flat projection.
  const media = messages
    .flatMap(({ parts }) => filterParts(parts, 'media'))
    .map(({ digest, uri }) => digest ?? normalizeText(uri));
  const systemPrompt = normalizeText(content.getContent(opening).systemPrompt);
  return { prompt: promptText, whole: { hash: hashJsonValue([promptText.hash, systemPrompt, media]), times } };
}

/** Returns how many times of `a` and `b` are equal, or -1 if a pair is neither equal nor explained by the clock. */
function countEqualTimes(a: OpeningText, b: OpeningText): number {
  let count = 0;
  for (const [index, { word, relation }] of a.times.entries()) {
    const other = b.times[index];
    // Two readings of the clock may be in different time zones.
    const areReadings = !relation.isCalendar && other?.relation.isCalendar === false;
    if (word === other?.word) count++;
    else if (!areReadings && !hasCommonOffset(relation, other?.relation)) return -1;
  }
  return count;
}

/** Gives equal hashes to the runs that open with the same request. Hashes of different indexes are not comparable. */
export class OpeningIndex {
  private readonly textsByHash = new Map<number, OpeningText[]>();

  hashOpening(run: ComparedRun): OpeningHashes {
    const { prompt, whole } = readOpening(run);
    return { prompt: this.hashOpeningText(prompt), whole: this.hashOpeningText(whole) };
  }

  private hashOpeningText(text: OpeningText): number {
    const known = getOrInsert(this.textsByHash, text.hash, () => []);
    const counts = known.slice(0, MAX_OPENING_CANDIDATES).map((each) => countEqualTimes(text, each));
    const best = known[counts.indexOf(Math.max(0, ...counts))];
    if (!best) known.push(text);
    return combineHashes([text.hash, hashJsonValue((best ?? text).times.map(({ word }) => word))]);
  }
}
