// Converts each step's parts to their stored form: long texts are deduplicated, and truncated to the step's limit.
import { createHash } from 'node:crypto';
import type { Step } from '../../model/steps.js';
import { MAX_PROGRESS_ENTRIES, PROGRESS_ENTRY_LENGTH, truncateMiddle } from './limits.js';
import { encodeProgress } from './progress.js';
import type { Part, Reference, StoredStep } from './stored.js';

/** For shorter texts, gzip saves as much as a reference would. */
const MIN_DEDUPLICATED_LENGTH = 200;

export interface StoreResult {
  step: StoredStep;
  /** How many characters of each part, and of the progress, are stored here. */
  lengths: number[];
  isComplete: boolean;
}

export class StepStore {
  private readonly stepIndexes = new Map<Step, number>();
  private readonly seen = new Map<string, { reference: Reference; length: number }>();
  private readonly maxProgressEntries: number;

  constructor(steps: Step[]) {
    const streamCount = steps.filter((step) => step.kind === 'request' && step.progress).length;
    this.maxProgressEntries = Math.ceil(MAX_PROGRESS_ENTRIES / streamCount);
    for (const [stepIndex, step] of steps.entries()) if (step.kind === 'request') this.stepIndexes.set(step, stepIndex);
  }

  storeStep(step: Step, stepIndex: number, inputParts: Part<string>[], limit: number): StoreResult {
    const lengths: number[] = [];
    const parts = inputParts.map((part, index): Part => {
      const length = Math.min(part.value.length, limit);
      const earlier = this.findOrRegisterText(part.value, length, { step: stepIndex, part: index });
      lengths.push(earlier ? 0 : length);
      return { ...part, value: earlier ?? truncateMiddle(part.value, limit) };
    });
    const repeats = step.kind === 'request' ? step.repeats : undefined;
    const maxEntries = Math.min(this.maxProgressEntries, Math.floor(limit / PROGRESS_ENTRY_LENGTH));
    const progress = step.kind === 'request' ? encodeProgress(step, maxEntries) : undefined;
    if (progress) lengths.push(progress.length * PROGRESS_ENTRY_LENGTH);
    return {
      step: {
        parts,
        progress,
        uncaptured: step.uncaptured,
        repeats: repeats && {
          step: this.stepIndexes.get(repeats.request) ?? -1,
          number: repeats.request.number,
          whole: repeats.whole,
        },
      },
      lengths,
      isComplete: inputParts.every(({ value }) => value.length <= limit),
    };
  }

  /** Returns a reference to a stored copy of at least `length` characters. If there is none, registers `reference`. */
  private findOrRegisterText(text: string, length: number, reference: Reference): Reference | undefined {
    if (text.length < MIN_DEDUPLICATED_LENGTH) return undefined;
    const hash = createHash('sha256').update(text, 'utf16le').digest('base64');
    const seen = this.seen.get(hash);
    if (seen && seen.length >= length) return seen.reference;
    this.seen.set(hash, { reference, length });
    return undefined;
  }
}
