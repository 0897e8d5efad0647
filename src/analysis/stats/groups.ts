// Sorts requests and tool calls into groups, and ranks the groups.
import { addNullable, compareText, createKeyInterner, getOrInsert, sumValues } from '../../common/collections.js';
import { listAttributeValues } from '../../model/run-filter.js';
import { getFailureGroupKey } from '../failure-groups.js';
import type { Failure } from '../failures.js';
import { computePercentiles, type Latency, type Percentiles, type Totals } from '../totals.js';
import { formatIsoDay, formatIsoWeek } from './calendar.js';
import type { CallSample, FailureSample, FileMetrics, RequestSample, ToolResultMetrics } from './file-metrics.js';
import { type Dimension, type FixedDimension, findAttributeKey, type SortKey } from './options.js';
import { RunTally, type RunTotals } from './tally.js';

export interface Group extends RunTotals {
  key: string;
  keys: Partial<Record<Dimension, string | null>>;
  latency: Latency;
  toolTimeMs: Percentiles & { total: number | null };
  /** When grouped by tool: the size and cost of its results in all later prompts. */
  results?: ToolResultMetrics;
  /** When grouped by run or error: the number of failures. By error, the other metrics are those of the requests that had them. */
  failureCount?: number;
}

const MIN_PRICED_SHARE = 0.9;

type GroupKey = string | null;

interface GroupingSubject extends Record<'model' | 'agent' | 'tool', GroupKey> {
  metrics: FileMetrics;
  start: number | null;
  request?: RequestSample;
  /** The names of the failure groups that it belongs to. */
  errors?: string[];
}

const KEY_GETTERS: Record<FixedDimension, (subject: GroupingSubject) => GroupKey[]> = {
  model: ({ model }) => [model],
  tool: ({ tool }) => [tool],
  agent: ({ agent }) => [agent],
  label: ({ metrics }) => [metrics.label],
  tag: ({ metrics }) => (metrics.tags.length > 0 ? metrics.tags : [null]),
  file: ({ metrics }) => [metrics.file],
  // A file of records holds one run for each session id.
  run: ({ metrics, request }) =>
    metrics.run !== null ? [metrics.address] : request ? [`${metrics.address} ${request.sessionId}`] : [],
  error: ({ errors = [] }) => errors,
  day: ({ start }) => [start === null ? null : formatIsoDay(start)],
  week: ({ start }) => [start === null ? null : formatIsoWeek(start)],
};

function listGroupKeys(dimension: Dimension, subject: GroupingSubject): GroupKey[] {
  const key = findAttributeKey(dimension);
  if (key === undefined) return KEY_GETTERS[dimension as FixedDimension](subject);
  const { attributes, label } = subject.metrics;
  const values = listAttributeValues({ attributes, session: { label: label ?? undefined } }, key);
  return values.length > 0 ? [...new Set(values)] : [null];
}

interface Bucket {
  keys: GroupKey[];
  tally: RunTally;
  results: ToolResultMetrics;
  failureCount: number;
}

const MAX_ERROR_NAME_LENGTH = 300;

function formatErrorName({ kind, subject, reason, detail }: Failure): string {
  const cause = [subject, kind, reason && `(${reason})`].filter(Boolean).join(' ');
  return detail ? `${cause}: ${detail.slice(0, MAX_ERROR_NAME_LENGTH).toWellFormed()}` : cause;
}

export type MemberObserver = (groupKey: string, run: FileMetrics) => void;

class Grouping {
  readonly buckets = new Map<object, Bucket>();
  private readonly getCompositeKey = createKeyInterner();

  private readonly errorNames = new Map<string, string>();

  constructor(
    private readonly by: Dimension[],
    private readonly onMember?: MemberObserver,
  ) {}

