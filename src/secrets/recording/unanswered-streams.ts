// The text of a failed or truncated stream exists only in its tokens, so the credential search must join them.
import { findFirstIndex, groupBy, isObject } from '../../common/collections.js';
import { joinBlockTexts } from '../../model/blocks.js';
import type { Step } from '../../model/steps.js';
import { iterateTokenOrders, type StreamToken } from '../token-orders.js';

interface EventRange {
  first: number;
  last: number;
  tokens: (StreamToken & { span: unknown })[];
}

const joinTokenTexts = (tokens: StreamToken[]): string => tokens.map(({ text }) => text).join('');

export class UnansweredStreams {
  /** The sorted, non-overlapping event ranges in which a request without a response was open. */
  private readonly ranges: EventRange[] = [];

  constructor(steps: Step[]) {
    const requests = steps.filter((step) => step.kind === 'request').filter(({ hasResponse }) => !hasResponse);
    for (const { index, lastIndex } of requests.sort((a, b) => a.index - b.index)) {
      const previous = this.ranges.at(-1);
      if (previous && index <= previous.last) previous.last = Math.max(previous.last, lastIndex);
      else this.ranges.push({ first: index, last: lastIndex, tokens: [] });
    }
  }

  /** The first range that overlaps the event indexes `first` to `last`. */
  findRange(first: number, last: number): EventRange | undefined {
    const { ranges } = this;
    const range = ranges[findFirstIndex(ranges.length, (each) => (ranges[each] as EventRange).last >= first)];
    return range && range.first <= last ? range : undefined;
  }

  /** The index of each event in any range. */
  listIndexes(): number[] {
    return this.ranges.flatMap(({ first, last }) => Array.from({ length: last - first + 1 }, (_, k) => first + k));
  }

  /** Stores `event` if it is a token within a range. */
  add(event: unknown, eventIndex: number): void {
    if (!isObject(event) || event.type !== 'token') return;
    const { token, index, spanId } = event;
    this.findRange(eventIndex, eventIndex)?.tokens.push({
      eventIndex,
      text: joinBlockTexts(token as Parameters<typeof joinBlockTexts>[0], '') ?? '',
      position: typeof index === 'number' ? index : -1,
      span: spanId,
    });
  }

  /** Yields the concatenated tokens, in each likely order if several streams are interleaved. */
  *iterateTexts(): Generator<string> {
    for (const range of this.ranges) {
      const tokens = range.tokens.splice(0);
      yield joinTokenTexts(tokens);
      if (tokens.every(({ position }, count) => position === count)) continue;
      for (const span of groupBy(tokens, ({ span }) => span).values()) yield joinTokenTexts(span);
      for (const order of iterateTokenOrders(tokens)) yield joinTokenTexts(order);
    }
  }
}
