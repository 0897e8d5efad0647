// Applies the significance test to the verdicts of a suite.
import { formatCount } from '../../../common/text-format.js';
import { type DiffSettingsInput, resolveGate } from '../options.js';
import type { ScenarioDiff } from '../scenarios/sets.js';
import { isSubjectToVariation, type Significance, type Suspect, testSignificance } from './significance.js';

export const describeDisagreement = (scenarioCount: number): string =>
  `The baselines of ${formatCount(scenarioCount, 'scenario')} disagree with each other, so --fail-on breaking can fail an unchanged agent. Use --fail-on significant, which allows for that.`;

function allowVariation(scenario: ScenarioDiff): void {
  for (const diff of scenario.diffs) {
    for (const change of diff.changes) if (isSubjectToVariation(change)) change.fails = false;
    diff.passed = !diff.changes.some(({ fails }) => fails) && diff.budgets.every(({ passed }) => passed);
  }
  scenario.passed = scenario.diffs.every(({ passed }) => passed);
}

/**
 * Tests the scenarios whose gate is `significant`, and lets the breaking changes pass in those that do not carry a
 * significant difference. `names` has the unique name of each scenario.
 */
export function applySignificanceGate(
  scenarios: ScenarioDiff[],
  names: string[],
  options: DiffSettingsInput,
): { significance?: Significance; suspects?: Suspect[] } {
  const tested = scenarios.flatMap((scenario, index) => {
    const { label, traits, diffs } = scenario;
    if (!traits || diffs.length === 0 || resolveGate(options, label).failOn !== 'significant') return [];
    const breakingChanges = diffs.map(({ changes }) => changes.filter(isSubjectToVariation));
    return [{ scenario, name: names[index] as string, traits, breakingChanges }];
  });
  if (tested.length === 0) return {};
  const result = testSignificance(tested);
  const carriers = new Set(result.significance.scenarios);
  for (const { scenario, name } of tested) if (!carriers.has(name)) allowVariation(scenario);
  return result;
}
