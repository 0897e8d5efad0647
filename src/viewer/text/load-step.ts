// Loads the text of a step, and selects the parts that existed at a moment of a replay.
import { type ReadPart, TextReader } from '../../html/text/read.js';
import type { StoredStep, TextIndex } from '../../html/text/stored.js';
import { loadBlock, useLoaded } from '../shared/blocks.js';

export interface LoadedStepText {
  reader: TextReader;
  stored: StoredStep;
  /** All but its history. */
  parts: ReadPart[];
}

/** The fields that are recorded at the start of a step. */
const START_FIELDS = new Set(['systemPrompt', 'offeredTools', 'prompt', 'input', 'query', 'topK', 'goal']);
const RESPONSE_FIELDS = new Set(['reasoning', 'response', 'stream']);

async function loadStep(index: TextIndex, step: number): Promise<LoadedStepText | null> {
  const reader = new TextReader(index, loadBlock);
  const stored = await reader.loadStep(step);
  return (
    stored && {
      reader,
      stored,
      parts: await reader.resolveReferences(stored.parts.filter(({ field }) => field !== 'history')),
    }
  );
}

/** Returns undefined while loading, and null if the step's text was omitted. */
export const useStepText = (index: TextIndex, step: number): LoadedStepText | null | undefined =>
  useLoaded(`${index.prefix} ${step}`, () => loadStep(index, step));

export const listStartParts = (parts: ReadPart[]): ReadPart[] => parts.filter(({ field }) => START_FIELDS.has(field));

const getFullLength = ({ value }: ReadPart): number =>
  typeof value === 'string' ? value.length : value.head.length + value.omitted + value.tail.length;

/** Returns the first `fraction` of the response's characters. A shortened value stops at the end of its head. */
export function sliceResponse(parts: ReadPart[], fraction: number): { field: string; text: string }[] {
  const response = parts.filter(({ field }) => RESPONSE_FIELDS.has(field));
  let remaining = Math.round(fraction * response.reduce((sum, part) => sum + getFullLength(part), 0));
  return response.flatMap((part) => {
    const { field, value } = part;
    const text = (typeof value === 'string' ? value : value.head).slice(0, Math.max(0, remaining));
    remaining -= getFullLength(part);
    // Never split a surrogate pair.
    return text ? { field, text: text.replace(/[\ud800-\udbff]$/, '') } : [];
  });
}
