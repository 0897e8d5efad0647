// Finds the recorded request that a replayed one matches, without comparing it with all of them.
import { getOrInsert } from '../../common/collections.js';
import { combineHashes, hashText } from '../../common/hash.js';
import { type IdMapping, type MatchContext, RequestComparison, type RunClock, type TimedValue } from './comparison.js';
import { TemplateBuilder } from './template.js';

export interface IndexedRequest {
  /** Returns the comparable form. It is not retained, since the histories of all requests together are large. */
  readValue(): unknown;
  clock: RunClock;
  time: number;
}

export interface RequestMatch<T> {
  entry: T;
  /** The ids that the match pairs, including those that are unchanged. */
  addedIds: IdMapping;
}

interface EntryIndexes<T> {
  templateHash: number;
  /** The sets that contain the entry until it is removed. */
  sets: Set<T>[];
  partHashes?: number[];
}

/** The search for the closest request considers this many unserved requests, and as many served ones. */
const MAX_CLOSEST_CANDIDATES = 256;
const CLOSEST_COUNT = 16;
/** The request and its body. */
const PART_DEPTH = 2;

/** All sets keep the recorded order. */
export class RequestIndex<T extends IndexedRequest> {
  private readonly templates = new TemplateBuilder();
  private readonly indexes = new Map<T, EntryIndexes<T>>();
  private readonly unserved = new Set<T>();
  private readonly served: T[] = [];
  private readonly byTemplate = new Map<number, Set<T>>();
  private readonly byExactHash = new Map<number, Set<T>>();
  private readonly byWord = new Map<string, Set<T>>();
  private readonly context: MatchContext;

  constructor(private readonly ids: IdMapping) {
    this.context = { ids, isRecordedWord: (word) => this.byWord.has(word) };
  }

  add(entry: T): void {
    const { hash, words } = this.templates.build(entry.readValue());
    const fixedWords = [...words].filter((word) => !entry.clock.isCurrent(word, entry.time));
    const sets = [
      this.unserved,
      getOrInsert(this.byTemplate, hash, () => new Set<T>()),
      getOrInsert(this.byExactHash, hashExactly(hash, fixedWords), () => new Set<T>()),
      ...fixedWords.map((word) => getOrInsert(this.byWord, word, () => new Set<T>())),
    ];
    for (const set of sets) set.add(entry);
    this.indexes.set(entry, { templateHash: hash, sets });
  }

  remove(entry: T): void {
    for (const set of this.indexes.get(entry)?.sets.splice(0) ?? []) set.delete(entry);
    this.served.push(entry);
  }

  /**
   * Returns the first unserved match that `filters` accept, trying each filter in turn. A request with the same ids and
   * dates takes precedence over one whose values must be paired.
   */
  findMatch(request: TimedValue, filters: ((entry: T) => boolean)[]): RequestMatch<T> | undefined {
    const { hash, words } = this.templates.build(request.value);
    const fixedWords = [...words].filter((word) => !request.clock.isCurrent(word, request.time));
    const recordedWords = fixedWords.map((word) => this.ids.recordedByNew.get(word) ?? word);
    let candidates = this.byTemplate.get(hash);
    // A date may have moved with the run, so only an id narrows the search.
    for (const word of recordedWords) {
      const set = request.clock.relateWord(word, request.time) ? undefined : this.byWord.get(word);
      if (set && candidates && set.size < candidates.size) candidates = set;
    }
    for (const set of [this.byExactHash.get(hashExactly(hash, recordedWords)), candidates])
      for (const filter of filters)
        for (const entry of set ?? []) {
          if (this.indexes.get(entry)?.templateHash !== hash || !filter(entry)) continue;
          const comparison = this.compare(entry, request);
          if (!comparison.isMatch()) continue;
          const { addedIds } = comparison;
          for (const word of fixedWords)
            if (this.byWord.has(word) && !addedIds.newByRecorded.has(word) && !this.ids.newByRecorded.has(word))
              addedIds.add(word, word);
          return { entry, addedIds };
        }
    return undefined;
  }

  compare(entry: T, request: TimedValue): RequestComparison {
    return new RequestComparison(
      { value: entry.readValue(), clock: entry.clock, time: entry.time },
      request,
      this.context,
    );
  }

  /** Lists the requests that share the most messages and settings with `value`. Unserved ones win a tie. */
  listClosest(value: unknown, filter: (entry: T) => boolean): { entry: T; isServed: boolean; distance: number }[] {
    const partHashes = new Set(this.templates.listPartHashes(value, PART_DEPTH));
    const candidates: T[] = [];
    for (const entry of this.unserved) if (filter(entry) && candidates.push(entry) === MAX_CLOSEST_CANDIDATES) break;
    return [...candidates, ...this.served.slice(-MAX_CLOSEST_CANDIDATES).filter(filter).reverse()]
      .map((entry) => {
        const indexes = this.indexes.get(entry) as EntryIndexes<T>;
        indexes.partHashes ??= [...new Set(this.templates.listPartHashes(entry.readValue(), PART_DEPTH))];
        const sharedCount = indexes.partHashes.filter((hash) => partHashes.has(hash)).length;
        const distance = Math.max(indexes.partHashes.length, partHashes.size) - sharedCount;
        return { entry, isServed: !this.unserved.has(entry), distance };
      })
      .sort((a, b) => a.distance - b.distance)
      .slice(0, CLOSEST_COUNT);
  }
}

const hashExactly = (templateHash: number, words: string[]): number =>
  combineHashes([templateHash, ...words.map(hashText).sort((a, b) => a - b)]);
