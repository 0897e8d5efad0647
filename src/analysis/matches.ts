// Filters the requests of one run after another.
import type { Recording } from '../model/recording.js';
import type { Request } from '../model/steps.js';
import { filterRequests, type RequestFilter } from './requests.js';

type RunMatch<Run> = [run: Run, requests: Request[]];

export class RequestMatcher<Run extends Recording> {
  /** Whether any request so far did not match, or fell outside the limit. */
  hasExcludedRequests = false;
  /** The latest matches. With `filter.limit`, later runs may evict them. */
  private readonly latest: RunMatch<Run>[] = [];
  private count = 0;

  constructor(private readonly filter: RequestFilter) {}

  /** Returns the match for `run`, if any. With `filter.limit`, matches are deferred until `finish`. */
  add(run: Run): RunMatch<Run>[] {
    const { filter, latest } = this;
    const requests = filterRequests(run.requests, filter);
    this.hasExcludedRequests ||= requests.length < run.requests.length;
    if (requests.length === 0 && this.hasExcludedRequests) return [];
    if (filter.limit === undefined) return [[run, requests]];
    latest.push([run, requests]);
    this.count += requests.length;
    while (this.count > filter.limit) {
      const [, oldest] = latest[0] as RunMatch<Run>;
      this.count -= oldest.splice(0, this.count - filter.limit).length;
      if (oldest.length === 0) latest.shift();
      this.hasExcludedRequests = true;
    }
    return [];
  }

  finish(): RunMatch<Run>[] {
    return this.latest;
  }
}
