// Compares two runs step by step, and reads the content of only those steps that differ.

import { filterByKind, findOwningRequest, type Request, type Step, type ToolCall } from '../../model/steps.js';
import { Matching } from './align/matching.js';
import { compareFinalAnswers } from './answers.js';
import type { ChangeCollector, ChangeLocation } from './changes.js';
import { Comparison } from './comparison.js';
import { MIN_COUNT_MARGIN } from './expectations/counts.js';
import { createDriftPredicate } from './expectations/drift.js';
import type { Expectations } from './expectations/expectations.js';
import { createChangeJudge } from './expectations/judge.js';
import { SuiteVariation } from './expectations/variation.js';
import { createMoveReporter } from './moves.js';
import { buildChainPair } from './prompts/chains.js';
import { comparePrompts } from './prompts/prompts.js';
import { findToolRenames, reportToolRenames, type ToolRename, withBaselineToolNames } from './renames.js';
import { type ComparedRun, isSameContent } from './run.js';
import { comparePair, reportUnpairedStep } from './steps.js';
import { compareAvailableTools } from './tool-definitions.js';
import { Coverage, isUncaptured, type Unknowns } from './unknowns.js';
import { reportUserMessageMoves } from './user-messages.js';

/** More additional attempts at one step are breaking. Clients retry a rate-limited request up to about ten times. */
const RETRY_MARGINS = { tool: MIN_COUNT_MARGIN, request: 10 };

/** The request that each step belongs to, or else follows. */
function mapRequestNumbers(steps: Step[]): Map<Step | undefined, number | null> {
  let latest: number | null = null;
  return new Map(
    steps.map((step) => {
      if (step.kind === 'request') latest = step.number;
      return [step, findOwningRequest(step)?.number ?? latest];
    }),
  );
}

/** In the later run's order, with each removed step just after the step that it used to follow. */
function buildChangeLocations({ before, after, partners }: Matching): ChangeLocation[] {
  const numbers = [mapRequestNumbers(before.steps), mapRequestNumbers(after.steps)] as const;
  const createLocation = (a: Step | undefined, b: Step | undefined, order: number): ChangeLocation => ({
    before: a,
    after: b,
    order,
    request: { before: numbers[0].get(a) ?? null, after: numbers[1].get(b) ?? null },
    found: [],
  });
  // An agent that both sides start alike can differ only in how it ended.
  const getSortOrder = (step: Step): number => {
    const partner = step.kind === 'agent' && partners.get(step);
    return partner && before.getContentKey(partner) === after.getContentKey(step)
      ? (step.endIndex ?? step.index)
      : step.index;
  };
  const locations = after.steps.map((step) => createLocation(partners.get(step), step, getSortOrder(step)));
  const latest = new Map<Step | undefined, number>();
  // A removed first step sorts before every step of the later run, whose indexes may start at 0.
  let order = -0.5;
  for (const step of before.steps) {
    const partner = partners.get(step);
    if (partner) {
      order = partner.index + 0.5;
      latest.set(step.agent, order);
    } else locations.push(createLocation(step, undefined, latest.get(step.agent) ?? order));
  }
  return locations.sort((a, b) => a.order - b.order);
}

/** Finds the paired steps of `before` whose start or end order changed, as that of concurrent steps may. */
function findReorderedSteps({ before, partners }: Matching): Set<Step> {
  const found = new Set<Step>();
  const paired = before.steps.filter((step) => partners.has(step));
  for (const getIndex of [(step: Step): number => step.index, (step: Step): number => step.endIndex ?? step.index]) {
    for (const steps of [filterByKind(paired, 'request'), paired.filter(({ kind }) => kind !== 'request')]) {
      const sorted: Step[] = steps.toSorted((a, b) => getIndex(a) - getIndex(b));
      for (const direction of [1, -1]) {
        let furthest = -Infinity;
        for (const step of direction === 1 ? sorted : sorted.toReversed()) {
          const index = direction * getIndex(partners.get(step) as Step);
          if (index < furthest) found.add(step);
          furthest = Math.max(furthest, index);
        }
      }
    }
  }
  return found;
}

function reportRetries(comparison: Comparison, location: ChangeLocation): void {
  const [before, after] = ([0, 1] as const).map((side) => {
    const step = side === 0 ? location.before : location.after;
    const attempts = (step && comparison.sides[side].run.attempts.get(step)) ?? [];
    for (const attempt of attempts)
      for (const each of new Set([attempt, findOwningRequest(attempt) ?? attempt]))
        comparison.recordChangedContent(each, side);
    return attempts.length;
  });
  const step = (location.after ?? location.before) as Request | ToolCall;
  // Most instrumentations record only the successful attempt.
  const mayOmitRetries = comparison.sides[before === 0 ? 0 : 1].run.recording.capabilities.producer !== undefined;
  if (before === after) return;
  if (comparison.acrossProducers && step.kind === 'request' && mayOmitRetries && !(before && after))
    comparison.unknowns.add('retries');
  else
    comparison.changes.add(location, {
      kind: 'retry',
      subject: step.kind === 'request' ? step.model : step.name,
      before,
      after,
      severity: Number(after) > Number(before) + RETRY_MARGINS[step.kind] ? 'breaking' : undefined,
    });
}

