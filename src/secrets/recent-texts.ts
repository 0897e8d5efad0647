// Caches search results by text prefix. Each prompt repeats its history, which would otherwise be searched many times.
import { findFirstIndex, sumValues } from '../common/collections.js';
import { JSON_START } from './json-text.js';
import { mergeOverlappingSecrets, type Secret } from './secret.js';

/** Large enough for several interleaved conversations and their tool results. */
const TEXT_CACHE_LIMITS = { texts: 32, characters: 4_000_000 };
/** The maximum distance at which a name can identify a value. */
const CONTEXT_LENGTH = 512;

interface SearchedText {
  text: string;
  secrets: Secret[];
}

/** Returns the length of the common prefix, rounded down unless it is all of `earlier`. */
function measureSharedPrefix(earlier: string, text: string): number {
  const hasDifferenceWithin = (length: number): boolean => earlier.slice(0, length) !== text.slice(0, length);
  if (hasDifferenceWithin(CONTEXT_LENGTH)) return 0;
  if (!hasDifferenceWithin(earlier.length)) return earlier.length;
  const blocks = Math.floor(Math.min(earlier.length, text.length) / CONTEXT_LENGTH);
  return CONTEXT_LENGTH * findFirstIndex(blocks, (block) => hasDifferenceWithin((block + 1) * CONTEXT_LENGTH));
}

/** Any field of a flat object can identify another as a secret, at any distance. */
function findObjectStart(text: string, offset: number): number {
  const close = text.indexOf('}', offset);
  const open = close === -1 ? -1 : text.lastIndexOf('{', close);
  return open === -1 ? offset : Math.min(offset, open);
}

export class RecentTexts {
  private readonly recent: SearchedText[] = [];

  /** `search` must return sorted, non-overlapping secrets. */
  constructor(private readonly search: (text: string) => Secret[]) {}

  /** Returns the secrets in `text`. If it shares a prefix with a cached text, only the remainder is searched. */
  find(text: string): Secret[] {
    if (text.length <= CONTEXT_LENGTH) return this.search(text);
    const { recent } = this;
    const lengths = recent.map((earlier) => measureSharedPrefix(earlier.text, text));
    const shared = Math.max(0, ...lengths);
    const closest = lengths.indexOf(shared);
    const earlier = recent[closest];
    const secrets = earlier ? this.searchAfterPrefix(earlier, shared, text) : this.search(text);
    if (earlier && shared > earlier.text.length / 2) recent.splice(closest, 1);
    recent.push({ text, secrets });
    let characters = sumValues(recent.map((each) => each.text.length)) - text.length;
    while (recent.length > TEXT_CACHE_LIMITS.texts || characters > TEXT_CACHE_LIMITS.characters)
      characters -= (recent.shift() as SearchedText).text.length;
    return secrets;
  }

  private searchAfterPrefix(earlier: SearchedText, shared: number, text: string): Secret[] {
    if (earlier.text === text) return earlier.secrets;
    // A text that is JSON is searched as a whole, since a part of it cannot be parsed.
    if (shared <= CONTEXT_LENGTH || JSON_START.test(text)) return this.search(text);
    // The suffix may change or extend a secret near the end of the shared prefix, and a search must not start inside a
    // secret.
    let stableEnd = findObjectStart(text, shared - CONTEXT_LENGTH);
    for (const { start, end } of earlier.secrets.toReversed())
      if (end > stableEnd - CONTEXT_LENGTH) stableEnd = Math.min(stableEnd, start);
    const from = Math.max(0, stableEnd - CONTEXT_LENGTH);
    const added = this.search(text.slice(from)).map(({ kind, start, end }) => ({
      kind,
      start: from + start,
      end: from + end,
    }));
    // The two searches conflict, for example because the second started inside a quoted string.
    if (added.some(({ start, end }) => start < stableEnd && stableEnd < end)) return this.search(text);
    return mergeOverlappingSecrets([
      ...earlier.secrets.filter(({ end }) => end <= stableEnd),
      ...added.filter(({ end }) => end > stableEnd),
    ]);
  }
}
