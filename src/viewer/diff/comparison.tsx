// One run against its baseline.
import type { VNode } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import { findFirstIndex } from '../../common/collections.js';
import { formatCount, formatInteger } from '../../common/text-format.js';
import { MAX_PAGE_BYTES } from '../../html/blocks.js';
import {
  type Alignment,
  type DiffPageSummary,
  type DiffRow,
  getAlignmentBlockName,
  getRowsBlockName,
} from '../../html/diff/data.js';
import type { TextIndex } from '../../html/text/write.js';
import { hasBlock, loadBlock, useLoaded } from '../shared/blocks.js';
import { useKeys } from '../shared/frame.js';
import { buildHref, type Route, updateRoute } from '../shared/route.js';
import { VirtualList } from '../shared/virtual-list.js';
import { type Fold, foldRows } from './folds.js';
import { AlignedRow, useRows } from './row.js';
import { type ChangeSelector, NO_POSITION, useChangeSelector, useUnhandledEnter } from './selection.js';
import { Budgets, ChangeList, Metrics, Verdict } from './summary.js';

export const LEFT_OUT = `left out to keep the page within ${MAX_PAGE_BYTES / 1e6} MB`;

interface ComparisonProps {
  id: number;
  summary: DiffPageSummary;
  route: Route;
}

/** The row that the route selects, or else the initial row. */
function findRouteRow({ changed, requests, first }: Alignment, { change, request }: Route): number | undefined {
  return changed[Number(change) - 1] ?? requests[Number(request)] ?? first ?? undefined;
}

function FoldButton({ fold, open }: { fold: Fold; open(): void }): VNode {
  const same = fold.end - fold.start - fold.noisy;
  const parts = [
    same > 0 && formatCount(same, 'unchanged step'),
    fold.noisy > 0 && `${formatCount(fold.noisy, 'step')} with only noise`,
  ];
  return (
    <button type="button" class="diff-fold" onClick={open}>
      ⋯ Show {parts.filter(Boolean).join(' and ')}
    </button>
  );
}

function Steps({
  id,
  summary,
  route,
  alignment,
  selector,
}: ComparisonProps & { alignment: Alignment; selector: ChangeSelector }): VNode {
  const { changed } = alignment;
  const all = route.show === 'all';
  const current = findRouteRow(alignment, route);
  const opened = Number(route.step) - 1;
  const [unfolded, setUnfolded] = useState<number[]>([]);
  const items = useMemo(
    () => foldRows(alignment, all, [...unfolded, current ?? -1, opened]),
    [alignment, all, unfolded, current, opened],
  );
  const rowAt = useRows(id);
  const texts = useLoaded(id, () => Promise.all(alignment.texts.map((name) => loadBlock<TextIndex | undefined>(name))));
  // Scrolls only when the position changes and its row has loaded, so that the row's real height is measured.
  const [linked] = useState({ opened, current });
  const target = !selector.hasSelected && linked.opened >= 0 && linked.current === current ? linked.opened : current;
  const ready = !selector.isPending && (target === undefined || rowAt(target) !== undefined);
  const scrollTo = useMemo(
    () => (ready && target !== undefined ? items.indexOf(target) : undefined),
    [target, ready, all],
  );
  const passed = findFirstIndex(changed.length, (index) => (changed[index] as number) > (current ?? -1));
  const onChange = changed[passed - 1] === current;
  const [previous, next] = [passed - Number(onChange), passed + 1];
  const hasChangeNumber = (number: number): boolean => number >= 1 && number <= changed.length;
  const createChangeNavigator =
    (number: number, movesFocus = false) =>
    (): void => {
      if (hasChangeNumber(number)) selector.selectChange(number, movesFocus);
    };
  const toggleRow = (row: number): void => updateRoute({ step: row === opened ? undefined : row + 1 }, true);
  useKeys({ n: createChangeNavigator(next, true), p: createChangeNavigator(previous, true) });
  useUnhandledEnter(() => current !== undefined && toggleRow(current));
  const renderItem = (index: number): VNode => {
    const row = items[index] as number | Fold;
    if (typeof row !== 'number') return <FoldButton fold={row} open={() => setUnfolded([...unfolded, row.start])} />;
    const data: DiffRow | undefined = rowAt(row);
    if (!data)
      return (
        <p class="diff-absent muted">{hasBlock(getRowsBlockName(id, row)) ? '…' : `This step was ${LEFT_OUT}.`}</p>
      );
    return (
      <AlignedRow
        key={row}
        row={data}
        current={row === current}
        showsNoise={all}
        toggle={() => toggleRow(row)}
        texts={row === opened ? texts : undefined}
      />
    );
  };
  return (
    <section class="card diff-steps">
      <div class="diff-tools">
        <button
          type="button"
          aria-label="Previous change"
          title="Previous change (p)"
          disabled={!hasChangeNumber(previous)}
          onClick={createChangeNavigator(previous)}
        >
          ↑ <span class="diff-wide">Previous</span>
        </button>
        <button
          type="button"
          aria-label="Next change"
          title="Next change (n)"
          disabled={!hasChangeNumber(next)}
          onClick={createChangeNavigator(next)}
        >
          ↓ <span class="diff-wide">Next</span>
        </button>
        <span role="status" class="muted">
          {onChange && passed > 0 ? `${formatInteger(passed)} of ` : ''}
          {formatCount(changed.length, 'changed step')}
        </span>
        <button type="button" aria-pressed={all} onClick={() => updateRoute({ show: all ? undefined : 'all' })}>
          Unfold all
        </button>
      </div>
      {texts?.some((index) => !index || index.truncatedStepCount) && (
        <p class="notice">Some of the text of these runs was {LEFT_OUT}.</p>
      )}
      <div class="diff-pair diff-files">
        <span class="text">
          <b>− {summary.baselines > 1 ? `closest of ${summary.baselines} baselines` : 'before'}</b> {summary.before}
        </span>
        <span class="text">
          <b>+ after</b> {summary.after}
        </span>
      </div>
      <div class="diff-rows" ref={selector.list} tabIndex={-1}>
        <VirtualList
          count={items.length}
          label="Aligned steps"
          rowHeight={56}
          varying
          scrollTo={scrollTo}
          align="start"
          row={renderItem}
        />
      </div>
    </section>
  );
}

export function ComparisonView(props: ComparisonProps): VNode {
  const { id, summary, route } = props;
  const alignment = useLoaded(id, () => loadBlock<Alignment | undefined>(getAlignmentBlockName(id)));
  const selector = useChangeSelector();
  const current = alignment && alignment.changed.indexOf(findRouteRow(alignment, route) ?? -1) + 1;
  return (
    <>
      <Verdict summary={summary} />
      <main class="diff-body">
        {alignment ? (
          <Steps {...props} alignment={alignment} selector={selector} />
        ) : (
          <div>{!hasBlock(getAlignmentBlockName(id)) && <p class="notice">The steps were {LEFT_OUT}.</p>}</div>
        )}
        <aside class="diff-stack">
          <Budgets budgets={summary.budgets} />
          <Metrics summary={summary} />
          {(summary.changes.length > 0 || summary.noise) && (
            <section class="card">
              <h3>Changes</h3>
              <ChangeList
                findings={summary}
                current={current}
                onSelect={selector.selectChange}
                hrefOf={({ number }) => (number ? buildHref({ ...NO_POSITION, change: number }) : undefined)}
              />
            </section>
          )}
        </aside>
      </main>
    </>
  );
}
