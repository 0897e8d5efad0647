// The blocks of a diff's page.
import type { ToolAccess } from '../../analysis/diff/tool-access.js';
import type { MetricRow } from '../../render/diff/metrics.js';
import type { DiffSegment } from '../../render/diff/words.js';

/** Rows are stored in blocks of this many, so that a page unpacks only those in view. */
export const BLOCK_ROWS = 500;

/** The names of the blocks of one comparison of two runs. */
export const getSummaryBlockName = (id: number): string => `summary-${id}`;
export const getAlignmentBlockName = (id: number): string => `alignment-${id}`;
export const getRowsBlockName = (id: number, row: number): string => `rows-${id}-${Math.floor(row / BLOCK_ROWS)}`;

export type ChangeLevel = 'breaking' | 'changed' | 'noise';

export interface ShownChange {
  level: ChangeLevel;
  kind: string;
  sentence: string;
}

export interface MarkedChange extends ShownChange {
  path?: string;
  segments?: DiffSegment[];
}

/** What the aligned steps add to a change. */
export interface ChangeAnnotation {
  /** Its 1-based number in the URL fragment. */
  number?: number;
  /** Set if its step is a tool call. */
  access?: ToolAccess;
}

export interface ListedChange extends ShownChange, ChangeAnnotation {
  location: string;
  rate?: string;
  /** The file of its run, in a directory diff. */
  file?: string;
}

export interface StepCell {
  /** The index of the step in its recording. */
  step: number;
  title: string;
  agent?: string;
  status?: string;
  access?: ToolAccess;
  durationMs: number | null;
  preview: string;
}

/** Two aligned steps, or one alone. A change to the run as a whole has neither. */
export interface DiffRow {
  before?: StepCell;
  after?: StepCell;
  changes: MarkedChange[];
  /** The number of changes omitted from `changes`. */
  omittedCount: number;
}

export interface Alignment {
  rows: number;
  /** Navigation targets: the indexes of rows with changes or, if there are none, of rows with noise. */
  changed: number[];
  /** The rows that have only noise. */
  noisy: number[];
  /** The row to open at: that of the first breaking change, or else of the first change. */
  first: number | null;
  /** The row of each request of the later run, by its number. */
  requests: Record<string, number>;
  /** The blocks that hold each side's `TextIndex`. */
  texts: [before: string, after: string];
}

export interface Findings {
  changes: ListedChange[];
  /** How many changes are not listed. */
  omittedCount: number;
  noise?: string;
  /** Names of the values that vary between the baselines. */
  varies: string[];
}

export interface ShownBudget {
  passed: boolean;
  sentence: string;
  /** The file of its run, in a directory diff. */
  file?: string;
}

export interface DiffPageSummary extends Findings {
  before: string;
  after: string;
  passed: boolean;
  /** The runs have changes, or were only partially compared. */
  differs: boolean;
  verdict: string;
  headline?: string;
  /** The sentences of the significance test, its result first. */
  significance: string[];
  scope?: string;
  baselines: number;
  metrics: MetricRow[];
  /** What the metrics compare, if either side has several runs. */
  metricsCaption?: string;
  costNotes: string[];
  budgets: ShownBudget[];
  notes: string[];
}

export interface ScenarioRun {
  file: string;
  /** Undefined if it has no baseline. */
  id?: number;
  passed: boolean;
  verdict: string;
}

export interface DiffPageScenario extends Findings {
  name: string;
  state: 'new' | 'missing' | 'compared';
  passed: boolean;
  verdict: string;
  baselines: number;
  runs: ScenarioRun[];
  failedBudgets: ShownBudget[];
  /** The result of the significance test, if the scenario has breaking changes that it judged. */
  significance?: { state: 'significant' | 'suspect' | 'within variation'; sentence: string };
}

/** Without `scenarios`, the page is of comparison 0. */
export type DiffData = { error: string } | { summary: DiffPageSummary; scenarios?: DiffPageScenario[] };
