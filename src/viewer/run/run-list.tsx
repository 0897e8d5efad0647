import type { VNode } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import { formatCount } from '../../common/text-format.js';
import type { RunGroup, RunLine } from '../../html/run/data.js';
import { dollars, duration, formatOptionalInteger, formatUtcTime } from '../../render/numbers.js';
import { VirtualList } from '../shared/virtual-list.js';
import { buildRouteHref } from './run.js';

const RUN_ROW_HEIGHT = 34;

interface RunListProps {
  fileName: string;
  allRuns: RunLine[];
  /** Limits the list to the runs of this group, which then open at its first step. */
  group: RunGroup | undefined;
}

export function RunListView({ fileName, allRuns, group }: RunListProps): VNode {
  const routes = new Map(group?.routes.map((route) => [route.run, route]));
  const runs = group ? allRuns.filter(({ number }) => routes.has(number)) : allRuns;
  const element = useRef<HTMLElement>(null);
  useLayoutEffect(() => {
    if (group) element.current?.focus();
  }, [group]);
  const renderRow = (position: number): VNode => {
    const { number, name, startedAt, durationMs, requests, tokens, cost, failures } = runs[position] as RunLine;
    return (
      <a class="run-row run-line" href={buildRouteHref(routes.get(number) ?? { run: number })}>
        <span class="run-address">
          <span class="run-name">{fileName}</span>#{number}
        </span>
        <span class="run-name">{name}</span>
        <span class="run-optional muted">{formatUtcTime(startedAt)}</span>
        <span class="number run-optional">{duration(durationMs)}</span>
        <span class="number run-optional">{formatOptionalInteger(requests)}</span>
        <span class="number run-optional">{formatOptionalInteger(tokens)}</span>
        <span class="number">{dollars(cost)}</span>
        <span class={`number ${failures > 0 ? 'bad' : 'muted'}`}>
          {failures > 0 ? `✕ ${formatOptionalInteger(failures)}` : 0}
        </span>
      </a>
    );
  };
  return (
    <section class="card run-runs" ref={element} tabIndex={-1}>
      {group && (
        <p class="run-group">
          <b>{formatCount(runs.length, 'run')}:</b> <span class="text">{group.title}</span>{' '}
          <a href="#run=all">All runs</a>
        </p>
      )}
      <div class="run-row run-line run-heading">
        <span>Run</span>
        <span>Name</span>
        <span class="run-optional">Start</span>
        <span class="number run-optional">Time</span>
        <span class="number run-optional">Requests</span>
        <span class="number run-optional">Tokens</span>
        <span class="number">Cost</span>
        <span class="number">Failures</span>
      </div>
      <div class="run-list" style={{ height: `${runs.length * RUN_ROW_HEIGHT}px` }}>
        <VirtualList count={runs.length} label="Runs" rowHeight={RUN_ROW_HEIGHT} row={renderRow} />
      </div>
    </section>
  );
}