async function alignAndCompare(
  runs: [ComparedRun, ComparedRun],
  renames: ToolRename[],
  changes: ChangeCollector,
  unknowns: Unknowns,
  baselineExpectations: Expectations | undefined,
  variation: SuiteVariation,
): Promise<ChangeLocation[]> {
  const anyOrder = changes.gate.unordered;
  const uncapturedKinds = (baselineExpectations?.coverage ?? new Coverage([runs[0]])).findUncapturedKinds(
    new Coverage([runs[1]]),
  );
  unknowns.addKinds(uncapturedKinds, runs);
  const dropUncapturedSteps = (run: ComparedRun): ComparedRun =>
    uncapturedKinds.size > 0 ? run.dropStepKinds(uncapturedKinds) : run;
  const expectations = baselineExpectations?.dropStepKinds(uncapturedKinds);
  const [before, after] = [
    expectations?.getBaselineActions(runs[0]).run ?? dropUncapturedSteps(runs[0]),
    dropUncapturedSteps(runs[1]),
  ];
  const matching = new Matching(before, after, anyOrder, (call) => anyOrder || changes.isOptional(call));
  const comparison = new Comparison(matching, changes, unknowns);
  changes.judge = expectations && createChangeJudge(expectations, variation, matching, changes.gate);
  changes.variesInBaselines = expectations && createDriftPredicate(expectations);
  if (matching.coarse)
    changes.notes.add(
      'These runs have too little in common to align whole, so long stretches were aligned piece by piece. A step that only shifted may show as changed.',
    );
  const locations = buildChangeLocations(matching);
  const comparesPrompts = before.hasPrompts && after.hasPrompts;
  const prompts = new Map(
    locations.flatMap((location) => {
      const { before: a, after: b } = location;
      const captured = a && b && !isUncaptured(a, false) && !isUncaptured(b, false);
      return comparesPrompts && captured && a?.kind === 'request' && b?.kind === 'request' && a.hash !== b.hash
        ? [[location, buildChainPair(a, b, matching.partners)] as const]
        : [];
    }),
  );
  // Steps that ran in another order enter the history in another order.
  // Each producer also writes that history in its own way.
  const reorderedSteps: Set<Step | undefined> =
    prompts.size === 0 ? new Set() : comparison.acrossProducers ? new Set(before.steps) : findReorderedSteps(matching);
  const differing = new Set(
    locations.filter(
      ({ before: a, after: b }) => !a || !b || !isSameContent(a, b) || reorderedSteps.has(a) || matching.moved.has(a),
    ),
  );
  for (const [side, run] of [before, after].entries()) {
    const steps = [...differing].flatMap((location) => (side === 0 ? location.before : location.after) ?? []);
    const attempts = [...run.attempts.values()]
      .flat()
      .flatMap((attempt) => [attempt, findOwningRequest(attempt) ?? attempt]);
    await run.content.read([...steps, ...attempts, ...[...prompts.values()].flatMap((chains) => chains[side] ?? [])]);
  }
  const reportMove = createMoveReporter(comparison);
  reportToolRenames(comparison, renames, locations);
  await compareAvailableTools(comparison, locations, new Map(renames.map((rename) => [rename.after, rename.before])));
  for (const location of locations) {
    const { before: a, after: b } = location;
    reportRetries(comparison, location);
    if (!a || !b) reportUnpairedStep(comparison, (a ?? b) as Step, a ? 0 : 1, location);
    else {
      comparePair(comparison, a, b, location);
      for (const difference of changes.judge?.listDifferences(location) ?? []) changes.add(location, difference);
      reportMove(a, location);
      if (reorderedSteps.has(a))
        for (const side of [0, 1] as const) comparison.recordChangedContent(side === 0 ? a : b, side);
    }
  }
  if (!anyOrder) reportUserMessageMoves(comparison, locations);
  for (const [location, chains] of prompts) comparePrompts(comparison, chains, location);
  await compareFinalAnswers(comparison);
  return locations;
}

/** Returns the aligned steps, each with its changes. */
export async function compareRuns(
  runs: [ComparedRun, ComparedRun],
  changes: ChangeCollector,
  unknowns: Unknowns,
  expectations?: Expectations,
  variation = new SuiteVariation(),
): Promise<ChangeLocation[]> {
  const renames = await findToolRenames(expectations?.baselines.map(({ run }) => run) ?? [runs[0]], runs[1]);
  return withBaselineToolNames(renames, () =>
    alignAndCompare(runs, renames, changes, unknowns, expectations, variation),
  );
}
