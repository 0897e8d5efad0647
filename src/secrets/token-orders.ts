// Without span ids, only a token's `index` says which stream it continues, and parallel streams may be at the same index.
// So interleaved tokens are joined in several likely orders, and a credential found in any of them is masked.
import { findFirstIndex, getOrInsert, groupBy } from '../common/collections.js';

export interface StreamToken {
  /** The index of its event. */
  eventIndex: number;
  text: string;
  /** Its own `index`. */
  position: number;
}

const MAX_TOKEN_CANDIDATES = 4;
/** A token this many events after the first candidate belongs to a later request. */
const MAX_CANDIDATE_DISTANCE = 200;
const MAX_KEY_TOKENS = 256;

/**
 * Assigns each token to the stream that has expected its position longest if `oldestFirst` is true, and otherwise most
 * recently.
 */
function groupIntoStreams<T extends StreamToken>(tokens: T[], oldestFirst: boolean): T[][] {
  const streams: T[][] = [];
  const waitingFor = new Map<number, T[][]>();
  for (const token of tokens) {
    const waiting = waitingFor.get(token.position);
    const stream = (oldestFirst ? waiting?.shift() : waiting?.pop()) ?? [];
    if (stream.push(token) === 1) streams.push(stream);
    getOrInsert(waitingFor, token.position + 1, () => []).push(stream);
  }
  return streams;
}

const isAllKey = ({ text }: StreamToken): boolean => /^[\w.+/=-]+$/.test(text);

/** Digits, capitals and dashes are rare inside words, and common inside keys. */
const isUnlikeWord = ({ text }: StreamToken): boolean => /^[a-z]*[A-Z\d_+/=-]/.test(text);

function filterLikelyKeyTokens<T extends StreamToken>(candidates: T[]): T[] {
  return candidates.some(isUnlikeWord) ? candidates.filter(isUnlikeWord) : candidates;
}

/** Builds the longest word that could start in `first`, by appending the tokens that most resemble a continuation. */
function buildLongestWord<T extends StreamToken>(first: T, byPosition: Map<number, T[]>): T[] {
  const word = [first];
  for (let { eventIndex, position } = first; word.length < MAX_KEY_TOKENS; ) {
    const all = byPosition.get(++position) ?? [];
    const from = findFirstIndex(all.length, (each) => (all[each] as T).eventIndex > eventIndex);
    const candidates = all
      .slice(from, from + MAX_TOKEN_CANDIDATES)
      .filter((each) => each.eventIndex < (all[from] as T).eventIndex + MAX_CANDIDATE_DISTANCE);
    const next = filterLikelyKeyTokens(candidates.filter(({ text }) => /^[\w.+/=-]/.test(text)));
    const pieces = next.filter(isAllKey);
    if (!pieces[0]) return [...word, ...next.slice(0, 1)];
    eventIndex = pieces[0].eventIndex;
    word.push(...pieces);
  }
  return word;
}

/** `tokens` must be in the file's order. */
export function* iterateTokenOrders<T extends StreamToken>(tokens: T[]): Generator<T[]> {
  yield* groupIntoStreams(tokens, true);
  yield* groupIntoStreams(tokens, false);
  const byPosition = groupBy(tokens, ({ position }) => position);
  for (const token of tokens) if (token.position === 0 || !isAllKey(token)) yield buildLongestWord(token, byPosition);
}
