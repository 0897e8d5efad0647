// Decides whether a suite's current runs differ from the baselines by more than the baselines differ among themselves.
import { sumValues } from '../../../common/collections.js';
import type { Change, ChangeKind } from '../kinds.js';
import { countSplits, MAX_SPLITS, OVERALL_TRAIT, runPermutationTest, SIGNIFICANCE_LEVEL } from './permutation.js';
import { getTraitSubject, type ScenarioTraits } from './traits.js';

export interface Significance {
  /** The chance of a difference this large if the agent has not changed. */
  pValue: number;
  /** How many current runs would deviate, at the rate at which a baseline deviates from the other baselines. */
  expectedDeviations: number;
  /** How many current runs have a breaking change. */
  observedDeviations: number;
  /** False if no baselines disagree, so that every breaking change fails the gate. */
  baselinesDisagree: boolean;
  /** The difference exceeds the baselines' own variation. */
  significant: boolean;
  /** The tools and scenarios that carry a significant difference, the largest part first. */
  tools: string[];
  scenarios: string[];
}

export interface Suspect {
  scenario: string;
  /** How many more runs like the current ones would decide it. */
  additionalRuns: number;
  /** How many of those should be baselines. */
  additionalBaselines: number;
}

export interface TestedScenario {
  name: string;
  traits: ScenarioTraits;
  /** The breaking changes of each current run. */
  breakingChanges: Change[][];
}

const RECOMMENDED_BASELINES = 5;
/** These say that a run could not be compared, which no variation of a model explains. */
const UNCONDITIONAL_KINDS = new Set<ChangeKind>(['file-removed', 'content-missing']);

export const isSubjectToVariation = ({ severity, kind }: Change): boolean =>
  severity === 'breaking' && !UNCONDITIONAL_KINDS.has(kind);

const countDeviatingRuns = ({ breakingChanges }: TestedScenario): number =>
  breakingChanges.filter(({ length }) => length > 0).length;

/** A scenario is decided once its observed split is rarer than the significance level shared among `testCount` tests. */
function buildSuspect({ name, traits: { baselines, runs } }: TestedScenario, testCount: number): Suspect {
  const requiredSplits = Math.min(MAX_SPLITS, (2 * testCount) / SIGNIFICANCE_LEVEL);
  const additionalBaselines = Math.max(0, RECOMMENDED_BASELINES - baselines.length);
  let runCount = runs.length + Number(additionalBaselines === 0);
  while (countSplits(baselines.length + additionalBaselines, runCount) < requiredSplits) runCount++;
  return { scenario: name, additionalRuns: additionalBaselines + runCount - runs.length, additionalBaselines };
}

export function testSignificance(scenarios: TestedScenario[]): { significance: Significance; suspects: Suspect[] } {
  const changes = scenarios.flatMap(({ breakingChanges }) => breakingChanges.flat());
  const changedSubjects = new Set(changes.map(({ subject }) => subject));
  // A trait decides only if the gate also reports a breaking change for it: more searches alone are no regression.
  const { pValue, traitPValues, scores } = runPermutationTest(
    scenarios.map(({ traits }) => traits),
    (trait) =>
      getTraitSubject(trait) === undefined ? changes.length > 0 : changedSubjects.has(getTraitSubject(trait) as string),
  );
  const baselinesDisagree = scenarios.some(({ traits }) => traits.baselinesDisagree);
  const significant = baselinesDisagree ? pValue <= SIGNIFICANCE_LEVEL : changes.length > 0;
  const decidingTraits = [...traitPValues]
    .filter(([, traitPValue]) => traitPValue <= SIGNIFICANCE_LEVEL)
    .sort((a, b) => a[1] - b[1])
    .map(([trait]) => trait);
  const toolTraits = decidingTraits.filter((trait) => getTraitSubject(trait) !== undefined);
  // Where specific tools explain the difference, scenarios that deviate in other ways do not carry it.
  const explainingTraits = toolTraits.length > 0 ? toolTraits : decidingTraits;
  const deviating = scenarios
    .map((scenario, index) => ({
      scenario,
      score: Math.max(...explainingTraits.map((trait) => scores[index]?.get(trait) ?? 0), 0),
      overallScore: scores[index]?.get(OVERALL_TRAIT) ?? 0,
    }))
    .filter(({ scenario }) => countDeviatingRuns(scenario) > 0)
    .sort((a, b) => b.score - a.score || b.overallScore - a.overallScore);
  const scored = deviating.filter(({ score }) => score > 0);
  const carriers = !significant ? [] : baselinesDisagree && scored.length > 0 ? scored : deviating;
  const tools = baselinesDisagree
    ? toolTraits.map(getTraitSubject)
    : changes.filter(({ kind }) => kind.startsWith('tool-')).map(({ subject }) => subject);
  return {
    significance: {
      pValue,
      expectedDeviations: sumValues(scenarios.map(({ traits }) => traits.deviationRate * traits.runs.length)),
      observedDeviations: sumValues(scenarios.map(countDeviatingRuns)),
      baselinesDisagree,
      significant,
      tools: [...new Set(tools)].filter((tool) => tool != null),
      scenarios: carriers.map(({ scenario }) => scenario.name),
    },
    // Most current runs of a suspect deviate, but they are too few to rule out chance.
    suspects: deviating
      .filter(
        (each) => !carriers.includes(each) && 2 * countDeviatingRuns(each.scenario) > each.scenario.traits.runs.length,
      )
      .map(({ scenario }) => buildSuspect(scenario, scenarios.length + traitPValues.size)),
  };
}
