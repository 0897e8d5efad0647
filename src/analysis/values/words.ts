// Finds candidate generated values in a string: timestamps and ids. Callers decide whether the run generated them.

import { splitAtMatches } from '../../common/split-matches.js';
import { memoizeByText } from '../../common/text-cache.js';
import { MASK_PATTERN } from '../../secrets/masks.js';
import { TIMESTAMP_PREFILTER, TIMESTAMPS } from './timestamps.js';

export const UUID = '[\\dA-Fa-f]{8}(?:-[\\dA-Fa-f]{4}){3}-[\\dA-Fa-f]{12}';

/** From this length, a run of Base64 is an image or another file. Its parts look random, but are no ids. */
export const BLOB_LENGTH = 4096;
export const BLOB = String.raw`(?<![\w+/-])[\w+/-]{${BLOB_LENGTH}}[\w+/-]*`;

const HAS_BLOB = new RegExp(BLOB);
const MASKS_AND_UUIDS = new RegExp(`${MASK_PATTERN}|${UUID}`, 'g');
/** One alternation skips a matched blob, whereas separate patterns would each search its megabytes. */
const BLOBS_AND_SHAPES = new RegExp(`(${BLOB}|${MASKS_AND_UUIDS.source}|${TIMESTAMPS.source})`);

