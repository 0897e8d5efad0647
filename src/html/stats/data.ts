// The data of a stats page. Metrics are preformatted strings; numbers serve only to sort rows and size bars.
import type { Pair } from '../../render/stats/parts.js';

export interface Headline {
  label: string;
  value: string;
  note?: string;
}

export type Cell = [text: string, value: number | null];

export interface Series {
  title: string;
  /** The value for the whole period, displayed unless an interval is selected. */
  total: string;
  /** The value at the top of the chart. */
  peak: Cell;
  /** One for each interval, and null where no request began. `inner` is a second, smaller value. */
  points: ({ text: string; value: number | null; inner?: number | null } | null)[];
  legend?: [outer: string, inner: string];
  tone?: 'bad';
}

export interface Timeline {
  /** Such as "day" or "5 minutes". */
  interval: string;
  /** `tick` is a short form of `label`, and `subset` an index of `runSubsets`. */
  intervals: { label: string; tick: string; requests: string; subset: number }[];
  series: Series[];
}

export interface GroupRow {
  names: string[];
  cells: Cell[];
  /** An index of `runSubsets`. */
  subset: number;
}

export interface GroupTable {
  by: string[];
  /** The initial sort column's name, or `key`. */
  sort: string;
  /** The column that has bars while rows are sorted by key. */
  measure: string;
  columns: { name: string; title: string }[];
  rows: GroupRow[];
  notes: string[];
}

export interface RunRow {
  command: string;
  label: string;
  start: string;
  failureCount: number;
  /** Time, requests, tokens and cost. */
  cells: string[];
}

export interface RunSubset {
  title: string;
  /** Indexes of `StatsData.runs`. */
  runs: number[];
  /** For a failure group, the request of each run in which it failed. */
  requests?: (number | null)[];
}

export interface FailureRow {
  title: string;
  count: number;
  /** An index of `runSubsets`. */
  subset: number;
  /** How it compares with the earlier runs, if it is new or has grown. */
  change?: string;
}

export interface CostChangeData {
  /** What the earlier and the later runs are. */
  sides: Pair[];
  metrics: Headline[];
  sentence?: string;
  causes: { title: string; before: string; after: string; effect: Cell; behind: Pair[] }[];
}

export interface StatsData {
  title: string;
  period?: string;
  /** How many files were read, and how many were not. */
  files: string;
  metrics: Headline[];
  notes: string[];
  leftOut: { title: string; isProblem: boolean; entries: string[] }[];
  change?: CostChangeData;
  failures: FailureRow[];
  hasErrorTexts: boolean;
  runs: RunRow[];
  runSubsets: RunSubset[];
  timeline?: Timeline;
  /** The first is that of `--by`. */
  tables: GroupTable[];
  /** How many rows a table starts with. */
  top: number;
}
