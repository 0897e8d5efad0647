import { addNullable } from '../../common/collections.js';
import { Tally, type Totals } from '../totals.js';
import type { FileMetrics, RequestSample } from './file-metrics.js';

export interface RunTotals extends Totals {
  runs: number;
  /** The runs with any failure that `inspect` lists, even one that they recovered from. */
  failedRuns: number;
  /** Over the runs that have a cost. */
  costPerRun: number | null;
  runsWithCost: number;
  /** These are present only with the user's price list, and the first two count only what it prices. */
  recomputedCost?: number | null;
  requestsWithRecomputedCost?: number;
  /** The same as `cost`. */
  bestCost?: number | null;
}

/** A tally that also counts the runs which its requests belong to. */
export class RunTally extends Tally {
  private readonly runs = new Set<string>();
  private readonly runsWithCost = new Set<string>();
  private readonly failedRuns = new Set<string>();
  private recomputedCost: number | null = null;
  private requestsWithRecomputedCost = 0;

  countRun({ run }: FileMetrics): void {
    if (run !== null) this.runs.add(run);
  }

  countFailedRun({ run }: FileMetrics, request?: RequestSample): void {
    const key = run ?? request?.sessionId ?? '';
    this.runs.add(key);
    this.failedRuns.add(key);
  }

  addRunRequest(metrics: FileMetrics, request: RequestSample): void {
    const run = metrics.run ?? request.sessionId;
    this.addRequest(request);
    this.runs.add(run);
    if (request.cost !== null) this.runsWithCost.add(run);
    if (request.costSource !== 'user') return;
    this.recomputedCost = addNullable(this.recomputedCost, request.cost);
    this.requestsWithRecomputedCost++;
  }

  getRunTotals(hasUserPrices: boolean): RunTotals {
    const { totals, recomputedCost, requestsWithRecomputedCost } = this;
    return {
      runs: this.runs.size,
      failedRuns: this.failedRuns.size,
      ...totals,
      costPerRun: totals.cost === null ? null : totals.cost / this.runsWithCost.size,
      runsWithCost: this.runsWithCost.size,
      ...(hasUserPrices && { recomputedCost, requestsWithRecomputedCost, bestCost: totals.cost }),
    };
  }
}
