import { isObject } from '../../common/collections.js';
import { formatInteger } from '../../common/text-format.js';
import type { FlightEvent } from '../../generated/types.js';
import type { Hole, Template } from '../../json/repeats/template.js';
import type { LoadProfile } from '../../model/load-profile.js';
import type { PendingProblem } from '../../problems/log.js';
import { checkTimeUnit } from '../../problems/time-unit.js';
import type { BatchBuilder, ProblemReporter } from '../format.js';
import { isValidToken, validateEvent } from './check-event.js';
import type { EventSummary } from './event-summary.js';
import { summarizeEvent } from './summary.js';
import { TOKEN_HOLE, type TokenBatch, TokenBatcher } from './token-batch.js';

export interface EventBatch {
  /** The summaries of all events except tokens. */
  events: EventSummary[];
  tokens: TokenBatch;
  /** At most two distinct ids, which is enough to tell whether all are equal. */
  sessionIds: string[];
  /** The first and the last valid event. */
  first: { index: number; timestamp: number } | undefined;
  lastTime: number | undefined;
}

export function createClockRegressionProblem(ms: number, path = '/timestamp'): PendingProblem {
  const formatMessage = (): string =>
    `expected a time no earlier than the one before, found one ${formatInteger(Math.ceil(ms))} ms earlier; durations across it are unknown`;
  return { code: 'time-goes-backwards', path, message: formatMessage };
}

export class EventBatchBuilder implements BatchBuilder<EventBatch> {
  private readonly batch: Omit<EventBatch, 'tokens'> = {
    events: [],
    sessionIds: [],
    first: undefined,
    lastTime: undefined,
  };
  private readonly tokens: TokenBatcher;
  private index = 0;
  private sessionId: string | undefined;

  constructor(
    private readonly profile: LoadProfile,
    private readonly reportAt: ProblemReporter,
  ) {
    this.tokens = new TokenBatcher(profile);
  }

  add(item: unknown, index: number): string | undefined {
    this.index = index;
    const event = validateEvent(item, this.report);
    if (!event) return undefined;
    if (event.sessionId !== this.sessionId) this.addSessionId(event.sessionId);
    this.checkTimestamp(event.timestamp);
    if (event.type === 'token') this.tokens.add(event, index);
    else this.addOther(event, index);
    return event.id;
  }

  findHoles(item: unknown): readonly Hole[] | undefined {
    return isObject(item) && item.type === 'token' && isValidToken(item) ? this.tokens.holes : undefined;
  }

  addRepeat(template: Template, index: number): void {
    this.index = index;
    this.checkTimestamp(template.numbers[TOKEN_HOLE.timestamp] as number);
    this.tokens.addRepeat(template, index);
  }

  finish(): EventBatch {
    return Object.assign(this.batch, { tokens: this.tokens.finish() });
  }

  private readonly report = (problem: PendingProblem): void => this.reportAt(problem, this.index);

  private addSessionId(id: string): void {
    this.sessionId ??= id;
    if (this.batch.sessionIds.length < 2) this.batch.sessionIds.push(id);
  }

  private addOther(event: FlightEvent, index: number): void {
    const summary = summarizeEvent(event, index, this.profile);
    if (summary.type === 'completion' || summary.type === 'error') this.tokens.interrupt(summary);
    this.batch.events.push(summary);
  }

  private checkTimestamp(timestamp: number): void {
    const { batch } = this;
    const wrongUnit = checkTimeUnit(timestamp, '/timestamp');
    if (wrongUnit) this.report(wrongUnit);
    if (batch.lastTime === undefined) batch.first = { index: this.index, timestamp };
    else if (timestamp < batch.lastTime) this.report(createClockRegressionProblem(batch.lastTime - timestamp));
    batch.lastTime = timestamp;
  }
}
