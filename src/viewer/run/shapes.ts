// Lays steps out in lanes, and draws any number of them as a few SVG paths.
import type { RunData } from '../../html/run/data.js';
import { getStepEnd, getStepStart, getStepType, type Range } from './run.js';

export const WIDTH = 1000;
export const TRACK = 14;
const MAX_TRACKS = 6;
const MIN_SEGMENT_WIDTH = 1.5;

export type Paint = 'agent' | 'waiting' | 'streaming' | 'tool' | 'other' | 'failed';

/** The top offset and height of each bar style, so that styles differ in more than colour. */
const EXTENTS: Partial<Record<Paint, [number, number]>> = { agent: [1, 2], failed: [0, TRACK + 1] };

/** The segments of a step's bar. A request without a first chunk is one waiting segment. */
export function listStepSegments(run: RunData, step: number): [Paint, ...Range][] {
  if (run.steps.start[step] === null) return [];
  const [start, end, type] = [getStepStart(run, step), getStepEnd(run, step), getStepType(run, step)];
  if (run.steps.failed[step] && type !== 'agent') return [['failed', start, end]];
  if (type !== 'request')
    return [[type === 'agent' ? type : type === 'tool' || type === 'retrieval' ? 'tool' : 'other', start, end]];
  const first = run.steps.firstChunk[step];
  if (first == null) return [['waiting', start, end]];
  return [
    ['waiting', start, start + first],
    ['streaming', start + first, end],
  ];
}

export interface Layout {
  /** The track of each step, from the top of all lanes, and how many tracks each lane has. */
  tracks: number[];
  heights: number[];
}

/** Assigns overlapping steps of a lane to separate tracks. An agent run is drawn as a line under its lane. */
export function computeTrackLayout(run: RunData): Layout {
  const { lane } = run.steps;
  const ends = run.lanes.map(() => [0]);
  const within = lane.map((laneIndex, step) => {
    if (getStepType(run, step) === 'agent') return -1;
    const busy = ends[laneIndex] as number[];
    const free = busy.findIndex((end) => end <= getStepStart(run, step));
    const track = free < 0 ? Math.min(busy.length, MAX_TRACKS - 1) : free;
    busy[track] = Math.max(busy[track] ?? 0, getStepEnd(run, step));
    return track;
  });
  const heights = ends.map(({ length }) => length + 1);
  let total = 0;
  const tops = heights.map((height) => {
    total += height;
    return total - height;
  });
  const tracks = within.map((track, step) => {
    const laneIndex = lane[step] as number;
    return (tops[laneIndex] as number) + (track < 0 ? (heights[laneIndex] as number) - 1 : track);
  });
  return { tracks, heights };
}

export const toXCoordinate = (time: number, [from, to]: Range): number =>
  Math.min(WIDTH, Math.max(0, ((time - from) / (to - from)) * WIDTH));

/** Skips bars that cover no new pixels, so the path size depends on the width and not on the step count. */
export function buildSvgPaths(run: RunData, steps: number[], range: Range, tracks?: number[]): [string, string][] {
  const paths: Record<Paint, string> = { agent: '', waiting: '', streaming: '', other: '', tool: '', failed: '' };
  const drawn: Partial<Record<Paint, Range>>[] = [];
  for (const step of steps) {
    if (getStepStart(run, step) > range[1] || getStepEnd(run, step) < range[0]) continue;
    const track = tracks?.[step] ?? 0;
    drawn[track] ??= {};
    const last = drawn[track];
    for (const [paint, start, end] of listStepSegments(run, step)) {
      if (start > range[1] || end < range[0]) continue;
      const left = Math.min(WIDTH - MIN_SEGMENT_WIDTH, toXCoordinate(start, range));
      const right = Math.max(left + MIN_SEGMENT_WIDTH, toXCoordinate(end, range) - 0.5);
      const before = last[paint];
      if (before && left >= before[0] && right < before[1] + 1) continue;
      last[paint] = [left, right];
      const [top, height] = EXTENTS[paint] ?? [3, TRACK - 5];
      paths[paint] += `M${left.toFixed(1)} ${track * TRACK + top}H${right.toFixed(1)}v${height}H${left.toFixed(1)}z`;
    }
  }
  return Object.entries(paths);
}
