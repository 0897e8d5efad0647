// Baselines with the same label and the same opening request are samples of one scenario.
import { addCount, groupBy } from '../../../common/collections.js';
import { combineHashes, hashJsonValue } from '../../../common/hash.js';
import { isPlaceholder } from '../../../model/placeholders.js';
import type { Recording } from '../../../model/recording.js';
import { formatQualifiedName, type Step } from '../../../model/steps.js';
import { BaselineValues } from '../../values/baseline-values.js';
import { Expectations } from '../expectations/expectations.js';
import { SuiteVariation } from '../expectations/variation.js';
import type { ComparedRun } from '../run.js';
import { mergeRewordedConversations } from './conversations.js';
import type { OpeningHashes, OpeningIndex } from './opening.js';

/** A session id this long was drawn at random, so two files that share it hold one recording. */
const MIN_UNIQUE_SESSION_ID_LENGTH = 20;

export function findRunLabel({ recording }: { recording: Pick<Recording, 'session'> }): string | undefined {
  const label = recording.session?.label;
  return isPlaceholder(label) ? undefined : label;
}

type Label = string | undefined;

/**
 * Returns a predicate for whether a run is paired with the baseline of the same name. A name such as `run-3.flight` may
 * not identify the scenario, so different labels count as a rename only if neither occurs on the other side.
 */
export function createNamePairingPredicate(
  allBaselineLabels: Iterable<Label>,
  allRunLabels: Iterable<Label>,
): (baselineLabel: Label, runLabel: Label) => boolean {
  const [baselineLabels, runLabels] = [new Set(allBaselineLabels), new Set(allRunLabels)];
  return (baselineLabel, runLabel) =>
    runLabel === undefined ||
    baselineLabel === undefined ||
    runLabel === baselineLabel ||
    !(baselineLabels.has(runLabel) || runLabels.has(baselineLabel));
}

function computeStepFeatures(step: Step, run: ComparedRun): number[] {
  if (step.kind === 'request')
    return [
      hashJsonValue([step.model, step.temperature, run.getSystemPromptKey(step)]),
      run.getContentKey(step),
      run.getContentKey(step, true),
    ];
  const actionHash = hashJsonValue([
    step.agent?.name,
    step.kind,
    formatQualifiedName(step),
    run.getContentKey(step, false, true),
  ]);
  // Weights the action four times as much as its result.
  return [
    actionHash,
    actionHash + 1,
    actionHash + 2,
    actionHash + 3,
    hashJsonValue([actionHash, run.getContentKey(step, true), 'success' in step && step.success]),
  ];
}

/** A fully read run, with the features used for nearest-neighbor search. */
export class Sample {
  readonly opening: OpeningHashes;
  /** Hashes of what its steps did. The more of them two runs share, the fewer changes comparing them would find. */
  readonly features: number[];
  /** A hash of the steps in their order. */
  readonly sequence: number;

  /** `group` is the label. Runs without one are samples of the same scenario only if they are given a group. */
  constructor(
    readonly run: ComparedRun,
    readonly group: string | undefined,
    openings: OpeningIndex,
  ) {
    run.setBaselineValues(BaselineValues.NONE);
    this.opening = openings.hashOpening(run);
    const signatures = run.steps.flatMap((step) => computeStepFeatures(step, run));
    const recorded = run.recording.steps.map(({ hash = 0, endHash = 0 }) => combineHashes([hash, endHash]));
    const counts = new Map<number, number>();
    // A second step of the same kind is a feature of its own.
    this.features = [...signatures, ...recorded].map((each) => {
      addCount(counts, each);
      return combineHashes([each, counts.get(each) as number]);
    });
    this.sequence = combineHashes(signatures);
  }
}

function learnBaselineValues(runs: ComparedRun[]): BaselineValues {
  const byIdentity = groupBy(runs, (run) =>
    (run.recording.session?.id?.length ?? 0) >= MIN_UNIQUE_SESSION_ID_LENGTH ? run.recording.session?.id : run,
  );
  return new BaselineValues([...byIdentity.values()].map(([run]) => (run as ComparedRun).content.provenance));
}

export class Scenario {
  readonly baselineValues: BaselineValues;
  private cachedExpectations: Expectations | undefined;

  constructor(readonly samples: Sample[]) {
    const runs = samples.map(({ run }) => run);
    this.baselineValues = learnBaselineValues(runs);
    for (const run of runs) run.setBaselineValues(this.baselineValues);
  }

  get expectations(): Expectations {
    this.cachedExpectations ??= new Expectations(this.samples.map(({ run }) => run));
    return this.cachedExpectations;
  }
}

export function groupIntoScenarios(samples: Sample[]): Scenario[] {
  const groups = groupBy(samples, (sample) =>
    sample.group === undefined ? sample : `${sample.opening.whole} ${sample.run.hasContent} ${sample.group}`,
  );
  return mergeRewordedConversations([...groups.values()]).map((group) => new Scenario(group));
}

/** Adds the scenarios that have several baselines to `variation`. */
export function collectVariation(scenarios: Scenario[], variation = new SuiteVariation()): SuiteVariation {
  for (const scenario of scenarios) if (scenario.samples.length > 1) variation.addScenario(scenario.expectations);
  return variation;
}
