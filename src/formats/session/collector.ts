import type { CollectOptions, Collector, ProblemReporter } from '../format.js';
import { createClockRegressionProblem, type EventBatch } from './batch.js';
import { SessionBuilder } from './builder.js';
import type { EventSummary } from './event-summary.js';
import { isKnownType } from './event-table.js';
import { StoredRequestResolver } from './stored-requests.js';
import { findTotalsMismatch } from './totals.js';

/** Joins batches of events in order, and applies the rules that look across them. */
export class EventCollector implements Collector<EventBatch> {
  readonly builder: SessionBuilder;
  readonly storedRequests: StoredRequestResolver;
  readonly sessionIds = new Set<string>();
  readonly unknownTypes = new Set<string>();
  errorEvents = 0;
  firstTime: number | undefined;
  lastTime: number | undefined;
  private totalTokens = 0;
  private estimatedCost = 0;
  private ended: EventSummary | undefined;
  private readonly report: ProblemReporter;

  constructor({ profile, report, onRequestEnded }: CollectOptions) {
    this.report = report;
    this.storedRequests = new StoredRequestResolver(profile);
    this.builder = new SessionBuilder(profile, {
      requestEnded: onRequestEnded,
      onOrphan: ({ index, type }) => {
        const opener = type.endsWith('result') ? 'an open tool call with its id' : 'an open prompt';
        const message = `expected ${opener} before this ${type}, found none; it may be in an earlier file`;
        report({ code: 'orphan-event', path: '', message }, index);
      },
      onAmbiguous: ({ index, type }, candidates) => {
        const message = `expected this ${type} to fit one open request, found ${candidates} and took the latest; give each request its own span id`;
        report({ code: 'ambiguous-pairing', path: '', message }, index);
      },
    });
  }

  append({ events, tokens, sessionIds, first, lastTime }: EventBatch, firstIndex: number): void {
    if (first && first.timestamp < (this.lastTime ?? -Infinity))
      this.report(createClockRegressionProblem((this.lastTime as number) - first.timestamp), firstIndex + first.index);
    this.firstTime ??= first?.timestamp;
    this.lastTime = lastTime ?? this.lastTime;
    for (const id of sessionIds) this.sessionIds.add(id);
    let stretch = 0;
    for (const event of events) {
      stretch = this.builder.addTokens(tokens, stretch, event.index, firstIndex);
      event.index += firstIndex;
      this.add(event);
    }
    this.builder.addTokens(tokens, stretch, Infinity, firstIndex);
  }

  /** Compares what session-ended states with the events. */
  checkTotals(count: number): void {
    if (!this.ended) return;
    const { count: totalEvents, totalTokens, estimatedCost, index } = this.ended;
    const counted = { totalEvents: count, totalTokens: this.totalTokens, estimatedCost: this.estimatedCost };
    const mismatch = findTotalsMismatch({ totalEvents, totalTokens, estimatedCost }, counted);
    if (mismatch) this.report({ code: 'totals-mismatch', ...mismatch }, index);
  }

  private add(event: EventSummary): void {
    if (event.type === 'completion') {
      this.totalTokens += event.totalTokens ?? 0;
      this.estimatedCost += event.estimatedCost ?? 0;
    } else if (event.type === 'error') this.errorEvents++;
    else if (event.type === 'session-ended') this.ended = event;
    else if (!isKnownType(event.type)) this.unknownTypes.add(event.type);
    this.storedRequests.resolvePrompt(event);
    this.builder.add(event);
  }
}
