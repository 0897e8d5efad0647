// Adds the recorded text of a run to a page, in blocks that the page unpacks one at a time.
import type { ContentSelector } from '../../model/content.js';
import type { OpenRecording } from '../../model/recording.js';
import type { Step } from '../../model/steps.js';
import { MAX_PAGE_BYTES } from '../blocks.js';
import { type PageWriter, packBlock } from '../document.js';
import { computeStepLimits, computeStepSize, MAX_VALUE_LENGTH } from './limits.js';
import { hasRecordedText, listOfferedToolsParts, splitContentParts } from './parts.js';
import { StepStore } from './step-store.js';
import { getTextBlockName, type Part, type TextBlock, type TextIndex } from './stored.js';

export type { TextIndex } from './stored.js';

const BLOCK_CHARACTERS = 400_000;
/** Truncated text compresses less well, and exceeding the budget again would require another read of the file. */
const BUDGET_SAFETY_FACTOR = 0.85;

interface PackedText {
  index: TextIndex;
  /** The packed blocks, up to the first that does not fit. */
  blocks: string[];
  bytes: number;
  characters: number;
  lengths: number[][];
}

const getToolsHash = (step: Step): number | undefined => (step.kind === 'request' ? step.toolsHash : undefined);

/** Inserts a `tools` selector before each request whose tool definitions differ from the last that were selected. */
function addToolsSelectors<T extends ContentSelector>(selectors: T[]): (T & ContentSelector)[] {
  let lastHash: number | undefined;
  return selectors.flatMap((selector) => {
    const hash = getToolsHash(selector.step);
    if (hash === undefined || hash === lastHash) return selector;
    lastHash = hash;
    return [{ ...selector, part: 'tools' as const }, selector];
  });
}

/** Buffers at most `availableBytes` plus one block. Later blocks are only measured. */
async function packTextBlocks(
  recording: OpenRecording,
  prefix: string,
  availableBytes: number,
  limits?: Uint32Array,
): Promise<PackedText> {
  const index: TextIndex = { prefix, starts: [], hasText: false, truncatedStepCount: 0 };
  const result: PackedText = { index, blocks: [], bytes: 0, characters: 0, lengths: [] };
  const store = new StepStore(recording.steps);
  let block: TextBlock = [];
  let characters = 0;
  const flushBlock = (): void => {
    if (characters > 0 && result.bytes <= availableBytes) {
      const packed = packBlock(getTextBlockName(prefix, index.starts.length - 1), block);
      result.blocks.push(packed);
      result.bytes += packed.length;
      result.characters += characters;
    }
    block = [];
    characters = 0;
  };
  const selectors = recording.steps
    .map((step, stepIndex) => ({ step, position: stepIndex, limit: limits?.[stepIndex] ?? MAX_VALUE_LENGTH }))
    .filter(({ limit }) => limit > 0);
  index.truncatedStepCount = recording.steps.length - selectors.length;
  let toolsParts: Part<string>[] = [];
  for await (const batch of recording.contents.streamContents(addToolsSelectors(selectors), { prompt: 'appended' }))
    for (const [{ step, position: stepIndex, limit, part }, content] of batch) {
      if (part === 'tools') {
        toolsParts = listOfferedToolsParts(content);
        continue;
      }
      const parts = [...splitContentParts(step, content), ...(getToolsHash(step) === undefined ? [] : toolsParts)];
      const stored = store.storeStep(step, stepIndex, parts, limit);
      index.hasText ||= parts.some(hasRecordedText);
      if (!stored.isComplete) index.truncatedStepCount++;
      result.lengths[stepIndex] = stored.lengths;
      if (block.length === 0) index.starts.push(stepIndex);
      block[stepIndex - (index.starts.at(-1) as number)] = stored.step;
      characters += computeStepSize(stored.lengths, limit);
      if (characters >= BLOCK_CHARACTERS) flushBlock();
    }
  flushBlock();
  return result;
}

/**
 * `recording` needs its steps, and the tokens of requests without a response. `prefix` keeps the blocks of several
 * recordings apart, and `reserve` is the bytes of the page that must stay free.
 */
export async function writeText(
  page: PageWriter,
  recording: OpenRecording,
  prefix: string,
  reserve: number,
): Promise<TextIndex> {
  const availableBytes = MAX_PAGE_BYTES - page.bytes - reserve;
  if (availableBytes <= 0) return { prefix, starts: [], hasText: false, truncatedStepCount: recording.steps.length };
  let text = await packTextBlocks(recording, prefix, availableBytes);
  const { lengths } = text;
  // The compression ratio is known only after packing, so each oversized attempt sets the next `budget`.
  for (let budget = Infinity; text.bytes > availableBytes; ) {
    budget = Math.floor(BUDGET_SAFETY_FACTOR * Math.min(budget, (text.characters * availableBytes) / text.bytes));
    text.blocks.length = 0;
    text = await packTextBlocks(recording, prefix, availableBytes, computeStepLimits(recording.steps, lengths, budget));
  }
  for (const block of text.blocks) await page.addPacked(block);
  return text.index;
}
