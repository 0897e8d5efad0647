import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { Timeline } from '../../html/stats/data.js';
import { updateRoute, useRoute } from '../shared/route.js';
import { NO_REQUESTS, StatsChart } from './chart.js';
import { SubsetLink } from './runs.js';

function TimeTable({ intervals, series }: Timeline): VNode {
  const hasRequests = (index: number): boolean => Boolean(series[0]?.points[index]);
  // Consecutive empty intervals are merged into one row.
  const rows = [...intervals.entries()].filter(([index]) => hasRequests(index) || hasRequests(index - 1));
  return (
    <div class="stats-table">
      <table>
        <thead>
          <tr>
            <th>From (UTC)</th>
            <th class="number">Requests</th>
            {series.map(({ title }) => (
              <th key={title} class="number">
                {title}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map(([index, { label, requests, subset }]) => (
            <tr key={label}>
              <th scope="row">{hasRequests(index) ? <SubsetLink subset={subset}>{label}</SubsetLink> : label}</th>
              <td class="number">{requests}</td>
              {hasRequests(index) ? (
                series.map(({ title, points }) => (
                  <td key={title} class="number">
                    {points[index]?.text}
                  </td>
                ))
              ) : (
                <td class="number muted" colSpan={series.length}>
                  {NO_REQUESTS}
                </td>
              )}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

export function TimelineSection({ timeline, title }: { timeline: Timeline; title: string }): VNode {
  const asTable = useRoute().time === 'table';
  const [selected, select] = useState<number>();
  const { interval, intervals, series } = timeline;
  const hasGaps = series[0]?.points.includes(null);
  return (
    <section class="card" aria-label="Over time">
      <div class="stats-heading">
        <h2>{title}</h2>
        <span class="muted">
          By {interval}, from {intervals[0]?.label}, in UTC.{!asTable && ' A click or Enter lists the runs of a bar.'}
          {hasGaps && !asTable && ' A gap means no requests.'}
        </span>
        <button
          type="button"
          aria-pressed={asTable}
          onClick={() => updateRoute({ time: asTable ? undefined : 'table' })}
        >
          Table
        </button>
      </div>
      {asTable ? (
        <TimeTable {...timeline} />
      ) : (
        <div class="stats-charts">
          {series.map((each) => (
            <StatsChart key={each.title} series={each} intervals={intervals} selected={selected} select={select} />
          ))}
        </div>
      )}
    </section>
  );
}
