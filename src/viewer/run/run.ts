// Accessors for the steps in a run's columns.
import { findFirstIndex } from '../../common/collections.js';
import { type PageRoute, type RunData, STEP_TYPES, type StepType } from '../../html/run/data.js';
import { buildHref, type Route, type RouteChange } from '../shared/route.js';

export interface StepRow {
  type: StepType;
  /** A request's number, and then the name. */
  title: string;
  status: string;
  failed: boolean;
  /** Null if unknown, or before the start of the run. */
  start: number | null;
  duration: number | null;
  /** The index in the request columns, or -1. */
  request: number;
}

/** A time range, in milliseconds from the start of the run. */
export type Range = [from: number, to: number];

export const getStepStart = ({ steps }: RunData, step: number): number => Math.max(0, steps.start[step] ?? 0);

export const getStepEnd = (run: RunData, step: number): number =>
  getStepStart(run, step) + (run.steps.duration[step] ?? run.steps.observedDuration[step] ?? 0);

/** The time since the start of `step` at `replayMs`; negative before it. Undefined outside a replay, or after its end. */
export const getElapsedMs = (run: RunData, step: number, replayMs: number | undefined): number | undefined =>
  replayMs === undefined || getStepEnd(run, step) <= replayMs ? undefined : replayMs - getStepStart(run, step);

/** The label of the agent that made `step`. Undefined if that is unknown, or if the run has one lane. */
export function getAgentLabel({ steps, strings, lanes }: RunData, step: number): string | undefined {
  const offset = steps.agent[step];
  return offset && lanes.length > 1 ? strings[steps.name[step - offset] as number] : undefined;
}

export const getStepType = ({ steps }: RunData, step: number): StepType =>
  STEP_TYPES[steps.type[step] as number] as StepType;

function findRequestIndex({ requests }: RunData, step: number): number {
  const found = findFirstIndex(requests.step.length, (index) => (requests.step[index] as number) >= step);
  return requests.step[found] === step ? found : -1;
}

export function getStepRow(run: RunData, step: number): StepRow {
  const { steps, strings: words, requests } = run;
  const request = findRequestIndex(run, step);
  return {
    type: getStepType(run, step),
    title: (request < 0 ? '' : `#${requests.number[request]} `) + words[steps.name[step] as number],
    status: words[steps.status[step] as number] as string,
    failed: steps.failed[step] === 1,
    start: (steps.start[step] ?? -1) < 0 ? null : (steps.start[step] as number),
    duration: steps.duration[step] ?? null,
    request,
  };
}

export const NO_STEP = { request: undefined, step: undefined };

export function buildStepRoute(run: RunData, step: number): RouteChange {
  const request = run.requests.number[findRequestIndex(run, step)];
  return { request, step: request === undefined ? step + 1 : undefined };
}

export const buildStepHref = (run: RunData, step: number): string => buildHref(buildStepRoute(run, step));

export const buildRouteHref = (pageRoute: PageRoute): string => buildHref({ ...NO_STEP, ...pageRoute });

/** The index of the step that `route` selects, or -1. */
export function findSelectedStep({ requests, steps }: RunData, route: Route): number {
  const step = route.request ? requests.step[requests.number.indexOf(Number(route.request))] : Number(route.step) - 1;
  return step !== undefined && step in steps.type ? step : -1;
}
