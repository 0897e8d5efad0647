// The interface of a file format. The deserializer handles streaming, threads, positions and rereading.

import type { RangeReader } from '../json/locate.js';
import type { Hole, Template } from '../json/repeats/template.js';
import type { Content, ContentSelector } from '../model/content.js';
import type { LoadProfile } from '../model/load-profile.js';
import type { FormatName, Model } from '../model/recording.js';
import type { Request } from '../model/steps.js';
import type { PendingProblem, ProblemLog } from '../problems/log.js';

/** Reports `problem`, whose path is relative to the item at `index`. */
export type ProblemReporter = (problem: PendingProblem, index: number) => void;

/**
 * Processes consecutive items independently of the rest of the file, so that it can run on any thread. Indexes are
 * relative to the batch's first item.
 */
export interface BatchBuilder<Batch> {
  /** Validates `item`, and returns its id, or undefined if it is unusable. */
  add(item: unknown, index: number): string | undefined;
  /**
   * If `item` is valid, and stays so with any values in some holes, returns those holes. The first is the id's hash.
   */
  findHoles?(item: unknown): readonly Hole[] | undefined;
  /** Adds the last match of `template`, which has the holes of `findHoles`. */
  addRepeat?(template: Template, index: number): void;
  /** Returns plain data that can be passed between threads. */
  finish(): Batch;
}

/** Joins the batches of one list, in order. */
export interface Collector<Batch> {
  append(batch: Batch, firstIndex: number, pointer: string): void;
}

export interface CollectOptions {
  profile: LoadProfile;
  report: ProblemReporter;
  /** Called when a request ends, before its tokens are released. */
  onRequestEnded?: (request: Request) => void;
}

/** A list whose items have all been streamed. */
export interface CollectedList<C> {
  readonly pointer: string;
  readonly collector: C;
  readonly problems: ProblemLog;
  readonly count: number;
  readonly validCount: number;
  readonly report: ProblemReporter;
  /** Reports each duplicate id. */
  checkIds(): RangeReader<void>;
  /** Parses every item again. */
  visitItems(visit: (item: unknown, index: number) => void): RangeReader<void>;
}

/** A parsed document, with the collectors of one format. */
export interface ParsedDocument<C> {
  /** The document with its streamed lists left empty. */
  head: unknown;
  /** The first item of any streamed list. */
  firstItem: unknown;
  /** By pointer, the heads of later documents that were too long to parse as list items. */
  laterHeads: Map<string, unknown>;
  /** False if reading stopped early, which may be the only reason that a field is missing. */
  complete: boolean;
  /** For problems outside the lists. */
  problems: ProblemLog;
  has(pointer: string): boolean;
  /** The collector of a list, if the list had any item. */
  peek(pointer: string): C | undefined;
  /** Adds the list at `pointer` to the recording, so that its problems are reported. A missing list is empty. */
  use(pointer: string): CollectedList<C>;
}

/** Locates the items of a step, and converts them to `Content`. */
export interface ContentSource {
  list: string;
  listItemIndexes(selector: ContentSelector): number[];
  /** Its prompts are not stored whole, so `extractContent` takes `repeats` and omits that prefix itself. */
  omitsRepeatedPrefix?: boolean;
  /** Returns unmasked content, with the whole prompt unless `repeats` is given. */
  extractContent(selector: ContentSelector, getItem: (index: number) => unknown, repeats?: Request['repeats']): Content;
}

export interface Format<Batch = unknown, C extends Collector<Batch> = Collector<Batch>> {
  name: FormatName;
  /** For messages, such as "an OpenTelemetry trace". */
  description: string;
  /** A file may hold many runs, and a copy of it is a session written from one run's steps. */
  convertsToSession?: boolean;
  /** Its items may hold prompts, responses and payloads. */
  hasContent: boolean;
  /** Its items may be token events, each a fragment of a response. */
  hasTokens?: boolean;
  /** The pointers of the arrays whose items are streamed. The empty pointer also denotes one item per line. */
  lists: string[];
  /** The pointers of the objects below the root that hold those arrays. */
  containers: string[];
  /** For a format whose items are spread over any number of arrays, which are read as the single list in `lists`. */
  nesting?: {
    list: RegExp;
    containers: RegExp;
    /**
     * Matches the containers whose short elements are also parsed as items. Each such element has the key `groupMarker`.
     */
    groups: RegExp;
    groupMarker: string;
  };
  /** A key that every item has, used to estimate where an item ends. */
  marker: string;
  /** The keys whose strings may begin with those of earlier items. */
  repeatedKeys?: readonly string[];
  /** `depth` is the number of brackets around each item, and `pointer` is that of their array. */
  createBatchBuilder(
    profile: LoadProfile,
    report: ProblemReporter,
    depth: number,
    pointer: string,
  ): BatchBuilder<Batch>;
  createCollector(options: CollectOptions): C;
  /** Whether a root array that starts with `item` is of this format. Its items then form the first of `lists`. */
  matchesRootItem?(item: unknown): boolean;
  /** Whether a root array that starts with `item` is one document, whose items are kept and not streamed. */
  keepsRootArray?(item: unknown): boolean;
  /** Whether more documents may follow this one, as in JSON Lines. */
  startsSequence?(document: unknown): boolean;
  /** Tests only the shape of `document`, without validating it. */
  matchesDocument(document: ParsedDocument<C>): boolean;
  /** Validates the head and the rules that span items, and builds the model. */
  build(document: ParsedDocument<C>): RangeReader<{ model: Model; content: ContentSource }>;
  /** Adds to `model` the data of this format that is embedded in a document of another format. */
  addTo?(model: Model, document: ParsedDocument<C>): RangeReader<void>;
}
