// Collects the comparisons of a diff while their recordings are open, and then writes its page.
import type { AlignedRuns, Diff } from '../../analysis/diff/diff.js';
import type { FolderDiff } from '../../analysis/diff/scenarios/directory-diff.js';
import type { OpenRecording } from '../../model/recording.js';
import { escapeControlCharacters } from '../../render/escape.js';
import { MAIN_BLOCK } from '../blocks.js';
import type { PageWriter } from '../document.js';
import { writeText } from '../text/write.js';
import { type Alignment, type DiffData, getAlignmentBlockName, getSummaryBlockName } from './data.js';
import { type BlockGroup, RankedBlocks } from './ranked-blocks.js';
import { addRunLevelLocations, buildAlignmentOutline, writeRows } from './rows.js';
import { buildDiffData } from './scenarios.js';
import { buildDiffPageSummary, type WrittenComparison } from './summary.js';

/** Eviction order when the page is full: the highest rank is dropped first. */
const MAIN_RANK = 0;
const FAILED_RANKS = { summary: 1, rows: 2, text: 4 };
const PASSED_RANKS = { summary: 3, rows: 5, text: 6 };

const getBlockRanks = ({ passed }: Diff): typeof FAILED_RANKS => (passed ? PASSED_RANKS : FAILED_RANKS);

/** A recording is not read when fewer bytes than this are available. */
const MIN_AVAILABLE_BYTES = 20_000;

export class DiffPageWriter {
  private readonly blocks: RankedBlocks;
  private readonly written = new Map<Diff, WrittenComparison>();
  /** A baseline's text is stored once, even if several runs are compared with it. */
  private readonly texts = new WeakMap<OpenRecording, { name: string; group: BlockGroup }>();
  private textCount = 0;
  private hasText = false;

  constructor(private readonly page: PageWriter) {
    this.blocks = new RankedBlocks(page);
  }

  readonly onAligned = async (diff: Diff, runs: AlignedRuns): Promise<void> => {
    const { before, after } = runs;
    const id = this.written.size;
    const ranks = getBlockRanks(diff);
    const aligned = { ...runs, locations: addRunLevelLocations(diff, runs.locations) };
    const { outline, annotations } = buildAlignmentOutline(aligned);
    this.written.set(diff, { id, annotations });
    if (this.blocks.getAvailableBytes(ranks.rows) < MIN_AVAILABLE_BYTES) return;
    const texts: Alignment['texts'] = [this.getTextName(before, ranks.text), this.getTextName(after, ranks.text)];
    await this.blocks.add(ranks.rows, async (page) => {
      if (await page.add(getAlignmentBlockName(id), { ...outline, texts } satisfies Alignment, 0))
        await writeRows(page, id, aligned);
    });
    await this.addText(before, texts[0], ranks.text, 0.5);
    await this.addText(after, texts[1], ranks.text, 1);
  };

  /** Returns whether the page holds recorded text. */
  async finish(diff: Diff | FolderDiff): Promise<boolean> {
    const data = buildDiffData(diff, this.written);
    await this.blocks.add(MAIN_RANK, (page) => page.add(MAIN_BLOCK, data));
    // Change rates are known only after all comparisons have finished.
    for (const [each, { id, annotations }] of data.scenarios ? this.written : [])
      await this.blocks.add(getBlockRanks(each).summary, (page) =>
        page.add(getSummaryBlockName(id), buildDiffPageSummary(each, annotations)),
      );
    await this.blocks.write();
    return this.hasText;
  }

  /** Writes only `error` and discards the collected blocks, so a partial diff cannot appear complete. */
  async writeError(error: string): Promise<void> {
    await this.page.add(MAIN_BLOCK, { error: escapeControlCharacters(error) } satisfies DiffData);
  }

  private getTextName(recording: OpenRecording, rank: number): string {
    const stored = this.texts.get(recording);
    if (stored && this.blocks.raisePriority(stored.group, rank)) return stored.name;
    return `text-${this.textCount++}`;
  }

  /** `share` is the fraction of the available bytes that the text may use. */
  private async addText(recording: OpenRecording, name: string, rank: number, share: number): Promise<void> {
    if (this.texts.get(recording)?.name === name) return;
    const availableBytes = this.blocks.getAvailableBytes(rank) * share;
    if (availableBytes < MIN_AVAILABLE_BYTES) {
      // Rows quote the text too.
      this.hasText ||= recording.capabilities.content;
      return;
    }
    const writeBlocks = async (page: PageWriter): Promise<void> => {
      const index = await writeText(page, recording, `${name}-`, 0);
      this.hasText ||= index.hasText;
      await page.add(name, index);
    };
    this.texts.set(recording, { name, group: await this.blocks.add(rank, writeBlocks, availableBytes) });
  }
}
