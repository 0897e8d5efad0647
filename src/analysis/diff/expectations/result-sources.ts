// Finds the earlier tool results from which an argument may have been copied.
import { getOrInsert, memoizeByObject } from '../../../common/collections.js';
import { filterByKind, formatQualifiedName, type Step } from '../../../model/steps.js';
import { replaceIndexesWithWildcard, visitLeaves } from '../../values/canonical.js';
import type { ComparedRun } from '../run.js';

/** The precision of a source: one path, the same field of any row, or any number in a text. */
export type SourceKind = 'path' | 'column' | 'text';

export interface ResultSource {
  /** Identifies the source in every run. */
  key: string;
  kind: SourceKind;
  tool: string;
  /** Has wildcard indexes unless `kind` is `path`. */
  path: string;
  /** Maps each value to the index of the first event that returned it. */
  values: Map<string, number>;
  /** The first value, as recorded, and the index of the event that returned it. */
  first: { value: unknown; index: number };
}

const NUMBER_IN_TEXT = /(?<![\w.])\d[\d,]*(?:\.\d+)?/g;

/** Returns a finite number for a number or its decimal text. Digits with a leading zero are a code, not a number. */
export function parseNumeric(value: unknown): number | undefined {
  if (typeof value === 'number') return value;
  return typeof value === 'string' && /^-?(?:0|[1-9]\d{0,14})(?:\.\d+)?$/.test(value) ? Number(value) : undefined;
}

/** Equal for 42, "42" and "42.00". */
export const getValueKey = (value: unknown): string => String(parseNumeric(value) ?? value);

export const isCopyable = (value: unknown): boolean => ['string', 'number', 'bigint'].includes(typeof value);

/** Indexes the leaves of one run's tool results, by source and by value. With `valueKeys`, only those values. */
export class ResultSources {
  private readonly byKey = new Map<string, ResultSource>();
  private readonly byValue = new Map<string, ResultSource[]>();

  constructor(
    { steps, content }: ComparedRun,
    private readonly valueKeys?: Set<string>,
  ) {
    const getEndIndex = ({ endIndex, index }: Step): number => endIndex ?? index;
    for (const call of filterByKind(steps, 'tool').sort((a, b) => getEndIndex(a) - getEndIndex(b))) {
      const [tool, index] = [formatQualifiedName(call) ?? '', getEndIndex(call)];
      visitLeaves(content.getContent(call).output, (leaf, keys) => {
        if (!isCopyable(leaf)) return;
        const path = keys.join('.');
        const column = replaceIndexesWithWildcard(path);
        this.add('path', tool, path, leaf, index);
        if (column !== path) this.add('column', tool, column, leaf, index);
        if (typeof leaf === 'string' && leaf.includes(' '))
          for (const digits of leaf.match(NUMBER_IN_TEXT) ?? [])
            this.add('text', tool, column, Number(digits.replaceAll(',', '')), index);
      });
    }
  }

  /** Lists the sources that have `value` anywhere in the run. */
  listSources(value: unknown): ResultSource[] {
    return this.byValue.get(getValueKey(value)) ?? [];
  }

  /** Returns the source with `key`, if it returned any value before `step`. */
  findSource(key: string, step: Step): ResultSource | undefined {
    const source = this.byKey.get(key);
    return source && source.first.index < step.index ? source : undefined;
  }

  /** Whether the source with `key` returned `value` before `step`. */
  hasReturned(key: string, value: unknown, step: Step): boolean {
    return (this.byKey.get(key)?.values.get(getValueKey(value)) ?? Infinity) < step.index;
  }

  private add(kind: SourceKind, tool: string, path: string, value: unknown, index: number): void {
    const valueKey = getValueKey(value);
    if (this.valueKeys?.has(valueKey) === false) return;
    const key = `${kind}\n${tool}\n${path}`;
    const source = getOrInsert(this.byKey, key, () => ({
      key,
      kind,
      tool,
      path,
      values: new Map(),
      first: { value, index },
    }));
    if (source.values.has(valueKey)) return;
    source.values.set(valueKey, index);
    getOrInsert(this.byValue, valueKey, () => []).push(source);
  }
}

export const indexAllResults = memoizeByObject((run: ComparedRun) => new ResultSources(run));

/** Indexes only the result values that occur in some call's arguments, which usually takes far less memory. */
export const indexCopiedResults = memoizeByObject((run: ComparedRun) => {
  const valueKeys = new Set<string>();
  for (const call of filterByKind(run.steps, 'tool'))
    visitLeaves(run.content.getContent(call).input, (leaf) => isCopyable(leaf) && valueKeys.add(getValueKey(leaf)));
  return new ResultSources(run, valueKeys);
});
