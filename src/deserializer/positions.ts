import { groupBy } from '../common/collections.js';
import type { ByteRange } from '../json/bytes.js';
import { computePositions, findValueOffset, type Position, type RangeReader } from '../json/locate.js';
import { appendPointerKey, parsePointer } from '../json/pointer.js';
import type { ProblemLocation } from '../problems/log.js';
import type { ListState } from './list-state.js';
import { createItemOffsetFinder, findSegment, type Segment } from './segments.js';

export type Located<T> = Position & { located: T; pointer: string };

interface LocationTarget<T> {
  located: T;
  /** The byte range to search, the item's index if that range is a segment, and the key path from there. */
  range: ByteRange | Segment;
  index: number;
  keys: string[];
}

function resolveLocationTarget<T extends ProblemLocation>(
  located: T,
  lists: Map<string, ListState>,
  valueRanges: Map<string, ByteRange>,
): LocationTarget<T> {
  const { item, offset, path } = located;
  const keys = parsePointer(path);
  if (offset !== undefined) return { located, range: { start: offset, end: offset }, index: 0, keys: [] };
  if (item) {
    const range = findSegment((lists.get(item.list) as ListState).segments, item.index);
    return { located, range, index: item.index, keys };
  }
  const below: string[] = [];
  while (!valueRanges.has(keys.reduce(appendPointerKey, ''))) below.unshift(keys.pop() as string);
  return { located, range: valueRanges.get(keys.reduce(appendPointerKey, '')) as ByteRange, index: 0, keys: below };
}

function getItemPointer({ list, index }: NonNullable<ProblemLocation['item']>, lists: Map<string, ListState>): string {
  const segment = findSegment((lists.get(list) as ListState).segments, index);
  return `${segment.list.pointer}/${index - segment.first + segment.firstInArray}`;
}

/** Adds a pointer, line and column to each location, and sorts the locations in file order. */
export function* resolveLocations<T extends ProblemLocation>(
  listed: T[],
  lists: Map<string, ListState>,
  valueRanges: Map<string, ByteRange>,
): RangeReader<Located<T>[]> {
  const targets = listed.map((located) => resolveLocationTarget(located, lists, valueRanges));
  targets.sort((a, b) => a.range.start - b.range.start || a.index - b.index);
  const withOffsets: { located: T; offset: number }[] = [];
  for (const [range, group] of groupBy(targets, (target) => target.range)) {
    const bytes = range.end > range.start ? yield range : Buffer.alloc(0);
    const findItemStart = 'checkpoints' in range ? createItemOffsetFinder(bytes, range) : () => 0;
    for (const { located, index, keys } of group)
      withOffsets.push({ located, offset: range.start + findValueOffset(bytes, findItemStart(index), keys) });
  }
  withOffsets.sort((a, b) => a.offset - b.offset);
  const positions = yield* computePositions(withOffsets.map(({ offset }) => offset));
  return withOffsets.map(({ located }, index) => ({
    located,
    pointer: (located.item ? getItemPointer(located.item, lists) : '') + located.path,
    ...(positions[index] as Position),
  }));
}
