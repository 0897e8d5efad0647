import './stats.css';
import type { VNode } from 'preact';
import type { StatsData } from '../../html/stats/data.js';
import { Header, MetricTiles } from '../shared/frame.js';
import { ChangeSection } from './change.js';
import { FailuresSection } from './failures.js';
import { GroupsSection } from './groups.js';
import { useCapped } from './more.js';
import { RunsSection } from './runs.js';
import { TimelineSection } from './timeline.js';

function LeftOut({ title, isProblem, entries }: StatsData['leftOut'][number]): VNode {
  const [shown, more] = useCapped(entries, 20);
  return (
    <details class={`stats-left-out ${isProblem ? 'notice' : 'muted'}`}>
      <summary>{title}</summary>
      <ul>
        {shown.map((entry) => (
          <li key={entry} class="text">
            {entry}
          </li>
        ))}
      </ul>
      {more}
    </details>
  );
}

export function StatsPage({ data }: { data: StatsData }): VNode {
  const { title, period, files, metrics, notes, leftOut, change, timeline, tables, top } = data;
  return (
    <>
      <Header title={title}>{period}</Header>
      <main class="stats">
        {leftOut.map((list) => (
          <LeftOut key={list.title} {...list} />
        ))}
        {change && <ChangeSection {...change} />}
        <section class="card stats-totals" aria-label="Totals">
          {change && <h2>After the change</h2>}
          <MetricTiles metrics={metrics} />
          {notes.map((note) => (
            <p key={note} class="notice text">
              {note}
            </p>
          ))}
        </section>
        {data.failures.length > 0 && <FailuresSection data={data} />}
        {timeline && (
          <TimelineSection timeline={timeline} title={change ? 'Over time, after the change' : 'Over time'} />
        )}
        <GroupsSection tables={tables} top={top} />
        {data.runs.length > 0 && <RunsSection rows={data.runs} subsets={data.runSubsets} top={top} />}
        <p class="stats-note muted">{files}</p>
      </main>
    </>
  );
}
