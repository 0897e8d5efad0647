// Answers each request with the response of a recorded request that it matches, and serves each response once.
import { addCount } from '../../common/collections.js';
import { formatCount, formatInteger } from '../../common/text-format.js';
import { type DecodedRequest, decodeRequest } from '../../providers/request.js';
import { escapeControlCharacters } from '../../render/escape.js';
import type { SecretSettings } from '../../secrets/masker.js';
import type { ExchangeRequest, Replayer, ReplayResult } from '../exchange.js';
import { IdMapping, RunClock } from './comparison.js';
import { type Candidate, describeMismatch } from './mismatch.js';
import { listPromptViews, listRecordedRequests, type RecordedRequest, type ReplaySource } from './recorded-request.js';
import { RequestIndex, type RequestMatch } from './request-index.js';
import { RequestViews } from './request-views.js';
import { IdSubstitution } from './substitution.js';

export type { ReplaySource };

/** A replayed request in one format. */
interface FormattedValue {
  format: RecordedRequest['format'];
  value: unknown;
}

class MatchingReplayer implements Replayer {
  private readonly ids = new IdMapping();
  private readonly substitution = new IdSubstitution();
  private readonly index = new RequestIndex<RecordedRequest>(this.ids);
  private readonly formats = new Set<RecordedRequest['format']>();
  private readonly labels = new Set<string | undefined>();
  private readonly servedCounts = new Map<ReplaySource, number>();
  private clock: RunClock | undefined;

  constructor(
    sources: ReplaySource[],
    private readonly views: RequestViews,
  ) {
    for (const entry of sources.flatMap((source) => listRecordedRequests(source, views))) {
      this.index.add(entry);
      this.formats.add(entry.format);
      this.labels.add(entry.label);
    }
  }

  findResponse(request: ExchangeRequest): ReplayResult {
    const time = Date.now();
    // Like a recording's, the run's clock starts with its first request.
    this.clock ??= new RunClock({ start: time, end: time });
    const { clock, index, views } = this;
    clock.period.end = time;
    const hasPrompts = this.formats.has('flat') || this.formats.has('messages');
    const decoded = hasPrompts ? decodeRequest(request.path, request.body) : undefined;
    const values: FormattedValue[] = listPromptViews(decoded, views).map((value) => ({ format: value.format, value }));
    if (this.formats.has('raw')) values.unshift({ format: 'raw', value: views.buildRawView(request) });
    // A label that no recording has does not restrict the search.
    const label = this.labels.has(request.label) ? request.label : undefined;
    const hasLabel = (entry: RecordedRequest): boolean => label === undefined || entry.label === label;
    const isAllowed = (entry: RecordedRequest): boolean => hasLabel(entry) && entry.hasSameSettings(decoded);
    const isInBegunSource = (entry: RecordedRequest): boolean =>
      this.servedCounts.has(entry.source) && isAllowed(entry);
    for (const { value } of values) {
      const match = index.findMatch({ value, clock, time }, [isInBegunSource, isAllowed]);
      if (match) return this.serveMatch(match, request);
    }
    const candidates = values.flatMap(({ format, value }): Candidate[] =>
      index
        .listClosest(value, (entry) => entry.format === format && hasLabel(entry))
        .map((closest) => ({ ...closest, value, comparison: index.compare(closest.entry, { value, clock, time }) })),
    );
    // The index misses a random id that happens to look like a word.
    const missed = candidates.find(
      ({ entry, isServed, comparison }) => !isServed && isAllowed(entry) && comparison.isMatch(),
    );
    if (missed) return this.serveMatch({ entry: missed.entry, addedIds: missed.comparison.addedIds }, request);
    return { mismatch: this.describeRequest(request, candidates, decoded) };
  }

  listUnfinished(): string[] {
    return [...this.servedCounts]
      .filter(([{ exchanges }, servedCount]) => servedCount < exchanges.length)
      .map(
        ([{ file, exchanges }, servedCount]) =>
          `${escapeControlCharacters(file)} was not finished: ${formatInteger(servedCount)} of its ${formatCount(exchanges.length, 'request')} replayed`,
      );
  }

  private describeRequest(request: ExchangeRequest, candidates: Candidate[], decoded?: DecodedRequest): string {
    if (candidates.length > 0)
      return describeMismatch(candidates, decoded ?? decodeRequest(request.path, request.body), this.views);
    return `no request like ${escapeControlCharacters(`${request.method} ${this.views.toComparable(request.path)}`)} was recorded`;
  }

  private serveMatch({ entry, addedIds }: RequestMatch<RecordedRequest>, request: ExchangeRequest): ReplayResult {
    const response = entry.buildResponse(request);
    if (!response) return { mismatch: this.describeRequest(request, []) };
    this.index.remove(entry);
    addCount(this.servedCounts, entry.source);
    for (const [recordedId, newId] of addedIds.newByRecorded) {
      this.ids.add(recordedId, newId);
      this.substitution.add(recordedId, newId);
    }
    return { response: { ...response, chunks: this.substitution.apply(response.chunks) } };
  }
}

export const createReplayer = (sources: ReplaySource[], secrets?: SecretSettings): Replayer =>
  new MatchingReplayer(sources, new RequestViews(secrets));
