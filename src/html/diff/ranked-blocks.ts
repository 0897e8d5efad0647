// Buffers packed blocks up to `MAX_PAGE_BYTES` and evicts the lowest-priority groups, because the last comparison may
// have the highest priority.
import { MAX_PAGE_BYTES } from '../blocks.js';
import { PageWriter } from '../document.js';

/** Bytes reserved for the summaries, which are added last and would otherwise evict a whole recording's text. */
const SUMMARY_BYTES = 1_000_000;

/** Blocks that are kept or dropped together. */
export interface BlockGroup {
  rank: number;
  bytes: number;
  elements: string[];
}

export class RankedBlocks {
  /** The groups of each rank, with 0 the most important. */
  private readonly ranks: { groups: Set<BlockGroup>; bytes: number }[] = [];

  constructor(private readonly page: PageWriter) {}

  /** How many bytes a group of this rank may take. */
  getAvailableBytes(rank: number): number {
    return MAX_PAGE_BYTES - SUMMARY_BYTES - this.sumBytesUpToRank(rank);
  }

  /** `fill` gets a writer with `getAvailableBytes` bytes free. */
  async add(
    rank: number,
    fill: (page: PageWriter) => Promise<unknown>,
    availableBytes = this.getAvailableBytes(rank),
  ): Promise<BlockGroup> {
    const group: BlockGroup = { rank, bytes: 0, elements: [] };
    const storeElement = async (element: string): Promise<void> => {
      group.elements.push(element);
      group.bytes += element.length;
    };
    await fill(new PageWriter(storeElement, MAX_PAGE_BYTES - availableBytes));
    this.insertGroup(group);
    this.evictGroups();
    return group;
  }

  /** Lowers the group's rank to at most `rank`. Returns false if the group has been evicted. */
  raisePriority(group: BlockGroup, rank: number): boolean {
    if (!this.remove(group)) return false;
    group.rank = Math.min(group.rank, rank);
    this.insertGroup(group);
    return true;
  }

  async write(): Promise<void> {
    for (const { groups } of this.ranks)
      for (const { elements } of groups) for (const element of elements) await this.page.addPacked(element);
  }

  private sumBytesUpToRank(rank: number): number {
    return this.ranks.slice(0, rank + 1).reduce((total, { bytes }) => total + bytes, this.page.bytes);
  }

  private insertGroup(group: BlockGroup): void {
    while (this.ranks.length <= group.rank) this.ranks.push({ groups: new Set(), bytes: 0 });
    const rank = this.ranks[group.rank] as (typeof this.ranks)[number];
    rank.groups.add(group);
    rank.bytes += group.bytes;
  }

  private remove(group: BlockGroup): boolean {
    const rank = this.ranks[group.rank];
    if (!rank?.groups.delete(group)) return false;
    rank.bytes -= group.bytes;
    return true;
  }

  private evictGroups(): void {
    const isWithinLimit = (): boolean => this.sumBytesUpToRank(this.ranks.length) <= MAX_PAGE_BYTES;
    if (isWithinLimit()) return;
    for (const group of this.ranks
      .slice(1)
      .flatMap(({ groups }) => [...groups])
      .reverse()) {
      this.remove(group);
      group.elements = [];
      if (isWithinLimit()) return;
    }
  }
}
