// Collects the credentials of open files, so that a value found once is masked wherever else it occurs.

import { getOrInsert } from '../../common/collections.js';
import type { Step } from '../../model/steps.js';
import { KnownValues } from '../known-values.js';
import type { Masker } from '../masker.js';
import { mayContainSecret } from '../rules.js';
import { ShownWords } from '../shown-words.js';
import { searchItem } from './item-search.js';
import type { SearchableFile, SearchableSegment } from './searchable-file.js';
import { UnansweredStreams } from './unanswered-streams.js';

/** Items above this size are mostly repeated prompts, which are faster to parse than to prefilter as bytes. */
const LONG_ITEM_BYTES = 1024;

/** After this many searches for specific words, one full search of each file is cheaper. */
const MAX_QUICK_SEARCHES = 6;

/** The credentials of files whose content is shown together: one file, or all that are being compared. */
export class KnownSecrets {
  readonly values = new KnownValues();
  private readonly unsearched = new Map<SearchableFile, Step[]>();

  /** By file and list, the items in which a search found nothing. */
  private readonly clean = new Map<SearchableFile, Map<string, Set<number>>>();
  private quickSearches = 0;

  constructor(readonly base: Masker) {}

  add(file: SearchableFile, steps: Step[]): void {
    this.unsearched.set(file, steps);
  }

  /** Call before the file is closed. */
  remove(file: SearchableFile): void {
    this.unsearched.delete(file);
    this.clean.delete(file);
  }

  /** Whether the rules were run on all of an item and found nothing, so that they need not be run on it again. */
  isClean(file: SearchableFile, list: string, index: number): boolean {
    return this.clean.get(file)?.get(list)?.has(index) ?? false;
  }

  /**
   * Returns a masker that knows the files' credentials. With `shown`, the content about to be output, it searches only
   * for its words.
   */
  async getMasker(shown?: unknown): Promise<Masker> {
    if (!this.base.enabled) return this.base;
    const quick =
      shown !== undefined &&
      this.unsearched.size > 0 &&
      this.quickSearches + this.unsearched.size <= MAX_QUICK_SEARCHES;
    const words = quick ? ShownWords.fromValue(shown) : undefined;
    if (words?.size) this.quickSearches += this.unsearched.size;
    for (const [file, steps] of words?.size === 0 ? [] : this.unsearched) {
      await this.search(file, steps, words);
      if (!words) this.unsearched.delete(file);
    }
    return words?.size === 0 && this.values.size === 0 ? this.base : this.base.withKnownSecrets(this.values);
  }

  private async search(file: SearchableFile, steps: Step[], words: ShownWords | undefined): Promise<void> {
    const collector = this.base.withCollector(this.values);
    collector.maskValue([file.head, ...file.laterHeads.values()]);
    for (const [list, format] of file.lists) {
      const streams = new UnansweredStreams(format.hasTokens ? steps : []);
      const lists = getOrInsert(this.clean, file, () => new Map<string, Set<number>>());
      const clean = getOrInsert(lists, list, () => new Set());
      if (file.getSegments(list)[0]?.searched) await this.mergeBatchResults(file, list, clean, streams);
      else await scanListForSecrets(file, list, { collector, clean, streams, words });
      for (const text of streams.iterateTexts()) collector.find(text);
    }
  }

  /** For a list that was searched while loading, only the tokens of requests without a response remain to be read. */
  private async mergeBatchResults(
    file: SearchableFile,
    list: string,
    clean: Set<number>,
    streams: UnansweredStreams,
  ): Promise<void> {
    for (const { first, searched } of file.getSegments(list)) {
      for (const [value, kind] of searched?.values ?? []) this.values.add(value, kind);
      for (const index of searched?.clean ?? []) clean.add(first + index);
    }
    const events = file.streamWithItems(
      list,
      streams.listIndexes(),
      (index) => [index],
      (index, itemAt) => [itemAt(index), index] as const,
    );
    for await (const batch of events) for (const [event, index] of batch) streams.add(event, index);
  }
}

interface SecretSearchState {
  collector: Masker;
  clean: Set<number>;
  streams: UnansweredStreams;
  words: ShownWords | undefined;
}

async function scanListForSecrets(
  file: SearchableFile,
  list: string,
  { collector, clean, streams, words }: SecretSearchState,
): Promise<void> {
  const hasTokens = file.lists.get(list)?.hasTokens === true;
  const shouldParse = (bytes: Buffer, { first, count }: SearchableSegment): boolean => {
    if (streams.findRange(first, first + count - 1)) return true;
    if (words) return words.mayBeSecretIn(bytes, hasTokens);
    return bytes.length > count * LONG_ITEM_BYTES || mayContainSecret(bytes.toString('latin1'), hasTokens);
  };
  const collectItemSecrets = (item: unknown, index: number): undefined => {
    streams.add(item, index);
    if (searchItem(collector, item)) clean.add(index);
  };
  await file.collect(list, collectItemSecrets, shouldParse);
}
