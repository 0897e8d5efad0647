import './page.css';
import type { VNode } from 'preact';
import { useLayoutEffect, useMemo } from 'preact/hooks';
import { getRunsBlockName, RUNS_PER_BLOCK, type RunData, type RunPageData } from '../../html/run/data.js';
import { loadBlock, useLoaded } from '../shared/blocks.js';
import { Header } from '../shared/frame.js';
import { type Route, updateRoute, useRoute } from '../shared/route.js';
import { Charts } from './charts.js';
import { Problems, RunSummaryView } from './overview.js';
import { StepPanel } from './panel.js';
import { findSelectedStep } from './run.js';
import { RunListView } from './run-list.js';
import { RunTimeline } from './timeline.js';
import { useAddressPart } from './use-address.js';
import { useNavigation } from './use-navigation.js';

function OneRun({ data, run, route }: { data: RunPageData; run: RunData; route: Route }): VNode {
  const selected = findSelectedStep(run, route);
  const requestedLabel = route.request ? `request ${route.request}` : route.step && `step ${route.step}`;
  const [position, setPosition] = useAddressPart(route, 'at');
  const replayMs = /^\d+$/.test(position) ? Number(position) : undefined;
  const navigation = useNavigation({ run, text: data.text, route, selected, replayMs });
  const shared = { run, text: data.text, navigation, replayMs };
  // A replay renders this component in each frame.
  const overview = useMemo(
    () => (
      <>
        <RunSummaryView overview={run} data={data} />
        <Charts run={run} selected={selected} />
      </>
    ),
    [route],
  );
  return (
    <>
      <Header title={run.title}>
        {run.facts} {data.many && <a href="#run=all">All runs</a>}
      </Header>
      <div class="run">
        <main>
          {requestedLabel && selected < 0 && <p class="notice text">This page has no {requestedLabel}.</p>}
          {overview}
          {run.steps.type.length > 0 && (
            <RunTimeline
              {...shared}
              route={route}
              selected={selected}
              setReplayMs={(time) => setPosition(String(time ?? ''))}
            />
          )}
        </main>
        {selected >= 0 && <StepPanel {...shared} step={selected} query={route.q} />}
      </div>
    </>
  );
}

function Runs({ data }: { data: RunPageData }): VNode | null {
  const route = useRoute();
  const { many, initialRoute: opening } = data;
  useLayoutEffect(() => {
    if (opening && !location.hash) updateRoute(opening, true);
  }, []);
  const runIndex = many ? many.runs.findIndex(({ number }) => number === Number(route.run)) : 0;
  const run = useLoaded(runIndex, async () =>
    runIndex < 0 ? undefined : (await loadBlock<RunData[]>(getRunsBlockName(runIndex)))[runIndex % RUNS_PER_BLOCK],
  );
  if (!many || runIndex >= 0) return run ? <OneRun key={runIndex} data={data} run={run} route={route} /> : null;
  return (
    <>
      <Header title={many.overview.title}>{many.overview.facts}</Header>
      <div class="run">
        <main>
          {Number(route.run) > 0 && (
            <p class="notice">
              This page has no run {many.fileName}#{route.run}.
            </p>
          )}
          <RunSummaryView overview={many.overview} data={data} />
          <RunListView fileName={many.fileName} allRuns={many.runs} group={many.groups[Number(route.group) - 1]} />
        </main>
      </div>
    </>
  );
}

export function RunPage({ data }: { data: RunPageData }): VNode {
  if (data.kind !== null) return <Runs data={data} />;
  return (
    <>
      <Header title="This file cannot be shown" />
      <div class="run">
        <main>
          <Problems data={data} />
        </main>
      </div>
    </>
  );
}
