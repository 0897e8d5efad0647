// The data of a run page. Steps are stored as columns, which compress better and load faster than rows.
import type { InputSizeUnit } from '../../analysis/context.js';
import type { FormatName } from '../../model/recording.js';
import type { Problem } from '../../problems/catalogue.js';
import type { TextIndex } from '../text/write.js';

export const STEP_TYPES = ['request', 'tool', 'retrieval', 'agent', 'mcp', 'error', 'unknown'] as const;
export type StepType = (typeof STEP_TYPES)[number];

export const RUNS_PER_BLOCK = 50;
/** The name of the block that contains the run at `runIndex`. */
export const getRunsBlockName = (runIndex: number): string => `runs-${Math.floor(runIndex / RUNS_PER_BLOCK)}`;

/** A location in the page, as URL fragment parameters. All are 1-based. */
export type PageRoute = { run?: number; request?: number; step?: number; group?: number };

export interface OverviewFinding {
  label: string;
  text: string;
  /** Null if the page does not have its step. */
  route: PageRoute | null;
}

/** The runs that have one failure group or insight group. */
export interface RunGroup {
  title: string;
  /** The route of the first occurrence in each run that the page has. */
  routes: PageRoute[];
}

export interface FindingList {
  heading: string;
  /** The first of `total` findings. */
  findings: OverviewFinding[];
  total: number;
}

export interface Overview {
  title: string;
  facts: string;
  metrics: { label: string; value: string; note?: string }[];
  failures: FindingList;
  insights: FindingList;
}

type NullableColumn = (number | null)[];

export interface StepColumns {
  /** Indexes into `STEP_TYPES`. */
  type: number[];
  /** Indexes into `strings`. */
  name: number[];
  status: number[];
  /** 1 if it is among the run's failures. */
  failed: number[];
  lane: number[];
  /** In milliseconds from the start of the run. Negative if the clock went backwards, null in a run without times. */
  start: (number | null)[];
  duration: NullableColumn;
  /** The minimum known duration of a step that has no `duration`. */
  observedDuration: NullableColumn;
  firstChunk: NullableColumn;
  /** Backward index offsets to the parent step, the calling request or tool call, and the agent. 0 if there is none. */
  parent: number[];
  caller: number[];
  agent: number[];
}

export interface RequestColumns {
  step: number[];
  number: number[];
  /** Indexes into `strings`. Notes have one sentence per line. */
  notes: number[];
  turn: number[];
  inputTokens: NullableColumn;
  cacheReadTokens: NullableColumn;
  cacheWriteTokens: NullableColumn;
  outputTokens: NullableColumn;
  totalTokens: NullableColumn;
  cost: NullableColumn;
  /** The size of its input and the new part of that, in the run's unit. */
  size: NullableColumn;
  growth: NullableColumn;
  /** The number of the request that `growth` is measured from. Null at the start of a conversation. */
  grownSince: NullableColumn;
  /** How many requests sent the new part, and what that cost. */
  sent: NullableColumn;
  growthCost: NullableColumn;
  /** The largest sources of the growth, as a backward index offset and an amount. */
  sources: [back: number, amount: number][][];
}

export interface RunData extends Overview {
  /** The index of the run's first step in the text blocks. */
  textOffset: number;
  spanMs: number;
  lanes: string[];
  strings: string[];
  unit: InputSizeUnit;
  steps: StepColumns;
  requests: RequestColumns;
}

export interface RunLine {
  number: number;
  name: string;
  startedAt: number | null;
  durationMs: number | null;
  requests: number;
  tokens: number | null;
  cost: number | null;
  failures: number;
}

export interface FileNotes {
  /** Null if nothing in the file can be shown. */
  kind: FormatName | null;
  /** What the page or the file leaves out. */
  notices: string[];
  problems: Problem[];
  errors: number;
  warnings: number;
  /** A heading and then its details. Empty where the file has none. */
  health: string[];
  omissions: string[];
}

export interface RunPageData extends FileNotes {
  /** Set if the file has several runs. */
  many: { overview: Overview; fileName: string; runs: RunLine[]; groups: RunGroup[] } | null;
  /** The route to use if the URL fragment selects nothing. */
  initialRoute: PageRoute | null;
  text: TextIndex;
}
