import type { TokenEvent } from '../../generated/types.js';
import type { Hole, Template } from '../../json/repeats/template.js';
import { joinBlockTexts } from '../../model/blocks.js';
import type { LoadProfile } from '../../model/load-profile.js';
import type { EventSummary } from './event-summary.js';
import { summarizeEvent } from './summary.js';

/**
 * Token events in columnar form. Tokens can be most of a file, and numeric arrays are cheap to pass between threads.
 */
export interface TokenBatch {
  /** The event of the first token with each pair of span ids. */
  streams: EventSummary[];
  /** One row for each range of consecutive tokens in one stream, with the columns of `TOKEN_RANGE`. */
  ranges: Float64Array;
  /**
   * Filled only if `profile.tokens` is `all`; each token is then its own range. A position is the token's `index`, or
   * -1.
   */
  texts: string[];
  positions: number[];
}

export const TOKEN_RANGE = {
  stream: 0,
  firstIndex: 1,
  lastIndex: 2,
  firstTime: 3,
  lastTime: 4,
  characters: 5,
} as const;
export const TOKEN_RANGE_COLUMNS = 6;
/** With `profile.streamProgress`, a range lasts less than this, which is about one frame of a replay. */
const PROGRESS_RESOLUTION_MS = 16;

/** The members in which the token events of one file differ. The schema asks of each only a type and a range. */
export const listTokenHoles = (tokenKind: 'text' | 'length'): Hole[] => [
  ['id', 'hash'],
  ['timestamp', 'integer'],
  ['index', 'integer'],
  ['token', tokenKind],
  ['spanId', 'text'],
  ['parentSpanId', 'text'],
];
/** The indexes in `listTokenHoles`. */
export const TOKEN_HOLE = { timestamp: 1, index: 2, token: 3, spanId: 4, parentSpanId: 5 } as const;

export class TokenBatcher {
  private readonly streams: EventSummary[] = [];
  private readonly ranges: number[] = [];
  private readonly texts: string[] = [];
  private readonly positions: number[] = [];
  private readonly byParent = new Map<string | undefined, number>();
  /** The stream of the last range, or -1 after an interruption. */
  private latest = -1;

  private readonly maxRangeMs: number;
  readonly holes: readonly Hole[];

  constructor(private readonly profile: LoadProfile) {
    const maxRangeMs = profile.streamProgress ? PROGRESS_RESOLUTION_MS : Infinity;
    this.maxRangeMs = profile.tokens === 'all' ? -Infinity : maxRangeMs;
    this.holes = listTokenHoles(profile.tokens === 'all' ? 'text' : 'length');
  }

  add(event: TokenEvent, index: number): void {
    const { token, timestamp, spanId, parentSpanId } = event;
    const text = typeof token === 'string' ? token : (joinBlockTexts(token, '') ?? '');
    const stream = this.findStream(spanId, parentSpanId) ?? this.addStream(event, index);
    this.addToRange(stream, index, timestamp, text.length);
    if (this.profile.tokens === 'all') this.addText(text, event.index ?? -1);
  }

  /** As `add`, for the last match of a template with `holes`. */
  addRepeat(template: Template, index: number): void {
    const { numbers, texts } = template;
    const stream =
      this.findStream(texts[TOKEN_HOLE.spanId], texts[TOKEN_HOLE.parentSpanId]) ??
      this.addStream(template.parseMatch() as TokenEvent, index);
    this.addToRange(stream, index, numbers[TOKEN_HOLE.timestamp] as number, numbers[TOKEN_HOLE.token] as number);
    if (this.profile.tokens === 'all')
      this.addText(texts[TOKEN_HOLE.token] as string, numbers[TOKEN_HOLE.index] as number);
  }

  /**
   * Called after an event that may end a request. The next token could start another request, and must then supply its
   * id.
   */
  interrupt({ parentSpanId }: EventSummary): void {
    this.byParent.delete(parentSpanId);
    this.byParent.delete(undefined);
    this.latest = -1;
  }

  finish(): TokenBatch {
    const { streams, ranges, texts, positions } = this;
    return { streams, ranges: new Float64Array(ranges), texts, positions };
  }

  private findStream(spanId: string | undefined, parentSpanId: string | undefined): number | undefined {
    const { streams, latest } = this;
    const stream =
      latest !== -1 && streams[latest]?.parentSpanId === parentSpanId ? latest : this.byParent.get(parentSpanId);
    return stream !== undefined && streams[stream]?.spanId === spanId ? stream : undefined;
  }

  private addStream(event: TokenEvent, index: number): number {
    const stream = this.streams.push(summarizeEvent(event, index, this.profile)) - 1;
    this.byParent.set(event.parentSpanId, stream);
    return stream;
  }

  private addToRange(stream: number, index: number, timestamp: number, length: number): void {
    const { ranges } = this;
    const row = ranges.length - TOKEN_RANGE_COLUMNS;
    const extendsRange =
      stream === this.latest &&
      ranges[row + TOKEN_RANGE.lastIndex] === index - 1 &&
      timestamp - (ranges[row + TOKEN_RANGE.firstTime] as number) < this.maxRangeMs;
    if (extendsRange) {
      ranges[row + TOKEN_RANGE.lastIndex] = index;
      ranges[row + TOKEN_RANGE.lastTime] = timestamp;
      (ranges[row + TOKEN_RANGE.characters] as number) += length;
    } else ranges.push(stream, index, index, timestamp, timestamp, length);
    this.latest = stream;
  }

  private addText(text: string, position: number): void {
    this.texts.push(text);
    this.positions.push(position);
  }
}