  /** Returns the distinct groups of `samples`, each named after its first failure. */
  private listErrorNames(samples: FailureSample[] | undefined): string[] | undefined {
    if (!samples || !this.by.includes('error')) return undefined;
    const failures = samples.flatMap(({ failure }) => failure ?? []);
    return [
      ...new Set(
        failures.map((failure) =>
          getOrInsert(this.errorNames, getFailureGroupKey(failure), () => formatErrorName(failure)),
        ),
      ),
    ];
  }

  addFailure(metrics: FileMetrics, sample: FailureSample, request?: RequestSample): void {
    const { by } = this;
    const isOutsideGroups = by.includes('tool') ? sample.tool === undefined : !request && by.includes('model');
    if (isOutsideGroups && !by.includes('error')) return;
    const { start, model, agent } = request ?? { start: metrics.start, model: null, agent: null };
    const errors = this.listErrorNames([sample]);
    for (const bucket of this.getBuckets({
      metrics,
      start,
      model,
      agent,
      tool: sample.tool ?? null,
      request,
      errors,
    })) {
      bucket.tally.countFailedRun(metrics, request);
      bucket.failureCount++;
    }
  }

  addRun(metrics: FileMetrics): void {
    // Events and durations belong to a whole run, and cannot be split by model, tool, agent or time.
    if (
      !this.by.every(
        (each) => each === 'file' || each === 'run' || each === 'label' || findAttributeKey(each) || each === 'tag',
      )
    )
      return;
    for (const { tally } of this.getBuckets({ metrics, start: metrics.start, model: null, agent: null, tool: null })) {
      tally.addRun(metrics);
      tally.countRun(metrics);
    }
  }

  addRequest(metrics: FileMetrics, request: RequestSample): void {
    const { start, model, agent, calls } = request;
    const byTool = this.by.includes('tool');
    for (const tool of byTool ? new Set(calls.map(({ name }) => name)) : [null]) {
      const errors = this.listErrorNames(
        byTool ? request.failures?.filter((each) => each.tool === tool) : request.failures,
      );
      for (const { tally } of this.getBuckets({ metrics, start, model, agent, tool, request, errors })) {
        tally.addRunRequest(metrics, request);
        if (metrics.capabilities.toolCalls) tally.countCalls();
        if (!byTool) for (const call of calls) tally.addCall(call);
      }
    }
    if (byTool) for (const call of calls) this.addCall(metrics, call, request);
  }

  addCall(metrics: FileMetrics, call: CallSample, request?: RequestSample): void {
    // A call outside any request has no model, and would only add a row without metrics.
    if (!request && this.by.includes('model') && !this.by.includes('tool')) return;
    const { start, agent } = request ?? call;
    const subject = { metrics, start, agent, model: request?.model ?? null, tool: call.name, request };
    for (const { tally, results } of this.getBuckets(subject)) {
      tally.addCall(call);
      if (!request) tally.countRun(metrics);
      if (!call.results) continue;
      for (const field of ['cost', 'tokens', 'characters'] as const)
        results[field] = addNullable(results[field], call.results[field]);
    }
  }

  private getBuckets(subject: GroupingSubject): Bucket[] {
    let combinations: GroupKey[][] = [[]];
    for (const dimension of this.by) {
      const longer: GroupKey[][] = [];
      for (const key of listGroupKeys(dimension, subject)) for (const keys of combinations) longer.push([...keys, key]);
      combinations = longer;
    }
    if (this.onMember) for (const keys of combinations) this.onMember(formatGroupKey(keys), subject.metrics);
    return combinations.map((keys) =>
      getOrInsert(this.buckets, this.getCompositeKey(...keys), () => ({
        keys,
        tally: new RunTally(),
        results: { cost: null, tokens: null, characters: null },
        failureCount: 0,
      })),
    );
  }
}

/** Whether groups have a `failureCount`, which counts failures of every kind instead of failed requests. */
export const countsAllFailures = (by: Dimension[]): boolean =>
  by.includes('error') || (by.includes('run') && !by.includes('tool'));

