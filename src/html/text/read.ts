// Reads stored text in the viewer, which supplies the function that loads a block.
import { findFirstIndex } from '../../common/collections.js';
import {
  getTextBlockName,
  type Part,
  type Reference,
  type Shortened,
  type StoredStep,
  type TextBlock,
  type TextIndex,
} from './stored.js';

export type LoadBlock = (name: string) => Promise<TextBlock | undefined>;
export type ReadPart = Part<string | Shortened>;

export const isReference = (value: Part['value']): value is Reference => typeof value === 'object' && 'part' in value;

/** Stands for text that is stored elsewhere or omitted, so that no match spans it. */
const TEXT_GAP = '\0';

/** A part as `timeline --grep` searches it: its title, if any, and its value. */
export function formatSearchedLine({ title, value }: Part): string {
  const text = typeof value === 'string' ? value : isReference(value) ? TEXT_GAP : value.head + TEXT_GAP + value.tail;
  return [title, text].filter(Boolean).join(': ');
}

export class TextReader {
  constructor(
    private readonly index: TextIndex,
    private readonly load: LoadBlock,
  ) {}

  /** Returns null if the step's text was omitted. */
  async loadStep(stepIndex: number): Promise<StoredStep | null> {
    const { prefix, starts } = this.index;
    const block = findFirstIndex(starts.length, (each) => (starts[each] as number) > stepIndex) - 1;
    return (await this.load(getTextBlockName(prefix, block)))?.[stepIndex - (starts[block] ?? 0)] ?? null;
  }

  async resolveReferences(parts: Part[]): Promise<ReadPart[]> {
    const resolved: Part[] = [];
    for (const part of parts) {
      const { value } = part;
      const stored = isReference(value) && (await this.loadStep(value.step))?.parts[value.part];
      resolved.push(stored ? { ...part, value: stored.value } : part);
    }
    return resolved as ReadPart[];
  }

  /** The parts that precede a request's new messages. `complete` is false if the earliest were omitted. */
  async loadHistory(request: StoredStep): Promise<{ messages: Part[]; complete: boolean }> {
    const segments = [request.parts.filter(({ field }) => field === 'history')];
    let step: StoredStep | null = request;
    while (step?.repeats?.whole) {
      step = await this.loadStep(step.repeats.step);
      if (step) segments.push(step.parts.filter(({ field }) => field === 'history' || field === 'prompt'));
    }
    return { messages: segments.reverse().flat(), complete: step !== null };
  }

  /** Yields, for each block, the indexes of the steps that match `pattern` outside their history and offered tools. */
  async *searchSteps(pattern: RegExp): AsyncGenerator<number[]> {
    const { prefix, starts } = this.index;
    const matched = new Set<string>();
    const matchesStep = ({ parts }: StoredStep, stepIndex: number): boolean => {
      const blockLines: string[] = [];
      let isFound = false;
      for (const [partIndex, part] of parts.entries()) {
        const { field, type, value } = part;
        const isMatch = isReference(value)
          ? matched.has(`${value.step} ${value.part}`)
          : pattern.test(formatSearchedLine({ field, value }));
        if (isMatch) matched.add(`${stepIndex} ${partIndex}`);
        if (field === 'history' || field === 'offeredTools') continue;
        isFound ||= isMatch;
        if (type) blockLines.push(formatSearchedLine(part));
      }
      return isFound || pattern.test(blockLines.join('\n'));
    };
    for (const [block, start] of starts.entries()) {
      const steps = (await this.load(getTextBlockName(prefix, block))) ?? [];
      yield steps.flatMap((step, offset) => (step && matchesStep(step, start + offset) ? start + offset : []));
    }
  }
}
