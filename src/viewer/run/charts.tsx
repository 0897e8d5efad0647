// Context size and cost by request.
import type { ComponentChildren, VNode } from 'preact';
import { useMemo } from 'preact/hooks';
import { formatCount, formatInteger } from '../../common/text-format.js';
import type { RunData } from '../../html/run/data.js';
import { dollars } from '../../render/numbers.js';
import { buildStepHref, getStepRow } from './run.js';

const MAX_BARS = 120;
const MAX_CHART_LINKS = 3;

type Values = (number | null)[];

/** The index of the largest value in each bucket of `width` values. */
function findPeakIndexes(values: Values, width: number): number[] {
  const peaks: number[] = [];
  values.forEach((value, index) => {
    const bar = Math.floor(index / width);
    if (index % width === 0 || (value ?? -1) > (values[peaks[bar] as number] ?? -1)) peaks[bar] = index;
  });
  return peaks;
}

const findLargestIndexes = (values: Values, predicate: (index: number) => unknown): number[] =>
  [...values.keys()]
    .filter((index) => values[index] && predicate(index))
    .sort((a, b) => (values[b] as number) - (values[a] as number))
    .slice(0, MAX_CHART_LINKS);

interface ChartsProps {
  run: RunData;
  selected: number;
}

interface ChartProps extends ChartsProps {
  title: string;
  values: Values;
  /** The part of each value that is new. */
  fresh?: Values;
  write(value: number): string;
  children: ComponentChildren;
}

function RequestChart({ run, selected, title, values, fresh, write, children }: ChartProps): VNode | null {
  const width = Math.ceil(values.length / MAX_BARS);
  const peaks = useMemo(() => findPeakIndexes(values, width), [values]);
  const top = Math.max(...peaks.map((index) => values[index] ?? 0));
  const unknown = useMemo(() => values.filter((value) => value === null).length, [values]);
  if (top <= 0) return null;
  const { step, number } = run.requests;
  const current = Math.floor(getStepRow(run, selected).request / width);
  return (
    <section class="card run-chart" aria-label={title}>
      <div class="run-bar">
        <h2>{title}</h2>
        <span class="muted">
          up to {write(top)}
          {fresh && '; the new part is solid'}
          {unknown > 0 && `; unknown for ${formatCount(unknown, 'request')}`}
          {width > 1 && `; each bar is the largest of ${formatInteger(width)} requests`}
        </span>
      </div>
      <div class="run-bars">
        {peaks.map((index, bar) => {
          const value = values[index] ?? null;
          const added = fresh?.[index];
          const label = `#${number[index]}: ${value === null ? 'unknown' : write(value)}${added ? `, ${formatInteger(added)} new` : ''}`;
          return (
            <a
              key={index}
              href={buildStepHref(run, step[index] as number)}
              title={label}
              aria-label={label}
              aria-current={bar === current}
              // Bars are not tab stops, because the step list provides keyboard access.
              tabIndex={-1}
            >
              <span style={{ height: `${(100 * (value ?? 0)) / top}%` }}>
                <span style={{ height: `${fresh ? (100 * (added ?? 0)) / (value || 1) : 100}%` }} />
              </span>
            </a>
          );
        })}
      </div>
      <p class="muted">{children}</p>
    </section>
  );
}

export function Charts({ run, selected }: ChartsProps): VNode | null {
  const { step, number, size, growth, cost, sources } = run.requests;
  const [grown, costliest] = useMemo(
    () => [
      findLargestIndexes(growth, (index) => growth[index] !== size[index] || sources[index]?.length),
      findLargestIndexes(cost, () => true),
    ],
    [run],
  );
  if (step.length < 2) return null;
  const renderLinks = (label: string, indexes: number[], text: (index: number) => string): ComponentChildren =>
    indexes.map((index, order) => (
      <span key={index}>
        {order === 0 ? label : ' · '}
        <a href={buildStepHref(run, step[index] as number)}>#{number[index]}</a> {text(index)}
      </span>
    ));
  const describeGrowthCause = (index: number): string => {
    const [back, amount] = sources[index]?.[0] ?? [0, 0];
    const from = back
      ? ` (${formatInteger(amount)} from ${getStepRow(run, (step[index] as number) - back).title})`
      : '';
    return `+${formatInteger(growth[index] as number)}${from}`;
  };
  const shared = { run, selected };
  return (
    <div class="run-columns">
      <RequestChart
        {...shared}
        title="Context"
        values={size}
        fresh={growth}
        write={(value) => `${formatInteger(value)} ${run.unit}`}
      >
        {renderLinks('Grew most at ', grown, describeGrowthCause)}
      </RequestChart>
      <RequestChart {...shared} title="Cost" values={cost} write={dollars}>
        {renderLinks('Highest at ', costliest, (index) => dollars(cost[index]))}
      </RequestChart>
    </div>
  );
}
