// The input of the run builder: steps as a format recorded them, with the summaries by which they are linked.
import type { PayloadMetrics } from '../payload-metrics.js';
import type { Request, Step, ToolCall } from '../steps.js';

/** An item of the file, and a position within it. */
export interface ItemPosition {
  index: number;
  position: number;
}

export interface ItemLocation extends ItemPosition {
  /** The index of one of the calls, results or events at this position. */
  part: number | undefined;
  /** Other positions that hold the step's content, such as the log records of a span. */
  attachments?: ItemPosition[];
}

/** The `source` of a built step. The content of a tool call may also, or only, be in the messages of requests. */
export interface ContentLocation {
  own: ItemLocation | undefined;
  requested: ItemLocation | undefined;
  result: ItemLocation | undefined;
}

export interface RequestedCall {
  id: string | undefined;
  name: string | undefined;
  input: PayloadMetrics | undefined;
}

export interface SentToolResult {
  id: string | undefined;
  failed: boolean;
  output: PayloadMetrics | undefined;
}

/** A summary of a request's messages. */
export interface MessageSummary {
  /** Undefined if the prompt was not captured. */
  prefixHashes: number[] | undefined;
  /** The tool calls in the response. Undefined if the response was not captured. */
  calls: RequestedCall[] | undefined;
  /** The tool results that no earlier request has sent. */
  results: SentToolResult[];
}

export interface StepNode<T extends Step = Step> {
  /** The format sets its `parent`, and its times if they were recorded. */
  step: T;
  hasEnded: boolean;
  location: ItemLocation | undefined;
  /** Orders the steps that start at the same time, if the file states their order. */
  order?: number;
  /** Only of a request. */
  messages?: MessageSummary;
  /** Only of a tool call. */
  input?: PayloadMetrics;
  output?: PayloadMetrics;
  /** The location of `output`, if it differs from `location`. It has no `part`, unlike a result in a prompt. */
  outputAt?: ItemLocation;
  /** The request that made a tool call, if the file states it. Null if the file states that none did. */
  caller?: Request | null;
}

/** `start` and `end` are sort keys: the step's times or, in a run without times, values that follow the input order. */
export interface OrderedNode<T extends Step = Step> {
  node: StepNode<T>;
  step: T;
  start: number;
  end: number;
}

export type RequestNode = OrderedNode<Request>;
export type ToolNode = OrderedNode<ToolCall>;
