// The part of an open file that the search for credentials reads. The deserializer's `ItemReader` implements it.
import type { SearchResult } from './item-search.js';

export interface SearchableSegment {
  /** The index in its list of the segment's first item. */
  first: number;
  count: number;
  /** The result of the search that ran while loading, if one did. */
  searched: SearchResult | undefined;
}

export interface SearchableFile {
  readonly head: unknown;
  readonly laterHeads: Map<string, unknown>;
  readonly lists: Map<string, { hasTokens?: boolean }>;
  getSegments(list: string): SearchableSegment[];
  collect<T>(
    list: string,
    convert: (item: unknown, index: number) => T | undefined,
    shouldParse?: (bytes: Buffer, segment: SearchableSegment) => boolean,
  ): Promise<T[]>;
  streamWithItems<T, R>(
    list: string,
    selectors: T[],
    listRequiredIndexes: (selector: T) => number[],
    convert: (selector: T, getItem: (index: number) => unknown) => R,
  ): AsyncGenerator<R[]>;
}
