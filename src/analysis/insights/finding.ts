import { addNullable, sumValues } from '../../common/collections.js';
import { formatDollars } from '../../common/units.js';
import type { Recording } from '../../model/recording.js';
import { formatQualifiedName, type Request, type ToolCall } from '../../model/steps.js';

export type InsightKind = 'loop' | 'context-growth' | 'repeated-call' | 'slow-step' | 'retries';

export interface Insight {
  kind: InsightKind;
  /** The number of its run, in a file of several. */
  run?: number;
  /** The tool or retrieval store behind it. */
  tool: string | null;
  /** The number of the request where it begins. */
  request: number | null;
  message: string;
  /** A command line that shows more. */
  command: string;
  /** Its share of the run's cost or, for `slow-step` and `retries`, of the run's time. */
  share: number;
  /** What it cost in US dollars, if that is known. */
  cost?: number;
  /** The time that a `slow-step` or `retries` took. */
  timeMs?: number;
}

/** An insight whose command still lacks `flight` and the file. */
export interface Finding extends Omit<Insight, 'command'> {
  show: [command: 'inspect' | 'timeline', ...options: string[]];
}

export const formatInsightToolName = (call: ToolCall): string => formatQualifiedName(call) ?? 'a tool';

export function buildTimelineArguments(calls: ToolCall[]): Finding['show'] {
  const names = new Set(calls.flatMap(({ name }) => name ?? []));
  return names.size > 0 ? ['timeline', ...[...names].flatMap((name) => ['--tool', name])] : ['timeline'];
}

/** A metric represents a run's spending if at least this share of its finished requests have it. */
const MIN_KNOWN_SHARE = 0.9;

type SpendingMetric = 'cost' | 'totalTokens' | 'sentCharacters' | undefined;

function sumSpending(requests: Request[], metric: SpendingMetric): number {
  return metric ? sumValues(requests.map((request) => request[metric] ?? 0)) : requests.length;
}

/** What a run spent: in money where that is known, else in tokens, characters or requests. */
export class Spending {
  /** Computed lazily, only for a run that has a finding. */
  private known: { metric: SpendingMetric; total: number } | undefined;

  constructor(private readonly recording: Recording) {}

  get cost(): number | null {
    const { metric, total } = this.getTotal();
    return metric === 'cost' && total > 0 ? total : null;
  }

  private getTotal(): { metric: SpendingMetric; total: number } {
    if (this.known) return this.known;
    const { requests } = this.recording;
    const finished = requests.filter(({ outcome }) => outcome === 'finished');
    const metric = (['cost', 'totalTokens', 'sentCharacters'] as const).find(
      (metric) => finished.filter((request) => request[metric] !== null).length >= MIN_KNOWN_SHARE * finished.length,
    );
    this.known = { metric, total: sumSpending(requests, metric) };
    return this.known;
  }

  /**
   * Attributes to each call an equal share of its request. `clause` is a message suffix, empty if costs are unknown.
   */
  computeCallShare(calls: ToolCall[]): { share: number; cost: number | undefined; clause: string } {
    const { metric, total } = this.getTotal();
    const parts = calls.map(({ request }) => request && sumSpending([request], metric) / (request.calls?.length ?? 1));
    const spent = parts.reduce<number | null>(addNullable, null);
    return {
      share: (spent ?? 0) / (total || 1),
      cost: this.cost !== null && spent ? spent : undefined,
      clause: this.cost !== null && spent ? `: ${formatDollars(spent)} of ${formatDollars(this.cost)}` : '',
    };
  }
}
