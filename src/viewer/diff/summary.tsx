// The verdict, the list of changes and the metrics.
import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { ToolAccess } from '../../analysis/diff/tool-access.js';
import { formatCount } from '../../common/text-format.js';
import type { DiffPageSummary, Findings, ListedChange, ShownBudget, ShownChange } from '../../html/diff/data.js';
import { isModifiedClick } from '../shared/route.js';
import { getPathSuffix } from './paths.js';

const SIGNS = { breaking: '✗', changed: '~', noise: '·' };

export const Kind = ({ change: { level, kind } }: { change: ShownChange }): VNode => (
  <span class={`diff-kind ${level}`} title={level}>
    {SIGNS[level]} {kind}
  </span>
);

const ACCESS_TITLES = { read: 'This tool has no side effects', write: 'This tool may have side effects' };

export const AccessBadge = ({ access }: { access?: ToolAccess }): VNode | null =>
  access ? (
    <span class={`badge diff-access ${access}`} title={ACCESS_TITLES[access]}>
      {access}
    </span>
  ) : null;

export function Verdict({ summary }: { summary: DiffPageSummary }): VNode {
  const { passed, differs, verdict, headline: lead, significance, scope, notes } = summary;
  return (
    <section class={`diff-verdict ${!passed ? 'failed' : differs ? 'differs' : 'same'}`}>
      <h2>
        {passed ? '✓ Passed' : '✗ Failed'}: {verdict.replace(/^No /, 'no ')}
      </h2>
      {significance.length > 0 && (
        <div class="diff-significance">
          {significance.map((sentence) => (
            <p key={sentence} class="text">
              {sentence}
            </p>
          ))}
        </div>
      )}
      {lead && <p class="text">{lead}</p>}
      {scope && <p class="muted">{scope}</p>}
      {notes.length > 0 && (
        <div class="diff-notes">
          {notes.map((note) => (
            <p key={note} class="notice text">
              {note}
            </p>
          ))}
        </div>
      )}
    </section>
  );
}

interface ListProps {
  findings: Findings;
  hrefOf(change: ListedChange): string | undefined;
  /** Handles an unmodified click on a change, instead of its link. */
  onSelect?(number: number): void;
  /** The number of the change that is in view. */
  current?: number;
  /** The number of changes listed until the user expands the list. */
  most?: number;
}

export function ChangeList({
  findings: { changes, omittedCount: left, noise, varies },
  hrefOf,
  onSelect,
  current,
  most: initialCount,
}: ListProps): VNode {
  const [showAll, setShowAll] = useState(false);
  const shown = showAll ? changes : changes.slice(0, initialCount);
  const hidden = changes.length - shown.length;
  const selectChange = (event: MouseEvent, { number }: ListedChange): void => {
    if (!onSelect || !number || isModifiedClick(event)) return;
    event.preventDefault();
    onSelect(number);
  };
  return (
    <div class="diff-list">
      {shown.map((change, index) => (
        <a
          key={index}
          href={hrefOf(change)}
          onClick={(event) => selectChange(event, change)}
          aria-current={current !== undefined && change.number === current}
        >
          <Kind change={change} /> <AccessBadge access={change.access} />{' '}
          <span class="muted">
            {[change.location, change.file && getPathSuffix(change.file, 1)].filter(Boolean).join(' in ')}
          </span>
          <span class="text">{change.sentence}</span>
          {change.rate && <span class="muted text">{change.rate}</span>}
        </a>
      ))}
      {hidden > 0 && (
        <button type="button" class="quiet" onClick={() => setShowAll(true)}>
          Show {formatCount(hidden, shown.length > 0 ? 'more change' : 'change')}
        </button>
      )}
      {hidden === 0 && left > 0 && <p class="muted">… and {formatCount(left, 'more change')}</p>}
      {noise && <p class="muted">Noise: {noise}.</p>}
      {varies.length > 0 && <p class="muted text">May vary: {varies.join(', ')}.</p>}
    </div>
  );
}

interface BudgetListProps {
  budgets: ShownBudget[];
  /** Returns the link to the run in `file`, if it was compared. */
  getRunHref?(file: string): string | undefined;
}

export function BudgetList({ budgets, getRunHref }: BudgetListProps): VNode {
  return (
    <div class="diff-list">
      {budgets.map(({ passed, sentence, file }, index) => (
        <a key={index} href={file && getRunHref?.(file)} title={file}>
          <span class={`text ${passed ? 'good' : 'bad'}`}>
            {passed ? '✓' : '✗'} {sentence}
          </span>
          {file && <span class="muted text">in {getPathSuffix(file)}</span>}
        </a>
      ))}
    </div>
  );
}

export function Budgets(props: BudgetListProps): VNode | null {
  return props.budgets.length === 0 ? null : (
    <section class="card diff-budgets">
      <h3>Budgets</h3>
      <BudgetList {...props} />
    </section>
  );
}

export function Metrics({ summary: { metrics, metricsCaption, costNotes } }: { summary: DiffPageSummary }): VNode {
  return (
    <section class="card diff-metrics">
      <table>
        {metricsCaption && <caption class="muted">{metricsCaption}</caption>}
        <thead>
          <tr>
            <th>Metrics</th>
            <th class="number">before</th>
            <th class="number">after</th>
            <th class="number">change</th>
          </tr>
        </thead>
        <tbody>
          {metrics.map(({ name, before, after, change }) => (
            <tr key={name}>
              <td class="text">{name}</td>
              <td class="number">{before}</td>
              <td class="number">{after}</td>
              <td class="number muted">{change}</td>
            </tr>
          ))}
        </tbody>
      </table>
      {costNotes.map((note) => (
        <p key={note} class="muted text">
          {note}
        </p>
      ))}
    </section>
  );
}
