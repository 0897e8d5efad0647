// Writes one session file, which is a complete JSON document after every exchange.
import { randomUUID } from 'node:crypto';
import { writeSync } from 'node:fs';
import type { JsonObject } from '../common/collections.js';
import { stringifyWithBigInts } from '../common/exact-json.js';
import type { Masker } from '../secrets/masker.js';
import type { Exchange } from './exchange.js';
import { attachExchanges, ExchangeEventBuilder } from './exchange-events.js';
import { ExchangeEncoder } from './stored-exchanges.js';

const EVENT_SEPARATOR = ',\n';
const formatEvents = (events: JsonObject[]): string =>
  events.map((event) => EVENT_SEPARATOR + stringifyWithBigInts(event)).join('');

/**
 * Each write replaces the end of the file in one system call. An exchange that has no events waits in the closing
 * event, and moves to the next prompt event, so that the closing event is never rewritten as a whole.
 */
export class SessionFile {
  /** False if an event has an earlier time than the one before it. */
  isInTimeOrder = true;
  private readonly id = randomUUID();
  private readonly events = new ExchangeEventBuilder(this.id);
  private readonly encoder: ExchangeEncoder;
  private waitingExchanges: JsonObject[] = [];
  /** The offsets at which the events end, at which the waiting exchanges end, and at which the file ends. */
  private eventsEnd = 0;
  private waitingEnd = 0;
  private fileEnd = 0;
  private lastEventTime: number;
  private endTime: number;

  constructor(
    private readonly descriptor: number,
    masker: Masker,
    givenLabel: string | undefined,
    private readonly startedAt: number,
  ) {
    this.encoder = new ExchangeEncoder(masker);
    this.lastEventTime = this.endTime = startedAt;
    const label = givenLabel && masker.maskText(givenLabel);
    const head = JSON.stringify({
      version: '1',
      exportedAt: Math.round(startedAt),
      session: { id: this.id, label, startedAt },
    });
    this.appendText(`${head.slice(0, -2)},"events":[\n${JSON.stringify(this.events.buildStart(startedAt, label))}`);
  }

  add(exchange: Exchange): void {
    const events = this.convertExchange(exchange);
    if (events.length > 0) this.appendEvents(events);
    else this.writeWaitingExchange();
  }

  /** Adds exchanges that may overlap in time, with their events interleaved. They must be in order of start. */
  addAll(exchanges: Exchange[]): void {
    let pending: JsonObject[] = [];
    const getTime = ({ timestamp }: JsonObject): number => timestamp as number;
    for (const [index, exchange] of exchanges.entries()) {
      pending = pending.concat(this.convertExchange(exchange)).sort((a, b) => getTime(a) - getTime(b));
      const nextStart = exchanges[index + 1]?.startedAt ?? Infinity;
      const dueCount = pending.findLastIndex((event) => getTime(event) <= nextStart) + 1;
      this.appendEvents(pending.splice(0, dueCount));
    }
  }

  finish(): void {
    const end = this.events.buildEnd(this.endTime, this.endTime - this.startedAt);
    const closingEvent = this.waitingExchanges.length > 0 ? attachExchanges(end, this.waitingExchanges) : end;
    this.writeAt(this.eventsEnd, formatEvents([closingEvent]), this.formatTrailer('ended'));
  }

  private convertExchange(exchange: Exchange): JsonObject[] {
    const { stored, masked } = this.encoder.encode(exchange);
    this.endTime = Math.max(this.endTime, exchange.startedAt + exchange.durationMs);
    this.waitingExchanges.push(stored);
    return this.events
      .buildEvents(masked)
      .map((event) => (event.type === 'prompt' ? attachExchanges(event, this.waitingExchanges.splice(0)) : event));
  }

  private appendEvents(events: JsonObject[]): void {
    for (const { timestamp } of events as { timestamp: number }[]) {
      this.isInTimeOrder &&= timestamp >= this.lastEventTime;
      this.lastEventTime = timestamp;
    }
    this.appendText(formatEvents(events));
  }

  private appendText(text: string): void {
    this.eventsEnd = this.writeAt(this.eventsEnd, text, this.formatTrailer('recording'));
  }

  private writeWaitingExchange(): void {
    const isFirst = this.waitingExchanges.length === 1;
    // The JSON of the closing event ends with its empty list of exchanges and three braces.
    const prefix = isFirst
      ? formatEvents([attachExchanges(this.buildClosingEvent(), [])]).slice(0, -']}}}'.length)
      : EVENT_SEPARATOR;
    const text = prefix + stringifyWithBigInts(this.waitingExchanges.at(-1));
    this.waitingEnd = this.writeAt(
      isFirst ? this.eventsEnd : this.waitingEnd,
      text,
      `]}}}${this.formatTrailer('recording')}`,
    );
  }

  /** Holds the waiting exchanges until `finish` writes the event with the totals. */
  private buildClosingEvent(): JsonObject {
    return { id: `${this.id}-end`, sessionId: this.id, type: 'session-ended', timestamp: this.endTime };
  }

  private formatTrailer(status: 'recording' | 'ended'): string {
    return `\n],${JSON.stringify({ status, endedAt: status === 'ended' ? this.endTime : undefined }).slice(1)}}\n`;
  }

  /** Returns the offset after `text`. Spaces overwrite any longer earlier ending. */
  private writeAt(offset: number, text: string, ending: string): number {
    const content = Buffer.from(text + ending);
    const padding = this.fileEnd - offset - content.length;
    const bytes = padding > 0 ? Buffer.concat([content, Buffer.alloc(padding, ' ')]) : content;
    for (let written = 0; written < bytes.length; )
      written += writeSync(this.descriptor, bytes, written, bytes.length - written, offset + written);
    this.fileEnd = offset + bytes.length;
    return offset + content.length - ending.length;
  }
}
