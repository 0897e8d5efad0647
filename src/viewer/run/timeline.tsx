// The waterfall and the list of steps, which share their filters, zoom and replay position.
import type { VNode } from 'preact';
import { formatCount, formatInteger } from '../../common/text-format.js';
import type { RunData } from '../../html/run/data.js';
import type { TextIndex } from '../../html/text/write.js';
import type { Route } from '../shared/route.js';
import { Filters } from './filters.js';
import { Replay } from './replay.js';
import type { Range } from './run.js';
import { StepList } from './step-list.js';
import { useAddressPart } from './use-address.js';
import type { Navigation } from './use-navigation.js';
import { Waterfall } from './waterfall.js';

interface RunTimelineProps {
  run: RunData;
  text: TextIndex;
  route: Route;
  selected: number;
  navigation: Navigation;
  replayMs: number | undefined;
  setReplayMs(replayMs: number | undefined): void;
}

export function RunTimeline({
  run,
  text,
  route,
  selected,
  navigation,
  replayMs,
  setReplayMs,
}: RunTimelineProps): VNode {
  const span = run.spanMs || 1;
  const [zoom, setZoom] = useAddressPart(route, 'zoom');
  const [from = 0, to = 0] = zoom.split('-').map(Number);
  const range: Range = from < to && from < span ? [from, Math.min(to, span)] : [0, span];
  const setZoomRange = ([start, end]: Range): void =>
    setZoom(end - start >= span ? '' : `${Math.round(start)}-${Math.round(end)}`);

  const { filteredSteps, listedSteps, searching } = navigation;
  const total = run.steps.type.length;
  const countLabel = `${listedSteps.length < total ? `${formatInteger(listedSteps.length)} of ` : ''}${formatCount(total, 'step')}`;
  return (
    <section class="card run-timeline">
      {run.steps.start[0] !== null && (
        <>
          <Waterfall
            run={run}
            steps={filteredSteps}
            selected={selected}
            range={range}
            replayMs={replayMs}
            zoomTo={setZoomRange}
          />
          <Replay run={run} text={text} replayMs={replayMs} moveTo={setReplayMs} />
        </>
      )}
      <Filters
        run={run}
        route={route}
        countLabel={searching ? `${countLabel}, searching…` : countLabel}
        onSubmit={navigation.selectNextMatch}
      />
      <StepList
        run={run}
        steps={listedSteps}
        reservedRowCount={total}
        selected={selected}
        range={range}
        replayMs={replayMs}
      />
      <p class="muted run-keys">
        Keys: ↑ ↓ step · f next failure · + − 0 zoom · ← → pan · p replay · / search · Enter next match · Esc close
      </p>
    </section>
  );
}
