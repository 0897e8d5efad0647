import type { VNode } from 'preact';
import type { Series, Timeline } from '../../html/stats/data.js';
import { showSubset } from './runs.js';

const HEIGHT = 100;
/** A zero value gets a minimal bar, to distinguish it from an interval without requests. */
const MIN_BAR_HEIGHT = 1.5;
/** Limits the bar width when there are few bars. */
const MAX_BAR_FRACTION = 0.06;
/** The number of characters that fit under a chart on a phone. */
const AXIS_CHARACTERS = 44;

export const NO_REQUESTS = 'no requests';

interface StatsChartProps {
  series: Series;
  intervals: Timeline['intervals'];
  selected: number | undefined;
  select(index: number | undefined): void;
}

export function StatsChart({ series, intervals, selected, select }: StatsChartProps): VNode {
  const { title, total, peak, points, legend, tone = '' } = series;
  const last = points.length - 1;
  const current = selected ?? last;
  const reading = points[current]?.text ?? NO_REQUESTS;
  const width = Math.min(0.8, MAX_BAR_FRACTION * points.length);
  const tickStep = Math.ceil((points.length * ((intervals[0]?.tick.length ?? 0) + 1)) / AXIS_CHARACTERS);
  const showRuns = (): void => {
    if (points[current]) showSubset(intervals[current]?.subset as number);
  };
  const renderBar = (index: number, value: number, kind: string): VNode => {
    const height = Math.max(MIN_BAR_HEIGHT, (HEIGHT * value) / (peak[1] || 1));
    return (
      <rect
        class={value ? kind : 'stats-zero'}
        x={index + (1 - width) / 2}
        y={HEIGHT - height}
        width={width}
        height={height}
      />
    );
  };
  const moveSelection = (index: number): void => select(Math.max(0, Math.min(last, index)));
  const onPointer = ({ currentTarget, clientX }: PointerEvent): void => {
    const box = (currentTarget as Element).getBoundingClientRect();
    moveSelection(Math.floor(((clientX - box.left) / box.width) * points.length));
  };
  const onKey = (event: KeyboardEvent): void => {
    const [earlier, later] = [current - 1, current + 1];
    const to = { ArrowLeft: earlier, ArrowDown: earlier, ArrowRight: later, ArrowUp: later, Home: 0, End: last }[
      event.key
    ];
    if (event.key === 'Enter') showRuns();
    if (event.key === 'Escape') select(undefined);
    if (to === undefined || event.altKey || event.metaKey) return;
    event.preventDefault();
    moveSelection(to);
  };
  return (
    <figure class={`stats-chart ${tone}`}>
      <figcaption>
        <h3>{title}</h3>
        <span class="muted">{selected === undefined ? 'whole period' : intervals[current]?.label}</span>
        <b>{selected === undefined ? total : reading}</b>
      </figcaption>
      <div class="stats-axis">
        <span>{peak[1] !== null && peak[0]}</span>
        <span>
          {legend && peak[1] !== null && (
            <>
              <i class="stats-outer" /> {legend[0]} <i /> {legend[1]}
            </>
          )}
          {points.some((point) => point?.value === null) && ' ┊ unknown'}
        </span>
      </div>
      <div
        class="stats-plot"
        role="slider"
        tabIndex={0}
        aria-label={`${title} over time`}
        aria-valuemin={0}
        aria-valuemax={last}
        aria-valuenow={current}
        aria-valuetext={`${intervals[current]?.label} UTC: ${reading}`}
        onPointerDown={onPointer}
        onPointerMove={onPointer}
        onPointerUp={({ pointerType, button }) => pointerType === 'mouse' && button === 0 && showRuns()}
        onPointerLeave={({ pointerType }) => pointerType === 'mouse' && select(undefined)}
        onFocus={({ currentTarget }) => currentTarget.matches(':focus-visible') && select(current)}
        onBlur={({ relatedTarget }) => (relatedTarget as Element | null)?.role === 'slider' || select(undefined)}
        onKeyDown={onKey}
      >
        <svg viewBox={`0 0 ${points.length} ${HEIGHT}`} preserveAspectRatio="none" aria-hidden="true">
          {selected !== undefined && <rect class="stats-cursor" x={selected} width={1} height={HEIGHT} />}
          {points.map(
            (point, index) =>
              point && (
                <g key={index}>
                  {point.value === null ? (
                    <path d={`M${index + 0.5} 0V${HEIGHT}`} />
                  ) : (
                    renderBar(index, point.value, legend ? 'stats-outer' : '')
                  )}
                  {point.inner != null && renderBar(index, point.inner, '')}
                </g>
              ),
          )}
        </svg>
      </div>
      <div class="stats-axis stats-ticks">
        {intervals.map(
          ({ tick }, index) =>
            index % tickStep === tickStep >> 1 && (
              <span key={index} style={{ left: `${(100 * (index + 0.5)) / points.length}%` }}>
                {tick}
              </span>
            ),
        )}
      </div>
    </figure>
  );
}
