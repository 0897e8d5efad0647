import type { VNode } from 'preact';
import type { RunData } from '../../html/run/data.js';
import { dollars, duration, formatOffset, formatOptionalInteger } from '../../render/numbers.js';
import { VirtualList } from '../shared/virtual-list.js';
import { buildStepHref, getAgentLabel, getStepEnd, getStepRow, type Range } from './run.js';
import { listStepSegments, toXCoordinate, WIDTH } from './shapes.js';

const ROW_HEIGHT = 34;
const MAX_INDENT_DEPTH = 5;

interface StepListProps {
  run: RunData;
  steps: number[];
  /** The height is for this many rows, so that it stays the same during a replay. */
  reservedRowCount: number;
  selected: number;
  range: Range;
  replayMs: number | undefined;
}

function getStepDepth({ steps: { caller, parent } }: RunData, step: number): number {
  let depth = 0;
  for (let at = step; depth < MAX_INDENT_DEPTH && (caller[at] || parent[at]); depth++)
    at -= caller[at] || (parent[at] as number);
  return depth;
}

export function StepList({
  run,
  steps,
  reservedRowCount,
  selected,
  range,
  replayMs: at = Infinity,
}: StepListProps): VNode {
  const toPercent = (time: number): number => (100 * toXCoordinate(Math.min(time, at), range)) / WIDTH;
  const renderRow = (position: number): VNode => {
    const step = steps[position] as number;
    const { type, title, status, failed, start, duration: durationText, request } = getStepRow(run, step);
    const open = getStepEnd(run, step) > at;
    const agent = type === 'agent' ? undefined : getAgentLabel(run, step);
    const known = request >= 0 && !open;
    return (
      <a class="run-row run-step" href={buildStepHref(run, step)} data-step={step} aria-current={step === selected}>
        <span class="muted number">{formatOffset(start)}</span>
        <span class="run-label" style={{ paddingLeft: `${getStepDepth(run, step) * 10}px` }}>
          <span class="run-name">
            <span class={`run-type run-type-${type}`}>{type}</span> <bdi>{title}</bdi>
          </span>{' '}
          <span class="run-step-facts">
            {agent && <bdi class="run-name run-agent-label">{agent}</bdi>}{' '}
            {open ? (
              <b class="run-status warn">under way</b>
            ) : (
              <span class={`run-status run-name ${failed ? 'bad' : 'muted'}`}>{failed ? `✕ ${status}` : status}</span>
            )}
          </span>
        </span>
        <span class="number run-optional muted">
          {known && formatOptionalInteger(run.requests.totalTokens[request])}
        </span>
        <span class="number run-optional muted">{known && dollars(run.requests.cost[request])}</span>
        <span class="number">{!open && durationText !== null && duration(durationText)}</span>
        <span class="run-track run-optional">
          {listStepSegments(run, step).map(
            ([paint, from, to]) =>
              from <= Math.min(at, range[1]) &&
              to >= range[0] && (
                <i
                  key={paint}
                  class={`run-${paint}`}
                  style={{ left: `${toPercent(from)}%`, width: `${toPercent(to) - toPercent(from)}%` }}
                />
              ),
          )}
        </span>
      </a>
    );
  };
  return (
    <>
      <div class="run-row run-step run-heading">
        <span class="number">Start</span>
        <span>Step</span>
        <span class="number run-optional">Tokens</span>
        <span class="number run-optional">Cost</span>
        <span class="number">Time</span>
      </div>
      <div class="run-list" style={{ height: `${reservedRowCount * ROW_HEIGHT}px` }}>
        <VirtualList
          count={steps.length}
          label="Steps"
          rowHeight={ROW_HEIGHT}
          scrollTo={at === Infinity ? steps.indexOf(selected) : steps.length - 1}
          row={renderRow}
        />
      </div>
    </>
  );
}
