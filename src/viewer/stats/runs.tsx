// The list of runs, and the links that limit it to a subset.
import type { ComponentChildren, VNode } from 'preact';
import { useLayoutEffect } from 'preact/hooks';
import { formatCount, formatInteger } from '../../common/text-format.js';
import type { RunRow, RunSubset } from '../../html/stats/data.js';
import { buildHref, isModifiedClick, updateRoute, useRoute } from '../shared/route.js';
import { useCapped } from './more.js';

const COLUMN_TITLES = ['time', 'requests', 'tokens', 'cost'];
const SECTION_ID = 'runs';

function focusRunList(): void {
  const section = document.getElementById(SECTION_ID);
  section?.focus({ preventScroll: true });
  section?.scrollIntoView();
}

export function showSubset(subset: number): void {
  updateRoute({ runs: subset });
  focusRunList();
}

/** The link also moves to the list if its subset is already selected. */
export function SubsetLink({ subset, children }: { subset: number; children: ComponentChildren }): VNode {
  const onClick = (event: MouseEvent): void => {
    if (isModifiedClick(event)) return;
    event.preventDefault();
    showSubset(subset);
  };
  return (
    <a class="text" href={buildHref({ runs: subset })} onClick={onClick}>
      {children}
    </a>
  );
}

function RunTable({ rows, subset, top }: { rows: RunRow[]; subset: RunSubset | undefined; top: number }): VNode {
  const [shown, more] = useCapped(subset?.runs ?? [...rows.keys()], top);
  const renderRow = (index: number, position: number): VNode => {
    const { command, label, start, failureCount, cells } = rows[index] as RunRow;
    const request = subset?.requests?.[position];
    return (
      <tr key={index}>
        <th scope="row">
          <code class="text">{request ? `${command} --request ${request}` : command}</code>
        </th>
        <td class={`number ${failureCount > 0 ? 'bad' : 'muted'}`}>
          {failureCount > 0 ? `✕ ${formatInteger(failureCount)}` : 0}
        </td>
        <td class="text">{label}</td>
        <td class="number muted">{start}</td>
        {cells.map((text, column) => (
          <td key={column} class="number">
            {text}
          </td>
        ))}
      </tr>
    );
  };
  return (
    <>
      <div class="stats-table stats-runs">
        <table>
          <thead>
            <tr>
              <th>command that opens the run</th>
              <th class="number">failures</th>
              <th>label</th>
              {['start', ...COLUMN_TITLES].map((title) => (
                <th key={title} class="number">
                  {title}
                </th>
              ))}
            </tr>
          </thead>
          <tbody>{shown.map(renderRow)}</tbody>
        </table>
      </div>
      {more}
    </>
  );
}

export function RunsSection({ rows, subsets, top }: { rows: RunRow[]; subsets: RunSubset[]; top: number }): VNode {
  const { runs: selected } = useRoute();
  const subset = subsets[Number(selected)];
  // Runs once, for a page that is opened at a subset.
  useLayoutEffect(() => {
    if (subset) focusRunList();
  }, []);
  return (
    <section class="card" id={SECTION_ID} aria-label="Runs" tabIndex={-1}>
      <div class="stats-heading">
        <h2>{formatCount((subset?.runs ?? rows).length, 'run')}</h2>
        <span class={subset ? 'text' : 'muted'}>{subset?.title ?? 'Failed runs first, then the newest.'}</span>
        {subset && <a href={buildHref({ runs: undefined })}>All runs</a>}
      </div>
      <RunTable key={selected} rows={rows} subset={subset} top={top} />
    </section>
  );
}
