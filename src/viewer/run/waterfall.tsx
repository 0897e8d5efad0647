// The waterfall chart of a run, below an overview strip that shows and sets the zoom range.
import type { VNode } from 'preact';
import { useMemo, useRef } from 'preact/hooks';
import { sumValues } from '../../common/collections.js';
import type { RunData } from '../../html/run/data.js';
import { duration } from '../../render/numbers.js';
import { useKeys } from '../shared/frame.js';
import { updateRoute } from '../shared/route.js';
import { buildStepRoute, getStepEnd, getStepRow, getStepStart, type Range } from './run.js';
import { buildSvgPaths, computeTrackLayout, TRACK, toXCoordinate, WIDTH } from './shapes.js';

const TICKS = [0, 0.25, 0.5, 0.75, 1];
/** The click tolerance and minimum drag distance, as a fraction of the width. */
const POINTER_TOLERANCE = 0.01;
const MIN_RANGE_MS = 4;

interface WaterfallProps {
  run: RunData;
  steps: number[];
  selected: number;
  range: Range;
  replayMs: number | undefined;
  zoomTo(range: Range): void;
}

function getPointerFraction({ clientX, currentTarget }: MouseEvent): number {
  const { left, width } = (currentTarget as Element).getBoundingClientRect();
  return Math.min(1, Math.max(0, (clientX - left) / width));
}

const renderPaths = (paths: [string, string][]): VNode[] =>
  paths.map(([paint, shape]) => <path key={paint} class={`run-${paint}`} d={shape} />);

