import './diff.css';
import type { VNode } from 'preact';
import { useMemo } from 'preact/hooks';
import type { DiffData } from '../../html/diff/data.js';
import { Header } from '../shared/frame.js';
import { useRoute } from '../shared/route.js';
import { ComparisonView } from './comparison.js';
import { getPathSuffix } from './paths.js';
import { RetainedView } from './retained-view.js';
import { ScenarioList, ScenarioView } from './scenarios.js';

export function DiffPage({ data }: { data: DiffData }): VNode {
  const route = useRoute();
  // Memoized, so that the hidden list is not rendered again for each selection in a scenario.
  const list = useMemo(
    () => 'summary' in data && data.scenarios && <ScenarioList summary={data.summary} scenarios={data.scenarios} />,
    [data],
  );
  if ('error' in data)
    return (
      <div class="diff">
        <Header title="diff" />
        <section class="diff-verdict failed">
          <h2>✗ Could not compare</h2>
          <p class="text">{data.error.replace(/^cannot compare: /, '')}</p>
        </section>
      </div>
    );
  const { summary, scenarios } = data;
  const scenario = scenarios?.find(({ name, state }) => name === route.scenario && state === 'compared');
  return (
    <div class={scenarios && !scenario ? 'diff' : 'diff diff-fitted'}>
      <Header title={`${getPathSuffix(summary.before)} → ${getPathSuffix(summary.after)}`} />
      {!scenarios && <ComparisonView id={0} summary={summary} route={route} />}
      {scenario && <ScenarioView scenario={scenario} route={route} />}
      {scenarios && <RetainedView hidden={!!scenario}>{list}</RetainedView>}
    </div>
  );
}
