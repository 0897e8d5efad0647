// A directory diff: the list of scenarios, and the runs of the selected scenario.
import type { VNode } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import { formatCount } from '../../common/text-format.js';
import {
  type DiffPageScenario,
  type DiffPageSummary,
  getAlignmentBlockName,
  getSummaryBlockName,
} from '../../html/diff/data.js';
import { hasBlock, loadBlock, useLoaded } from '../shared/blocks.js';
import { type Route, updateRoute } from '../shared/route.js';
import { ComparisonView, LEFT_OUT } from './comparison.js';
import { getPathSuffix } from './paths.js';
import { NO_POSITION } from './selection.js';
import { BudgetList, Budgets, ChangeList, Metrics, Verdict } from './summary.js';

const PAGE_SCENARIOS = 100;
const SHOWN_SCENARIO_CHANGES = 4;
const SHOWN_SCENARIO_RUNS = 40;

function buildScenarioHref({ name, runs }: DiffPageScenario, file?: string, change?: number): string {
  const parts = new URLSearchParams({ scenario: name });
  if (file) parts.set('run', String(runs.findIndex((run) => run.file === file) + 1));
  if (change) parts.set('change', String(change));
  return `#${parts}`;
}

const SIGNIFICANCE_TONES = { significant: 'bad', suspect: 'warn', 'within variation': 'muted' };

function ScenarioCard({ scenario }: { scenario: DiffPageScenario }): VNode {
  const { name, state, passed, verdict, baselines, runs, failedBudgets, significance } = scenario;
  const compared = state === 'compared';
  return (
    <section class="card diff-scenario">
      <h2>
        <span class={`badge ${passed ? 'good' : 'bad'}`}>{passed ? '✓ passed' : '✗ failed'}</span>
        {!compared && <span class="badge warn">{state}</span>}
        {significance && <span class={`badge ${SIGNIFICANCE_TONES[significance.state]}`}>{significance.state}</span>}
        <a class="text" href={compared ? buildScenarioHref(scenario) : undefined}>
          {name}
        </a>
      </h2>
      <p class="muted">
        {verdict} · {formatCount(runs.length, 'run')} against {formatCount(baselines, 'baseline')}
      </p>
      {significance && <p>{significance.sentence}</p>}
      {compared && runs.length > 1 && (
        <p class="diff-runs">
          {runs.slice(0, SHOWN_SCENARIO_RUNS).map((run, index) => (
            <a
              key={run.file}
              class={`badge ${run.passed ? 'good' : 'bad'}`}
              href={buildScenarioHref(scenario, run.file)}
              title={`${run.file}: ${run.verdict}`}
            >
              {run.passed ? '✓' : '✗'} {index + 1}
            </a>
          ))}
          {runs.length > SHOWN_SCENARIO_RUNS && (
            <a href={buildScenarioHref(scenario)}>and {runs.length - SHOWN_SCENARIO_RUNS} more</a>
          )}
        </p>
      )}
      {failedBudgets.length > 0 && (
        <BudgetList
          budgets={failedBudgets}
          getRunHref={(file) => (compared ? buildScenarioHref(scenario, file) : undefined)}
        />
      )}
      <ChangeList
        findings={scenario}
        most={passed && significance?.state !== 'suspect' ? 0 : SHOWN_SCENARIO_CHANGES}
        hrefOf={({ file, number }) => file && buildScenarioHref(scenario, file, number)}
      />
    </section>
  );
}

export function ScenarioList({
  summary,
  scenarios,
}: {
  summary: DiffPageSummary;
  scenarios: DiffPageScenario[];
}): VNode {
  const [shown, setShown] = useState(PAGE_SCENARIOS);
  const scenarioByFile = useMemo(
    () => new Map(scenarios.flatMap((scenario) => scenario.runs.map(({ file }) => [file, scenario] as const))),
    [scenarios],
  );
  const getRunHref = (file: string): string | undefined => {
    const scenario = scenarioByFile.get(file);
    return scenario?.state === 'compared' ? buildScenarioHref(scenario, file) : undefined;
  };
  const left = scenarios
    .flatMap(({ runs }) => runs)
    .filter(({ id }) => id !== undefined && !hasBlock(getAlignmentBlockName(id)));
  const failing = left.filter(({ passed }) => !passed).length;
  const notes =
    left.length > 0 ? [`The steps of ${formatCount(left.length, 'run')} (${failing} failed) were ${LEFT_OUT}.`] : [];
  return (
    <>
      <Verdict summary={{ ...summary, notes: [...summary.notes, ...notes] }} />
      <main class="diff-body">
        <div class="diff-stack">
          {scenarios.slice(0, shown).map((scenario) => (
            <ScenarioCard key={scenario.name} scenario={scenario} />
          ))}
          {scenarios.length > shown && (
            <button type="button" onClick={() => setShown(shown * 4)}>
              Show more ({formatCount(scenarios.length - shown, 'scenario')} left)
            </button>
          )}
        </div>
        <aside class="diff-stack">
          <Budgets budgets={summary.budgets} getRunHref={getRunHref} />
          <Metrics summary={summary} />
        </aside>
      </main>
    </>
  );
}

export function ScenarioView({
  scenario: { name, runs, significance },
  route,
}: {
  scenario: DiffPageScenario;
  route: Route;
}): VNode {
  const run = runs[Number(route.run) - 1] ?? runs.find(({ passed }) => !passed) ?? runs[0];
  const id = run?.id ?? -1;
  const summary = useLoaded(id, () => loadBlock<DiffPageSummary | undefined>(getSummaryBlockName(id)));
  return (
    <>
      <nav class="diff-nav">
        <a href="#scenarios">← All scenarios</a>
        <strong class="text">{name}</strong>
        <select aria-label="Run" onChange={(event) => updateRoute({ ...NO_POSITION, run: event.currentTarget.value })}>
          {runs.map((each, index) => (
            <option key={each.file} value={index + 1} selected={each === run}>
              {each.passed ? '✓' : '✗'} {getPathSuffix(each.file)}: {each.verdict}
            </option>
          ))}
        </select>
        {significance && <span class={SIGNIFICANCE_TONES[significance.state]}>{significance.sentence}</span>}
      </nav>
      {summary && <ComparisonView key={id} id={id} summary={summary} route={route} />}
      {!hasBlock(getSummaryBlockName(id)) && <p class="notice">This run was {LEFT_OUT}.</p>}
    </>
  );
}