export function Waterfall({ run, steps, selected, range, replayMs, zoomTo }: WaterfallProps): VNode {
  const span = run.spanMs || 1;
  const [from, to] = range;
  const length = to - from;
  const { tracks, heights } = useMemo(() => computeTrackLayout(run), [run]);
  const overviewPaths = useMemo(() => buildSvgPaths(run, steps, [0, span]), [steps]);
  const paths = useMemo(() => buildSvgPaths(run, steps, range, tracks), [steps, from, to]);
  const height = sumValues(heights) * TRACK;
  const dragged = useRef<number>(undefined);

  const showRange = (start: number, requestedLength: number): void => {
    const clampedLength = Math.min(span, Math.max(MIN_RANGE_MS, requestedLength));
    const left = Math.min(span - clampedLength, Math.max(0, start));
    zoomTo([left, left + clampedLength]);
  };
  const focus = selected < 0 ? -1 : (getStepStart(run, selected) - from) / length;
  const applyZoom = (factor: number, share = focus >= 0 && focus <= 1 ? focus : 0.5): void =>
    showRange(from + length * share * (1 - factor), length * factor);
  const moveRange = (share: number): void => showRange(from + length * share, length);
  const [zoomIn, zoomOut, fit] = [() => applyZoom(0.5), () => applyZoom(2), () => showRange(0, span)];
  useKeys({
    '+': zoomIn,
    '=': zoomIn,
    '-': zoomOut,
    0: fit,
    ArrowLeft: () => moveRange(-0.2),
    ArrowRight: () => moveRange(0.2),
  });

  const onWheel = (event: WheelEvent): void => {
    const zooming = event.ctrlKey || event.metaKey;
    if (!zooming && Math.abs(event.deltaX) <= Math.abs(event.deltaY)) return;
    event.preventDefault();
    if (zooming) applyZoom(Math.exp(event.deltaY / 200), getPointerFraction(event));
    else moveRange(event.deltaX / WIDTH);
  };
  const onDrag = (event: PointerEvent): void => {
    const [first, now] = [dragged.current, getPointerFraction(event)];
    if (first === undefined) return;
    if (Math.abs(now - first) > POINTER_TOLERANCE) showRange(Math.min(first, now) * span, Math.abs(now - first) * span);
    else if (event.type === 'pointerup') showRange(now * span - length / 2, length);
    if (event.type === 'pointerup') dragged.current = undefined;
  };
  const findStepAtPointer = (event: MouseEvent): number => {
    const time = from + getPointerFraction(event) * length;
    const track = Math.floor((event.clientY - (event.currentTarget as Element).getBoundingClientRect().top) / TRACK);
    let [nearest, minDistance] = [-1, POINTER_TOLERANCE * length];
    for (const step of steps) {
      if (tracks[step] !== track) continue;
      const distance = Math.max(0, getStepStart(run, step) - time, time - getStepEnd(run, step));
      if (distance < minDistance) [nearest, minDistance] = [step, distance];
    }
    return nearest;
  };
  const renderOverlay = (left: number, right: number): VNode => (
    <rect class="run-veil" x={left} width={right - left} height="100%" />
  );
  // Late in a long run, the tick labels of a short range would otherwise be identical.
  const formatTick = (share: number): string =>
    share > 0 && length < to / 10 ? `+${duration(share * length)}` : duration(from + share * length);
  const inView = selected >= 0 && getStepStart(run, selected) <= to && getStepEnd(run, selected) >= from;
  return (
    <>
      <div class="run-bar">
        <h2>Timeline</h2>
        <span class="run-legend muted">
          {['waiting', 'streaming', 'tool', 'failed'].map((paint) => (
            <span key={paint}>
              <i class={`run-${paint}`} /> {paint}
            </span>
          ))}
        </span>
        <button type="button" aria-label="Zoom out" title="Zoom out (-)" disabled={length >= span} onClick={zoomOut}>
          −
        </button>
        <button type="button" aria-label="Zoom in" title="Zoom in (+)" onClick={zoomIn}>
          +
        </button>
        <button type="button" title="Show the whole run (0)" disabled={length >= span} onClick={fit}>
          Fit
        </button>
      </div>
      <div class="run-lanes">
        <span class="muted">drag to zoom</span>
        <svg
          class="run-strip"
          role="img"
          aria-label="The whole run"
          viewBox={`0 0 ${WIDTH} ${TRACK + 1}`}
          preserveAspectRatio="none"
          onPointerDown={(event) => {
            event.currentTarget.setPointerCapture(event.pointerId);
            dragged.current = getPointerFraction(event);
          }}
          onPointerMove={onDrag}
          onPointerUp={onDrag}
        >
          {renderPaths(overviewPaths)}
          {renderOverlay(0, toXCoordinate(from, [0, span]))}
          {renderOverlay(toXCoordinate(to, [0, span]), WIDTH)}
          <rect class="run-window" x={toXCoordinate(from, [0, span])} width={(length / span) * WIDTH} height="100%" />
        </svg>
        <span />
        <div class="run-ticks muted">
          {TICKS.map((share) => (
            <span key={share}>{formatTick(share)}</span>
          ))}
        </div>
        <div>
          {run.lanes.map((name, lane) => (
            <div
              key={lane}
              class="run-name run-lane"
              title={name}
              style={{ height: `${(heights[lane] as number) * TRACK}px` }}
            >
              {name}
            </div>
          ))}
        </div>
        <svg
          class="run-waterfall"
          role="img"
          aria-label="Steps over time, also listed below"
          height={height}
          viewBox={`0 0 ${WIDTH} ${height}`}
          preserveAspectRatio="none"
          onWheel={onWheel}
          onPointerMove={(event) => {
            const step = findStepAtPointer(event);
            (event.currentTarget.parentElement as HTMLElement).title = step < 0 ? '' : getStepRow(run, step).title;
          }}
          onPointerUp={(event) => {
            const step = findStepAtPointer(event);
            if (step >= 0 && event.button === 0) updateRoute(buildStepRoute(run, step));
          }}
        >
          <path class="run-grid" d={TICKS.map((share) => `M${share * WIDTH} 0V${height}`).join('')} />
          {renderPaths(paths)}
          {replayMs !== undefined && renderOverlay(toXCoordinate(replayMs, range), WIDTH)}
          {replayMs !== undefined && <path class="run-window" d={`M${toXCoordinate(replayMs, range)} 0V${height}`} />}
          {inView && (
            <rect
              class="run-chosen"
              x={toXCoordinate(getStepStart(run, selected), range)}
              y={(tracks[selected] as number) * TRACK + 1}
              width={Math.max(
                2,
                toXCoordinate(getStepEnd(run, selected), range) - toXCoordinate(getStepStart(run, selected), range),
              )}
              height={TRACK - 1}
            />
          )}
        </svg>
      </div>
    </>
  );
}
