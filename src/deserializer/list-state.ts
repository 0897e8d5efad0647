import { isObject } from '../common/collections.js';
import { hashId } from '../common/hash.js';
import type { CollectedList, CollectOptions, Collector, Format, ProblemReporter } from '../formats/format.js';
import type { ByteRange } from '../json/bytes.js';
import type { RangeReader } from '../json/locate.js';
import type { StreamedList } from '../json/streamed-list.js';
import { ProblemLog } from '../problems/log.js';
import type { Batch } from './batch.js';
import { findDuplicateHashes } from './duplicate-hashes.js';
import { parseSegment, type Segment } from './segments.js';

/** Joins the batches of one list in order, and records their byte ranges. */
export class ListState implements CollectedList<Collector<unknown>> {
  readonly problems = new ProblemLog();
  readonly segments: Segment[] = [];
  readonly collector: Collector<unknown>;
  count = 0;
  validCount = 0;
  damagedLines = 0;
  private readonly idHashes: Float64Array[] = [];

  constructor(
    readonly pointer: string,
    readonly format: Format,
    { profile, onRequestEnded }: Omit<CollectOptions, 'report'>,
  ) {
    this.collector = format.createCollector({ profile, onRequestEnded, report: this.report });
  }

  readonly report: ProblemReporter = (problem, index) => this.problems.report(problem, { list: this.pointer, index });

  get leftOut(): number {
    return this.count - this.validCount + this.damagedLines;
  }

  append(
    { count, checkpoints, problems, idHashes, data, searched }: Batch,
    { start, end }: ByteRange,
    list: StreamedList,
  ): void {
    const first = this.count;
    const last = this.segments.at(-1);
    const firstInArray = last?.list === list ? last.firstInArray + last.count : (list.first ?? 0);
    this.segments.push({ start, end, list, first, firstInArray, count, checkpoints, searched });
    this.count += count;
    this.validCount += idHashes.length;
    this.idHashes.push(idHashes);
    this.problems.merge(problems, first);
    this.collector.append(data, first, list.pointer);
  }

  *visitItems(take: (item: unknown, index: number) => void): RangeReader<void> {
    for (const segment of this.segments) parseSegment(yield segment, segment, take);
  }

  /** Only the hashes of ids are retained, so a suspected duplicate is confirmed by rereading the ids. */
  *checkIds(): RangeReader<void> {
    const suspects = findDuplicateHashes(this.idHashes.splice(0), this.validCount);
    if (suspects.size === 0) return;
    const firstUse = new Map<string, number>();
    yield* this.visitItems((item, index) => {
      const id = isObject(item) ? item.id : undefined;
      if (typeof id !== 'string' || !suspects.has(hashId(id))) return;
      const earlier = firstUse.get(id);
      if (earlier === undefined) return void firstUse.set(id, index);
      this.report(
        {
          code: 'duplicate-id',
          path: '/id',
          message: `expected an id of its own, found that of ${this.pointer}/${earlier}`,
        },
        index,
      );
    });
  }
}
