import { hashId } from '../common/hash.js';
import type { BatchBuilder, Format, ProblemReporter } from '../formats/format.js';
import { findListFormat } from '../formats/index.js';
import type { Hole, Template } from '../json/repeats/template.js';
import type { StreamedList } from '../json/streamed-list.js';
import type { LoadProfile } from '../model/load-profile.js';
import { type LoggedProblems, ProblemLog } from '../problems/log.js';
import type { SecretSettings } from '../secrets/masker.js';
import { BatchSearch, type SearchResult } from '../secrets/recording/item-search.js';

/**
 * The byte offsets of some items from the start of their batch, so that locating an item does not scan the whole batch.
 */
export interface Checkpoints {
  indexes: number[];
  offsets: number[];
}

const BYTES_PER_CHECKPOINT = 16 * 1024;
const MAX_REPEATS_PER_CHECKPOINT = 128;
const ID_HASH_GROWTH_FACTOR = 8;

/** The retained data of consecutive items of a list. Indexes are relative to the first item. */
export interface Batch {
  count: number;
  checkpoints: Checkpoints;
  problems: LoggedProblems;
  /** One hash for each usable item. */
  idHashes: Float64Array;
  /** The result of the format's `BatchBuilder`. */
  data: unknown;
  searched: SearchResult | undefined;
}

/**
 * Passes items to their format's `BatchBuilder`. It is independent of the rest of the file, so it can run on any
 * thread.
 */
export class Batcher {
  private count = 0;
  private readonly checkpoints: Checkpoints = { indexes: [0], offsets: [0] };
  private readonly problems = new ProblemLog(true);
  private idHashes = new Float64Array(0);
  private validCount = 0;
  private readonly builder: BatchBuilder<unknown>;
  private readonly search: BatchSearch | undefined;

  constructor({ name, depth, pointer }: StreamedList, profile: LoadProfile, secrets: SecretSettings = {}) {
    const format = findListFormat(name) as Format;
    const report: ProblemReporter = (problem, index) => this.problems.report(problem, { list: name, index });
    this.builder = format.createBatchBuilder(profile, report, depth, pointer);
    // A comparison of files that hold many runs reads all their content.
    const searches = profile.search || (profile.hashes && format.convertsToSession);
    if (searches && format.hasContent && !secrets.show) this.search = new BatchSearch(secrets);
  }

  /** `offset` is the byte offset of `items`, relative to the first item of the batch. */
  add(items: unknown[], offset: number): void {
    this.addCheckpoint(offset);
    const idHashes = this.ensureCapacity(items.length);
    for (let item = 0; item < items.length; item++) {
      this.search?.add(items[item], this.count);
      const id = this.builder.add(items[item], this.count++);
      if (id !== undefined) idHashes[this.validCount++] = hashId(id);
    }
  }

  findHoles(item: unknown): readonly Hole[] | undefined {
    return this.builder.findHoles?.(item);
  }

  /** Adds consecutive matches of `template`, the first of which is at `offset`, and returns their count. */
  addRepeats(template: Template, offset: number): number {
    this.addCheckpoint(offset);
    const idHashes = this.ensureCapacity(MAX_REPEATS_PER_CHECKPOINT);
    const first = this.count;
    while (this.count - first < MAX_REPEATS_PER_CHECKPOINT && template.matchNext()) {
      this.builder.addRepeat?.(template, this.count++);
      idHashes[this.validCount++] = template.numbers[0] as number;
    }
    return this.count - first;
  }

  finish(): Batch {
    const { count, checkpoints, problems, idHashes, builder } = this;
    return {
      count,
      checkpoints,
      problems: problems.data,
      idHashes: idHashes.slice(0, this.validCount),
      data: builder.finish(),
      searched: this.search?.finish(),
    };
  }

  private addCheckpoint(offset: number): void {
    const { indexes, offsets } = this.checkpoints;
    if (offset - (offsets.at(-1) as number) < BYTES_PER_CHECKPOINT) return;
    indexes.push(this.count);
    offsets.push(offset);
  }

  private ensureCapacity(more: number): Float64Array {
    const { idHashes } = this;
    const needed = this.validCount + more;
    if (needed > idHashes.length) {
      this.idHashes = new Float64Array(needed * ID_HASH_GROWTH_FACTOR);
      this.idHashes.set(idHashes);
    }
    return this.idHashes;
  }
}
