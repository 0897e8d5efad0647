// Two aligned steps, with their changes marked.
import type { VNode } from 'preact';
import { useLayoutEffect, useReducer, useRef, useState } from 'preact/hooks';
import { formatCount } from '../../common/text-format.js';
import { BLOCK_ROWS, type DiffRow, getRowsBlockName, type MarkedChange, type StepCell } from '../../html/diff/data.js';
import type { TextIndex } from '../../html/text/write.js';
import { duration } from '../../render/numbers.js';
import { loadBlock } from '../shared/blocks.js';
import { StepText } from '../text/step-text.js';
import { AccessBadge, Kind } from './summary.js';

const SIDES = ['before', 'after'] as const;
type Side = (typeof SIDES)[number];
const ROW_SIGNS = { before: '−', after: '+' };

/** Returns a row if its block is loaded. Otherwise loads the block and triggers a re-render. */
export function useRows(id: number): (row: number) => DiffRow | undefined {
  const [blocks] = useState(() => new Map<string, DiffRow[] | undefined>());
  const [, redraw] = useReducer<number, unknown>((times) => times + 1, 0);
  return (row) => {
    const name = getRowsBlockName(id, row);
    if (!blocks.has(name)) {
      blocks.set(name, undefined);
      loadBlock<DiffRow[] | undefined>(name).then((rows) => redraw(blocks.set(name, rows)));
    }
    return blocks.get(name)?.[row % BLOCK_ROWS];
  };
}

function DiffCell({ cell, side, alone }: { cell?: StepCell; side: Side; alone: boolean }): VNode {
  if (!cell) return <span class="diff-cell empty" />;
  const { title, agent, status, access, durationMs, preview } = cell;
  return (
    <span class={`diff-cell ${side} ${alone ? 'alone' : ''}`}>
      <span class="diff-title">
        <span class="diff-side">{side}</span>
        <b>
          {alone && `${ROW_SIGNS[side]} `}
          {title}
        </b>
        <AccessBadge access={access} />
        {status && <span class="badge bad">{status}</span>}
        <span class="muted">{agent}</span>
        {durationMs !== null && <span class="muted">{duration(durationMs)}</span>}
      </span>
      <span class="diff-preview">{preview}</span>
    </span>
  );
}

function ChangeHighlight({ change }: { change: MarkedChange }): VNode {
  const { sentence, path, segments } = change;
  const renderLine = (side: Side): VNode => {
    const Mark = side === 'before' ? 'del' : 'ins';
    const sideSegments = segments?.filter((segment) => segment.side === side || segment.side === 'both') ?? [];
    if (sideSegments.length === 0) return <span />;
    return (
      <code class={`diff-line text ${side}`}>
        <b>{ROW_SIGNS[side]} </b>
        {path && <span class="muted">{path}: </span>}
        {sideSegments.map((segment, index) =>
          segment.side === 'both' ? segment.text : <Mark key={index}>{segment.text}</Mark>,
        )}
      </code>
    );
  };
  return (
    <div class="diff-change">
      <p>
        <Kind change={change} /> <span class="text">{sentence}</span>
      </p>
      {segments && <div class="diff-pair">{SIDES.map(renderLine)}</div>}
    </div>
  );
}

interface DiffRowProps {
  row: DiffRow;
  current: boolean;
  showsNoise: boolean;
  /** Each side's text, if the row is open. */
  texts?: (TextIndex | undefined)[];
  toggle(): void;
}

export function AlignedRow({ row, current, showsNoise, texts, toggle }: DiffRowProps): VNode {
  const { changes, omittedCount: left } = row;
  const button = useRef<HTMLButtonElement>(null);
  // The list holds the focus from the selection of a change until its row is rendered.
  useLayoutEffect(() => {
    if (current && document.activeElement?.matches('.diff-rows')) button.current?.focus({ preventScroll: true });
  });
  const noise = changes.filter(({ level }) => level === 'noise');
  const renderChanges = (list: MarkedChange[]): VNode[] =>
    list.map((change, index) => <ChangeHighlight key={index} change={change} />);
  const renderFullText = (side: Side, position: number): VNode => {
    const [cell, index] = [row[side], texts?.[position]];
    if (!cell) return <div />;
    return (
      <div>
        <h3>
          {ROW_SIGNS[side]} {side}
        </h3>
        {index ? <StepText index={index} step={cell.step} /> : <p class="muted">The text of this step was left out.</p>}
      </div>
    );
  };
  return (
    <article class={`diff-row ${changes[0]?.level ?? 'same'}`} aria-current={current}>
      {(row.before || row.after) && (
        <button
          type="button"
          ref={button}
          class="diff-pair"
          aria-expanded={!!texts}
          title="Read the whole step"
          onClick={toggle}
        >
          {SIDES.map((side) => (
            <DiffCell key={side} cell={row[side]} side={side} alone={!row.before || !row.after} />
          ))}
        </button>
      )}
      {renderChanges(changes.filter(({ level }) => level !== 'noise'))}
      {noise.length > 0 && (
        <details open={showsNoise || (current && noise.length === changes.length)}>
          <summary class="muted">Noise: {[...new Set(noise.map(({ kind }) => kind))].join(', ')}</summary>
          {renderChanges(noise)}
        </details>
      )}
      {left > 0 && <p class="diff-change muted">… and {formatCount(left, 'more change')} in this step</p>}
      {texts && <div class="diff-pair diff-whole">{SIDES.map(renderFullText)}</div>}
    </article>
  );
}
