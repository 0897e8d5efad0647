// What a set of baselines shows about values that look generated: which are constant, and which dates move with the run.

import { addCount, getOrInsert } from '../../common/collections.js';
import { formatMask, parseMask } from '../../secrets/masks.js';
import { type ClockRelation, hasCommonOffset, TODAY } from './clock.js';
import type { Occurrence, ValueProvenance } from './provenance.js';
import { isMask } from './words.js';

/** The symbol of every generated value. */
export const GENERATED_SYMBOL = '\0';

/** Returns a mask's kind and public prefix, or `word` itself if it is not a mask that has a prefix. */
function getIdentity(word: string): string {
  const mask = isMask(word) ? parseMask(word) : undefined;
  return mask?.prefix ? formatMask(mask.kind, mask.prefix) : word;
}

/** Returns the tool and path of an id that first occurs in an argument, unless the argument's name marks it as generated. */
function findArgumentKey([first]: Occurrence[]): string | undefined {
  if (first?.step.kind !== 'tool' || first.end || first.isCallId) return undefined;
  return `${first.step.name} ${first.location.replace(/(?<=^|\.)\d+(?=[.#])/g, '*')}`;
}

export class BaselineValues {
  static readonly NONE = new BaselineValues([]);

  private readonly constants = new Set<string>();
  private readonly symbolsByDate = new Map<string, string>();
  private readonly symbolsByOffset = new Map<string, string>();
  private readonly dateSymbolsByRun = new WeakMap<ValueProvenance, Map<string, string>>();

  /** `baselines` must be distinct recordings. */
  constructor(private readonly baselines: ValueProvenance[]) {
    this.addConstantIds();
    const counts = new Map<string, number>();
    for (const { timesAndMasks } of baselines)
      for (const identity of new Set([...timesAndMasks].map(getIdentity))) addCount(counts, identity);
    for (const [word, count] of counts)
      if (count === baselines.length && this.isSharedValueConstant(word)) this.constants.add(word);
    for (const baseline of baselines) this.addDates(baseline);
  }

  /** Whether `word` must keep its value, although it has the form of an id or a time. */
  isConstant(word: string): boolean {
    return this.constants.has(word);
  }

  isInAllBaselines(word: string): boolean {
    return this.baselines.every(({ timesAndMasks }) => timesAndMasks.has(word));
  }

  /** Returns a text that is equal for an id, a time or a mask of `run` and for its counterpart in the baselines. */
  getSymbol(word: string, run: ValueProvenance): string {
    const identity = getIdentity(word);
    if (this.constants.has(identity)) return identity;
    const date = run.dates.get(word);
    if (!date) return GENERATED_SYMBOL;
    return this.matchDates(run).get(word) ?? (date.offsets.includes(TODAY) ? GENERATED_SYMBOL : word);
  }

  /** An id is constant if several baselines have it, or if no other baseline has a new id in the same argument. */
  private addConstantIds(): void {
    const idCounts = new Map<string, number>();
    const baselinesByArgument = new Map<string, Set<ValueProvenance>>();
    for (const baseline of this.baselines)
      for (const [id, occurrences] of baseline.occurrences) {
        addCount(idCounts, id);
        const key = findArgumentKey(occurrences);
        if (key) getOrInsert(baselinesByArgument, key, () => new Set()).add(baseline);
      }
    for (const baseline of this.baselines)
      for (const [id, occurrences] of baseline.occurrences)
        if (idCounts.get(id) !== 1 || baselinesByArgument.get(findArgumentKey(occurrences) ?? '')?.size === 1)
          this.constants.add(id);
  }

  /** Baselines of one day share their relative dates, so a date is fixed only if they have it at different offsets. */
  private isSharedValueConstant(word: string): boolean {
    const mask = parseMask(word);
    if (mask) return mask.prefix !== undefined;
    const [first, ...others] = this.baselines.map(({ dates }) => dates.get(word));
    return others.some((other) => !hasCommonOffset(first, other));
  }

  private addDates(baseline: ValueProvenance): void {
    for (const word of baseline.inputDates) {
      const symbol = this.getSymbol(word, baseline);
      if (!this.symbolsByDate.has(word)) this.symbolsByDate.set(word, symbol);
      for (const offset of this.constants.has(word) ? [] : (baseline.dates.get(word) as ClockRelation).offsets)
        if (!this.symbolsByOffset.has(offset)) this.symbolsByOffset.set(offset, symbol);
    }
  }

  /** Maps the dates of `run` to symbols by value or by offset, preferring whichever matches more of them. */
  private matchDates(run: ValueProvenance): Map<string, string> {
    return getOrInsert(this.dateSymbolsByRun, run, () => {
      const [byValue, byOffset] = [new Map<string, string>(), new Map<string, string>()];
      for (const word of run.inputDates) {
        const offset = run.dates.get(word)?.offsets.find((each) => this.symbolsByOffset.has(each));
        if (offset) byOffset.set(word, this.symbolsByOffset.get(offset) as string);
        if (this.symbolsByDate.has(word)) byValue.set(word, this.symbolsByDate.get(word) as string);
      }
      return new Map(byOffset.size > byValue.size ? [...byValue, ...byOffset] : [...byOffset, ...byValue]);
    });
  }
}
