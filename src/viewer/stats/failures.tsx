import type { VNode } from 'preact';
import { formatCount, formatInteger } from '../../common/text-format.js';
import type { StatsData } from '../../html/stats/data.js';
import { useCapped } from './more.js';
import { SubsetLink } from './runs.js';

const FIRST_FAILURE_ROWS = 8;

export function FailuresSection({ data: { failures, runSubsets, hasErrorTexts } }: { data: StatsData }): VNode {
  const [shown, more] = useCapped(failures, FIRST_FAILURE_ROWS);
  return (
    <section class="card" aria-label="Failures">
      <div class="stats-heading">
        <h2>Failures by cause</h2>
        {!hasErrorTexts && <span class="muted">Error messages are left out; --by error adds them.</span>}
      </div>
      <ol class="stats-failures">
        {shown.map(({ title, count, subset, change }) => (
          <li key={subset}>
            <b class="number bad">{formatInteger(count)}×</b>
            <span>
              <SubsetLink subset={subset}>{title}</SubsetLink>{' '}
              <span class="muted">in {formatCount(runSubsets[subset]?.runs.length ?? 0, 'run')}</span>{' '}
              {change && <span class="badge bad">{change}</span>}
            </span>
          </li>
        ))}
      </ol>
      {more}
    </section>
  );
}