/** Returns the blobs, masks, UUIDs and timestamps of a text at the odd indexes, and what lies between them at the even ones. */
export function splitShaped(text: string): string[] {
  if (text.length >= BLOB_LENGTH && HAS_BLOB.test(text)) return text.split(BLOBS_AND_SHAPES);
  const patterns: RegExp[] = [];
  if (/-[\dA-Fa-f]{4}-|\[masked:/.test(text)) patterns.push(MASKS_AND_UUIDS);
  if (TIMESTAMP_PREFILTER.test(text)) patterns.push(TIMESTAMPS);
  return patterns.length === 0 ? [text] : splitAtMatches(text, patterns);
}

export const WORD = /([\w-]{4,})/g;
/** Only a word with a digit or with several capitals can be an id, and passing over the others is much quicker. */
export const UNUSUAL_WORD = /(?<![\w-])(?=[\w-]{0,128}\d|[\w-]{1,32}[A-Z][\w-]{0,8}[A-Z])[\w-]{4,}/g;
/** A faster prefilter for `UNUSUAL_WORD`. */
export const ID_CANDIDATE_PREFILTER = /\d|[A-Z][\w-]{0,8}[A-Z]/;

/** A part of a text that may be a generated value. */
export interface CandidateWord {
  word: string;
  offset: number;
  /** It is a blob, a mask, a UUID or a timestamp. */
  isShaped: boolean;
  isRandom: boolean;
}

/** Lists the shaped parts of `text`, and the unusual words between them, in order. */
export const listCandidateWords = memoizeByText((text): CandidateWord[] => {
  const candidates: CandidateWord[] = [];
  const addCandidate = (word: string, offset: number, isShaped: boolean): unknown =>
    candidates.push({ word, offset, isShaped, isRandom: classifyRandomness(word) !== 'no' });
  let offset = 0;
  for (const [index, piece] of splitShaped(text).entries()) {
    if (index % 2 === 1) addCandidate(piece, offset, true);
    else if (ID_CANDIDATE_PREFILTER.test(piece)) {
      UNUSUAL_WORD.lastIndex = 0;
      for (let match = UNUSUAL_WORD.exec(piece); match; match = UNUSUAL_WORD.exec(piece))
        addCandidate(match[0], offset + match.index, false);
    }
    offset += piece.length;
  }
  return candidates;
});

const WHOLE_UUID = new RegExp(`^${UUID}$`);
export const MAX_ID_LENGTH = 128;

export const isMask = (word: string): boolean => word.startsWith('[masked:');

/** The share of a name in camel case that could be words: pieces with a vowel and no long row of consonants. */
function computeReadableShare(part: string): number {
  const pieces = part.match(/[A-Z]?[a-z]{2,}/g) ?? [];
  const words = pieces.filter((piece) => /[aeiouy]/i.test(piece) && !/[^aeiouy]{4}/i.test(piece));
  return words.join('').length / part.length;
}

function classifyPartRandomness(part: string, prefixed: boolean): 'yes' | 'maybe' | 'no' {
  if (part.length < (prefixed ? 6 : 8)) return 'no';
  // A letter prefix before a long number, as in an IBAN, does not indicate randomness.
  if (/^[A-Z]+\d+$/.test(part)) return 'maybe';
  if (/^[\da-f]+$|^[\dA-F]+$/.test(part)) return /\d/.test(part) && /\D/.test(part) ? 'yes' : 'maybe';
  const digitSwitches = part.match(/\d(?=\D)|\D(?=\d)/g)?.length ?? 0;
  const caseSwitches = part.match(/[a-z](?=[A-Z])|[A-Z](?=[A-Z][a-z])/g)?.length ?? 0;
  if (digitSwitches >= 4 || (digitSwitches + caseSwitches >= 3 && (digitSwitches + caseSwitches) * 3 >= part.length))
    return 'yes';
  // A random id in mixed case may have no digit, and then only its unreadable letters tell it from a name.
  if (part.length >= (prefixed ? 12 : 20) && /[a-z]/.test(part) && /.[A-Z]/.test(part)) {
    if (computeReadableShare(part) < (prefixed ? 0.6 : 0.5)) return 'yes';
    if (prefixed) return 'maybe';
  }
  return digitSwitches > 0 || caseSwitches * 5 >= part.length ? 'maybe' : 'no';
}

/**
 * A short random id may be all digits or all letters. That returns `maybe`, which `isRandomIdPair` resolves with the
 * other id.
 */
export function classifyRandomness(word: string): 'yes' | 'maybe' | 'no' {
  if (word.length < 8 || word.length > MAX_ID_LENGTH) return 'no';
  if (WHOLE_UUID.test(word)) return 'yes';
  if (/[^\w-]|^\d{4}-\d\d-\d\d$/.test(word)) return 'no';
  const parts = word.split(/[-_]/);
  // Some generators have the dash and the underscore among their letters.
  const joined =
    parts.length > 1 && word.length >= 16 && /[a-z]/.test(word) && /[A-Z]/.test(word) ? [parts.join('')] : [];
  const classifications = [...parts, ...joined].map((part) => classifyPartRandomness(part, parts.length > 1));
  return classifications.includes('yes') ? 'yes' : classifications.includes('maybe') ? 'maybe' : 'no';
}

/** Whether two ids could come from one generator: at least one is plainly random, and no prefix sets them apart. */
export function isRandomIdPair(a: string, b: string): boolean {
  const classifications = [classifyRandomness(a), classifyRandomness(b)];
  const [first, second] = [a, b].map((word) =>
    WHOLE_UUID.test(word) ? undefined : /^[a-z]{2,16}[-_]/.exec(word)?.[0],
  );
  if (first && second && first !== second) return false;
  return (
    classifications.includes('yes') && (!classifications.includes('no') || (a.length === b.length && first === second))
  );
}

export function isIdName(key: unknown): boolean {
  return (
    typeof key === 'string' &&
    /(?:^|[-_])(?:id|ids|uuid|guid|ref|cursor|handle)$|[a-z](?:Id|ID|Ids|Ref|Cursor)$/.test(key)
  );
}

/** A whole number that is too long, and not round enough, to equal a count or an amount by chance. */
export const isCounter = (value: unknown): boolean =>
  typeof value !== 'object' && /^(?:\d{5,}|\d\d(?!00)\d\d)$/.test(String(value));

/** Whether `value` in a tool result is an identifier, including sequential ones such as 1042 or "order_1042". */
export function isReturnedId(value: unknown, key: unknown): boolean {
  // A short number of this name is that of a page or a line.
  if (/(?:^|[-_])(?:number|no)$|[a-z](?:Number|No)$/.test(String(key)) && isCounter(value)) return true;
  if (typeof value === 'number' || typeof value === 'bigint') return isIdName(key);
  if (typeof value !== 'string' || value.length > MAX_ID_LENGTH) return false;
  return (isIdName(key) && /^\S+$/.test(value)) || /^[A-Za-z]{1,16}[-_]?\d{3}[\w-]*$/.test(value);
}