const formatGroupKey = (keys: GroupKey[]): string => keys.map((key) => key ?? '(none)').join(' / ');

/** In the order of their keys. `onMember` receives each group's `key` with each of its runs, possibly more than once. */
export function computeGroups(
  files: FileMetrics[],
  by: Dimension[],
  hasUserPrices: boolean,
  onMember?: MemberObserver,
): Group[] {
  const grouping = new Grouping(by, onMember);
  for (const metrics of files) {
    grouping.addRun(metrics);
    for (const call of metrics.standaloneCalls) grouping.addCall(metrics, call);
    for (const sample of metrics.standaloneFailures) grouping.addFailure(metrics, sample);
    for (const request of metrics.requests) {
      grouping.addRequest(metrics, request);
      for (const sample of request.failures ?? []) grouping.addFailure(metrics, sample, request);
    }
  }
  return [...grouping.buckets.values()]
    .map(({ keys, tally, results, failureCount }) => ({
      key: formatGroupKey(keys),
      keys: Object.fromEntries(by.map((dimension, index) => [dimension, keys[index]])),
      ...tally.getRunTotals(hasUserPrices),
      latency: tally.computeLatency(),
      toolTimeMs: {
        ...computePercentiles(tally.callTimes),
        total: tally.callTimes.length > 0 ? sumValues(tally.callTimes) : null,
      },
      ...(countsAllFailures(by) ? { failureCount } : by.includes('tool') && { results }),
    }))
    .sort((a, b) => compareText(a.key, b.key));
}

export const countFailedRequests = ({ outcomes }: Totals): number => outcomes.threw + outcomes.incomplete;

export type Measure = Exclude<SortKey, 'key'>;

/** A tool is measured by its results and its calls, and any other group by its requests. */
export const MEASURES: Record<Measure, (group: Group) => number | null> = {
  cost: (group) => (group.results ?? group).cost,
  tokens: (group) => (group.results ? group.results.tokens : group.totalTokens),
  characters: (group) => group.results?.characters ?? null,
  runs: (group) => group.runs,
  requests: (group) => group.requests,
  calls: (group) => group.toolCalls,
  failures: (group) => group.failureCount ?? (group.results ? group.failedToolCalls : countFailedRequests(group)),
  latency: (group) => (group.results ? group.toolTimeMs : group.latency.totalMs).p95,
};

/**
 * Uses cost only if priced groups cover `MIN_PRICED_SHARE` of result characters; otherwise the largest result could be
 * hidden.
 */
function chooseToolMeasure(groups: Group[]): Measure {
  const sumCharacters = (some: Group[]): number => sumValues(some.map((group) => MEASURES.characters(group) ?? 0));
  const priced = groups.filter(MEASURES.cost);
  if (priced.length > 0 && sumCharacters(priced) >= MIN_PRICED_SHARE * sumCharacters(groups)) return 'cost';
  return sumCharacters(groups) > 0 ? 'characters' : 'calls';
}

/** What a group's bar shows, and what groups are sorted by unless they are days or weeks. */
export function chooseMainMeasure(groups: Group[], by: Dimension[]): Measure {
  if (by.includes('error')) return 'failures';
  if (by.includes('tool')) return chooseToolMeasure(groups);
  const isKnown = (name: Measure): boolean => groups.some((group) => MEASURES[name](group) !== null);
  return (['cost', 'tokens'] as const).find(isKnown) ?? 'requests';
}

/** Largest first. Tools that tie, as those without a cost do, go by their characters. */
export function rankGroups(groups: Group[], measure: Measure): Group[] {
  const compareGroups = (name: Measure, a: Group, b: Group): number =>
    (MEASURES[name](b) ?? -1) - (MEASURES[name](a) ?? -1);
  return groups.toSorted((a, b) => compareGroups(measure, a, b) || compareGroups('characters', a, b));
}
