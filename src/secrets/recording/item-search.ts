// Looks for credentials in items that have been parsed.
import { isObject } from '../../common/collections.js';
import { KnownValues } from '../known-values.js';
import { createRecentTexts, Masker, type SecretSettings } from '../masker.js';

/** Plain data, which can cross threads. */
export interface SearchResult {
  values: [value: string, kind: string][];
  /** The indexes of the items in which the rules found nothing. */
  clean: number[];
}

/** Runs a collecting masker over an item, and returns whether all of the item is clean. */
export function searchItem(collector: Masker, item: unknown): boolean {
  if (!isObject(item) || item.type !== 'token') return collector.maskValue(item) === item;
  // The field "token" of a token event is a response fragment, not a credential.
  collector.maskValue(item.metadata);
  return false;
}

/** A history continues across batches, so all batches of a thread share this cache. */
const recent = createRecentTexts();

/** Searches a batch for credentials on the thread that parses it. */
export class BatchSearch {
  private readonly values = new KnownValues();
  private readonly clean: number[] = [];
  private readonly collector: Masker;

  constructor(settings: SecretSettings) {
    this.collector = Masker.from(settings).withCollector(this.values, recent);
  }

  add(item: unknown, index: number): void {
    if (searchItem(this.collector, item)) this.clean.push(index);
  }

  finish(): SearchResult {
    return { values: this.values.entries(), clean: this.clean };
  }
}
